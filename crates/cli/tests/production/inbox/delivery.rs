//! Messages reach their receiver once and in order, whenever they come.

use std::process::Command;
use std::thread;
use std::time::Duration;

use paraf_engine::inbox::{InboxBacklog, arrival};
use paraf_engine::rows::{InboxAttemptRow, InboxPayloadRow, InboxRow, NudgeRow};
use paraf_engine::{Caller, Clock, Engine, Query, Store, Time, TimeZone};
use paraf_testkit::{Backend, Database, on_both_databases};

use super::*;
use crate::office::{admin, assert_consistent, serve};
use crate::program::exits_with;

on_both_databases!(an_early_message_is_kept_and_delivered_once, only_those_that_a_subscription_may_match_are_woken);
on_both_databases!(async messages_expire_and_their_records_go_after_their_time);

fn an_early_message_is_kept_and_delivered_once(database: Database) {
    let mut server = serve(&database);
    let client = admin(&server);
    let event = json!({ "specversion": "1.0", "id": "1", "source": "/shop", "type": "open", "subject": "guest" });
    let opening = send(&client, event);
    await_outcome(&client, &opening, "no-receiver");
    deploy(&client);
    assert_eq!(await_outcome(&client, &opening, "delivered")["messageId"], "/shop#1");
    assert_eq!(client.get("/engine-rest/process-instance/count?businessKey=guest").ok()["count"], 1);

    let diary = Diary::start(&client, "ann");
    let plain = client.post("/engine-rest/message", json!({ "messageName": "note", "businessKey": "ann" }));
    assert_eq!((plain.status, &plain.json()["parafCode"]), (400, &json!("NO_SUBSCRIBER")));
    let first = send(&client, note("1", "ann", "a"));
    let batch = client.post(INBOX, json!([note("2", "ann", "b"), note("1", "ann", "x"), note("2", "ann", "y")])).ok();
    let duplicates: Vec<_> = batch["items"].as_array().unwrap().iter().map(|item| item["duplicate"].clone()).collect();
    assert_eq!(duplicates, [false, true, true]);
    assert!(first.ends_with(id(&batch["items"][1])));
    assert_eq!(await_outcome(&client, &first, "no-receiver")["payload"], note("1", "ann", "a").to_string());

    server.kill();
    let server = serve(&database);
    let client = admin(&server);
    let diary = diary.listen(&client);
    send(&client, note("3", "ann", "c"));
    diary.assert_reads(&client, "abc");
    assert_eq!(outcomes(&client, &first), ["no-receiver", "delivered"]);
    let delivered = client.get(&first).ok();
    assert_eq!((&delivered["payload"], &delivered["lastAttempt"]["instance"]), (&Value::Null, &json!(diary.0)));
    assert_eq!(send(&client, note("1", "ann", "z")), first);
    assert_eq!(items(&client, INBOX).len(), 4);
    assert_consistent(&database);
}

fn only_those_that_a_subscription_may_match_are_woken(database: Database) {
    let server = serve(&database);
    let admin = admin(&server);
    deploy(&admin);
    let by_owner = |owner: &str| json!({ "id": owner, "name": "note", "correlationKeys": { "owner": owner }, "variables": { "word": owner } });
    let kept =
        [by_owner("bo"), by_owner("cy"), by_owner("di"), note("1", "ed", "e")].map(|message| send(&admin, message));
    kept.iter().for_each(|path| drop(await_outcome(&admin, path, "no-receiver")));

    let diary = Diary::start(&admin, "bo").listen(&admin);
    diary.assert_reads(&admin, "bo");
    admin.put(&format!("/engine-rest/process-instance/{}/variables/owner", diary.0), json!({ "value": "cy" })).ok();
    diary.assert_reads(&admin, "bocy");
    kept[2..].iter().for_each(|path| assert_eq!(outcomes(&admin, path), ["no-receiver"]));
}

#[test]
fn replicas_that_are_frozen_or_killed_deliver_each_message_once_and_in_order() {
    let database = Database::new(Backend::Postgres);
    let [steady, frozen, mut killed] = [(); 3].map(|()| serve(&database));
    let signal = |name| exits_with(0, Command::new("sh").args(["-c", &format!("kill -s {name} {}", frozen.pid())]));
    let client = admin(&steady);
    deploy(&client);
    let keys: Vec<_> = (0..20).map(|n| format!("key-{n}")).collect();
    let diaries: Vec<_> = keys.iter().map(|key| Diary::start(&client, key)).collect();
    let round = |client: &Client, word: &str| {
        client.post(INBOX, keys.iter().map(|key| note(&format!("{key} {word}"), key, word)).collect::<Value>()).ok();
    };
    let diaries: Vec<_> = thread::scope(|scope| {
        scope.spawn(|| ["a", "b", "c"].map(|word| round(&admin(&killed), word)));
        diaries.into_iter().map(|diary| diary.listen(&client)).collect()
    });
    round(&admin(&killed), "d");
    killed.kill();
    round(&admin(&frozen), "e");
    signal("STOP");
    ["d", "e", "f"].into_iter().for_each(|word| round(&client, word));
    await_none_waiting(&client);
    signal("CONT");
    round(&admin(&frozen), "g");
    await_none_waiting(&client);
    diaries.iter().for_each(|diary| diary.assert_reads(&client, "abcdefg"));
    assert_eq!(items(&client, &format!("{INBOX}?state=delivered&limit=200")).len(), 140);
    assert_consistent(&database);
}

async fn messages_expire_and_their_records_go_after_their_time(database: Database) {
    let (began, hour) = (Time::from_millis(1_800_000_000_000), Duration::from_secs(3600));
    let clock = Clock::stopped_at(began);
    let store = Store::open(database.location(), clock.clone()).await.unwrap();
    let engine = Engine::new(store.clone(), TimeZone::UTC);
    let arrivals = ["1", "2"].map(|id| arrival("test".into(), None, note(id, "ann", "a").to_string().as_bytes()));
    engine.receive(&Caller::System, None, arrivals.into()).await.unwrap();
    let backlog_after = async |time| {
        clock.set(began.plus(time));
        while engine.work_inbox().await.unwrap() {}
        engine.tidy_inbox().await.unwrap();
        engine.inbox_backlog().await.unwrap()
    };
    let waiting = InboxBacklog { waiting: 2, dead: 0, oldest: Some(began) };
    assert_eq!(backlog_after(hour - Duration::from_millis(1)).await, waiting);
    assert_eq!(backlog_after(hour).await, InboxBacklog { waiting: 0, dead: 2, oldest: None });
    assert_eq!(backlog_after(hour * 24 * 30).await.dead, 2);
    assert_eq!(backlog_after(hour * 24 * 31).await.dead, 0);
    let left = [
        store.count(Query::<InboxRow>::all()).await,
        store.count(Query::<InboxPayloadRow>::all()).await,
        store.count(Query::<InboxAttemptRow>::all()).await,
        store.count(Query::<NudgeRow>::all()).await,
    ];
    assert_eq!(left.map(Result::unwrap), [0; 4]);
}
