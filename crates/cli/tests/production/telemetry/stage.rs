//! A server with a process and an approval in which things go wrong, and a value that must show nowhere.

use paraf_testkit::{Client, Server, eventually};
use serde_json::{Value, json};

use crate::office::{RELAY, admin, id, last_task, merge_users, token};

pub const MARKER: &str = "MARKER-4111-1111";
const PAYOUT: &str = include_str!("../../models/payout.yaml");

pub struct Stage {
    pub admin: Client,
    url: String,
}

impl Stage {
    pub fn on(server: &Server) -> Self {
        Self::at(admin(server), server.url())
    }

    pub fn at(admin: Client, url: &str) -> Self {
        admin.deploy(&[("billing.bpmn", include_str!("../../models/billing.bpmn")), ("relay.bpmn", RELAY)]).ok();
        Self { admin, url: url.to_owned() }
    }

    /// Gives the instance's id. Its task is offered to `team`.
    pub fn start(&self, business_key: &str, team: &str) -> String {
        let variables = json!({ "card": { "value": MARKER }, "team": { "value": team } });
        let start = json!({ "businessKey": business_key, "variables": variables });
        id(&self.admin.post("/engine-rest/process-definition/key/billing/start", start).ok()).to_owned()
    }

    /// Gives their ids.
    pub fn complete_tasks(&self, instance: &str) -> Vec<String> {
        let tasks = self.admin.get(&format!("/engine-rest/task?processInstanceId={instance}")).ok();
        let ids: Vec<_> = tasks.as_array().unwrap().iter().map(|task| id(task).to_owned()).collect();
        ids.iter()
            .for_each(|task| drop(self.admin.post(&format!("/engine-rest/task/{task}/complete"), json!({})).ok()));
        ids
    }

    /// Gives the reply's status.
    pub fn pay(&self, business_key: &str) -> u16 {
        let message = json!({ "name": "paid", "businessKey": business_key, "variables": { "receipt": MARKER } });
        self.admin.post("/api/v1/messages", message).status
    }

    /// Has the worker fail, and waits for the two jobs to do so. Each error quotes the marker.
    pub fn suffer_three_incidents(&self) {
        let fetch = json!({ "worker": "w", "topics": [{ "name": "shipping", "lockSeconds": 600 }] });
        let task = &self.admin.post("/api/v1/external-tasks/fetch", fetch).ok()["items"][0];
        let failure = json!({ "worker": "w", "retries": 0, "message": MARKER, "details": MARKER });
        self.admin.post(&format!("/api/v1/external-tasks/{}/fail", id(task)), failure).ok();
        eventually("there are three incidents", || {
            let incidents = self.admin.get("/engine-rest/incident").ok();
            (incidents.as_array().unwrap().len() == 3).then_some(())
        });
    }

    /// Publishes `PAYOUT`, and `BRIEF`, whose requests expire at once. Their cost centre belongs to `NL01`.
    pub fn organise(&self) -> People {
        let units = json!([{ "id": "NL01", "kind": "legalEntity" }, { "id": "CC-1", "parent": "NL01" }]);
        let directory = json!({ "units": units }).to_string();
        self.admin.send("PATCH", "/api/v1/directory", "application/json", directory.as_bytes()).ok();
        merge_users(
            &self.admin,
            json!([
                { "id": "head", "roles": [{ "role": "checker" }] },
                { "id": "maker", "roles": [{ "role": "requester" }, { "role": "checker" }] },
                { "id": "checker", "manager": "head", "roles": [{ "role": "checker" }] },
                { "id": "payer", "kind": "service", "roles": [{ "role": "executor" }] },
            ]),
        );
        let brief = PAYOUT.replace("PAYOUT", "BRIEF\nexpiresAfter: PT1S").replace("payout", "brief");
        for definition in [PAYOUT, &brief] {
            let head = "--x\r\nContent-Disposition: form-data; name=\"file\"; filename=\"payout.yaml\"";
            let form = format!("{head}\r\n\r\n{definition}\r\n--x--\r\n");
            self.admin.send("POST", "/api/v1/deployments", "multipart/form-data; boundary=x", form.as_bytes()).ok();
        }
        let [maker, checker, payer] = ["maker", "checker", "payer"].map(|user| self.client(user));
        People { maker, checker, payer }
    }

    pub fn client(&self, user: &str) -> Client {
        Client::bearer(&self.url, &token(&self.admin, user))
    }
}

pub struct People {
    pub maker: Client,
    pub checker: Client,
    payer: Client,
}

impl People {
    pub fn submit(&self, definition: &str, document: &str, revision: u64) -> Value {
        let submission = json!({
            "definition": definition, "documentId": document, "revision": revision,
            "document": payout(revision), "correlationId": format!("erp-{document}"),
        });
        self.maker.post("/api/v1/requests", submission).ok()
    }

    /// For a first revision.
    pub fn approve_and_lose_the_outcome(&self, request: &Value) {
        assert_eq!(approve(&self.checker, request, 1), 200);
        let begun =
            self.payer.post(&format!("/api/v1/requests/{}/begin", id(request)), json!({ "document": payout(1) }));
        let attempt = begun.ok()["attempt"].as_str().unwrap().to_owned();
        let report = json!({ "outcome": "unknown", "reason": MARKER });
        self.payer.post(&format!("/api/v1/attempts/{attempt}/report"), report).ok();
    }
}

/// Gives the reply's status.
pub fn approve(decider: &Client, request: &Value, revision: u64) -> u16 {
    decider.post(&format!("{}/approve", last_task(request)), json!({ "revision": revision, "reason": MARKER })).status
}

fn payout(revision: u64) -> Value {
    json!({ "costCenter": "CC-1", "iban": MARKER, "revised": revision })
}
