//! Values come back as they were given, also from an engine that never held them.

use paraf_engine::commands::{SendMessage, StartProcess};
use paraf_engine::expr::{File, Object};
use paraf_engine::process::Variables;
use paraf_engine::{Code, Query, Time, Value};
use paraf_testkit::{Database, on_both_databases};

use crate::bpmn;
use crate::world::*;

on_both_databases!(async every_type_survives_a_restart, a_large_value_is_read_by_expressions_and_messages, nul_is_refused_in_keys);

fn of_every_type(text: &str) -> Variables {
    let object = Object::new("a.B".into(), "application/json".into(), text.into());
    let file =
        File { name: "a.txt".into(), media_type: Some("text/plain".into()), encoding: None, content: text.into() };
    let list = Value::List([Value::Null, text.into()].into());
    let values = [
        Value::Null,
        Value::Boolean(true),
        Value::Short(i16::MIN),
        Value::Integer(i32::MAX),
        Value::Long(i64::MIN),
        Value::Double(0.1 + 0.2),
        Value::Double(f64::INFINITY),
        Value::Date(Time::from_millis(-1)),
        text.into(),
        Value::Bytes(text.as_bytes().into()),
        Value::Json(format!("{{ \"n\": 1.10, \"length\": \"{}\" }}", "x".repeat(text.len())).into()),
        Value::Xml(format!("<a>{text}</a>").into()),
        Value::Object(object.into()),
        Value::File(file.into()),
        Value::Map([("z".into(), list.clone()), ("a".into(), Value::Short(1))].into()),
        list,
    ];
    values.into_iter().enumerate().map(|(index, value)| (format!("v{index}").into(), value)).collect()
}

async fn every_type_survives_a_restart(database: Database) {
    let world = World::new(database).await;
    world.deploy(SYSTEM, &[bpmn::start(), bpmn::task("a")]).await;
    for text in [String::new(), "é\0😀".to_owned(), "é\0😀".repeat(30_000)] {
        let given = of_every_type(&text);
        let instance = world.ok(SYSTEM, StartProcess { variables: given.clone(), ..start("") }).await.id;
        assert!(world.replica().await.ok(SYSTEM, read(instance)).await == given, "{} bytes", text.len());

        world.ok(SYSTEM, complete(world.task().await)).await;
        let query = Query::of(paraf_engine::Condition::id_is(instance));
        let history = world.replica().await.engine.variable_history(SYSTEM, query).await.unwrap();
        let history: Variables = history.into_iter().map(|found| (found.item.name, found.item.value)).collect();
        assert!(history == given, "{} bytes", text.len());
    }
    world.verify().await;
}

async fn a_large_value_is_read_by_expressions_and_messages(database: Database) {
    let world = World::new(database).await;
    let wait = bpmn::catch("wait", &bpmn::message("ping"));
    world.deploy(SYSTEM, &[bpmn::start(), wait, bpmn::compute("copy", "large"), bpmn::task("a")]).await;
    let large = format!("large={}", "x".repeat(5000));
    let instance = world.ok(SYSTEM, start(&large)).await.id;
    world.replica().await.ok(SYSTEM, SendMessage { correlation_keys: variables(&large), ..ping() }).await;
    assert!(world.ok(SYSTEM, read(instance)).await["copy"] == variables(&large)["large"]);
}

async fn nul_is_refused_in_keys(database: Database) {
    let world = World::new(database).await;
    world.deploy_two_tasks().await;
    let business_key = Some("a\0b".into());
    let started = world.refusal(SYSTEM, StartProcess { business_key: business_key.clone(), ..start("") }).await;
    let sent = world.refusal(SYSTEM, SendMessage { business_key, ..ping() }).await;
    assert_eq!([started, sent], [Some(Code::InvalidRequest); 2]);
    assert_eq!(world.waiting().await, "");
}
