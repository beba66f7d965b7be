//! Clients that run processes and approvals, and repeat with its key each request that gets no answer.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use paraf_testkit::{Client, Server, eventually};
use serde_json::{Value, json};

use crate::office::*;

const CLIENTS: usize = 6;

pub struct Load<'a> {
    office: &'a Office,
    admin: String,
    urls: Vec<String>,
    turn: AtomicUsize,
    rounds: AtomicUsize,
    repeats: AtomicUsize,
    done: AtomicBool,
}

/// What the clients were told had happened.
pub struct Acknowledged {
    pub instances: Vec<Value>,
    pub requests: Vec<Value>,
    pub repeats: usize,
}

/// Ends the load however the disturbance ends.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

impl<'a> Load<'a> {
    /// Each request goes to the next of the addresses.
    pub fn new(office: &'a Office, server: &Server, urls: Vec<String>) -> Self {
        let admin = token(&admin(server), "admin");
        Self { office, admin, urls, turn: 0.into(), rounds: 0.into(), repeats: 0.into(), done: false.into() }
    }

    pub fn during(&self, disturbance: impl FnOnce()) -> Acknowledged {
        let (instances, requests) = thread::scope(|scope| {
            let clients: Vec<_> = (0..CLIENTS).map(|client| scope.spawn(move || self.work(client))).collect();
            let ending = Ending(&self.done);
            self.progress();
            disturbance();
            self.progress();
            drop(ending);
            clients.into_iter().flat_map(|client| client.join().unwrap()).unzip()
        });
        Acknowledged { instances, requests, repeats: self.repeats.load(SeqCst) }
    }

    /// Waits until the clients have got some more done.
    pub fn progress(&self) {
        let goal = self.rounds.load(SeqCst) + 2 * CLIENTS;
        eventually("the load goes on", || (self.rounds.load(SeqCst) >= goal).then_some(()));
    }

    fn work(&self, client: usize) -> Vec<(Value, Value)> {
        let rounds = (0..).take_while(|_| !self.done.load(SeqCst));
        rounds.map(|round| self.round(&format!("{client}-{round}"))).collect()
    }

    fn round(&self, name: &str) -> (Value, Value) {
        let instance = self.post(&self.admin, &format!("start {name}"), START, start_body(name));
        let tasks = self.post(&self.admin, "none", "/engine-rest/task", json!({ "processInstanceId": id(&instance) }));
        assert_eq!(tasks.as_array().unwrap().len(), 2, "the start of {name} was acknowledged");
        for task in tasks.as_array().unwrap().iter().map(id) {
            self.post(&self.admin, task, &format!("/engine-rest/task/{task}/complete"), json!({}));
        }
        let request = self.post(self.office.token("requester"), name, "/api/v1/requests", expense(name, 1));
        let approve = format!("{}/approve", last_task(&request));
        self.post(self.office.token(CHECKERS[0]), name, &approve, json!({ "revision": 1 }));
        self.rounds.fetch_add(1, SeqCst);
        (instance, request)
    }

    fn post(&self, token: &str, key: &str, path: &str, body: Value) -> Value {
        eventually(path, || {
            let url = &self.urls[self.turn.fetch_add(1, SeqCst) % self.urls.len()];
            let reply = Client::bearer(url, token).with_header("Idempotency-Key", key).try_post(path, &body);
            let answered = reply.ok().filter(|reply| !matches!(reply.status, 502 | 503));
            self.repeats.fetch_add(answered.is_none().into(), SeqCst);
            answered.map(|reply| reply.ok())
        })
    }
}

impl Acknowledged {
    /// Nothing of it is lost, nothing else happened, and nothing happened twice.
    pub fn assert_kept(&self, admin: &Client) {
        assert_all_ran_once(admin, self.instances.len());
        for request in &self.requests {
            assert_eq!(["request.submitted", "decision.recorded"].map(|kind| recorded(admin, request, kind)), [1, 1]);
        }
        println!("{} instances and as many requests, with {} repeated calls", self.instances.len(), self.repeats);
    }
}
