//! Credentials, roles, the directory and tenants.

use std::time::Duration;

use paraf_testkit::Backend;

use super::*;

paraf_testkit::on_both_databases!(
    passwords_and_tokens_sign_in_until_they_end,
    roles_limit_what_is_permitted,
    the_directory_reads_back_without_secrets,
    tenants_do_not_see_each_other,
    status_shows_that_commits_are_durable,
);

fn passwords_and_tokens_sign_in_until_they_end(database: Database) {
    let paraf = company(database);
    let password = |text: &str| json!({ "password": text });
    paraf.admin.put("/api/v1/users/buyer/password", password("first: päss")).ok();
    let buyer = Client::basic(&paraf.url, "buyer", "first: päss");
    assert_has(&buyer.get("/api/v1/me").ok(), json!({ "id": "buyer", "tenant": null, "manager": "supervisor" }));

    let requests = [
        json!({ "label": "revoked" }),
        json!({ "label": "expiring", "expiresAt": "2027-03-01T10:00:00+07:00" }),
        json!({ "label": "kept" }),
    ];
    let issued = requests.map(|request| buyer.post("/api/v1/users/buyer/tokens", request).ok());
    let clients = issued.each_ref().map(|token| Client::bearer(&paraf.url, token["secret"].as_str().unwrap()));
    let statuses = || clients.each_ref().map(|client| client.get("/api/v1/me").status);
    assert_eq!(statuses(), [200, 200, 200]);
    refused(clients[2].post("/api/v1/users/buyer/tokens", json!({ "label": "more" })), 403, "NOT_PERMITTED");
    refused(paraf.user("clerk").delete(&at("tokens", &issued[0], "")), 404, "NOT_FOUND");
    buyer.delete(&at("tokens", &issued[0], "")).ok();
    assert_eq!(statuses(), [401, 200, 200]);
    paraf.advance(Duration::from_secs(3600));
    assert_eq!(statuses(), [401, 401, 200]);

    let mut listed = all(&buyer, "/api/v1/users/buyer/tokens");
    listed.sort_by_key(|token| token["label"].to_string());
    assert_eq!(column(&listed, "/revoked"), json!([false, false, true]));
    assert!(listed.iter().all(|token| token.get("secret").is_none() && token.get("digest").is_none()));

    buyer.put("/api/v1/users/buyer/password", password("second pass")).ok();
    refused(buyer.get("/api/v1/me"), 401, "UNAUTHENTICATED");
    merge(&paraf.admin, json!({ "users": [{ "id": "buyer", "active": false }] })).ok();
    assert_eq!(statuses(), [401, 401, 401]);
}

fn roles_limit_what_is_permitted(database: Database) {
    let paraf = company(database);
    let (buyer, operator) = (paraf.user("buyer"), paraf.user("operator-1"));
    for path in ["directory", "directory/audit", "definitions", "instances", "jobs", "incidents"] {
        refused(buyer.get(&format!("/api/v1/{path}")), 403, "NOT_PERMITTED");
        operator.get(&format!("/api/v1/{path}")).ok();
    }
    for reply in [
        operator.get("/api/v1/status"),
        operator.get("/api/v1/users/buyer/tokens"),
        operator.post("/api/v1/users/buyer/tokens", json!({ "label": "borrowed" })),
        operator.put("/api/v1/users/buyer/password", json!({ "password": "taken over" })),
        operator.post("/api/v1/tenants", json!({ "id": "acme", "adminPassword": "long enough" })),
        operator.post("/api/v1/requests", order("PO-1", "1")),
        merge(&operator, json!({})),
        deploy(&operator, "shipping.bpmn", SHIPPING),
        buyer.post("/api/v1/instances", json!({ "process": "shipping" })),
        buyer.post("/api/v1/messages", json!({ "name": "paid" })),
        buyer.post("/api/v1/external-tasks/fetch", json!({ "worker": "w", "topics": [] })),
    ] {
        refused(reply, 403, "NOT_PERMITTED");
    }
}

