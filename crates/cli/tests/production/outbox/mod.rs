//! Events: the feed, and their way to webhooks, Kafka and mailboxes.

mod feed;
pub mod kafka;
mod mail;
mod webhooks;

use std::collections::{BTreeMap, BTreeSet};

use paraf_testkit::{Client, eventually};
use serde_json::{Value, json};

use crate::office::{START, id, start_body};

/// Starts an instance of `relay`, which has three events.
fn start(admin: &Client, business_key: &str) -> String {
    id(&admin.post(START, start_body(business_key)).ok()).to_owned()
}

fn complete_tasks(admin: &Client, instance: &str) {
    for task in admin.get(&format!("/engine-rest/task?processInstanceId={instance}")).ok().as_array().unwrap() {
        admin.post(&format!("/engine-rest/task/{}/complete", id(task)), json!({})).ok();
    }
}

fn items(page: &Value) -> &Vec<Value> {
    page["items"].as_array().unwrap()
}

fn text<'v>(value: &'v Value, pointer: &str) -> &'v str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_else(|| panic!("no {pointer} in {value}"))
}

fn types(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| text(event, "/type").trim_start_matches("paraf.")).collect()
}

/// All of it, in pages of `limit`.
pub fn feed(client: &Client, limit: usize) -> Vec<Value> {
    let (mut events, mut page) = (Vec::new(), client.get(&format!("/api/v1/events?limit={limit}")).ok());
    loop {
        events.extend(items(&page).iter().cloned());
        if page["more"] == false {
            return events;
        }
        page = client.get(&format!("/api/v1/events?limit={limit}&cursor={}", text(&page, "/next"))).ok();
    }
}

/// The ids for each subject, without repeats.
fn by_subject(events: &[Value]) -> BTreeMap<&str, Vec<&str>> {
    let (mut subjects, mut seen) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
    for event in events.iter().filter(|event| seen.insert(id(event))) {
        subjects.entry(text(event, "/subject")).or_default().push(id(event));
    }
    subjects
}

#[track_caller]
fn receiver_once(admin: &Client, name: &str, wanted: impl Fn(&Value) -> bool) -> Value {
    eventually(&format!("the receiver {name} is as expected"), || {
        items(&admin.get("/api/v1/receivers").ok()).iter().find(|it| it["id"] == name && wanted(it)).cloned()
    })
}

fn is_done(receiver: &Value) -> bool {
    receiver["pending"] == 0 && receiver["parked"] == 0 && receiver["failure"].is_null()
}
