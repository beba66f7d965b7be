use std::sync::{Arc, Mutex};

use aws_lc_rs::hmac;
use axum::http::{HeaderMap, StatusCode};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use paraf_testkit::{ADMIN_PASSWORD, Backend, Database, Server, on_both_databases};
use tokio::runtime::Runtime;

use super::*;
use crate::office::{RELAY, admin, assert_consistent, serve};
use crate::program::{Folder, assert_says, binary, exits_with};

const SECRET: &[u8] = b"twenty-four bytes or more of it";

on_both_databases!(a_dead_webhook_loses_nothing_and_holds_up_no_other, a_refused_event_is_parked_with_those_behind_it);

/// Answers 401 to what is not signed.
struct Hook {
    url: String,
    state: Arc<Mutex<State>>,
    _runtime: Runtime,
}

#[derive(Default)]
struct State {
    down: bool,
    /// The starts with these business keys.
    refused: Vec<&'static str>,
    /// The status for all events of a business key.
    answers: BTreeMap<&'static str, u16>,
    taken: Vec<Value>,
}

impl Hook {
    fn start(state: State) -> Self {
        let (runtime, state) = (Runtime::new().unwrap(), Arc::new(Mutex::new(state)));
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let (url, shared) = (format!("http://{}/", listener.local_addr().unwrap()), state.clone());
        let take = move |headers: HeaderMap, body: String| async move { shared.lock().unwrap().take(&headers, &body) };
        runtime.spawn(axum::serve(listener, axum::Router::new().route("/", axum::routing::post(take))).into_future());
        Self { url, state, _runtime: runtime }
    }

    fn table(&self, name: &str) -> String {
        format!("[webhooks.{name}]\nurl = '{}'\nsecret = '{}'\n", self.url, BASE64_STANDARD.encode(SECRET))
    }

    fn taken(&self) -> Vec<Value> {
        self.state.lock().unwrap().taken.clone()
    }
}

impl State {
    fn take(&mut self, headers: &HeaderMap, body: &str) -> StatusCode {
        let (header, event) = (|name| headers[name].to_str().unwrap(), serde_json::from_str::<Value>(body).unwrap());
        let signed = format!("{}.{}.{body}", id(&event), header("webhook-timestamp"));
        let signature =
            BASE64_STANDARD.encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, SECRET), signed.as_bytes()));
        if header("webhook-signature") != format!("v1,{signature}") || header("webhook-id") != id(&event) {
            StatusCode::UNAUTHORIZED
        } else if let Some(&status) = self.answers.get(text(&event, "/data/businessKey")) {
            StatusCode::from_u16(status).unwrap()
        } else if self.down {
            StatusCode::SERVICE_UNAVAILABLE
        } else if event["type"] == "paraf.process.started" && self.refused.contains(&text(&event, "/data/businessKey"))
        {
            StatusCode::UNPROCESSABLE_ENTITY
        } else {
            self.taken.push(event);
            StatusCode::NO_CONTENT
        }
    }
}

fn serve_with(database: &Database, configuration: &str) -> Server {
    let folder = Folder::with(&[("paraf.toml", configuration)]);
    let path = folder.path("paraf.toml");
    Server::start(binary(), database.location(), &["--job-executor", "off", "--config", path.to_str().unwrap()])
}

fn signal(server: &Server, signal: &str) {
    exits_with(0, std::process::Command::new("kill").args([signal, &server.pid().to_string()]));
}

fn events_command(server: &Server, status: i32, args: &[&str]) -> String {
    let folder = Folder::with(&[]);
    let mut command = folder.paraf(&["events", "--url", server.url()]);
    exits_with(status, command.args(args).env("PARAF_PASSWORD", ADMIN_PASSWORD))
}