fn the_directory_reads_back_without_secrets(database: Database) {
    let paraf = company(database);
    let admin = &paraf.admin;
    let rate = r#"{"rates": [{"from": "USD", "to": "EUR", "rate": 0.91234567890123456789, "since": "2027-01-01"}]}"#;
    assert_eq!(merge(admin, rate.parse().unwrap()).ok()["changed"], 1);
    let directory = admin.get("/api/v1/directory");
    assert_has(&directory.ok()["rates"], json!([{ "rate": "17500" }, { "rate": "0.91234567890123456789" }]));
    assert_eq!(merge(admin, directory.json()).ok()["changed"], 0);

    let trail = all(admin, "/api/v1/directory/audit");
    let kinds = json!(["directory.changed", "directory.changed", "definition.published", "directory.changed"]);
    assert_eq!(column(&trail, "/events/0/type"), kinds);
    assert!(!format!("{}{trail:?}", directory.text).contains("argon2"));

    let unlabelled = refused(admin.send("PATCH", "/api/v1/directory", "", ORG.as_bytes()), 400, "INVALID_REQUEST");
    assert!(unlabelled["detail"].as_str().unwrap().contains("application/yaml"));
    let misspelt = "users:\n  - id: ann\n    manger: buyer\n";
    let reply = admin.send("PATCH", "/api/v1/directory", "text/yaml; charset=utf-8", misspelt.as_bytes());
    assert_has(&refused(reply, 422, "INVALID_DIRECTORY")["diagnostics"], json!([{ "line": 3, "column": 5 }]));
}

fn tenants_do_not_see_each_other(database: Database) {
    let paraf = Paraf::start(database);
    let [(acme, acme_buyer), (globex, globex_buyer)] = ["acme", "globex"].map(|id| {
        paraf.admin.post("/api/v1/tenants", json!({ "id": id, "adminPassword": format!("{id}-secret") })).ok();
        let admin = Client::basic(&paraf.url, &format!("{id}/admin"), &format!("{id}-secret"));
        furnish(&admin);
        let token = admin.post("/api/v1/users/buyer/tokens", json!({ "label": "erp" })).ok();
        (admin, Client::bearer(&paraf.url, token["secret"].as_str().unwrap()))
    });
    assert_eq!(acme_buyer.get("/api/v1/me").ok()["tenant"], "acme");
    refused(Client::basic(&paraf.url, "globex/admin", "acme-secret").get("/api/v1/me"), 401, "UNAUTHENTICATED");
    let request = acme_buyer.post("/api/v1/requests", order("PO-1", "100")).ok();
    deploy(&acme, "shipping.bpmn", SHIPPING).ok();
    let instance = acme.post("/api/v1/instances", json!({ "process": "shipping" })).ok();
    let task = all(&acme_buyer, "/api/v1/tasks").remove(0);
    let token = all(&acme, "/api/v1/users/buyer/tokens").remove(0);
    let into_acme = form(&[(&file_part("shipping.bpmn"), SHIPPING), ("name=\"tenant\"", "acme")]);

    for reply in [
        paraf.admin.get(&at("requests", &request, "")),
        globex.get(&at("requests", &request, "")),
        globex.get(&at("requests", &request, "/audit")),
        globex.get(&step(&request, "")),
        globex.post(&step(&request, "/approve"), json!({ "revision": 1 })),
        globex_buyer.post(&at("requests", &request, "/cancel"), json!({ "reason": "mine" })),
        globex_buyer.get(&at("tasks", &task, "/variables")),
        globex_buyer.post(&at("tasks", &task, "/complete"), json!({})),
        globex.get(&at("instances", &instance, "")),
        globex.get(&at("instances", &instance, "/history")),
        globex.post(&at("instances", &instance, "/cancel"), json!({})),
        globex.post("/api/v1/instances", json!({ "process": "shipping", "tenant": "acme" })),
        globex.delete(&at("tokens", &token, "")),
        globex.send("POST", "/api/v1/deployments", FORM, into_acme.as_bytes()),
    ] {
        refused(reply, 404, "NOT_FOUND");
    }
    for (client, list) in [(&globex, "requests"), (&globex, "instances"), (&globex_buyer, "tasks")] {
        assert_eq!(all(client, &format!("/api/v1/{list}")), [] as [Value; 0], "{list}");
    }
    assert_eq!(column(&all(&globex, "/api/v1/definitions"), "/tenant"), json!(["globex"]));
    assert_eq!(globex_buyer.post("/api/v1/requests", order("PO-1", "200")).status, 201);
    let by_default_admin = paraf.admin.send("POST", "/api/v1/deployments", FORM, into_acme.as_bytes());
    assert_has(&by_default_admin.ok(), json!({ "tenant": "acme", "definitions": [{ "version": 2 }] }));
}

fn status_shows_that_commits_are_durable(database: Database) {
    let durability = match database.backend() {
        Backend::Sqlite => json!({ "journal_mode": "wal" }),
        Backend::Postgres => json!({ "synchronous_commit": "on" }),
    };
    let paraf = Paraf::start(database);
    let expected = json!({ "version": env!("CARGO_PKG_VERSION"), "durability": durability });
    assert_has(&paraf.admin.get("/api/v1/status").ok(), expected);
}
