//! The people: they submit each action of the plan and decide on it.

use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use paraf_testkit::Reply;
use serde_json::{Value, json};

use super::plan::{Action, Twist};
use super::stage::Stage;
use crate::office::{id, last_task};

const CLERKS: usize = 3;

/// A request as its people know it.
#[derive(Clone)]
pub struct Submitted<'a> {
    pub action: &'a Action,
    pub id: String,
    pub revision: u64,
    /// Whether the checker approved it, and was told that this had been accepted.
    pub approved: bool,
}

pub fn submit_and_decide(stage: &Stage) -> Vec<Submitted<'_>> {
    let actions = Mutex::new(stage.plan.iter());
    let clerk =
        || Vec::from_iter(std::iter::from_fn(|| actions.lock().unwrap().next()).flat_map(|it| handle(stage, it)));
    thread::scope(|scope| {
        [(); CLERKS].map(|()| scope.spawn(clerk)).into_iter().flat_map(|clerk| clerk.join().unwrap()).collect()
    })
}

fn handle<'a>(stage: &Stage, action: &'a Action) -> Vec<Submitted<'a>> {
    if let Some(victim) = action.victim {
        stage.kill(victim);
    }
    let request = submit(stage, action, 1).ok();
    if action.twist == Some(Twist::Edited) && !action.terms.pushed {
        stage.bank.revise(action);
    }
    let mut submitted = vec![decide(stage, action, &request)];
    match action.twist {
        // These come within a quarter of a second of the approval's end, before or after it.
        Some(Twist::Contested) if action.terms.brief => {
            let jitter = Duration::from_millis(stage.roll(500) as u64);
            stage.crew.tip_off(&request, action.terms.valid_for() - Duration::from_millis(250) + jitter);
        }
        Some(Twist::Contested) => stage.crew.tip_off(&request, Duration::ZERO),
        Some(Twist::Revised) => {
            let reply = submit(stage, action, 2);
            // A conflict says that the execution has won the race.
            if reply.status != 409 {
                stage.bank.revise(action);
                submitted.push(decide(stage, action, &reply.ok()));
            }
        }
        _ => {}
    }
    submitted
}

fn submit(stage: &Stage, action: &Action, revision: u64) -> Reply {
    let body = json!({
        "definition": action.terms.code(), "documentId": action.number.to_string(), "revision": revision,
        "document": action.document(revision),
    });
    stage.servers.post("requester", "/api/v1/requests", &format!("{}-{revision}", action.number), &body)
}

fn decide<'a>(stage: &Stage, action: &'a Action, request: &Value) -> Submitted<'a> {
    let revision = request["revision"].as_u64().unwrap();
    let approved = action.verdict.is_some_and(|verdict| {
        let body = json!({ "revision": revision, "reason": "Compared with the invoice." });
        let reply = stage.servers.post("checker", &format!("{}/{verdict}", last_task(request)), id(request), &body);
        // A decision that is sent again after a kill finds the edit that its first try set off.
        let found_edit = action.twist == Some(Twist::Edited) && reply.json()["code"] == "FINGERPRINT_CHANGED";
        !found_edit && reply.ok()["state"] == "approved"
    });
    Submitted { action, id: id(request).to_owned(), revision, approved }
}
