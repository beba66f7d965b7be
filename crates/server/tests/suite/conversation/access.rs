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

/// For each operation, as the file names it, the callers whom it serves.
type Matrix = BTreeMap<String, BTreeSet<String>>;

#[test]
fn each_operation_serves_only_those_whom_the_matrix_names() {
    let (path, rewrites) = (super::folder().with_file_name("access.txt"), env::var_os("PARAF_WRITE_DOCS").is_some());
    let wanted = if rewrites { Matrix::new() } else { read(&fs::read_to_string(&path).unwrap()) };
    let (operations, mut found) = (operations(), Matrix::new());
    for (_, steps) in super::scripts() {
        let paraf = Paraf::start(Database::new(Backend::Sqlite));
        let (tokens, mut party) = (enrol(&paraf), Party::new(paraf.admin.clone(), false));
        for (_, step) in steps {
            if let Step::Exchange(exchange) = &step
                && exchange.status < 300
                && let Some(operation) = exchange.operation(&operations).map(name)
            {
                let names = |matrix: &Matrix, caller| matrix.get(&operation).is_some_and(|it| it.contains(caller));
                let open = CALLERS.iter().zip(&tokens).filter(|((caller, _), _)| !names(&found, *caller));
                let served = open
                    .filter(|((caller, _), token)| is_served(&paraf, &party, token, exchange, names(&wanted, *caller)));
                let served: Vec<_> = served.map(|((caller, _), _)| caller.to_string()).collect();
                // The further users and their tenant change some replies, so these are not held against the script.
                if gives_something(&party.ask(exchange).0) || !served.is_empty() {
                    found.entry(operation).or_default().extend(served);
                }
            } else {
                super::take(&mut party, &paraf, &step);
            }
        }
    }
    let untried: Vec<_> =
        operations.iter().map(name).filter(|it| !found.contains_key(it) && !it.starts_with(OF_SIGN_IN)).collect();
    assert!(untried.is_empty(), "no conversation gets anything from {untried:?}");
    if rewrites {
        return fs::write(path, written(&found)).unwrap();
    }
    let changed = found.iter().filter(|(operation, callers)| wanted.get(*operation) != Some(callers));
    let changed = written(&changed.map(|(operation, callers)| (operation.clone(), callers.clone())).collect());
    assert!(found == wanted, "if this is meant, run the test with PARAF_WRITE_DOCS=1:\n{changed}");
}

fn name((method, path): &(String, String)) -> String {
    format!("{}{path} {method}", if path.starts_with("/api/") { "" } else { "/engine-rest" })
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

/// A refusal can be written too. So a call that would write against expectation is made on a copy of the database.
fn is_served(paraf: &Paraf, party: &Party, token: &Option<String>, exchange: &Exchange, is_expected: bool) -> bool {
    let ask = |paraf: &Paraf| {
        let client = token.as_ref().map_or(Client::anonymous(&paraf.url), |token| Client::bearer(&paraf.url, token));
        party
            .played_by(client.with_header("Paraf-Csrf", "1"))
            .ask(&exchange.variant(exchange.path.clone(), exchange.body.clone()))
            .0
    };
    paraf.set_read_only(true);
    let reply = ask(paraf);
    paraf.set_read_only(false);
    let reply = match reply.status {
        503 if is_expected => return true,
        503 => ask(&paraf.copy()),
        // As where Camunda's API deletes what does not exist.
        204 if exchange.method != "GET" => return false,
        _ => reply,
    };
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

fn read(text: &str) -> Matrix {
    let lines = text.lines().map(|line| line.split_once(':').unwrap());
    lines
        .map(|(operation, callers)| (operation.into(), callers.split_whitespace().map(String::from).collect()))
        .collect()
}

fn written(matrix: &Matrix) -> String {
    let line = |(operation, served): (&String, &BTreeSet<String>)| {
        let in_order = CALLERS.iter().filter(|(caller, _)| served.contains(*caller));
        format!("{operation}:{}\n", in_order.map(|(caller, _)| format!(" {caller}")).collect::<String>())
    };
    matrix.iter().map(line).collect()
}
