//! Pausing the executor, and what a replica does with its work when it stops.

use std::net::TcpListener;
use std::thread;

use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Client, Database, Server, eventually};
use serde_json::json;

use crate::office::*;
use crate::program::{Folder, assert_says, binary, exits_with};

const CALLER: &str = "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL' \
    xmlns:c='http://camunda.org/schema/1.0/bpmn' targetNamespace='tests'><process id='caller' isExecutable='true'>\
    <startEvent id='start'/><sequenceFlow id='a' sourceRef='start' targetRef='call'/>\
    <serviceTask id='call'><extensionElements><c:connector><c:connectorId>http-connector</c:connectorId><c:inputOutput>\
    <c:inputParameter name='url'>${site}</c:inputParameter><c:inputParameter name='method'>GET</c:inputParameter>\
    </c:inputOutput></c:connector></extensionElements></serviceTask></process></definitions>";

#[test]
fn a_pause_holds_on_every_replica_and_over_a_restart() {
    let database = Database::new(Backend::Postgres);
    let start = || Server::start(binary(), database.location(), &["--job-slots=1", "--database-pool=2"]);
    let (first, second) = (start(), start());
    let office = Office::set_up(&first);
    let paraf = |command| {
        let folder = Folder::with(&[]);
        let mut paraf = folder.paraf(&["executor", command]);
        exits_with(
            0,
            paraf.env("PARAF_URL", first.url()).env("PARAF_USER", ADMIN_USER).env("PARAF_PASSWORD", ADMIN_PASSWORD),
        )
    };
    assert_eq!(office.client(&first, "requester").post("/api/v1/executor/pause", json!({})).status, 403);
    paraf("pause");
    assert_says(&paraf("status"), &[r#""paused": true"#, r#""running": false"#, r#""slots": 1"#]);
    drop(second);
    let second = start();

    let admin = admin(&second);
    for key in ["a", "b", "c"] {
        admin.post(START, start_body(key)).ok();
    }
    for task in admin.get("/engine-rest/task").ok().as_array().unwrap() {
        admin.post(&format!("/engine-rest/task/{}/complete", id(task)), json!({})).ok();
    }
    // Several polls long.
    thread::sleep(std::time::Duration::from_secs(1));
    assert_eq!(admin.get("/engine-rest/job/count?activityId=count").ok()["count"], 3);
    paraf("resume");
    drop(first);
    assert_all_ran_once(&admin, 3);
    assert_eq!(admin.get("/engine-rest/history/user-operation/count?entityType=JobExecutor").ok()["count"], 2);
}

#[test]
fn a_stopping_replica_drains_ends_long_polls_and_gives_back_what_it_cannot_finish() {
    let (database, site) = (Database::new(Backend::Postgres), TcpListener::bind("127.0.0.1:0").unwrap());
    let host = site.local_addr().unwrap().to_string();
    // Only a lease that is given back passes on within this test's patience.
    let options = ["--connector-hosts", &host, "--job-lease=3600", "--drain=3", "--grace=8"];
    let mut leaving = Server::start(binary(), database.location(), &options);
    let (admin, probes) = (admin(&leaving), Client::anonymous(leaving.url()));
    admin.deploy(&[("caller.bpmn", CALLER)]).ok();
    let variables = json!({ "variables": { "site": { "value": format!("http://{host}") } } });
    admin.post("/engine-rest/process-definition/key/caller/start", variables).ok();
    let _unanswered = site.accept().unwrap();

    thread::scope(|scope| {
        let topics = json!([{ "topicName": "none", "lockDuration": 1 }]);
        let fetch = json!({ "workerId": "w", "maxTasks": 1, "asyncResponseTimeout": 600_000, "topics": topics });
        let poll = scope.spawn(|| admin.post("/engine-rest/external-task/fetchAndLock", fetch).ok());
        leaving.signal("TERM");
        eventually("it is not ready", || (probes.get("/internal/ready").status == 503).then_some(()));
        assert_eq!(admin.get("/engine-rest/job/count").ok()["count"], 1);
        assert_eq!(poll.join().unwrap(), json!([]));
    });
    assert_eq!(leaving.exit_code(), Some(0));

    let _staying = Server::start(binary(), database.location(), &options);
    site.set_nonblocking(true).unwrap();
    eventually("the other replica makes the call", || site.accept().ok());
}
