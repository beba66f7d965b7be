//! The connection to PostgreSQL breaks at each point of a commit.

use paraf_testkit::{Client, Cut, Cutter, Postgres, eventually};
use serde_json::json;

use super::*;
use crate::load::Load;
use crate::office::{Office, START, start_body};

/// Parts of the statements that commit a command with a key, commit any, lease jobs, and give events their positions.
const KEYED: &str = "INSERT INTO claims";
const WRITES: [&str; 4] = [KEYED, "INSERT INTO journal", "UPDATE jobs t SET holder", "UPDATE outbox_counter"];

#[test]
fn the_caller_is_told_to_repeat_and_gets_one_effect() {
    let cutter = Cutter::before(&Postgres::shared().new_database());
    let server = launch(cutter.url());
    let (_, admin) = (Office::set_up(&server), admin(&server));
    for cut in Cut::CLOSING {
        let key = format!("{cut:?}");
        let start = || admin.with_header("Idempotency-Key", &key).post(START, start_body(&key));
        let first = cutter.cut(cut, KEYED, start);
        assert_eq!((first.status, &first.json()["parafCode"]), (503, &json!("COMMIT_UNKNOWN")), "{key}");
        let instances = || admin.get(&format!("/engine-rest/process-instance?businessKey={key}")).ok();
        match cut {
            Cut::InTheStatement | Cut::BeforeTheCommit => assert_eq!(instances(), json!([]), "{key}"),
            Cut::BeforeTheReply | Cut::InTheReply => assert_eq!(instances()[0]["businessKey"], key),
            _ => {}
        }
        let second = start().ok();
        cutter.settle();
        assert_eq!((instances().as_array().unwrap().len(), &instances()[0]["id"]), (1, &second["id"]), "{key}");
    }
}

#[test]
fn nothing_is_lost_or_repeated_under_load() {
    let database = Postgres::shared().new_database();
    let cutter = Cutter::before(&database);
    let server = launch(cutter.url());
    let office = Office::set_up(&server);
    let (load, admin) = (Load::new(&office, &server, vec![server.url().to_owned()]), admin(&server));
    let acknowledged = load.during(|| {
        for (cut, statement) in Cut::CLOSING.into_iter().flat_map(|cut| WRITES.map(|statement| (cut, statement))) {
            // Events get their positions when somebody reads them.
            cutter.cut(cut, statement, || {
                eventually("it is cut", || {
                    admin.get("/api/v1/events?cursor=now");
                    cutter.has_cut().then_some(())
                })
            });
        }
    });
    cutter.settle();
    assert!(acknowledged.replays > 0, "no commit has outlived its connection");
    assert_sound(&acknowledged, &server, &database);
}

#[test]
fn a_server_gets_ready_again_after_its_probes_connection_has_gone_silent() {
    let cutter = Cutter::before(&Postgres::shared().new_database());
    let server = launch(cutter.url());
    let probe = || Client::anonymous(server.url()).get("/internal/ready").status;
    assert_eq!(cutter.cut(Cut::Silently, "transaction_read_only", probe), 503);
    eventually("it is ready", || (probe() == 200).then_some(()));
}

#[test]
#[ignore = "waits for 130 seconds"]
fn commits_go_on_after_their_connection_has_gone_silent() {
    let cutter = Cutter::before(&Postgres::shared().new_database());
    let server = launch(cutter.url());
    let (_, admin) = (Office::set_up(&server), admin(&server));
    let start = || admin.with_header("Idempotency-Key", "once").try_post(START, start_body("once"));
    cutter.cut(Cut::Silently, KEYED, || start().expect_err("the client is less patient than the server"));
    start().unwrap().ok();
    assert_eq!(admin.get("/engine-rest/process-instance/count").ok()["count"], 1);
}
