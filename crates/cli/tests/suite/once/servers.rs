//! One server on SQLite or two on PostgreSQL, which are killed and replaced while they are in use.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{PoisonError, RwLock};
use std::thread;
use std::time::Duration;

use paraf_testkit::{Backend, Client, ConnectionError, Database, Reply, Server};
use serde_json::{Value, json};

use super::bank::SECRET;
use super::crew::WORKERS;
use super::plan::Terms;
use crate::office::{admin, id, merge_users, token};
use crate::program::{Folder, binary};

const TRIES: usize = 100;

pub struct Servers {
    /// Each is locked while it is down, and empty once the run is over.
    slots: Vec<RwLock<Option<(Server, Client)>>>,
    turn: AtomicUsize,
    /// Commands whose server died under them.
    pub cut_off: AtomicUsize,
    tokens: BTreeMap<String, String>,
    database: String,
    configs: Folder,
}

impl Servers {
    pub fn start(database: &Database, targets: SocketAddr) -> Self {
        let count = if database.backend() == Backend::Postgres { 2 } else { 1 };
        let mut servers = Self {
            slots: Vec::new(),
            turn: AtomicUsize::new(0),
            cut_off: AtomicUsize::new(0),
            tokens: BTreeMap::new(),
            database: database.location().to_owned(),
            configs: Folder::with(&[("0.toml", &config(0, targets)), ("1.toml", &config(1, targets))]),
        };
        let started: Vec<_> = (0..count).map(|number| servers.launch(number)).collect();
        servers.tokens = set_up(&admin(&started[0].0));
        servers.slots = started.into_iter().map(|server| RwLock::new(Some(server))).collect();
        servers
    }

    fn launch(&self, number: usize) -> (Server, Client) {
        let config = self.configs.path(&format!("{number}.toml"));
        let server = Server::start(binary(), &self.database, &["--config", config.to_str().unwrap()]);
        let client = Client::anonymous(server.url());
        (server, client)
    }

    pub fn replace(&self, number: usize) {
        let number = number % self.slots.len();
        if let Some(running) = self.slots[number].write().unwrap().as_mut() {
            running.0.kill();
            *running = self.launch(number);
        }
    }

    pub fn stop(&self) {
        for slot in &self.slots {
            slot.write().unwrap_or_else(PoisonError::into_inner).take();
        }
    }

    /// For the next server that is up. It waits if none is, and gives none once the run is over.
    pub fn client(&self, user: &str) -> Option<Client> {
        let turn = self.turn.fetch_add(1, Relaxed);
        let slot = |step: usize| &self.slots[(turn + step) % self.slots.len()];
        let up = slot(0).try_read().unwrap_or_else(|_| slot(1).read().unwrap());
        Some(up.as_ref()?.1.with_header("Authorization", &format!("Bearer {}", self.tokens[user])))
    }

    pub fn get(&self, path: &str) -> Value {
        self.insist("auditor", |client| client.try_get(&format!("/api/v1{path}"))).ok()
    }

    pub fn post(&self, user: &str, path: &str, key: &str, body: &Value) -> Reply {
        self.insist(user, |client| {
            let reply = client.with_header("Idempotency-Key", key).try_post(path, body);
            self.cut_off.fetch_add(usize::from(reply.is_err()), Relaxed);
            reply
        })
    }

    fn insist(&self, user: &str, send: impl Fn(Client) -> Result<Reply, ConnectionError>) -> Reply {
        for _ in 0..TRIES {
            match send(self.client(user).expect("the run is not over")) {
                Ok(reply) if reply.status != 503 => return reply,
                _ => thread::sleep(Duration::from_millis(50)),
            }
        }
        panic!("no server answered {user} in {TRIES} tries");
    }
}

/// The header lets the bank kill the very server that is calling it.
fn config(server: usize, address: SocketAddr) -> String {
    let settings = format!("secret = '{SECRET}'\ntimeout = 60\nheaders = {{ Server = '{server}' }}");
    let target = |name| format!("[targets.{name}]\nurl = 'http://{address}/{name}'\n{settings}\n");
    ["bank", "bank-status", "erp"].map(target).concat()
}

/// Gives each user's token.
fn set_up(admin: &Client) -> BTreeMap<String, String> {
    let part = |terms: Terms| {
        let disposition = format!("Content-Disposition: form-data; name=\"file\"; filename=\"{}.json\"", terms.code());
        format!("--x\r\n{disposition}\r\n\r\n{}\r\n", terms.definition())
    };
    let form = Terms::all().map(part).collect::<String>() + "--x--\r\n";
    admin.send("POST", "/api/v1/deployments", "multipart/form-data; boundary=x", form.as_bytes()).ok();

    let people = ["requester", "checker", "auditor"].map(|role| json!({ "id": role, "roles": [{ "role": role }] }));
    let worker = |n| json!({ "id": format!("worker-{n}"), "kind": "service", "roles": [{ "role": "executor" }] });
    let users: Vec<_> = people.into_iter().chain((0..WORKERS).map(worker)).collect();
    merge_users(admin, json!(users));
    users.iter().map(id).map(|user| (user.to_owned(), token(admin, user))).collect()
}
