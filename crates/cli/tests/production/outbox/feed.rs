use std::thread;
use std::time::Duration;

use paraf_engine::{Clock, Engine, Store, TimeZone};
use paraf_testkit::{Backend, Database, on_both_databases, sql};

use super::*;
use crate::office::{Office, RELAY, admin, expense, last_task, merge_users, serve, token};
use crate::program::{Folder, exits_with};

on_both_databases!(
    the_feed_tells_what_happened_to_those_who_may_read_it,
    a_command_with_many_events_is_read_in_pages,
    events_expire_but_not_before_every_receiver_has_them
);

fn the_feed_tells_what_happened_to_those_who_may_read_it(database: Database) {
    let server = serve(&database);
    let (office, admin) = (Office::set_up(&server), admin(&server));
    let now = admin.get("/api/v1/events?cursor=now").ok();
    let ends = format!("/api/v1/events?types=paraf.process.e*&wait=60&cursor={}", text(&now, "/next"));
    let waiting = thread::spawn({
        let admin = admin.clone();
        move || admin.get(&ends).ok()
    });
    let instance = start(&admin, "order-1");
    complete_tasks(&admin, &instance);
    let ended = waiting.join().unwrap();
    assert_eq!(types(items(&ended)), ["process.ended"]);
    let data = &ended["items"][0]["data"];
    assert_eq!(["/definition", "/businessKey", "/outcome"].map(|it| text(data, it)), ["relay", "order-1", "completed"]);

    let request = office.client(&server, "requester").post("/api/v1/requests", expense("E-1", 1)).ok();
    let reason = json!({ "revision": 1, "reason": "a private remark" });
    office.client(&server, "checker-1").post(&format!("{}/reject", last_task(&request)), reason).ok();
    let events = feed(&admin, 2);
    let of_process =
        ["process.started", "task.created", "task.created", "task.completed", "task.completed", "process.ended"];
    let of_request = ["request.submitted", "task.created", "decision.recorded", "task.completed", "request.rejected"];
    assert_eq!(types(&events), [&of_process[..], &of_request].concat());
    assert!(events[..6].iter().all(|event| event["subject"] == instance && event["data"]["instance"] == instance));
    assert!(events[6..].iter().all(|it| it["data"]["documentId"] == "E-1" && it["correlationid"].is_string()));
    assert!(events[..6].is_sorted_by(|a, b| text(a, "/sequence") < text(b, "/sequence")));
    assert!(["private", "revised", "runs"].iter().all(|content| !json!(events).to_string().contains(content)));

    merge_users(&admin, json!([{ "id": "robot", "roles": [{ "role": "worker" }] }]));
    assert_eq!(types(&feed(&Client::bearer(server.url(), &token(&admin, "robot")), 100)), of_process);
    assert_eq!(office.client(&server, "requester").get("/api/v1/events").status, 403);
    admin.post("/api/v1/tenants", json!({ "id": "north", "adminPassword": "a-long-enough-password" })).ok();
    let north = Client::basic(server.url(), "north/admin", "a-long-enough-password");
    assert!(feed(&north, 100).is_empty());
    assert_eq!(north.get("/api/v1/receivers").status, 403);
    for query in ["types=paraf.nothing", "cursor=x", "limit=0", "wait=61"] {
        assert_eq!(admin.get(&format!("/api/v1/events?{query}")).status, 400, "{query}");
    }
}

#[test]
fn incidents_and_deleted_instances_have_events() {
    let database = Database::new(Backend::Sqlite);
    let server = serve(&database);
    let admin = admin(&server);
    admin.deploy(&[("relay.bpmn", RELAY.replace("runs + 1", "unheardOf + 1"))]).ok();
    let instance = start(&admin, "doomed");
    complete_tasks(&admin, &instance);
    let job = admin.get("/engine-rest/job").ok();
    admin.put(&format!("/engine-rest/job/{}/retries", id(&job[0])), json!({ "retries": 0 })).ok();
    let definition = admin.get("/engine-rest/process-definition/key/relay").ok();
    admin.delete(&format!("/engine-rest/deployment/{}?cascade=true", text(&definition, "/deploymentId"))).ok();
    let events = feed(&admin, 100);
    assert_eq!(types(&events[5..]), ["incident.raised", "process.ended"]);
    assert_eq!([5, 6].map(|at| text(&events[at], "/data/outcome")), ["failedJob", "deleted"]);
    assert!(events.iter().all(|event| event["data"]["businessKey"] == "doomed"));
}

