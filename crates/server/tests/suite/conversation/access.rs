//! The access matrix. Before each request of the conversations that succeeds, every caller sends it too.
//!
//! The operations come from the routers, and `tests/access.txt` says whom each serves.

use std::collections::{BTreeMap, BTreeSet};
use std::{env, fs};

use paraf_testkit::{Backend, Client, Database, Reply};
use serde_json::{Value, json};

use super::script::{Exchange, Party, Step};
use crate::harness::Paraf;

/// Each but `nobody` and `stranger` is the user `the-NAME`, with these roles.
const CALLERS: [(&str, &[&str]); 9] = [
    ("nobody", &[]),
    ("user", &[]),
    ("requester", &["requester"]),
    ("approver", &["checker"]),
    ("worker", &["worker"]),
    ("auditor", &["auditor"]),
    ("operator", &["operator"]),
    ("admin", &["admin"]),
    ("stranger", &["admin", "operator", "auditor", "worker", "checker", "requester"]),
];
/// They sign people in, need a provider, and are tested with one.
const OF_SIGN_IN: &str = "/api/v1/session/oidc";

/// For each operation, the places in `CALLERS` of those whom it has served.
type Matrix = BTreeMap<(String, String), BTreeSet<usize>>;

#[test]
fn each_operation_serves_only_those_whom_the_matrix_names() {
    let (operations, mut matrix) = (operations(), Matrix::new());
    for (_, steps) in super::scripts() {
        let paraf = Paraf::start(Database::new(Backend::Sqlite));
        let (tokens, mut party) = (enrol(&paraf), Party::new(paraf.admin.clone(), false));
        for (_, step) in steps {
            match &step {
                Step::Exchange(exchange) if exchange.status < 300 => {
                    let operation = exchange.operation(&operations);
                    let known = operation.and_then(|it| matrix.get(it)).cloned().unwrap_or_default();
                    let open = (0..CALLERS.len()).filter(|place| operation.is_some() && !known.contains(place));
                    let served: Vec<_> = open.filter(|&at| is_served(&paraf, &party, &tokens[at], exchange)).collect();
                    // The further users and their tenant change some replies, so only the status is held against it.
                    let reply = party.ask(exchange).0;
                    if let Some(operation) = operation.filter(|_| gives_something(&reply) || !served.is_empty()) {
                        matrix.entry(operation.clone()).or_default().extend(served);
                    }
                }
                _ => drop(super::take(&mut party, &paraf, &step)),
            }
        }
    }
    let path = super::folder().with_file_name("access.txt");
    if env::var_os("PARAF_WRITE_DOCS").is_some() {
        fs::write(&path, written(&matrix)).unwrap();
    }
    let untried: Vec<_> =
        operations.iter().filter(|it| !matrix.contains_key(it) && !it.1.starts_with(OF_SIGN_IN)).collect();
    assert!(untried.is_empty(), "no conversation gets anything from {untried:?}");
    let (found, wanted) = (written(&matrix), fs::read_to_string(path).unwrap());
    let (found, wanted) = (BTreeSet::from_iter(found.lines()), BTreeSet::from_iter(wanted.lines()));
    let changed: Vec<_> = found.symmetric_difference(&wanted).collect();
    assert!(changed.is_empty(), "if this is meant, run the test with PARAF_WRITE_DOCS=1: {changed:#?}");
}

fn operations() -> Vec<(String, String)> {
    let description = Paraf::start(Database::new(Backend::Sqlite)).admin.get("/api/v1/openapi.json").ok();
    let own = description["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods.as_object().unwrap().keys().map(move |method| (method.to_uppercase(), format!("/api/v1{path}")))
    });
    own.chain(paraf_server::camunda_operations().into_iter().map(|(method, path)| (method.to_owned(), path))).collect()
}

/// Gives each caller's token.
fn enrol(paraf: &Paraf) -> [Option<String>; CALLERS.len()] {
    paraf.admin.post("/api/v1/tenants", json!({ "id": "elsewhere", "adminPassword": "long enough" })).ok();
    let elsewhere = Client::basic(&paraf.url, "elsewhere/admin", "long enough");
    CALLERS.map(|(name, roles)| {
        let admin = match name {
            "nobody" => return None,
            "stranger" => &elsewhere,
            _ => &paraf.admin,
        };
        let roles: Value = roles.iter().map(|role| json!({ "role": role })).collect();
        let users = json!({ "users": [{ "id": format!("the-{name}"), "roles": roles }] }).to_string();
        admin.send("PATCH", "/api/v1/directory", "application/json", users.as_bytes()).ok();
        let token = admin.post(&format!("/api/v1/users/the-{name}/tokens"), json!({ "label": "matrix" })).ok();
        token["secret"].as_str().map(str::to_owned)
    })
}

/// A call that would write is made on a copy of the database, because a refusal can be written too.
fn is_served(paraf: &Paraf, party: &Party, token: &Option<String>, exchange: &Exchange) -> bool {
    let ask = |paraf: &Paraf| {
        let client = token.as_ref().map_or(Client::anonymous(&paraf.url), |token| Client::bearer(&paraf.url, token));
        party.played_by(client).ask(&exchange.variant(exchange.path.clone(), exchange.body.clone())).0
    };
    paraf.set_read_only(true);
    let reply = ask(paraf);
    paraf.set_read_only(false);
    let reply = if reply.status == 503 { ask(&paraf.copy()) } else { reply };
    assert!(reply.status != 401 || token.is_none(), "a caller can no longer sign in at {}", exchange.path);
    assert!(reply.status != 503, "{} {}", exchange.path, reply.text);
    gives_something(&reply)
}

/// Lists leave out what the caller may not see, so an empty one is a refusal.
fn gives_something(reply: &Reply) -> bool {
    let body: Value = reply.text.parse().unwrap_or_default();
    let nothing = [json!([]), json!({ "count": 0 }), json!({ "approval": null })];
    reply.status < 400 && !nothing.contains(&body) && body["items"] != json!([])
}

fn written(matrix: &Matrix) -> String {
    let line = |((method, path), served): (&(String, String), &BTreeSet<usize>)| {
        let base = if path.starts_with("/api/") { "" } else { "/engine-rest" };
        let names: Vec<_> = served.iter().map(|&place| CALLERS[place].0).collect();
        format!("{base}{path} {method}: {}\n", names.join(" "))
    };
    BTreeSet::from_iter(matrix.iter().map(line)).into_iter().collect()
}
