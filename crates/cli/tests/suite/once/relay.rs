//! The network between workers and servers. It loses replies, and notes how each begin went.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use jiff::Timestamp;
use serde_json::Value;

use super::http::{Answer, Call};
use super::stage::{Stage, caller};

#[derive(Default)]
pub struct Relay(Mutex<Traffic>);

#[derive(Clone, Default)]
pub struct Traffic {
    pub begins: Vec<Begin>,
    /// The attempts whose worker was killed before it got its permit.
    pub orphaned: Vec<(Value, Timestamp)>,
    /// The attempts whose permit was lost on the way.
    pub lost_permits: Vec<Value>,
    /// Reports that were accepted, and whose reply was lost.
    pub lost_receipts: usize,
    pub complaints: Vec<String>,
}

#[derive(Clone)]
pub struct Begin {
    pub request: String,
    pub during: Range<Instant>,
    /// A permit or a refusal.
    pub reply: Value,
}

impl Relay {
    pub fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.0.lock().unwrap()
    }

    pub fn forward(&self, stage: &Stage, call: &Call) -> Answer {
        let mut client = stage.servers.client(&format!("worker-{}", call.header("worker")))?;
        let key = call.header("idempotency-key");
        if !key.is_empty() {
            client = client.with_header("Idempotency-Key", key);
        }
        let (sent, mut segments) = (Instant::now(), call.path.rsplit('/'));
        let (verb, subject) = (segments.next()?, segments.next()?);
        let Ok(reply) = client.try_post(&call.path, &call.body) else {
            stage.servers.cut_off.fetch_add(usize::from(verb != "fetch"), Relaxed);
            return None;
        };
        let (status, body) = (reply.status, reply.json());
        if status >= 500 && status != 503 {
            self.traffic().complaints.push(format!("{} failed: {body}", call.path));
        }
        if verb == "begin" {
            let begin = Begin { request: subject.to_owned(), during: sent..Instant::now(), reply: body.clone() };
            self.traffic().begins.push(begin);
        }
        match (verb, status, stage.roll(100)) {
            ("begin", 200, 0..3) => {
                stage.kill(caller(call));
                self.traffic().orphaned.push((body["attempt"].clone(), Timestamp::now()));
            }
            ("begin", 200, 3..9) => self.traffic().lost_permits.push(body["attempt"].clone()),
            ("report", 200, 0..6) => self.traffic().lost_receipts += 1,
            _ => return Some((status, body)),
        }
        None
    }
}
