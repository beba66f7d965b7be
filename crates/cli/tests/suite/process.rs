//! `paraf process` against a running server.

use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Client, Database};
use serde_json::{Value, json};

use crate::office::{id, serve};
use crate::program::{Folder, assert_says, exits_with};

const PARCEL: &str = include_str!("../../../server/tests/conversations/models/workers.bpmn");

#[test]
fn an_operator_deploys_starts_inspects_retries_and_migrates() {
    let database = Database::new(Backend::Sqlite);
    let server = serve(&database);
    let folder = Folder::with(&[("parcel.bpmn", PARCEL), ("renamed.bpmn", &PARCEL.replace("\"ship\"", "\"send\""))]);
    let run = |status, line: &str| {
        let mut command = folder.paraf(&["process", "--url", server.url()]);
        exits_with(status, command.args(line.split(' ')).env("PARAF_PASSWORD", ADMIN_PASSWORD))
    };
    let reply = |line: &str| run(0, &format!("{line} --json")).parse::<Value>().unwrap();

    assert_says(&run(0, "deploy parcel.bpmn"), &["KEY     VERSION", "parcel  1"]);
    let instance = reply("start parcel --business-key P\t1 --set weight:=2.50 --set code=007");
    let instance = id(&instance);
    assert_says(&run(0, "list state=active"), &[instance, "BUSINESS KEY", "P 1"]);
    assert_says(&run(1, "start lost"), &["NOT_FOUND: ", "lost"]);

    let worker = Client::basic(server.url(), ADMIN_USER, ADMIN_PASSWORD);
    let fail = || {
        let fetch = json!({ "workerId": "w", "maxTasks": 1, "topics": [{ "topicName": "parcel-ship", "lockDuration": 60000 }] });
        let task = id(&worker.post("/engine-rest/external-task/fetchAndLock", fetch).ok()[0]).to_owned();
        let failure = json!({ "workerId": "w", "retries": 0, "errorMessage": "No van\u{1b}[2J" });
        worker.post(&format!("/engine-rest/external-task/{task}/failure"), failure).ok();
        task
    };
    let task = fail();
    assert_says(&run(0, &format!("show {instance}")), &["ship", "\"007\"", "2.5", &task, "No van [2J"]);
    run(0, &format!("retry {task}"));
    fail();
    let group = id(&reply("incidents")["items"][0]).to_owned();
    run(0, &format!("pause {group}"));
    assert_says(&run(0, "incidents"), &["true"]);
    run(0, &format!("resume {group}"));
    assert_says(&run(0, &format!("retry {group} --per-second 5")), &["set-external-task-retries"]);
    assert_says(&run(0, "incidents"), &["None."]);

    run(0, "deploy renamed.bpmn");
    assert_says(&run(0, "definitions"), &["parcel  2"]);
    assert_says(&run(1, "migrate parcel --from 1"), &["ship", "not all of the batch"]);
    assert_says(&run(0, "migrate parcel --from 1 --map ship=send --dry-run"), &["ship  send"]);
    run(0, "migrate parcel --from 1 --map ship=send");
    run(0, &format!("suspend {instance}"));
    let shown = reply(&format!("show {instance}"));
    assert_eq!(
        [&shown["version"], &shown["state"], &shown["activities"][0]["element"]],
        [&json!(2), &json!("suspended"), &json!("send")]
    );
    run(0, &format!("activate {instance}"));
    run(0, &format!("cancel {instance} --reason returned"));
    assert_says(&run(0, &format!("history {instance}")), &["start", "true"]);
}