fn a_dead_webhook_loses_nothing_and_holds_up_no_other(database: Database) {
    let (dead, live) = (Hook::start(State { down: true, ..State::default() }), Hook::start(State::default()));
    let server = serve_with(&database, &(dead.table("dead") + &live.table("live") + "types = ['paraf.process.*']"));
    let admin = admin(&server);
    admin.deploy(&[("relay.bpmn", RELAY)]).ok();
    (0..20).for_each(|_| complete_tasks(&admin, &start(&admin, "any")));
    receiver_once(&admin, "webhook-live", is_done);
    assert_eq!(types(&live.taken()), ["process.started"; 20]);
    let failing = receiver_once(&admin, "webhook-dead", |it| it["failure"].is_string());
    assert!(failing["pending"] == 100 && failing["parked"] == 0 && text(&failing, "/failure").contains("503"));

    dead.state.lock().unwrap().down = false;
    receiver_once(&admin, "webhook-dead", is_done);
    assert_eq!(by_subject(&dead.taken()), by_subject(&feed(&admin, 100)));
    let cursor = text(&receiver_once(&admin, "webhook-live", is_done), "/cursor").to_owned();
    assert_eq!(admin.get(&format!("/api/v1/events?cursor={cursor}")).ok()["next"], cursor);
    events_command(&server, 0, &["rewind", "webhook-live", &cursor]);
    assert_says(&events_command(&server, 1, &["rewind", "webhook-live", "100-0"]), &["CURSOR_EXPIRED"]);
    events_command(&server, 0, &["rewind", "webhook-live"]);
    eventually("all is delivered again", || (live.taken().len() == 40).then_some(()));
    assert_says(&events_command(&server, 1, &["remove", "webhook-live"]), &["STILL_IN_USE"]);
}

fn a_refused_event_is_parked_with_those_behind_it(database: Database) {
    let hook = Hook::start(State { refused: vec!["mended", "hopeless"], ..State::default() });
    let server = serve_with(&database, &hook.table("erp"));
    let admin = admin(&server);
    admin.deploy(&[("relay.bpmn", RELAY)]).ok();
    let [mended, hopeless, good] = ["mended", "hopeless", "good"].map(|key| start(&admin, key));
    receiver_once(&admin, "webhook-erp", |it| it["pending"] == 0 && it["parked"] == 6);
    complete_tasks(&admin, &mended);
    receiver_once(&admin, "webhook-erp", |it| it["pending"] == 0 && it["parked"] == 8);
    assert!(by_subject(&hook.taken()).into_keys().eq([good.as_str()]));

    let parked: Value = events_command(&server, 0, &["parked", "webhook-erp"]).parse().unwrap();
    let refused: Vec<_> = items(&parked).iter().filter(|it| it["failure"].is_string()).collect();
    assert_eq!(refused.iter().map(|it| text(it, "/subject")).collect::<Vec<_>>(), [&mended, &hopeless]);
    hook.state.lock().unwrap().refused.remove(0);
    events_command(&server, 0, &["replay", "webhook-erp"]);
    let discard = ["discard", "webhook-erp", &refused[1]["position"].to_string(), "--idempotency-key", "once"];
    (0..2).for_each(|_| drop(events_command(&server, 0, &discard)));
    assert_says(&events_command(&server, 1, &discard[..3]), &["NOT_FOUND"]);

    receiver_once(&admin, "webhook-erp", is_done);
    let mut expected = feed(&admin, 100);
    expected.retain(|event| event["id"] != refused[1]["id"]);
    assert_eq!(by_subject(&hook.taken()), by_subject(&expected));
    let log = admin.get("/engine-rest/history/user-operation?entityType=Receiver&property=receiver").ok();
    let logged: BTreeSet<_> = log.as_array().unwrap().iter().map(|entry| text(entry, "/operationType")).collect();
    assert_eq!((log.as_array().unwrap().len(), logged), (2, ["Discard", "Replay"].into()));
    assert_consistent(&database);
}

#[test]
fn a_webhook_that_refuses_everything_is_failing_and_a_parked_event_holds_up_no_other() {
    let hook = Hook::start(State { answers: [("a", 500), ("b", 500)].into(), ..State::default() });
    let database = Database::new(Backend::Sqlite);
    let mut server = serve_with(&database, &hook.table("erp"));
    admin(&server).deploy(&[("relay.bpmn", RELAY)]).ok();
    for (key, parked) in [("a", 3), ("b", 6), ("b", 9)] {
        start(&admin(&server), key);
        receiver_once(&admin(&server), "webhook-erp", |it| {
            it["parked"] == parked && it["pending"] == 0 && it["failure"].is_string() == (parked == 9)
        });
    }
    server.kill();
    let far_off =
        "UPDATE parked SET retry_at = retry_at + 3600000 WHERE attempts > 0; UPDATE receivers SET held_until = 0";
    rusqlite::Connection::open(database.location()).unwrap().execute_batch(far_off).unwrap();
    hook.state.lock().unwrap().answers = [("a", 403)].into();

    let server = serve_with(&database, &hook.table("erp"));
    let admin = admin(&server);
    start(&admin, "first");
    receiver_once(&admin, "webhook-erp", |it| it["parked"] == 3 && it["failure"].is_null());
    let first_parked = || admin.get("/api/v1/receivers/webhook-erp/parked").ok()["items"][0].clone();
    eventually("it is forbidden", || text(&first_parked(), "/failure").contains("403").then_some(()));
    start(&admin, "second");
    receiver_once(&admin, "webhook-erp", |it| it["pending"] == 0 && it["parked"] == 3);
    assert_eq!(hook.taken().len(), 12);
}

