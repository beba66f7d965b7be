//! What the crash and replica tests share: a process, an approval, its people, and checks of what became of them.

use std::collections::BTreeMap;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Client, Database, Server};
use serde_json::{Value, json};

use crate::program::binary;

pub const RELAY: &str = include_str!("../models/relay.bpmn");
pub const CHECKERS: [&str; 4] = ["checker-1", "checker-2", "checker-3", "checker-4"];
pub const START: &str = "/engine-rest/process-definition/key/relay/start";

/// Holds each user's API token.
pub struct Office(BTreeMap<&'static str, String>);

pub fn serve(database: &Database) -> Server {
    Server::start(binary(), database.location(), &[])
}

pub fn admin(server: &Server) -> Client {
    Client::basic(server.url(), ADMIN_USER, ADMIN_PASSWORD)
}

pub fn merge_users(admin: &Client, users: Value) {
    admin.send("PATCH", "/api/v1/directory", "application/json", json!({ "users": users }).to_string().as_bytes()).ok();
}

pub fn publish(admin: &Client, definition: &str) {
    let form = format!(
        "--x\r\nContent-Disposition: form-data; name=\"file\"; filename=\"expense.yaml\"\r\n\r\n{definition}\r\n--x--\r\n"
    );
    admin.send("POST", "/api/v1/deployments", "multipart/form-data; boundary=x", form.as_bytes()).ok();
}

pub fn token(admin: &Client, user: &str) -> String {
    let issued = admin.post(&format!("/api/v1/users/{user}/tokens"), json!({ "label": "test" })).ok();
    issued["secret"].as_str().unwrap().to_owned()
}

pub fn start_body(business_key: &str) -> Value {
    json!({ "businessKey": business_key, "variables": { "runs": { "value": 0, "type": "Long" } } })
}

pub fn expense(id: &str, revision: u64) -> Value {
    json!({ "definition": "EXPENSE", "documentId": id, "revision": revision, "document": { "revised": revision } })
}

pub fn id(item: &Value) -> &str {
    item["id"].as_str().unwrap()
}

/// The path of the request's newest task.
pub fn last_task(request: &Value) -> String {
    format!("/api/v1/tasks/{}", request["steps"].as_array().unwrap().last().unwrap()["task"].as_str().unwrap())
}

impl Office {
    pub fn set_up(server: &Server) -> Self {
        let admin = admin(server);
        admin.deploy(&[("relay.bpmn", RELAY)]).ok();
        let definition = include_str!("../models/expense.yaml");
        publish(&admin, definition);
        let users = CHECKERS.map(|id| (id, "checker")).into_iter().chain([("requester", "requester")]);
        merge_users(&admin, users.clone().map(|(id, role)| json!({ "id": id, "roles": [{ "role": role }] })).collect());
        Self(users.map(|(user, _)| (user, token(&admin, user))).collect())
    }

    pub fn client(&self, server: &Server, user: &str) -> Client {
        Client::bearer(server.url(), self.token(user))
    }

    pub fn token(&self, user: &str) -> &str {
        &self.0[user]
    }
}

/// Waits until jobs and timers have ended every instance, then checks that each ran everything once.
pub fn assert_all_ran_once(admin: &Client, instances: usize) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while admin.get("/engine-rest/process-instance/count").ok()["count"] != 0 {
        assert!(Instant::now() < deadline, "jobs were left: {}", admin.get("/engine-rest/job").text);
        thread::sleep(Duration::from_millis(100));
    }
    let completed = admin.get("/engine-rest/history/process-instance/count?completed=true").ok();
    assert_eq!(completed["count"], instances);
    let runs = admin.get("/engine-rest/history/variable-instance?variableName=runs").ok();
    assert_eq!(runs.as_array().unwrap().iter().filter(|runs| runs["value"] == 1).count(), instances);
    for activity in ["left", "right", "pause", "end"] {
        let visits = admin.get(&format!("/engine-rest/history/activity-instance?activityId={activity}")).ok();
        assert_eq!(visits.as_array().unwrap().len(), instances, "visits to {activity}");
    }
}

/// How many events of a type a request's document has on record.
pub fn recorded(admin: &Client, request: &Value, kind: &str) -> usize {
    let trail = admin.get(&format!("/api/v1/requests/{}/audit?limit=200", id(request))).ok();
    let events = trail["items"].as_array().unwrap().iter().flat_map(|entry| entry["events"].as_array().unwrap());
    events.filter(|event| event["type"] == kind).count()
}

/// Every chain is whole, and every root agrees with its chains and its rows.
pub fn assert_consistent(database: &Database) {
    assert_verified(database.location());
}

pub fn assert_verified(location: &str) {
    let mut verify = Command::new(binary());
    verify.args(["audit", "verify", "--database", location]);
    let output = verify.env("XDG_STATE_HOME", paraf_testkit::state_home(binary())).output().unwrap();
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
}
