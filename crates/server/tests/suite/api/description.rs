//! The OpenAPI description is whole, and all that it lists but signing in needs valid credentials.

use std::collections::BTreeSet;

use paraf_testkit::Backend;

use super::*;

const GUIDE: &str = include_str!("../../../../../docs/api.md");

paraf_testkit::on_both_databases!(every_operation_needs_credentials);

fn description(paraf: &Paraf) -> Value {
    Client::anonymous(&paraf.url).get("/api/v1/openapi.json").ok()
}

/// Each with its method and path.
fn operations(description: &Value) -> Vec<(String, &str, &Value)> {
    let paths = description["paths"].as_object().unwrap();
    let operations: Vec<_> = (paths.iter())
        .flat_map(|(path, item)| item.as_object().unwrap().iter().map(move |operation| (path, operation)))
        .map(|(path, (method, operation))| (method.to_uppercase(), path.as_str(), operation))
        .collect();
    assert!(operations.len() > 30);
    operations
}

fn every_operation_needs_credentials(database: Database) {
    let paraf = Paraf::start(database);
    let token = paraf.admin.post("/api/v1/users/admin/tokens", json!({ "label": "revoked" })).ok();
    paraf.admin.delete(&at("tokens", &token, "")).ok();
    let revoked = Client::bearer(&paraf.url, token["secret"].as_str().unwrap());
    for (method, path, operation) in operations(&description(&paraf)) {
        assert_eq!(operation.get("security").is_some(), path.starts_with("/session"), "{method} {path}");
        if path.starts_with("/session") {
            continue;
        }
        let path = format!("/api/v1{}", path.replace("{id}", "00000000-0007-8000-8000-000000000001"));
        println!("{method} {path}");
        for client in [&Client::anonymous(&paraf.url), &Client::bearer(&paraf.url, "paraf_.1.2"), &revoked] {
            let reply = client.send(&method, &path, "", b"");
            assert!(reply.header("www-authenticate").is_some(), "{}", reply.text);
            refused(reply, 401, "UNAUTHENTICATED");
        }
    }
}

#[test]
fn the_web_app_is_generated_from_this_description() {
    let served = description(&Paraf::start(Database::new(Backend::Sqlite)));
    let copy: Value = serde_json::from_str(include_str!("../../../../web/app/openapi.json")).unwrap();
    assert!(served == copy, "run `npm run describe` in crates/web/app, with `paraf demo` running");
}

#[test]
fn every_reference_resolves_and_every_operation_is_described() {
    let description = description(&Paraf::start(Database::new(Backend::Sqlite)));
    let text = description.to_string();
    let references: Vec<_> = text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert_eq!(references.len(), text.matches("$ref").count());
    for reference in references {
        assert!(description.pointer(reference).is_some(), "{reference}");
    }
    assert_has(&description["components"]["securitySchemes"], json!({ "basic": {}, "bearer": {} }));

    let mut ids = BTreeSet::new();
    for (method, path, operation) in operations(&description) {
        assert!(ids.insert(operation["operationId"].as_str().unwrap()), "{method} {path}");
        let declares_id = operation["parameters"].as_array().into_iter().flatten().any(|named| named["in"] == "path");
        assert_eq!(declares_id, path.contains("{id}"), "{method} {path}");
        let responses = operation["responses"].as_object().unwrap();
        assert!(operation["summary"].is_string() && responses.len() > 1, "{method} {path}");
        assert!(responses.values().all(|response| response["description"].is_string()), "{method} {path}");
        assert!(GUIDE.contains(&format!("`{method} {path}`")), "docs/api.md lacks {method} {path}");
    }
    for code in description["components"]["schemas"]["ErrorCode"]["enum"].as_array().unwrap() {
        assert!(GUIDE.contains(&format!("`{}`", code.as_str().unwrap())), "docs/api.md lacks {code}");
    }
}
