//! `/api/v1`, and the fixtures that its tests share.

mod accounts;
mod approvals;
mod cases;
mod corrections;
mod deciding;
mod delegations;
mod description;
mod execution;
mod idempotency;
mod import;
mod lists;
mod masking;
mod on_behalf;
mod previews;
mod processes;
mod refusals;
mod retention;
mod second_person;
mod versions;

use paraf_testkit::{Client, Database, Reply};
use serde_json::{Value, json};

use crate::harness::{Paraf, assert_has};

const ORG: &str = include_str!("../../data/org.yaml");
const PURCHASE_ORDER: &str = include_str!("../../data/purchase-order.yaml");
const SHIPPING: &str = include_str!("../../data/shipping.bpmn");
const FORM: &str = "multipart/form-data; boundary=next-part";

/// A server that has the organisation and the purchase order's definition.
fn company(database: Database) -> Paraf {
    let paraf = Paraf::start(database);
    furnish(&paraf.admin);
    paraf
}

fn furnish(admin: &Client) {
    admin.send("PATCH", "/api/v1/directory", "application/yaml", ORG.as_bytes()).ok();
    deploy(admin, "po.yaml", PURCHASE_ORDER).ok();
}

fn merge(admin: &Client, directory: Value) -> Reply {
    admin.send("PATCH", "/api/v1/directory", "application/json", directory.to_string().as_bytes())
}

fn deploy(client: &Client, file: &str, content: &str) -> Reply {
    client.send("POST", "/api/v1/deployments", FORM, form(&[(&file_part(file), content)]).as_bytes())
}

fn file_part(file: &str) -> String {
    format!("name=\"file\"; filename=\"{file}\"")
}

/// Each part is given by its disposition's parameters and its content.
fn form(parts: &[(&str, &str)]) -> String {
    let part = |(names, content): &(&str, &str)| {
        format!("--next-part\r\nContent-Disposition: form-data; {names}\r\n\r\n{content}\r\n")
    };
    parts.iter().map(part).collect::<String>() + "--next-part--\r\n"
}

/// The total is text here so that it reaches the wire digit for digit.
fn order(id: &str, total: &str) -> Value {
    let total: Value = total.parse().unwrap();
    json!({
        "definition": "PO_APPROVAL",
        "documentId": id,
        "document": { "total": total, "currency": "IDR", "vendor": "V-1", "costCenter": "CC-100", "category": "OPEX" },
    })
}

/// The path of something that a reply describes, followed by `rest`.
fn at(collection: &str, item: &Value, rest: &str) -> String {
    format!("/api/v1/{collection}/{}{rest}", item["id"].as_str().unwrap())
}

/// The path of a request's latest task, followed by `rest`.
fn step(request: &Value, rest: &str) -> String {
    let latest = request["steps"].as_array().unwrap().last().unwrap();
    format!("/api/v1/tasks/{}{rest}", latest["task"].as_str().unwrap())
}

/// The items of all pages of a list, read two at a time.
fn all(client: &Client, path: &str) -> Vec<Value> {
    let first = format!("{path}{}limit=2", if path.contains('?') { '&' } else { '?' });
    let (mut items, mut page) = (Vec::new(), client.get(&first).ok());
    loop {
        let found = page["items"].as_array().unwrap();
        assert!(found.len() <= 2, "{page}");
        items.extend(found.iter().cloned());
        let Some(next) = page["next"].as_str() else { return items };
        page = client.get(&format!("{first}&cursor={next}")).ok();
    }
}

fn column(items: &[Value], pointer: &str) -> Value {
    items.iter().map(|item| item.pointer(pointer).unwrap().clone()).collect()
}

#[track_caller]
fn refused(reply: Reply, status: u16, code: &str) -> Value {
    let problem = reply.json();
    assert_has(&problem, json!({ "status": status, "code": code }));
    assert_eq!((reply.status, reply.header("content-type")), (status, Some("application/problem+json")));
    assert_eq!(problem["reasons"][0]["code"], code);
    assert!(problem["diagnostics"].is_array() && problem["detail"].is_string(), "{problem}");
    problem
}
