use std::fs;
use std::path::Path;
use std::process::Command;

use paraf_testkit::{
    ADMIN_PASSWORD, ADMIN_USER, Backend, Daemon, Database, Installer, Server, free_port, on_both_databases,
};

use super::*;
use crate::office::{Office, RELAY, admin, expense, last_task, merge_users, serve};
use crate::program::{Folder, Running, binary, exits_with};

on_both_databases!(mail_waits_for_its_server_and_a_bad_address_holds_up_nobody);

struct Sink {
    port: u16,
    folder: Folder,
    read: usize,
}

impl Sink {
    fn new() -> Self {
        Self { port: free_port(), folder: Folder::with(&[("mails", "")]), read: 0 }
    }

    fn start(&self) -> Daemon {
        self.start_with(&[])
    }

    fn start_with(&self, options: &[&str]) -> Daemon {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/production/outbox/smtp");
        let tools = Installer::PIP.install(&source, "smtp");
        let mut python = Command::new(tools.join("venv/bin/python"));
        python
            .arg(tools.join("sink.py"))
            .arg(self.port.to_string())
            .arg(self.folder.path("mails"))
            .args(options)
            .current_dir(self.folder.path(""));
        Daemon::start(&python, self.port, &self.folder.path("log"))
    }

    fn serve(&self, database: &Database, query: &str) -> Server {
        let url = format!("smtp://127.0.0.1:{}{query}", self.port);
        let options =
            ["--smtp-url", &url, "--mail-from", "Paraf <paraf@example.com>", "--public-url", "https://paraf.example"];
        Server::start(binary(), database.location(), &options)
    }

    /// Those that have come since the last call, once no event is pending.
    fn mails(&mut self, admin: &Client) -> Vec<Value> {
        receiver_once(admin, "mail", |it| it["pending"] == 0);
        let lines = fs::read_to_string(self.folder.path("mails")).unwrap();
        let mails: Vec<Value> = lines.lines().skip(self.read).map(|line| line.parse().unwrap()).collect();
        self.read += mails.len();
        mails
    }
}

fn summaries(mails: &[Value]) -> Vec<String> {
    let summary =
        |mail| format!("{} {}", text(mail, "/to/0").replace("@example.com", ""), text(mail, "/headers/Subject"));
    mails.iter().map(summary).collect()
}

fn give_addresses(admin: &Client, addresses: &[(&str, &str)]) {
    let user = |(id, name): &(&str, &str)| json!({ "id": id, "email": format!("{name}@example.com") });
    merge_users(admin, addresses.iter().map(user).collect());
}

fn mail_waits_for_its_server_and_a_bad_address_holds_up_nobody(database: Database) {
    let (earlier, mut sink) = (serve(&database), Sink::new());
    let office = Office::set_up(&earlier);
    give_addresses(&admin(&earlier), &[("checker-1", "gone"), ("checker-2", "two"), ("requester", "asker")]);
    office.client(&earlier, "requester").post("/api/v1/requests", expense("before-mail", 1)).ok();
    drop(earlier);

    let (server, running) = (sink.serve(&database, ""), sink.start());
    let (admin, requester) = (admin(&server), office.client(&server, "requester"));
    let request = requester.post("/api/v1/requests", expense("E-1", 1)).ok();
    let mails = sink.mails(&admin);
    assert_eq!(summaries(&mails), ["two Task for you: FIRST, expense E-1"]);
    assert_eq!(mails[0]["client"], "paraf.example");
    let link = last_task(&request).replace("/api/v1", "https://paraf.example");
    assert!(text(&mails[0], "/text").lines().any(|line| line == link), "{}", mails[0]);
    let parked = admin.get("/api/v1/receivers/mail/parked").ok();
    assert_eq!(text(&parked, "/items/0/failure"), "checker-1: the SMTP server answered 550");

    give_addresses(&admin, &[("checker-1", "one")]);
    admin.post("/api/v1/receivers/mail/replay", json!({})).ok();
    receiver_once(&admin, "mail", is_done);
    assert_eq!(summaries(&sink.mails(&admin)), ["one Task for you: FIRST, expense E-1"]);

    drop(running);
    let decided = requester.post("/api/v1/requests", expense("E-2", 1)).ok();
    receiver_once(&admin, "mail", |it| it["failure"].is_string());
    let rejection = json!({ "revision": 1, "reason": "a private remark" });
    office.client(&server, "checker-2").post(&format!("{}/reject", last_task(&decided)), rejection).ok();
    let _running = sink.start();
    let mails = sink.mails(&admin);
    assert_eq!(summaries(&mails), ["asker Rejected: expense E-2"]);
    let body = text(&mails[0], "/text");
    assert!(body.contains(&format!("https://paraf.example/requests/{}", id(&decided))) && !body.contains("private"));
}

