//! The inbox, through HTTP and through Kafka.

mod dead_letters;
mod delivery;
mod kafka;

use paraf_testkit::{Client, eventually};
use serde_json::{Value, json};

use crate::office::id;

const INBOX: &str = "/api/v1/inbox";

pub fn deploy(admin: &Client) {
    admin.deploy(&[("letters.bpmn", include_str!("../../models/letters.bpmn"))]).ok();
}

/// An instance that appends the word of each `note` to its text, once it has been told to listen.
pub struct Diary(String);

impl Diary {
    pub fn start(admin: &Client, business_key: &str) -> Self {
        let variables = json!({ "text": { "value": "" }, "owner": { "value": business_key } });
        let start = json!({ "businessKey": business_key, "variables": variables });
        Self(id(&admin.post("/engine-rest/process-definition/key/diary/start", start).ok()).to_owned())
    }

    pub fn listen(self, admin: &Client) -> Self {
        let tasks = admin.get(&format!("/engine-rest/task?processInstanceId={}", self.0)).ok();
        admin.post(&format!("/engine-rest/task/{}/complete", id(&tasks[0])), json!({})).ok();
        self
    }

    /// Waits until the text is as long as that, and then compares it.
    #[track_caller]
    pub fn assert_reads(&self, admin: &Client, expected: &str) {
        let path = format!("/engine-rest/process-instance/{}/variables/text", self.0);
        let read = || Some(admin.get(&path).ok()["value"].as_str()?.to_owned());
        let text =
            eventually(&format!("a diary reads {expected}"), || read().filter(|text| text.len() >= expected.len()));
        assert_eq!(text, expected);
    }
}

pub fn note(id: &str, business_key: &str, word: &str) -> Value {
    json!({ "id": id, "name": "note", "businessKey": business_key, "variables": { "word": word } })
}

/// Gives the message's path.
pub fn send(client: &Client, message: Value) -> String {
    let reply = client.post(INBOX, message);
    assert_eq!(reply.status, 202, "{}", reply.text);
    format!("{INBOX}/{}", id(&reply.json()["items"][0]))
}

/// Waits until its latest attempt has ended so, and gives the message.
pub fn await_outcome(admin: &Client, path: &str, outcome: &str) -> Value {
    let look = || Some(admin.get(path).ok()).filter(|message| message["lastAttempt"]["outcome"] == outcome);
    eventually(&format!("{path} is {outcome}"), look)
}

fn outcomes(admin: &Client, path: &str) -> Vec<Value> {
    items(admin, &format!("{path}/attempts")).iter().map(|attempt| attempt["outcome"].clone()).collect()
}

fn items(client: &Client, path: &str) -> Vec<Value> {
    client.get(path).ok()["items"].as_array().unwrap().clone()
}

fn await_none_waiting(admin: &Client) {
    eventually("no message waits", || items(admin, &format!("{INBOX}?state=waiting")).is_empty().then_some(()));
}
