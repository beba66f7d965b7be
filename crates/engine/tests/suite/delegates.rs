//! Rust delegates: what they see, how they end, and who runs them.

use std::sync::Arc;

use paraf_engine::commands::{CancelInstance, StartProcess};
use paraf_engine::rows::ExternalTaskRow;
use paraf_engine::{Call, Code, Failure, Outcome};
use paraf_testkit::{Database, on_both_databases};
use parking_lot::Mutex;

use crate::bpmn::{self, boundary, compute, extended, java, retry_cycle, task};
use crate::world::*;

on_both_databases!(
    async a_delegate_sees_its_task,
    results_fill_result_variables,
    a_bpmn_error_takes_the_modelled_path,
    failures_follow_the_cycle_under_one_key,
    a_panic_is_a_failure,
    a_failure_further_on_is_the_delegates_own,
    an_engine_takes_only_what_it_has_delegates_for,
    delegates_run_by_priority_across_topics,
    a_session_does_not_wait_for_what_cannot_come,
);

async fn started(database: Database, elements: &[String], values: &str) -> World {
    let world = World::new(database).await;
    world.deploy(SYSTEM, &[&[bpmn::start()], elements].concat()).await;
    world.ok(SYSTEM, StartProcess { business_key: Some("B-1".into()), ..start(values) }).await;
    world
}

async fn done(_: Call) -> Result<Outcome, Failure> {
    Ok(Outcome::done())
}

async fn a_delegate_sees_its_task(database: Database) {
    let fields = "<camunda:field name='text' stringValue='${n}'/><camunda:field name='unread' expression='${missing}'/>\
                  <camunda:field name='twice'><camunda:expression>${n * 2}</camunda:expression></camunda:field>";
    let world = started(database, &[java("", fields), task("after")], "n=4").await;
    world.engine.register("work", async |call: Call| {
        let (text, twice, n) = (call.field("text")?, call.field("twice")?, call.variable("n")?);
        let unread = call.field("unread").unwrap_err().code;
        let place = format!("{}/{}/{}", call.process(), call.element(), call.business_key().unwrap());
        Ok(Outcome::done().set("seen", format!("{text},{twice},{n},{unread},{place}")))
    });
    assert_eq!(world.run_after(0).await, 1);
    assert_eq!(world.shown_variables().await, "n=4 seen=${n},8,4,EXECUTION_FAILED,p/work/B-1");
    assert_eq!(world.waiting().await, "after");
    world.verify().await;
}

async fn results_fill_result_variables(database: Database) {
    let script =
        "<scriptTask id='b' scriptFormat='Groovy' camunda:resultVariable='b'><script>1+1</script></scriptTask>";
    let tasks = [compute("a", "orders.ship(n)"), script.to_owned(), compute("c", "orders.forget(n)"), task("after")];
    let world = started(database, &tasks, "").await;
    world.engine.register("orders.ship", async |_| Ok(Outcome::result(7)));
    world.engine.register("script:groovy", async |call: Call| Ok(Outcome::result(call.field("script")?.clone())));
    world.engine.register("orders.forget", done);
    assert_eq!(world.run_after(0).await, 3);
    assert_eq!(world.shown_variables().await, "a=7 b=1+1 c=");
}

async fn a_bpmn_error_takes_the_modelled_path(database: Database) {
    let catcher =
        boundary("work", true, "<errorEventDefinition errorRef='error-a' camunda:errorMessageVariable='why'/>");
    let world = started(database, &[java("", ""), catcher, task("caught")], "").await;
    world.engine.register("work", async |_| Ok(Outcome::error("a", "empty").set("stock", 0)));
    assert_eq!(world.run_after(0).await, 1);
    assert_eq!((world.waiting().await, world.shown_variables().await), ("caught".into(), "stock=0 why=empty".into()));
}

