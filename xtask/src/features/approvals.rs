//! The directory, documents and the audit record.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::stage::{Stage, text, wait_until};

const DEFINITION: &str = "
code: ORDER
submitters: role('requester')
document:
  type: order
  amount: total
  currency: currency
  schema:
    type: object
    properties:
      total: { type: number }
      currency: { type: string }
      buyer: { type: string }
      lines:
        type: array
        items: { type: object, properties: { article: { type: string }, price: { type: number } } }
nodes:
  - key: MANAGER
    candidateRule: manager(document.buyer)
  - key: FINANCE
    guard: sum(map(document.lines, line -> line.price)) > 0
    candidateRule: role('finance')
";
/// Each has a manager, and an equal share of the requests.
const BUYERS: usize = 100;
const CHANGES: usize = 10;

pub fn import(stage: &mut Stage, users: usize) -> Result<()> {
    let table = |prefix: &str| {
        let row = |n: usize| {
            let manager = if n == 0 { String::new() } else { format!("{prefix}{}", n / 10) };
            format!("{prefix}{n},User {n},{manager},team-{},finance,{n}0.00 EUR\n", n / 10)
        };
        "user,name,manager,groups,role,limit\n".to_owned() + &String::from_iter((0..users).map(row))
    };
    let path = stage.write("users.csv", &table("a"))?;
    stage.time("CSV by the CLI", |stage| stage.paraf(&["directory", "import", &path]))?;
    stage.time("The same again, with `--sync`", |stage| stage.paraf(&["directory", "import", "--sync", &path]))?;
    let user = |n| json!({ "id": format!("b{n}"), "manager": format!("a{n}"), "roles": [{ "role": "requester" }] });
    let directory = json!({ "users": Value::from_iter((0..users).map(user)) });
    stage.time("As many more, as JSON by the API", |stage| merge(stage, &directory))?;
    stage.time(&format!("Then change one user {CHANGES} times"), |stage| {
        (0..CHANGES).try_for_each(|n| merge(stage, &json!({ "users": [{ "id": "a0", "name": format!("A {n}") }] })))
    })?;
    stage.expect("user/count", 2 * users + 1)
}

pub fn directory(stage: &mut Stage, tasks: usize) -> Result<()> {
    submit_many(stage, tasks)?;
    let changes = [
        ("A new user", json!({ "users": [{ "id": "newcomer", "roles": [{ "role": "finance" }] }] })),
        ("A manager of 1% leaves", json!({ "users": [{ "id": "manager-0", "active": false }] })),
        (
            "Another manager for a buyer, whom documents name",
            json!({ "users": [{ "id": "buyer-1", "manager": "manager-2" }] }),
        ),
        ("A new unit", json!({ "units": [{ "id": "branch" }] })),
    ];
    for (step, change) in changes {
        let before = jobs_done(stage);
        stage.time(step, |stage| merge(stage, &change).and_then(|()| wait_until(|| jobs_done(stage) > before)))?;
    }
    let offered = stage.client_of("manager-1")?.get("/api/v1/tasks").ok();
    ensure!(offered["items"] == json!([]), "a former manager is still offered tasks");
    Ok(())
}

/// The jobs that the server has taken, if it has none in hand. Here only a change to the directory makes one.
fn jobs_done(stage: &Stage) -> Option<u64> {
    let metrics = stage.admin.get("/metrics").text;
    let read = |name| metrics.lines().find_map(|line| line.strip_prefix(name)?.trim().parse::<f64>().ok());
    let taken = read("paraf_jobs_acquired_total{source=\"queue\"}").unwrap_or_default();
    (read("paraf_executor_slots_busy")? == 0.0).then_some(taken as u64)
}

pub fn audit(stage: &mut Stage, requests: usize) -> Result<()> {
    submit_many(stage, requests)?;
    stage.time("`paraf audit verify`", |stage| stage.paraf(&["audit", "verify"])).map(drop)
}

pub fn document(stage: &mut Stage, lines: usize) -> Result<()> {
    company(stage)?;
    let (erp, manager) = (stage.client_of("erp")?, stage.client_of("manager-0")?);
    let (first, mut second) = (order(0, lines), order(0, lines));
    second["revision"] = 2.into();
    second["document"]["lines"][lines / 2]["price"] = 1.into();
    stage.time("Submit", |_| Ok(erp.post("/api/v1/requests", &first).ok()))?;
    let request = stage.time("Revise", |_| Ok(erp.post("/api/v1/requests", &second).ok()))?;
    let path = format!("/api/v1/requests/{}", text(&request["id"])?);
    stage.time("Read", |_| Ok(manager.get(&path).ok()))?;
    stage.time("Compare revisions", |_| Ok(manager.get(&format!("{path}/changes")).ok()))?;
    stage.time("Find and approve", |_| {
        let tasks = manager.get("/api/v1/tasks").ok();
        let path = format!("/api/v1/tasks/{}/approve", text(&tasks["items"][0]["id"])?);
        Ok(manager.post(&path, json!({ "revision": 2 })).ok())
    })?;
    Ok(())
}

fn company(stage: &Stage) -> Result<()> {
    let pair = |n| {
        let manager = format!("manager-{n}");
        [json!({ "id": manager }), json!({ "id": format!("buyer-{n}"), "manager": manager })]
    };
    let others = [
        json!({ "id": "erp", "kind": "service", "roles": [{ "role": "requester" }] }),
        json!({ "id": "controller", "roles": [{ "role": "finance" }] }),
    ];
    merge(stage, &json!({ "users": Value::from_iter((0..BUYERS).flat_map(pair).chain(others)) }))?;
    wait_until(|| jobs_done(stage) > Some(0))?;
    stage.paraf(&["admin", "deploy", &stage.write("order.yaml", DEFINITION)?]).map(drop)
}

fn submit_many(stage: &Stage, requests: usize) -> Result<()> {
    company(stage)?;
    stage.post_many("erp", "/api/v1/requests", requests, |n| order(n, 1))
}

fn order(n: usize, lines: usize) -> Value {
    let lines = Value::from_iter((0..lines).map(|line| json!({ "article": format!("article-{line}"), "price": 12.5 })));
    let document = json!({ "total": 100, "currency": "EUR", "buyer": format!("buyer-{}", n % BUYERS), "lines": lines });
    json!({ "definition": "ORDER", "documentId": format!("order-{n}"), "document": document })
}

fn merge(stage: &Stage, directory: &Value) -> Result<()> {
    let reply = stage.admin.send("PATCH", "/api/v1/directory", "application/json", directory.to_string().as_bytes());
    ensure!(reply.status == 200, "the directory was refused: {:.2000}", reply.text);
    Ok(())
}
