//! `paraf db`: what was going on in the original goes on in the copy.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, thread};

use paraf_engine::{Clock, Store};
use paraf_testkit::{Backend, Client, Database, Server, eventually, on_both_databases, sql};
use serde_json::{Value, json};

use crate::inbox::{self, Diary};
use crate::office::*;
use crate::program::{Folder, assert_says, exits_with};

on_both_databases!(a_backup_under_load_is_restored_to_either_database);

/// An instance with a timer ahead of it, a request, tokens, and a message that has come early.
struct Unfinished {
    office: Office,
    instance: Value,
    request: Value,
    message: String,
}

impl Unfinished {
    fn on(server: &Server) -> Self {
        let (office, admin) = (Office::set_up(server), admin(server));
        inbox::deploy(&admin);
        let instance = admin.post(START, start_body("before")).ok();
        let request = office.client(server, "requester").post("/api/v1/requests", expense("E-1", 1)).ok();
        let message = inbox::send(&admin, inbox::note("1", "ann", "früh"));
        inbox::await_outcome(&admin, &message, "no-receiver");
        Self { office, instance, request, message }
    }

    fn assert_goes_on(&self, database: &Database) {
        let server = serve(database);
        let admin = admin(&server);
        for task in
            admin.get(&format!("/engine-rest/task?processInstanceId={}", id(&self.instance))).ok().as_array().unwrap()
        {
            admin.post(&format!("/engine-rest/task/{}/complete", id(task)), json!({})).ok();
        }
        let approve = format!("{}/approve", last_task(&self.request));
        self.office.client(&server, CHECKERS[0]).post(&approve, json!({ "revision": 1 })).ok();
        assert_eq!(inbox::send(&admin, inbox::note("1", "ann", "again")), self.message);
        Diary::start(&admin, "ann").listen(&admin).assert_reads(&admin, "früh");
        let history = format!("/engine-rest/history/process-instance/{}", id(&self.instance));
        eventually("the timer has fired", || (admin.get(&history).ok()["state"] == "COMPLETED").then_some(()));
        await_sealed(database);
    }
}

fn await_sealed(database: &Database) {
    let folder = Folder::with(&[]);
    let verify = || exits_with(0, &mut folder.paraf(&["audit", "verify", "--database", database.location()]));
    eventually("all is sealed", || verify().contains("not yet sealed: nothing").then_some(()));
}

fn under_load<T: Send>(admin: &Client, work: impl FnOnce() -> T + Send) -> T {
    let begun = AtomicBool::new(false);
    thread::scope(|scope| {
        let worker = scope.spawn(|| {
            eventually("the load has begun", || begun.load(Relaxed).then_some(()));
            work()
        });
        while !worker.is_finished() {
            admin.post(START, start_body("load")).ok();
            begun.store(true, Relaxed);
        }
        worker.join().unwrap()
    })
}

fn a_backup_under_load_is_restored_to_either_database(database: Database) {
    let (folder, server) = (Folder::with(&[]), serve(&database));
    let (unfinished, admin) = (Unfinished::on(&server), admin(&server));
    let paraf = |status, args: &[&str], database: &Database, audit: &[&str]| {
        exits_with(status, folder.paraf(args).args(["--database", database.location()]).args(audit))
    };
    await_sealed(&database);
    let output = under_load(&admin, || paraf(0, &["db", "backup", "copy.db"], &database, &[]));
    assert_says(&output, &["copying ", "rows (100%)", "digests of both sides agree", "verified: 0 faults"]);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
    assert_says(&paraf(1, &["db", "backup", "copy.db"], &database, &[]), &["never overwritten"]);
    assert_says(&paraf(1, &["db", "restore", "copy.db"], &database, &[]), &["never overwritten"]);

    merge_users(&admin, json!([{ "id": "lost" }]));
    await_sealed(&database);
    drop(server);
    let [in_place, elsewhere] = match database.backend() {
        Backend::Sqlite => {
            for end in ["", "-wal", "-shm"] {
                fs::remove_file(format!("{}{end}", database.location())).unwrap();
            }
            [database, Database::new(Backend::Postgres)]
        }
        Backend::Postgres => {
            sql(database.location(), "DROP SCHEMA paraf CASCADE");
            [database, Database::new(Backend::Sqlite)]
        }
    };
    assert_says(&paraf(0, &["db", "restore", "copy.db"], &elsewhere, &[]), &["0 faults", "Sealing needs its key"]);
    assert_says(
        &paraf(0, &["db", "restore", "copy.db"], &in_place, &[]),
        &["Sealing has stopped", "paraf audit resume"],
    );
    paraf(0, &["audit", "resume"], &in_place, &["--by", "operator", "--reason", "restored"]);
    unfinished.assert_goes_on(&in_place);
}

