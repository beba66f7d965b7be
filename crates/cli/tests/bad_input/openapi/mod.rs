//! Schemathesis makes requests from `/api/v1/openapi.json`, and holds the replies to that description.
//!
//! The server is the demo, for its data. It has no allowed host, target, receiver or identity provider, and no request
//! can give it one, so it calls nobody.

use std::path::Path;
use std::process::Command;

use paraf_testkit::{Client, Installer, Server};
use serde_json::json;

use crate::program::{Folder, exits_with};

/// Has approvals to decide. With all roles besides, few requests end at the door.
const CALLER: &str = "supervisor";

#[test]
fn no_generated_request_breaks_the_server_or_its_description() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bad_input/openapi/python");
    let (tools, seeds) = (Installer::PIP.install(&source, "schemathesis"), crate::chosen_seeds());
    let extent = match seeds {
        Some(_) => ["--phases=coverage,fuzzing", "--max-examples=50"],
        None => ["--phases=fuzzing", "--max-examples=4"],
    };
    for seed in seeds.unwrap_or(0..1) {
        let folder = Folder::with(&[]);
        let server =
            Server::spawn("Paraf", folder.paraf(&["demo", "--listen", "127.0.0.1:0"]).env("TMPDIR", folder.path("")));

        // Without the developer's proxies, and in a folder where no earlier run has left examples.
        let mut command = Command::new(tools.join("venv/bin/schemathesis"));
        command.env_clear().current_dir(folder.path("")).env("PYTHONHASHSEED", "0").env("PYTHONUTF8", "1");
        command.env("SCHEMATHESIS_HOOKS", tools.join("hooks.py"));
        command.env("PARAF_API", format!("{}/api/v1", server.url())).env("PARAF_TOKEN", token(&server));
        command.arg("--config-file").arg(tools.join("schemathesis.toml"));
        command.args(["run", &format!("{}/api/v1/openapi.json", server.url()), &format!("--seed={seed}")]).args(extent);
        println!("{}", exits_with(0, &mut command));
        assert!(!server.stderr().contains("panicked"));

        let succeeded = std::fs::read_to_string(folder.path("succeeded.txt")).unwrap();
        let succeeded = std::collections::BTreeSet::from_iter(succeeded.lines()).len();
        println!("with seed {seed}, {succeeded} operations succeeded at least once");
        assert!(succeeded >= 80, "most requests were refused before they reached anything");
    }
}

fn token(server: &Server) -> String {
    let admin = Client::basic(server.url(), "admin", "paraf-demo");
    let roles =
        ["admin", "operator", "auditor", "worker", "requester", "order-executor"].map(|it| json!({ "role": it }));
    let directory = json!({ "users": [{ "id": CALLER, "roles": roles }] }).to_string();
    admin.send("PATCH", "/api/v1/directory", "application/json", directory.as_bytes()).ok();
    let own = Client::basic(server.url(), CALLER, "paraf-demo");
    let issued = own.post(&format!("/api/v1/users/{CALLER}/tokens"), json!({ "label": "schemathesis" })).ok();
    issued["secret"].as_str().unwrap().to_owned()
}
