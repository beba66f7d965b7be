//! `paraf request`, `task` and `delegation` against a running server.

use paraf_testkit::{Backend, Database};
use serde_json::{Value, json};

use crate::office::*;
use crate::program::{Folder, assert_says, exits_with};

#[test]
fn a_request_is_submitted_and_decided_from_the_command_line() {
    let database = Database::new(Backend::Sqlite);
    let server = serve(&database);
    let office = Office::set_up(&server);
    let folder = Folder::with(&[("expense.yaml", "total: 10.10"), ("receipt.txt", "taxi")]);
    let run = |status, user, line: &str| {
        let mut command = folder.paraf(&line.split(' ').collect::<Vec<_>>());
        exits_with(status, command.env("PARAF_URL", server.url()).env("PARAF_TOKEN", office.token(user)))
    };
    let reply = |user, line: &str| run(0, user, line).parse::<Value>().unwrap();

    let request = reply("requester", "request submit EXPENSE E-1 expense.yaml --attach receipt.txt");
    assert_says(&run(0, "requester", &format!("request show {}", id(&request))), &["\"total\": 10.10"]);
    reply(CHECKERS[1], "delegation give checker-1 --until 2099-01-01T00:00:00Z");
    let tasks = reply(CHECKERS[0], "task list limit=1");
    let task = id(&tasks["items"][0]);
    assert_says(&run(1, "requester", &format!("task approve {task} --revision 1")), &["MAKER_CANNOT_APPROVE: "]);
    assert_says(&run(1, CHECKERS[0], &format!("task reject {task} --revision 1")), &["REASON_REQUIRED: "]);
    let approve = format!("task approve {task} --revision 1 --for checker-2 --idempotency-key once");
    let decided = reply(CHECKERS[0], &approve);
    assert_eq!(decided["steps"][0]["seats"][0]["decisions"][0]["onBehalfOf"], json!("checker-2"));
    assert_eq!(reply(CHECKERS[0], &approve), decided);
    assert_ne!(reply(CHECKERS[0], "request decisions")["items"], json!([]));
    for list in ["case list", "request corrections"] {
        assert_eq!(reply("requester", list)["items"], json!([]));
    }
    assert_eq!(reply("requester", &format!("request cancel {} --reason paid", id(&request)))["state"], "cancelled");
}

#[test]
fn a_case_is_linked_and_loses_its_owner() {
    let database = Database::new(Backend::Sqlite);
    let server = serve(&database);
    let (office, folder) = (Office::set_up(&server), Folder::with(&[]));
    let kinds = json!({ "caseTypes": [{ "id": "MISMATCH", "openers": [{ "user": "requester" }] }] });
    admin(&server).send("PATCH", "/api/v1/directory", "application/json", kinds.to_string().as_bytes()).ok();
    let run = |status, line: &str| {
        let mut command = folder.paraf(&line.split(' ').collect::<Vec<_>>());
        exits_with(status, command.env("PARAF_URL", server.url()).env("PARAF_TOKEN", office.token("requester")))
    };
    let reply = |line: &str| run(0, line).parse::<Value>().unwrap();

    let case = reply("case open MISMATCH Dear --owner requester");
    assert_says(&run(1, &format!("case link {} document 7", id(&case))), &["give a document as TYPE/ID"]);
    let linked = reply(&format!("case link {} document invoice/7", id(&case)));
    assert_eq!(linked["links"][0]["to"], json!({ "document": { "type": "invoice", "id": "7" } }));
    assert_eq!(reply(&format!("case assign {} --no-group", id(&case)))["owner"], "requester");
    assert_eq!(reply(&format!("case assign {} --no-owner", id(&case)))["owner"], Value::Null);
}

#[test]
fn a_version_is_published_and_a_document_held_and_erased() {
    let database = Database::new(Backend::Sqlite);
    let server = serve(&database);
    let requester = Office::set_up(&server).client(&server, "requester");
    let folder = Folder::with(&[("expense.yaml", include_str!("../models/expense.yaml"))]);
    let run = |status, line: &str| {
        let mut command = folder.paraf(&["admin", "--url", server.url()]);
        exits_with(status, command.args(line.split(' ')).env("PARAF_PASSWORD", paraf_testkit::ADMIN_PASSWORD))
    };
    let reply = |line: &str| run(0, line).parse::<Value>().unwrap();

    let draft = reply("deploy expense.yaml --draft")["definitions"][0].clone();
    assert_eq!(reply("versions status=draft")["items"][0]["id"], draft["id"]);
    assert_eq!(reply(&format!("publish {}", id(&draft)))["status"], "published");
    assert_eq!(reply(&format!("retire {}", id(&draft)))["status"], "retired");
    assert_says(&run(0, "authority user=checker-1"), &["\"checker\""]);
    assert_says(&run(0, "proposals"), &["[]"]);
    for verb in ["confirm", "reject"] {
        assert_says(&run(1, &format!("{verb} none")), &["NOT_FOUND: ", "proposal"]);
    }

    let request = requester.post("/api/v1/requests", expense("E-1", 1)).ok();
    let (path, erase) =
        (format!("/api/v1/requests/{}", id(&request)), format!("erase request {} --reason asked", id(&request)));
    requester.post(&format!("{path}/cancel"), json!({ "reason": "withdrawn" })).ok();
    let hold = reply(&format!("hold request {} --reason lawsuit", id(&request)));
    assert_says(&run(0, &format!("holds request {}", id(&request))), &[id(&hold)]);
    assert_says(&run(1, &erase), &["LEGAL_HOLD: "]);
    run(0, &format!("lift {} --reason settled", id(&hold)));
    run(0, &erase);
    assert_eq!(requester.get(&path).ok()["erased"], true);
}