#[test]
fn a_copy_of_postgres_gives_its_newest_events_their_positions() {
    let database = Database::new(Backend::Sqlite);
    let events = {
        let server = serve(&database);
        admin(&server).deploy(&[("relay.bpmn", RELAY)]).ok();
        ["a", "b", "c"].into_iter().for_each(|key| drop(start(&admin(&server), key)));
        feed(&admin(&server), 100)
    };
    let unnumber =
        "INSERT INTO outbox_new SELECT * FROM outbox WHERE position > 3; DELETE FROM outbox WHERE position > 3";
    rusqlite::Connection::open(database.location()).unwrap().execute_batch(unnumber).unwrap();
    assert_eq!((events.len(), feed(&admin(&serve(&database)), 2)), (9, events));
}

#[test]
fn a_restore_repeats_no_id_and_ends_the_cursors_from_after_its_backup() {
    let (folder, [original, restored]) = (Folder::with(&[]), [Backend::Sqlite, Backend::Postgres].map(Database::new));
    let copy = |action, database: &Database| {
        exits_with(0, &mut folder.paraf(&["db", action, "copy.db", "--database", database.location()]))
    };
    let now = |admin: &Client| {
        format!("/api/v1/events?cursor={}", text(&admin.get("/api/v1/events?cursor=now").ok(), "/next"))
    };
    let server = serve(&original);
    let before = admin(&server);
    before.deploy(&[("relay.bpmn", RELAY)]).ok();
    let instance = start(&before, "twice");
    let early = now(&before);
    copy("backup", &original);
    complete_tasks(&before, &instance);
    let (lost, late) = (before.get(&early).ok(), now(&before));

    copy("restore", &restored);
    let server = serve(&restored);
    let after = admin(&server);
    assert_eq!(after.get(&late).status, 410);
    complete_tasks(&after, &instance);
    assert_eq!(after.get(&late).status, 410);
    let again = after.get(&early).ok();
    for place in 0..2 {
        let (lost, again) = (&items(&lost)[place], &items(&again)[place]);
        assert!(lost["sequence"] == again["sequence"] && id(lost) != id(again), "{lost} {again}");
    }
    start(&after, "beyond");
    assert_eq!(after.get(&late).status, 410);
}

