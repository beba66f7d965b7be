//! Clients that run processes and approvals, and repeat with its key each request that gets no answer.

use std::collections::BTreeMap;
use std::sync::RwLock;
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
    urls: RwLock<Vec<String>>,
    turn: AtomicUsize,
    rounds: AtomicUsize,
    repeats: AtomicUsize,
    replays: AtomicUsize,
    done: AtomicBool,
}

/// What the clients were told had happened.
pub struct Acknowledged {
    pub instances: Vec<Value>,
    pub requests: Vec<Value>,
    /// Calls that got no answer, or were told to come back.
    pub repeats: usize,
    /// Those of `/api/v1` that had taken effect all the same.
    pub replays: usize,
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
        let [turn, rounds, repeats, replays] = Default::default();
        Self { office, admin, urls: urls.into(), turn, rounds, repeats, replays, done: false.into() }
    }

    /// While there is none, the clients wait.
    pub fn aim_at(&self, urls: Vec<String>) {
        *self.urls.write().unwrap() = urls;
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
        Acknowledged { instances, requests, repeats: self.repeats.load(SeqCst), replays: self.replays.load(SeqCst) }
    }

    /// Waits until the clients have got some more done.
    pub fn progress(&self) {
        self.progress_by(2 * CLIENTS);
    }

    pub fn progress_by(&self, rounds: usize) {
        await_more("the load goes on", &self.rounds, rounds);
    }

    /// Waits until the clients have been turned away for about a second.
    pub fn await_refusals(&self) {
        await_more("calls are refused", &self.repeats, 20 * CLIENTS);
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
        let mut request = self.post(self.office.token("requester"), name, "/api/v1/requests", expense(name, 1));
        for checker in &CHECKERS[..2] {
            let approve = format!("{}/approve", last_task(&request));
            request = self.post(self.office.token(checker), name, &approve, json!({ "revision": 1 }));
        }
        self.rounds.fetch_add(1, SeqCst);
        (instance, request)
    }

    fn post(&self, token: &str, key: &str, path: &str, body: Value) -> Value {
        eventually(path, || {
            let urls = self.urls.read().unwrap().clone();
            let url = &urls[self.turn.fetch_add(1, SeqCst).checked_rem(urls.len())?];
            let reply = Client::bearer(url, token).with_header("Idempotency-Key", key).try_post(path, &body);
            let answered = reply.ok().filter(|reply| !matches!(reply.status, 502 | 503));
            self.repeats.fetch_add(answered.is_none().into(), SeqCst);
            self.replays.fetch_add(answered.as_ref()?.header("Idempotency-Replayed").is_some().into(), SeqCst);
            answered.map(|reply| reply.ok())
        })
    }
}

fn await_more(what: &str, counter: &AtomicUsize, more: usize) {
    let goal = counter.load(SeqCst) + more;
    eventually(what, || (counter.load(SeqCst) >= goal).then_some(()));
}

impl Acknowledged {
    /// Nothing of it is lost, nothing else happened, and nothing happened twice.
    pub fn assert_kept(&self, admin: &Client) {
        assert_all_ran_once(admin, self.instances.len());
        for request in &self.requests {
            assert_eq!(admin.get(&format!("/api/v1/requests/{}", id(request))).ok()["state"], "approved");
            let kinds = ["request.submitted", "decision.recorded", "decision.refused"];
            assert_eq!(kinds.map(|kind| recorded(admin, request, kind)), [1, 2, 0]);
        }
        let Self { instances, repeats, replays, .. } = self;
        println!("{} instances and as many requests; {repeats} repeated calls, {replays} replayed", instances.len());
    }

    /// These events are those of all that happened, each once and in order.
    pub fn assert_told_once(&self, events: &[Value]) {
        let mut stories = BTreeMap::<_, Vec<_>>::new();
        for event in events {
            let kind = &event["type"].as_str().unwrap()["paraf.".len()..];
            stories.entry(event["subject"].as_str().unwrap()).or_default().push(kind);
        }
        assert_eq!(stories.len(), 2 * self.instances.len());
        let [created, decided, completed] = ["task.created", "decision.recorded", "task.completed"];
        let of_instance = ["process.started", created, created, completed, completed, "process.ended"];
        let of_request =
            ["request.submitted", created, decided, completed, created, decided, completed, "request.approved"];
        for (instance, request) in self.instances.iter().zip(&self.requests) {
            assert_eq!((&stories[id(instance)][..], &stories[id(request)][..]), (&of_instance[..], &of_request[..]));
        }
    }
}
