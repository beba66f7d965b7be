//! What the log says, and what it never does.

use paraf_testkit::{ADMIN_PASSWORD, Backend, Client, Database, Server, free_port, on_both_databases};
use serde_json::{Value, json};

use super::stage::{MARKER, Stage, approve};
use crate::office::{id, last_task};
use crate::program::{Folder, binary, exits_with};

on_both_databases!(json_lines_name_things_and_hold_no_value);

fn json_lines_name_things_and_hold_no_value(database: Database) {
    let server = Server::start(binary(), database.location(), &["--log-format", "json", "--log-level", "debug"]);
    let mut stage = Stage::on(&server);
    let people = stage.organise();
    let request = people.submit("PAYOUT", "P-1", 1);
    approve(&people.maker, &request, 1);
    people.approve_and_lose_the_outcome(&request);

    stage.admin = stage.admin.with_header("X-Correlation-Id", "gateway-7");
    let key = "B-1\n\"forged\"";
    let instance = stage.start(key, "accounting");
    stage.pay(key);
    let task = stage.complete_tasks(&instance).remove(0);
    stage.pay(key);
    stage.suffer_three_incidents();
    let job = &stage.admin.get("/engine-rest/job?activityId=check").ok()[0];
    let failure = stage.admin.post(&format!("/engine-rest/job/{}/execute", id(job)), json!({}));
    assert!(failure.text.contains(MARKER), "{}", failure.text);
    assert_eq!(failure.header("x-correlation-id"), Some("gateway-7"));
    stage.admin.get(&format!("/engine-rest/task?processVariables=card_eq_{MARKER}"));
    Client::basic(server.url(), "admin", MARKER).get("/api/v1/tasks");
    Client::bearer(server.url(), MARKER).get("/api/v1/tasks");

    let log = server.stderr();
    assert!(!log.contains(MARKER) && !log.contains(ADMIN_PASSWORD), "{log}");
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    for line in &lines {
        assert!(["time", "level", "message"].iter().all(|field| line[field].is_string()), "{line}");
        assert!(line.as_object().unwrap().values().all(|value| !value.is_object() && !value.is_array()), "{line}");
    }
    let approval_task = last_task(&request).replace("/api/v1/tasks/", "");
    for (times, fields) in [
        (
            1,
            json!({
                "level": "debug", "command": "CompleteTask", "correlation_id": "gateway-7", "business_key": key,
                "definition": "billing", "version": 1, "instance": instance, "activity": "review", "task": task,
            }),
        ),
        (1, json!({ "command": "SendMessage", "message_name": "paid", "instance": instance, "activity": "payment" })),
        (1, json!({ "level": "info", "code": "NO_SUBSCRIBER", "message_name": "paid", "business_key": key })),
        (3, json!({ "level": "warn", "message": "an attempt failed", "activity": "charge", "instance": instance })),
        (1, json!({ "level": "warn", "kind": "external-task", "activity": "ship", "retries": 0 })),
        (3, json!({ "level": "error", "message": "an incident was raised", "business_key": key })),
        (1, json!({ "status": 500, "route": "/engine-rest/job/{id}/execute", "correlation_id": "gateway-7" })),
        (
            1,
            json!({
                "code": "MAKER_CANNOT_APPROVE", "correlation_id": "erp-P-1", "business_key": "P-1",
                "definition": "PAYOUT", "request": id(&request), "activity": "CHECK", "task": approval_task,
            }),
        ),
        (1, json!({ "message": "an execution's outcome is unknown", "correlation_id": "erp-P-1" })),
    ] {
        let has_fields = |line: &&Value| fields.as_object().unwrap().iter().all(|(name, value)| line[name] == *value);
        assert_eq!(lines.iter().filter(has_fields).count(), times, "{fields} in\n{log}");
    }
}

#[test]
fn the_default_is_text_without_a_line_for_each_command() {
    let database = Database::new(Backend::Sqlite);
    let server = Server::start(binary(), database.location(), &[]);
    Stage::on(&server).pay("B-1");
    let log = server.stderr();
    let refusal = log.lines().find(|line| line.contains("NO_SUBSCRIBER")).expect(&log);
    assert!(refusal.contains(r#"business_key="B-1" message_name="paid""#), "{log}");
    assert!(!log.contains("committed"), "{log}");
}

#[test]
fn a_failure_to_start_is_a_json_line_without_the_password() {
    let database = format!("postgres://paraf:{MARKER}@127.0.0.1:{}/paraf", free_port());
    let settings = format!("listen = '127.0.0.1:0'\ndatabase = '{database}'\n[telemetry]\nlog-format = 'json'");
    let folder = Folder::with(&[("paraf.toml", &settings)]);
    let log = exits_with(1, &mut folder.paraf(&["serve", "--config", "paraf.toml"]));
    assert_eq!(serde_json::from_str::<Value>(&log).expect(&log)["level"], "error");
    assert!(!log.contains(MARKER), "{log}");
}
