//! What Paraf says of each request once all is over, as an auditor reads it through the API.

use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;

use super::bank::Ledger;
use super::clerks::Submitted;
use super::stage::Stage;

/// Several times the 30 seconds for which a kill can strand a request.
const PATIENCE: Duration = Duration::from_secs(180);

pub struct Record<'a> {
    pub submitted: Submitted<'a>,
    pub request: Value,
    /// Those about this request, in order, each with its entry's time as `at`.
    pub events: Vec<Value>,
}

/// The records and the ledger of one moment at which all is at rest.
///
/// It gives up quietly, so that the oracle can name what is still moving along with all else that is wrong.
pub fn at_rest<'a>(stage: &Stage, submitted: &[Submitted<'a>]) -> (Vec<Record<'a>>, Ledger) {
    let deadline = Instant::now() + PATIENCE;
    let wait_until = |is_so: &dyn Fn() -> bool| {
        while Instant::now() < deadline && !is_so() {
            thread::sleep(Duration::from_millis(100));
        }
    };
    loop {
        wait_until(&|| !stage.crew.has_tips());
        for next in submitted {
            wait_until(&|| is_at_rest(next, &stage.servers.get(&format!("/requests/{}", next.id))));
        }
        // A late report can still set an unknown request going again.
        let effects = stage.bank.settled_ledger().effects();
        let records: Vec<_> = submitted.iter().map(|next| read(stage, next.clone())).collect();
        let ledger = stage.bank.settled_ledger();
        let is_still = ledger.effects() == effects && records.iter().all(|it| is_at_rest(&it.submitted, &it.request));
        if is_still || Instant::now() >= deadline {
            return (records, ledger);
        }
    }
}

/// Whether it has ended, or waits for a person with good reason.
pub fn is_at_rest(submitted: &Submitted, request: &Value) -> bool {
    match request["state"].as_str().unwrap() {
        "executing" => false,
        "approved" => has_open_case(request, "DOMAIN_REFUSED"),
        "unknown" => !submitted.action.terms.probed && has_open_case(request, "OUTCOME_UNKNOWN"),
        _ => true,
    }
}

fn has_open_case(request: &Value, kind: &str) -> bool {
    items(&request["cases"]).any(|case| case["type"] == kind && case["resolvedAt"].is_null())
}

fn read<'a>(stage: &Stage, submitted: Submitted<'a>) -> Record<'a> {
    let request = stage.servers.get(&format!("/requests/{}", submitted.id));
    let trail = stage.servers.get(&format!("/requests/{}/audit?limit=200", submitted.id));
    let mut events = Vec::new();
    for entry in items(&trail["items"]) {
        for mut event in items(&entry["events"]).filter(|event| event["request"] == submitted.id).cloned() {
            event["at"] = entry["at"].clone();
            events.push(event);
        }
    }
    Record { submitted, request, events }
}

impl Record<'_> {
    pub fn state(&self) -> &str {
        self.request["state"].as_str().unwrap()
    }

    pub fn all(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.events.iter().filter(move |event| event["type"] == kind)
    }

    pub fn has(&self, kind: &str) -> bool {
        self.all(kind).next().is_some()
    }

    pub fn about(&self, attempt: &Value, kind: &str) -> impl Iterator<Item = &Value> {
        self.all(kind).filter(move |event| event["attempt"] == *attempt)
    }

    pub fn began(&self, attempt: &Value) -> bool {
        self.about(attempt, "execution.begun").next().is_some()
    }

    /// What the `executor` or a `probe` said of an attempt.
    pub fn findings(&self, attempt: &Value, witness: &str) -> Vec<&str> {
        let reports = self.about(attempt, "execution.reported").filter(|report| report["witness"] == witness);
        reports.map(|report| report["outcome"].as_str().unwrap()).collect()
    }
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

pub fn time(value: &Value) -> Timestamp {
    value.as_str().and_then(|text| text.parse().ok()).unwrap_or_else(|| panic!("{value} is no time"))
}