async fn failures_follow_the_cycle_under_one_key(database: Database) {
    let world = started(database, &[java("", &retry_cycle("PT1M,PT5M"))], "").await;
    let attempts = Arc::new(Mutex::new(Vec::new()));
    let log = attempts.clone();
    world.engine.register("work", move |call| {
        log.lock().push((call.key(), call.failures()));
        async { Err("the bank is down".into()) }
    });
    assert_eq!(world.run_after(0).await, 1);
    assert_eq!(world.engine.next_job_time().await.unwrap().unwrap().millis() - world.clock.now().millis(), 60_000);
    for (seconds, runs) in [(59, 0), (1, 1), (299, 0), (1, 1), (9999, 0)] {
        assert_eq!(world.run_after(seconds).await, runs);
    }
    let key = world.rows::<ExternalTaskRow>().await[0].id();
    assert_eq!(*attempts.lock(), [(key, 0), (key, 1), (key, 2)]);
    assert_eq!(world.incident_messages().await, "the bank is down");
    assert_eq!(world.engine.next_job_time().await, Ok(None));
    world.verify().await;
}

async fn a_panic_is_a_failure(database: Database) {
    let world = started(database, &[bpmn::external("work", "0")], "").await;
    world.engine.register("work", async |call: Call| panic!("attempt {}", call.failures()));
    assert_eq!(world.run_after(0).await, 3);
    assert_eq!(world.incident_messages().await, "the delegate panicked: attempt 2");
}

async fn a_failure_further_on_is_the_delegates_own(database: Database) {
    let world = started(database, &[java("", ""), compute("next", "missing")], "").await;
    world.engine.register("work", async |_| Ok(Outcome::done().set("lost", 1)));
    assert_eq!(world.run_after(0).await, 3);
    assert_eq!((world.waiting().await, world.shown_variables().await), ("work".into(), String::new()));
    assert!(world.incident_messages().await.starts_with("'next' in process 'p'"));
}

async fn an_engine_takes_only_what_it_has_delegates_for(database: Database) {
    let here = started(database, &[java("", ""), task("after")], "").await;
    let there = here.replica().await;
    here.engine.register("other", done);
    there.engine.register("work", done);
    assert_eq!((here.run_after(0).await, here.engine.next_job_time().await), (0, Ok(None)));
    assert_eq!((there.run_after(0).await, here.waiting().await), (1, "after".into()));
}

async fn delegates_run_by_priority_across_topics(database: Database) {
    let head = "serviceTask id='work' camunda:type='external' camunda:topic='${topic}' camunda:taskPriority='${rank}'";
    let world = started(database, &[extended(head, "")], "topic=a rank=1").await;
    for values in ["topic=b rank=2", "topic=a rank=3", "topic=b rank=-1", "topic=b rank=4"] {
        world.ok(SYSTEM, start(values)).await;
    }
    let ranks = Arc::new(Mutex::new(Vec::new()));
    for (topic, log) in [("a", ranks.clone()), ("b", ranks.clone())] {
        world.engine.register(topic, move |call| {
            log.lock().push(call.variables()["rank"].clone());
            done(call)
        });
    }
    assert_eq!(world.run_after(0).await, 5);
    assert_eq!(words(&*ranks.lock()), "4 3 2 1 -1");
}

async fn a_session_does_not_wait_for_what_cannot_come(database: Database) {
    let world = World::new(database).await;
    world.deploy(SYSTEM, &[bpmn::start(), java("", "")]).await;
    world.engine.register("work", async |call: Call| Ok(Outcome::done().set("out", call.variable("in")?.clone())));
    world.engine.start_jobs();
    let paraf = world.engine.session(SYSTEM.clone());

    let sound = paraf.start("p", None, &[("in", 1.into())]).await.unwrap();
    assert_eq!(paraf.wait_for_end(sound).await, Ok(variables("in=1 out=1")));
    assert_eq!(code(paraf.wait_for_task(sound, "none").await), Some(Code::NotFound));
    let instance = paraf.start("p", None, &[]).await.unwrap();
    let incident = paraf.wait_for_end(instance).await.unwrap_err();
    assert_eq!(incident.message, "'work' has an incident: there is no variable 'in'");
    world.ok(SYSTEM, CancelInstance { instance, reason: None, skip: Default::default() }).await;
    assert_eq!(paraf.wait_for_end(instance).await.unwrap_err().message, "the instance was canceled");
    world.engine.stop_jobs().await;
}
