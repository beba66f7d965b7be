//! A command under a key takes effect once.

use futures_util::future::join_all;
use paraf_engine::commands::{CompleteTask, StartProcess};
use paraf_engine::rows::AuditRow;
use paraf_engine::{Caller, Code, File, Value};
use paraf_testkit::{Database, on_both_databases};
use serde_json::json;

use crate::bpmn;
use crate::world::*;

on_both_databases!(
    async a_repeat_gets_the_first_reply,
    a_key_is_one_callers_for_one_command,
    duplicates_at_the_same_moment_take_effect_once,
    a_command_that_was_rolled_back_leaves_its_key_free,
    a_recorded_refusal_is_replayed,
    replies_of_every_shape_are_replayed,
);

const KEY: Option<&str> = Some("key");

async fn a_repeat_gets_the_first_reply(database: Database) {
    let world = World::new(database).await;
    world.deploy_two_tasks().await;
    let first = world.engine.execute_once(SYSTEM, KEY, start("n=1")).await.unwrap();
    let again = world.replica().await.engine.execute_once(SYSTEM, KEY, start("n=1")).await.unwrap();
    assert_eq!((first.repeated, again.repeated, again.reply.id), (false, true, first.reply.id));

    let completion = CompleteTask { return_variables: true, ..complete(world.task().await) };
    for repeated in [false, true] {
        let replied = world.engine.execute_once(SYSTEM, Some("other"), completion.clone()).await.unwrap();
        assert_eq!((replied.repeated, replied.reply), (repeated, Some(variables("n=1"))));
    }
    assert_eq!(world.waiting().await, "second");
}

async fn a_key_is_one_callers_for_one_command(database: Database) {
    let world = World::new(database).await;
    world.organise(SYSTEM).await;
    world.deploy_two_tasks().await;
    let (engine, worker) = (&world.engine, Caller::user("worker"));
    let with = |value| StartProcess { variables: [("n".into(), value)].into(), ..start("") };
    engine.execute_once(&worker, KEY, with(Value::Long(1))).await.unwrap();
    for other in [Value::Long(2), Value::Integer(1), "1".into()] {
        assert_eq!(code(engine.execute_once(&worker, KEY, with(other)).await), Some(Code::IdempotencyKeyReused));
    }
    assert_eq!(code(engine.execute_once(&worker, KEY, ping()).await), Some(Code::IdempotencyKeyReused));
    assert_eq!(code(engine.execute_once(&worker, Some(""), ping()).await), Some(Code::InvalidRequest));
    assert!(!engine.execute_once(&Caller::user("operator"), KEY, with(Value::Long(1))).await.unwrap().repeated);
    assert_eq!(world.waiting().await, "first | first");
}

async fn duplicates_at_the_same_moment_take_effect_once(database: Database) {
    let world = World::new(database).await;
    world.deploy_two_tasks().await;
    let engines = [world.engine.clone(), world.replica().await.engine];
    let calls = engines.iter().cycle().take(24).map(|engine| engine.execute_once(SYSTEM, KEY, start("")));
    let replies: Vec<_> = join_all(calls).await.into_iter().map(Result::unwrap).collect();
    assert_eq!(replies.iter().filter(|replied| !replied.repeated).count(), 1);
    assert!(replies.iter().all(|replied| replied.reply.id == replies[0].reply.id));
    assert_eq!(world.waiting().await, "first");

    let task = world.task().await;
    let calls =
        engines.iter().cycle().take(24).map(|engine| engine.execute_once(SYSTEM, Some("other"), complete(task)));
    assert_eq!(join_all(calls).await.into_iter().filter(|replied| !replied.as_ref().unwrap().repeated).count(), 1);
    assert_eq!(world.waiting().await, "second");
    world.verify().await;
}

async fn a_command_that_was_rolled_back_leaves_its_key_free(database: Database) {
    let world = World::new(database).await;
    assert_eq!(code(world.engine.execute_once(SYSTEM, KEY, start("")).await), Some(Code::NotFound));
    world.deploy_two_tasks().await;
    assert!(!world.engine.execute_once(SYSTEM, KEY, start("")).await.unwrap().repeated);
}

async fn a_recorded_refusal_is_replayed(database: Database) {
    let world = World::new(database).await;
    world.organise(SYSTEM).await;
    let (decision, nobody) = (approve(&world.submit(&Caller::user("requester")).await), Caller::user("nobody"));
    let first = world.engine.execute_once(&nobody, KEY, decision.clone()).await.err().unwrap();
    assert_eq!(first.code, Code::NotACandidate);

    world.ok(SYSTEM, directory(json!([{ "id": "nobody", "roles": [{ "role": "approver" }] }]))).await;
    assert_eq!(world.engine.execute_once(&nobody, KEY, decision.clone()).await.err(), Some(first));
    assert_eq!(world.rows::<AuditRow>().await.iter().filter(|row| row.body.contains("decision.refused")).count(), 1);
    world.engine.execute_once(&nobody, Some("other"), decision).await.unwrap();
    world.verify().await;
}

/// Replies are stored by position, which some serde attributes would break.
async fn replies_of_every_shape_are_replayed(database: Database) {
    let world = World::new(database).await;
    world.organise(SYSTEM).await;
    let engine = &world.engine;
    macro_rules! twice {
        ($call:expr) => {{
            let (first, again) = ($call.await.unwrap(), $call.await.unwrap());
            assert_eq!((again.repeated, json!(again.reply)), (true, json!(first.reply)));
            first.reply
        }};
    }
    let model = bpmn::process("p", &[bpmn::start_on(&bpmn::message("ping")), bpmn::task("a")]);
    twice!(engine.deploy(SYSTEM, Some("1"), Default::default(), vec![File::new("p.bpmn", model.as_bytes())]));
    twice!(engine.execute_once(SYSTEM, Some("2"), ping()));
    twice!(engine.execute_once(SYSTEM, Some("3"), directory(json!([{ "id": "new" }]))));
    let request = twice!(engine.execute_once(&Caller::user("requester"), KEY, expense())).request;
    twice!(engine.execute_once(&Caller::user("approver"), KEY, approve(&request)));
}
