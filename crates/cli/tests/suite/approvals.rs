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
    for list in ["request cases", "request corrections"] {
        assert_eq!(reply("requester", list)["items"], json!([]));
    }
    assert_eq!(reply("requester", &format!("request cancel {} --reason paid", id(&request)))["state"], "cancelled");
}
