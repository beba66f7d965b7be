//! A BPMN model from deployment to its history.

use std::time::Duration;

use super::*;

paraf_testkit::on_both_databases!(a_process_runs_to_its_end, instances_and_definitions_are_listed);

fn a_process_runs_to_its_end(database: Database) {
    let paraf = company(database);
    let (admin, clerk) = (&paraf.admin, paraf.user("clerk"));
    let definition = json!({ "family": "process", "key": "shipping", "version": 1, "file": "shipping.bpmn" });
    assert_has(&deploy(admin, "shipping.bpmn", SHIPPING).ok(), json!({ "definitions": [definition], "warnings": [] }));
    let variables = json!({ "weight": 2.5, "count": 9007199254740993_i64, "to": { "lines": ["a", null, true] } });
    let start = json!({ "process": "shipping", "businessKey": "S-1", "variables": variables });
    let instance = admin.post("/api/v1/instances", start).ok();
    let read = || admin.get(&at("instances", &instance, "")).ok();
    let activities = json!([{ "element": "pack", "name": "Pack the parcel" }]);
    assert_has(&read(), json!({ "state": "active", "activities": activities, "variables": variables }));

    let task = all(&clerk, "/api/v1/tasks").remove(0);
    assert_has(&task, json!({ "step": "pack", "request": null, "instance": { "id": instance["id"] } }));
    assert_eq!(clerk.get(&at("tasks", &task, "/variables")).ok(), variables);
    refused(paraf.user("outsider").get(&at("tasks", &task, "/variables")), 404, "NOT_FOUND");
    clerk.post(&at("tasks", &task, "/claim"), json!({})).ok();
    refused(paraf.user("buyer").post(&at("tasks", &task, "/complete"), json!({})), 409, "TASK_CLAIMED");
    clerk.post(&at("tasks", &task, "/complete"), json!({ "variables": { "box": "M" } })).ok();

    let topics = json!([{ "name": "carrier", "lockSeconds": 60, "variables": ["box"] }]);
    let fetch = || admin.post("/api/v1/external-tasks/fetch", json!({ "worker": "w", "topics": topics })).ok();
    let work = fetch()["items"][0].clone();
    assert_has(&work, json!({ "businessKey": "S-1", "lockedUntil": "2027-03-01T02:01:00.000Z", "retries": null }));
    assert_eq!((&work["variables"], fetch()), (&json!({ "box": "M" }), json!({ "items": [] })));
    let report = |what: &str, body: Value| admin.post(&at("external-tasks", &work, what), body);
    refused(report("/complete", json!({ "worker": "another" })), 409, "LEASE_NOT_HELD");
    report("/fail", json!({ "worker": "w", "retries": 0, "message": "no van", "details": "all out" })).ok();
    let incidents = format!("/api/v1/incidents?instance={}", instance["id"].as_str().unwrap());
    let incident = json!({ "externalTask": work["id"], "job": null, "element": "ship", "message": "no van" });
    assert_has(&all(admin, &incidents).into(), json!([incident]));
    report("/retries", json!({ "retries": u32::MAX })).ok();
    assert!(all(admin, &incidents).is_empty());
    assert_has(&fetch()["items"], json!([{ "retries": u32::MAX, "error": "no van", "errorDetails": "all out" }]));
    report("/complete", json!({ "worker": "w", "variables": { "tracking": "T-1" } })).ok();

    let paid = |tracking: &str| {
        admin.post("/api/v1/messages", json!({ "name": "paid", "correlationKeys": { "tracking": tracking } }))
    };
    refused(paid("T-2"), 409, "NO_SUBSCRIBER");
    assert_eq!(paid("T-1").ok(), json!({ "items": [{ "instance": instance["id"], "started": false }] }));

    let job = all(admin, "/api/v1/jobs").remove(0);
    assert_has(&job, json!({ "kind": "timer", "element": "rest", "dueAt": "2027-03-01T03:00:00.000Z", "retries": 3 }));
    admin.post(&at("jobs", &job, "/retries"), json!({ "retries": 5 })).ok();
    assert_eq!(column(&all(admin, "/api/v1/jobs"), "/retries"), json!([5]));
    paraf.advance(Duration::from_secs(3600));

    let ended = json!({ "state": "completed", "activities": [], "variables": { "box": "M", "tracking": "T-1" } });
    assert_has(&read(), ended);
    let history = all(admin, &at("instances", &instance, "/history"));
    assert_eq!(column(&history, "/element"), json!(["ordered", "pack", "ship", "payment", "rest", "done"]));
    assert_has(&history[1], json!({ "task": task["id"], "assignee": "clerk", "cancelled": false }));
}

fn instances_and_definitions_are_listed(database: Database) {
    let paraf = company(database);
    let admin = &paraf.admin;
    let instances = ["A", "B", "C"].map(|key| {
        deploy(admin, "shipping.bpmn", SHIPPING).ok();
        admin.post("/api/v1/instances", json!({ "process": "shipping", "businessKey": key })).ok()
    });
    admin.post(&at("instances", &instances[1], "/cancel"), json!({ "reason": "lost" })).ok();
    for (query, pointer, expected) in [
        ("instances", "/businessKey", json!(["C", "B", "A"])),
        ("instances?process=shipping&state=active", "/version", json!([3, 1])),
        ("instances?state=cancelled", "/cancelReason", json!(["lost"])),
        ("instances?businessKey=A", "/state", json!(["active"])),
        ("instances?process=other", "/id", json!([])),
        ("instances?tenant=acme", "/id", json!([])),
        ("definitions", "/version", json!([3, 2, 1, 1])),
        ("definitions?family=approval", "/key", json!(["PO_APPROVAL"])),
        ("definitions?key=shipping", "/version", json!([3, 2, 1])),
    ] {
        assert_eq!(column(&all(admin, &format!("/api/v1/{query}")), pointer), expected, "{query}");
    }
}