#[test]
fn reminders_escalations_and_plain_tasks_reach_those_who_may_act() {
    let (database, mut sink) = (Database::new(Backend::Sqlite), Sink::new());
    let (server, _running) = (sink.serve(&database, ""), sink.start());
    let (office, admin) = (Office::set_up(&server), admin(&server));
    merge_users(&admin, json!([{ "id": "head", "roles": [{ "role": "head" }], "groups": ["desk"] }]));
    give_addresses(&admin, &[("checker-1", "one"), ("checker-2", "two"), ("head", "head")]);
    merge_users(&admin, json!([{ "id": "checker-2", "active": false }]));
    let timed = "key: FIRST, sla: { remindAfter: PT1S, escalate: [{ after: PT2S, to: role('head') }] },";
    let definition = include_str!("../../models/expense.yaml").replace("key: FIRST,", timed);
    let form = format!(
        "--x\r\nContent-Disposition: form-data; name=\"file\"; filename=\"e.yaml\"\r\n\r\n{definition}\r\n--x--\r\n"
    );
    admin.send("POST", "/api/v1/deployments", "multipart/form-data; boundary=x", form.as_bytes()).ok();
    office.client(&server, "requester").post("/api/v1/requests", expense("E-1", 1)).ok();
    assert_eq!(items(&admin.get("/api/v1/events?types=paraf.task.escalated&wait=60").ok()).len(), 1);
    let mails = summaries(&sink.mails(&admin));
    let to_one: Vec<_> = mails.iter().filter_map(|mail| mail.strip_prefix("one ")?.split(':').next()).collect();
    assert_eq!(to_one, ["Task for you", "Reminder", "Escalated"]);
    assert!(mails.contains(&"head Escalated: FIRST, expense E-1".to_owned()), "{mails:?}");
    assert!(!mails.iter().any(|mail| mail.starts_with("two ")), "{mails:?}");

    let offered = r#"<userTask id="left" name="Check&#13;&#10;Bcc: x@example.com" camunda:candidateGroups="desk"/>"#;
    admin.deploy(&[("relay.bpmn", RELAY.replace(r#"<userTask id="left"/>"#, offered))]).ok();
    start(&admin, "Größe");
    let mails = sink.mails(&admin);
    assert_eq!(summaries(&mails), ["head Task for you: Check  Bcc: x@example.com, Größe"]);
    assert!(mails[0]["headers"]["Bcc"].is_null() && mails[0]["to"] == json!(["head@example.com"]));
    let task = admin.get("/engine-rest/task?taskDefinitionKey=right").ok();
    admin.post(&format!("/engine-rest/task/{}/assignee", id(&task[0])), json!({ "userId": "checker-1" })).ok();
    assert_eq!(summaries(&sink.mails(&admin)), ["one Task for you: right, Größe"]);
}

#[test]
fn delegates_and_those_who_work_on_a_case_are_told() {
    let (database, mut sink) = (Database::new(Backend::Sqlite), Sink::new());
    let (server, _running) = (sink.serve(&database, ""), sink.start());
    let (office, admin) = (Office::set_up(&server), admin(&server));
    let people = json!([{ "id": "deputy", "groups": ["desk"] }]);
    let types = json!([{ "id": "QUERY", "openers": [{ "role": "requester" }], "owner": "checker-1" }]);
    let directory = json!({ "users": people, "caseTypes": types }).to_string();
    admin.send("PATCH", "/api/v1/directory", "application/json", directory.as_bytes()).ok();
    give_addresses(&admin, &[("checker-1", "one"), ("deputy", "deputy")]);
    let (checker, requester) = (office.client(&server, "checker-1"), office.client(&server, "requester"));
    let until = (jiff::Timestamp::now() + std::time::Duration::from_hours(1)).to_string();
    checker.post("/api/v1/delegations", json!({ "to": "deputy", "until": until, "reason": "away" })).ok();
    requester.post("/api/v1/requests", expense("E-1", 1)).ok();
    let told = ["one Task for you: FIRST, expense E-1", "deputy Task for you: FIRST, expense E-1"];
    assert_eq!(summaries(&sink.mails(&admin)), told);

    let case = requester.post("/api/v1/cases", json!({ "type": "QUERY", "title": "a private title" })).ok();
    checker.post(&format!("/api/v1/cases/{}/tasks", id(&case)), json!({ "title": "private", "group": "desk" })).ok();
    let mails = sink.mails(&admin);
    assert_eq!(summaries(&mails), ["one Case for you: a case", "deputy Task for you: a task in a case"]);
    assert!(text(&mails[0], "/text").contains(&format!("/cases/{}", id(&case))));
    assert!(!json!(mails).to_string().contains("private"));
}

#[test]
fn nothing_is_sent_in_the_clear_where_tls_is_required() {
    let (database, sink) = (Database::new(Backend::Sqlite), Sink::new());
    let (server, _running) = (sink.serve(&database, "?tls=required"), sink.start());
    let (office, admin) = (Office::set_up(&server), admin(&server));
    give_addresses(&admin, &[("checker-1", "one")]);
    office.client(&server, "requester").post("/api/v1/requests", expense("E-1", 1)).ok();
    let failing = receiver_once(&admin, "mail", |it| it["failure"].is_string());
    assert!(text(&failing, "/failure").contains("STARTTLS"), "{failing}");
    assert_eq!(fs::read_to_string(sink.folder.path("mails")).unwrap(), "");
}

#[test]
fn a_server_that_objects_before_any_recipient_is_named_is_down() {
    for step in ["greeting", "EHLO", "MAIL"] {
        let (database, sink) = (Database::new(Backend::Sqlite), Sink::new());
        let (_running, server) = (sink.start_with(&["--refuse", step]), sink.serve(&database, ""));
        let (office, admin) = (Office::set_up(&server), admin(&server));
        give_addresses(&admin, &[("checker-1", "one")]);
        office.client(&server, "requester").post("/api/v1/requests", expense("E-1", 1)).ok();
        let failing = receiver_once(&admin, "mail", |it| it["failure"].is_string() || it["parked"] != 0);
        assert!(failing["parked"] == 0 && text(&failing, "/failure").contains("554"), "{step}: {failing}");
    }
}

#[test]
#[ignore = "waits for 35 seconds"]
fn a_server_that_is_slow_to_confirm_gets_a_mail_once() {
    let (database, mut sink) = (Database::new(Backend::Sqlite), Sink::new());
    let (_running, server) = (sink.start_with(&["--linger", "35"]), sink.serve(&database, ""));
    let (office, admin) = (Office::set_up(&server), admin(&server));
    give_addresses(&admin, &[("checker-1", "one")]);
    office.client(&server, "requester").post("/api/v1/requests", expense("E-1", 1)).ok();
    let ended = receiver_once(&admin, "mail", |it| it["failure"].is_string() || is_done(it));
    assert!(is_done(&ended), "{ended}");
    assert_eq!(summaries(&sink.mails(&admin)), ["one Task for you: FIRST, expense E-1"]);
}

#[test]
fn mail_is_sent_with_starttls_and_a_password() {
    let mut sink = Sink::new();
    let certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem \
                       -subj /CN=sink -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    exits_with(0, Command::new("openssl").args(certificate.split(' ')).current_dir(sink.folder.path("")));
    let _running = sink.start_with(&["--login", "paraf:p@ss+word"]);
    for (password, works) in [("wrong", false), ("p%40ss+word", true)] {
        let folder = Folder::with(&[]);
        let mut serve = folder.paraf(&["serve", "--listen", "127.0.0.1:0", "--public-url", "https://paraf.example"]);
        serve.args(["--mail-from", "paraf@example.com"]).env("PARAF_ADMIN_PASSWORD", ADMIN_PASSWORD);
        serve.env("PARAF_SMTP_URL", format!("smtp://paraf:{password}@127.0.0.1:{}?tls=required", sink.port));
        let running = Running::start(serve.env("SSL_CERT_FILE", sink.folder.path("certificate.pem")));
        let admin = Client::basic(&running.url, ADMIN_USER, ADMIN_PASSWORD);
        give_addresses(&admin, &[("ann", "ann")]);
        admin.deploy(&[("relay.bpmn", RELAY.replace(r#"id="left""#, r#"id="left" camunda:assignee="ann""#))]).ok();
        start(&admin, "sealed");
        if works {
            assert_eq!(summaries(&sink.mails(&admin)), ["ann Task for you: left, sealed"]);
        } else {
            assert!(text(&receiver_once(&admin, "mail", |it| it["failure"].is_string()), "/failure").contains("535"));
        }
    }
}