fn a_command_with_many_events_is_read_in_pages(database: Database) {
    let server = serve(&database);
    let admin = admin(&server);
    let wide = r#"<userTask id="left"><multiInstanceLoopCharacteristics><loopCardinality>1200</loopCardinality>
        </multiInstanceLoopCharacteristics></userTask>"#;
    admin.deploy(&[("relay.bpmn", RELAY.replace(r#"<userTask id="left"/>"#, wide))]).ok();
    let instance = start(&admin, "wide");
    admin.delete(&format!("/engine-rest/process-instance/{instance}")).ok();
    let events = feed(&admin, 700);
    assert_eq!(by_subject(&events)[instance.as_str()].len(), 2 + 2 * 1201);
    assert_eq!(types(&events).iter().filter(|kind| **kind == "task.cancelled").count(), 1201);
    assert!(events.is_sorted_by(|a, b| text(a, "/sequence") < text(b, "/sequence")));
    assert!(events.iter().all(|event| event["data"]["businessKey"] == "wide"));
}

fn events_expire_but_not_before_every_receiver_has_them(database: Database) {
    let (mut server, runtime) = (serve(&database), tokio::runtime::Runtime::new().unwrap());
    admin(&server).deploy(&[("relay.bpmn", RELAY)]).ok();
    for key in ["a", "b", "c", "d"] {
        start(&admin(&server), key);
    }
    server.kill();
    let oldest_after = |days: u64, receiver: Option<u64>| {
        runtime.block_on(async {
            let clock = Clock::stopped_at(Clock::real().now().plus(Duration::from_hours(24 * days)));
            let store = Store::open(database.location(), clock).await.unwrap();
            store.remove_receiver(&"slow".into()).await.unwrap();
            if let Some(position) = receiver {
                store.add_receiver(&"slow".into(), position).await.unwrap();
            }
            Engine::new(store.clone(), TimeZone::UTC).expire_events().await.unwrap();
            store.outbox_span().await.unwrap().start
        })
    };
    assert_eq!([oldest_after(6, None), oldest_after(8, Some(4)), oldest_after(8, None)], [0, 3, 9]);

    let server = serve(&database);
    let gone = admin(&server).get("/api/v1/events?cursor=3");
    assert_eq!((gone.status, text(&gone.json(), "/code")), (410, "CURSOR_EXPIRED"));
    start(&admin(&server), "e");
    assert_eq!(items(&admin(&server).get("/api/v1/events?cursor=9").ok()).len(), 6);
}

#[test]
fn a_slow_transaction_is_not_skipped_and_holds_up_no_other() {
    let database = Database::new(Backend::Postgres);
    let (one, other) = (serve(&database), serve(&database));
    let (slow, quick) = (admin(&one), admin(&other));
    quick.deploy(&[("relay.bpmn", RELAY)]).ok();
    let run = |statement| sql(database.location(), statement);
    run("CREATE TABLE paraf.gate (open bool PRIMARY KEY);
        CREATE FUNCTION paraf.linger() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            WHILE position('slow'::bytea IN NEW.body) > 0 AND NOT EXISTS (TABLE paraf.gate) LOOP
                PERFORM pg_sleep(0.05);
            END LOOP;
            RETURN NULL;
        END $$;
        CREATE TRIGGER linger AFTER INSERT ON paraf.outbox_new FOR EACH ROW EXECUTE FUNCTION paraf.linger()");
    let starting = thread::spawn(move || start(&slow, "slow"));
    let lingering =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'";
    eventually("the slow transaction has written its events", || (run(lingering) == "1").then_some(()));
    start(&quick, "quick");

    let keys = |page: &Value| items(page).iter().map(|it| text(it, "/data/businessKey").to_owned()).collect::<Vec<_>>();
    let first = quick.get("/api/v1/events").ok();
    assert_eq!(keys(&first), ["quick"; 3]);
    run("INSERT INTO paraf.gate VALUES (true)");
    starting.join().unwrap();
    assert_eq!(keys(&quick.get(&format!("/api/v1/events?cursor={}", text(&first, "/next"))).ok()), ["slow"; 3]);
}

#[test]
fn readers_on_two_replicas_see_one_order_and_only_what_committed() {
    let database = Database::new(Backend::Postgres);
    let servers = [serve(&database), serve(&database)];
    let admins = servers.each_ref().map(admin);
    admins[0].deploy(&[("relay.bpmn", RELAY)]).ok();
    let repeating = admins.each_ref().map(|admin| admin.with_header("Idempotency-Key", "once"));
    let read: Vec<_> = thread::scope(|scope| {
        let work = |number: usize| {
            let admin = &admins[number % 2];
            start(&repeating[number % 2], "once");
            let mut seen = Vec::new();
            for _ in 0..10 {
                start(admin, "many");
                seen = feed(admin, 1000);
            }
            seen
        };
        let workers: Vec<_> = (0..6).map(|number| scope.spawn(move || work(number))).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    });
    let all = feed(&admins[0], 1000);
    assert_eq!((by_subject(&all).len(), all.len()), (61, 3 * 61));
    assert!(read.iter().all(|seen| all.starts_with(seen)));
}
