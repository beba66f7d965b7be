//! `paraf demo`.

use std::fs;

use paraf_testkit::Client;
use serde_json::json;

use crate::program::{Folder, Running, assert_says, exits_with};

#[test]
fn the_samples_can_be_worked_on_and_are_then_discarded() {
    let folder = Folder::with(&[]);
    let demo = Running::start(folder.paraf(&["demo", "--listen", "127.0.0.1:0"]).env("TMPDIR", folder.path("")));
    let user = |login| Client::basic(&demo.url, login, "paraf-demo");
    let files = || fs::read_dir(folder.path("")).unwrap().count();

    let tasks = user("finance").get("/api/v1/tasks?documentId=PO-1003").ok();
    let task = tasks["items"][0]["id"].as_str().expect("a task for finance");
    let request = user("finance").post(&format!("/api/v1/tasks/{task}/approve"), json!({ "revision": 2 })).ok();
    assert_eq!((&request["documentId"], &request["state"]), (&json!("PO-1003"), &json!("approved")));
    assert_eq!(user("operator").get("/engine-rest/process-instance/count?businessKey=PO-1004").ok()["count"], 1);

    let refund = |id| {
        let found = user("operator").get(&format!("/api/v1/requests?documentType=refund&documentId={id}")).ok();
        user("operator").get(&format!("/api/v1/requests/{}", found["items"][0]["id"].as_str().unwrap())).ok()
    };
    let [proposed, paid, unanswered] = ["RF-1001", "RF-1002", "RF-1003"].map(refund);
    assert_eq!([&proposed["state"], &paid["state"], &unanswered["state"]], ["pending", "executed", "unknown"]);
    assert_eq!(proposed["proposal"]["reason"], "The parcel arrived damaged.");
    assert_eq!(
        user("operator").get("/api/v1/cases?open=true&type=OUTCOME_UNKNOWN").ok()["items"][0]["id"],
        unanswered["cases"][0]["id"]
    );
    assert_eq!(unanswered["cases"][0]["type"], "OUTCOME_UNKNOWN");

    let evidence = user("auditor").get("/api/v1/audit/export?documentId=PO-1003");
    assert_eq!((evidence.header("content-type"), &evidence.text[..2]), (Some("application/zip"), "PK"));

    assert_eq!(files(), 1);
    demo.stop("INT");
    assert_eq!(files(), 0);
}

#[test]
fn it_listens_only_on_loopback() {
    assert_says(&exits_with(1, &mut Folder::with(&[]).paraf(&["demo", "--listen", "0.0.0.0:0"])), &["loopback"]);
}