#[test]
fn events_that_make_a_webhook_seem_down_are_parked_once_others_are_taken() {
    let wide = r#"<userTask id="left"><multiInstanceLoopCharacteristics><loopCardinality>600</loopCardinality>
    </multiInstanceLoopCharacteristics></userTask>"#;
    // More subjects than are tried at once, and more events of one subject than a page has.
    for (subjects, model) in [(20, RELAY.to_owned()), (1, RELAY.replace(r#"<userTask id="left"/>"#, wide))] {
        let database = Database::new(Backend::Sqlite);
        let hook = Hook::start(State { answers: [("forbidden", 403)].into(), ..State::default() });
        let plain = serve(&database);
        let before = admin(&plain);
        before.deploy(&[("relay.bpmn", model)]).ok();
        (0..subjects).for_each(|_| drop(start(&before, "forbidden")));
        before.deploy(&[("relay.bpmn", RELAY)]).ok();
        start(&before, "good");
        drop(plain);

        let server = serve_with(&database, &hook.table("erp"));
        let admin = admin(&server);
        eventually("the good subject is delivered", || (hook.taken().len() == 3).then_some(()));
        receiver_once(&admin, "webhook-erp", |it| it["parked"] != 0);
        hook.state.lock().unwrap().answers.clear();
        receiver_once(&admin, "webhook-erp", is_done);
        assert_eq!(by_subject(&hook.taken()), by_subject(&feed(&admin, 1000)));
    }
}

#[test]
fn a_replica_takes_over_from_a_frozen_one_and_a_forsaken_receiver_can_be_removed() {
    let (database, hook) = (Database::new(Backend::Postgres), Hook::start(State::default()));
    let first = serve_with(&database, &hook.table("erp"));
    let plain = serve(&database);
    let admin = admin(&plain);
    receiver_once(&admin, "webhook-erp", |it| it["attended"] == true);
    let second = serve_with(&database, &hook.table("erp"));
    admin.deploy(&[("relay.bpmn", RELAY)]).ok();
    start(&admin, "before");
    receiver_once(&admin, "webhook-erp", is_done);
    signal(&first, "-STOP");
    start(&admin, "after");
    receiver_once(&admin, "webhook-erp", is_done);
    assert_eq!(by_subject(&hook.taken()), by_subject(&feed(&admin, 100)));

    signal(&first, "-CONT");
    signal(&second, "-TERM");
    start(&admin, "last");
    receiver_once(&admin, "webhook-erp", is_done);
    assert_eq!(by_subject(&hook.taken()), by_subject(&feed(&admin, 100)));

    signal(&first, "-TERM");
    receiver_once(&admin, "webhook-erp", |it| it["attended"] == false);
    events_command(&plain, 0, &["remove", "webhook-erp"]);
    assert!(items(&admin.get("/api/v1/receivers").ok()).is_empty());
}

#[test]
fn faulty_settings_are_refused_without_quoting_secrets() {
    let hook = format!("[webhooks.erp]\nurl = 'http://127.0.0.1:1'\nsecret = '{}'\n", BASE64_STANDARD.encode(SECRET));
    let mail =
        |url| format!("public-url = 'https://paraf.example'\n[mail]\nfrom = 'a@paraf.example'\nsmtp-url = '{url}'");
    for (configuration, advice) in [
        ("[webhooks.erp]\nurl = 'http://127.0.0.1:1'\nsecret = 'hunter2'".to_owned(), "at least 24 bytes"),
        (hook + "types = ['order.*']", "no event has the type 'order.*'"),
        ("[mail]\nsmtp-url = 'smtp://a:hunter2@127.0.0.1:1'".to_owned(), "--mail-from"),
        (mail("smtp://a:hunter2@127.0.0.1:1?tls=maybe"), "smtp-url must be"),
        ("kafka-brokers = '127.0.0.1:1'\n[kafka-properties]\n'linger.ms' = 'hunter2'".to_owned(), "linger.ms"),
    ] {
        let folder = Folder::with(&[("paraf.toml", &configuration)]);
        let said = exits_with(1, &mut folder.paraf(&["serve", "--listen", "127.0.0.1:0", "--config", "paraf.toml"]));
        assert!(said.contains(advice) && !said.contains("hunter2"), "{said}");
    }
}