#[test]
fn after_a_restore_nothing_is_executed_again_until_an_operator_says_so() {
    let (folder, database) = (Folder::with(&[]), Database::new(Backend::Sqlite));
    let paraf = |args: &[&str]| exits_with(0, folder.paraf(args).args(["--database", database.location()]));
    let server = serve(&database);
    let office = Office::set_up(&server);
    publish(&admin(&server), include_str!("../models/payment.yaml"));
    let [paid, unpaid] = ["paid", "unpaid"].map(|document| {
        let payment = json!({ "definition": "PAYMENT", "documentId": document, "document": {} });
        let request = office.client(&server, "requester").post("/api/v1/requests", payment).ok();
        office
            .client(&server, CHECKERS[0])
            .post(&format!("{}/approve", last_task(&request)), json!({ "revision": 1 }))
            .ok();
        format!("/api/v1/requests/{}", id(&request))
    });
    let begin =
        |server: &Server, request: &str| admin(server).post(&format!("{request}/begin"), json!({ "document": {} }));
    paraf(&["db", "backup", "copy.db"]);
    begin(&server, &paid).ok();
    await_sealed(&database);
    drop(server);
    for end in ["", "-wal", "-shm"] {
        fs::remove_file(format!("{}{end}", database.location())).unwrap();
    }
    assert_says(&paraf(&["db", "restore", "copy.db"]), &["no execution begins"]);

    let server = serve(&database);
    assert_eq!([&paid, &unpaid].map(|request| begin(&server, request).json()["code"].take()), ["NOT_SEALED"; 2]);
    office.client(&server, "requester").post(&format!("{paid}/cancel"), json!({ "reason": "It has been paid" })).ok();
    paraf(&["audit", "resume", "--by", "operator", "--reason", "restored"]);
    eventually("executions go on", || (begin(&server, &unpaid).status == 200).then_some(()));
    assert_eq!(begin(&server, &paid).json()["code"], "NOT_EXECUTABLE");
}

#[test]
fn a_stopped_sqlite_database_moves_to_postgres_and_goes_on_sealing() {
    let [from, to] = [Backend::Sqlite, Backend::Postgres].map(Database::new);
    let (folder, server) = (Folder::with(&[]), serve(&from));
    let unfinished = Unfinished::on(&server);
    let large = json!({ "variables": { "bulk": { "value": "x".repeat(1 << 20) } } });
    (0..3).for_each(|_| drop(admin(&server).post(START, &large).ok()));
    let transfer = |status| {
        exits_with(status, &mut folder.paraf(&["db", "move", "--database", from.location(), "--to", to.location()]))
    };
    await_sealed(&from);
    assert_says(&transfer(1), &["a server still has it open"]);
    drop(server);

    // A trigger alters rows on their way in. That move must leave nothing in the way of the next.
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(Store::open(to.location(), Clock::real())).unwrap();
    sql(
        to.location(),
        "CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.priority = 7; RETURN NEW; END'",
    );
    sql(to.location(), "CREATE TRIGGER spoil BEFORE INSERT ON paraf.tasks FOR EACH ROW EXECUTE FUNCTION spoil()");
    assert_says(&transfer(1), &["the copy of tasks differs"]);
    sql(to.location(), "DROP TRIGGER spoil ON paraf.tasks");

    assert_says(&transfer(0), &["comparing ", "verified: 0 faults", "key.pem", "Sealing goes on"]);
    assert_says(&transfer(1), &["holds data"]);
    unfinished.assert_goes_on(&to);
}

#[test]
fn what_is_no_backup_leaves_nothing_behind() {
    let folder = Folder::with(&[("notes.txt", &"a shopping list\n".repeat(100)), ("empty.db", "")]);
    for (file, why) in
        [("notes.txt", "not a database"), ("empty.db", "not a Paraf database"), ("none.db", "no such file")]
    {
        assert_says(&exits_with(1, &mut folder.paraf(&["db", "restore", file])), &[why]);
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}
