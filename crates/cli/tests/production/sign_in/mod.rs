//! Sessions, single sign-on, scoped tokens, limits on failed logins, and who may call what.

mod access;
mod limits;
mod providers;
mod scopes;
mod sessions;

use paraf_testkit::{Backend, Client, Database, Reply, Server};
use serde_json::{Value, json};

use crate::office::{self, Office, admin, merge_users};
use crate::program::{Folder, binary};

const ME: &str = "/api/v1/me";
const SESSION: &str = "/api/v1/session";
const PASSWORD: &str = "a throwaway password";

/// Two replicas on PostgreSQL, and the one server twice on SQLite.
struct Pair(Vec<Server>);

impl Pair {
    fn start(database: &Database, args: &[&str]) -> Self {
        let count = if database.location().starts_with("postgres") { 2 } else { 1 };
        Self((0..count).map(|_| Server::start(binary(), database.location(), args)).collect())
    }

    fn both(&self) -> [&Server; 2] {
        [&self.0[0], self.0.last().unwrap()]
    }
}

/// A browser that has been given this reply's cookies.
fn browser(server: &Server, reply: &Reply) -> Client {
    let cookies: Vec<_> = reply.cookies().map(|(name, value)| format!("{name}={value}")).collect();
    Client::anonymous(server.url()).with_header("Cookie", &cookies.join("; "))
}

fn app(browser: &Client) -> Client {
    browser.with_header("Paraf-Csrf", "1")
}

fn log_in(server: &Server, login: &str, password: &str) -> Reply {
    app(&Client::anonymous(server.url())).post(SESSION, json!({ "login": login, "password": password }))
}

fn set_password(client: &Client, user: &str, password: &str) -> Reply {
    client.put(&format!("/api/v1/users/{user}/password"), json!({ "password": password }))
}

fn merge(client: &Client, directory: Value) -> Reply {
    client.send("PATCH", "/api/v1/directory", "application/json", directory.to_string().as_bytes())
}

fn catalog_trail(admin: &Client) -> Vec<Value> {
    admin.get("/api/v1/directory/audit?limit=200").ok()["items"].as_array().unwrap().clone()
}

/// Has a checker approve a new request, and gives the credential that the evidence names.
fn evidence_of(checker: &Client, office: &Office, server: &Server) -> Value {
    let request = office.client(server, "requester").post("/api/v1/requests", office::expense("E-1", 1)).ok();
    checker.post(&format!("{}/approve", office::last_task(&request)), json!({ "revision": 1 })).ok();
    let trail = admin(server).get(&format!("/api/v1/requests/{}/audit", office::id(&request))).ok();
    trail["items"][1]["events"][0]["evidence"]["credential"].clone()
}
