//! Service accounts that act for people.

use super::*;

paraf_testkit::on_both_databases!(both_are_recorded, an_account_keeps_to_its_mandate);

const REQUESTS: &str = "/api/v1/requests";

/// With an account that submits for others within ID01, and one that decides for them.
fn with_accounts(database: Database) -> (Paraf, Client, Client) {
    let paraf = company(database);
    let users = json!([
        { "id": "erp", "kind": "service", "roles": [{ "role": "submit-on-behalf", "scope": "ID01" }] },
        { "id": "portal", "kind": "service", "roles": [{ "role": "decide-on-behalf" }, { "role": "requester" }] },
    ]);
    merge(&paraf.admin, json!({ "users": users })).ok();
    let (erp, portal) = (paraf.user("erp"), paraf.user("portal"));
    (paraf, erp, portal)
}

fn acting(account: &Client, user: &str) -> Client {
    account.with_header("Paraf-On-Behalf-Of", user)
}

fn both_are_recorded(database: Database) {
    let (paraf, erp, portal) = with_accounts(database);
    let keyed = |client: Client, id| client.with_header("Idempotency-Key", "k").post(REQUESTS, order(id, "100"));
    let request = keyed(acting(&erp, "buyer"), "PO-1").ok();
    assert_eq!(keyed(acting(&erp, "buyer"), "PO-1").header("idempotency-replayed"), Some("true"));
    assert_eq!([keyed(acting(&erp, "clerk"), "PO-2").status, keyed(paraf.user("buyer"), "PO-3").status], [201, 201]);

    acting(&portal, "supervisor").post(&step(&request, "/approve"), json!({ "revision": 1 })).ok();
    let trail = all(&paraf.admin, &at("requests", &request, "/audit"));
    assert_has(&json!(trail), json!([{ "actor": "buyer", "via": "erp" }, { "actor": "supervisor", "via": "portal" }]));
    let credential = trail[1]["events"][0]["evidence"]["credential"].as_str().unwrap();
    assert!(credential.starts_with("via:portal/token:"), "{credential}");
}

fn an_account_keeps_to_its_mandate(database: Database) {
    let (paraf, erp, portal) = with_accounts(database);
    let buyer = paraf.user("buyer");
    let mut abroad = order("PO-2", "100");
    abroad["document"]["costCenter"] = "CC-200".into();
    let preview = |client: &Client, order: &Value| {
        client.post("/api/v1/previews", json!({ "definition": order["definition"], "document": order["document"] }))
    };
    preview(&buyer, &abroad).ok();
    preview(&acting(&erp, "buyer"), &order("PO-1", "100")).ok();
    refused(preview(&acting(&erp, "buyer"), &abroad), 403, "NOT_PERMITTED");
    let request = buyer.post(REQUESTS, order("PO-1", "100")).ok();
    let approve = |client: Client, request| client.post(&step(request, "/approve"), json!({ "revision": 1 }));
    for reply in [
        acting(&erp, "buyer").post(REQUESTS, &abroad),
        acting(&erp, "outsider").post(REQUESTS, order("PO-3", "100")),
        acting(&portal, "buyer").post(REQUESTS, order("PO-3", "100")),
        approve(acting(&erp, "supervisor"), &request),
        acting(&paraf.admin, "buyer").get("/api/v1/me"),
        acting(&buyer, "clerk").get("/api/v1/me"),
        acting(&erp, "admin").get("/api/v1/me"),
        acting(&erp, "nobody").get("/api/v1/me"),
        acting(&erp, "").get("/api/v1/me"),
        acting(&erp, "operator-1").get("/api/v1/directory"),
        acting(&erp, "operator-1").post(&at("requests", &request, "/cancel"), json!({ "reason": "no" })),
        acting(&erp, "buyer").post("/api/v1/users/buyer/tokens", json!({ "label": "mine" })),
        acting(&erp, "buyer").get("/api/v1/users/buyer/tokens"),
        acting(&erp, "buyer").put("/api/v1/users/buyer/password", json!({ "password": "taken over" })),
        acting(&portal, "head").post("/api/v1/delegations", json!({ "to": "buyer", "until": "2028-01-01T00:00:00Z" })),
    ] {
        refused(reply, 403, "NOT_PERMITTED");
    }
    let abroad = buyer.post(REQUESTS, &abroad);
    assert_eq!(abroad.status, 201);
    refused(acting(&erp, "buyer").get(&at("requests", &abroad.json(), "")), 404, "NOT_FOUND");
    assert_eq!(column(&all(&acting(&erp, "buyer"), REQUESTS), "/id"), json!([request["id"]]));

    merge(&paraf.admin, json!({ "users": [{ "id": "portal", "manager": "supervisor" }] })).ok();
    let own = portal.post(REQUESTS, order("PO-4", "100")).ok();
    refused(approve(acting(&portal, "supervisor"), &own), 403, "MAKER_CANNOT_APPROVE");
    for user in [
        json!({ "id": "erp", "roles": [{ "role": "submit-on-behalf" }, { "role": "decide-on-behalf" }] }),
        json!({ "id": "erp", "roles": [{ "role": "decide-on-behalf", "limit": "5 EUR" }] }),
        json!({ "id": "clerk", "roles": [{ "role": "decide-on-behalf" }] }),
    ] {
        refused(merge(&paraf.admin, json!({ "users": [user] })), 422, "INVALID_DIRECTORY");
    }
}
