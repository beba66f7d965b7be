//! The order in which jobs run and external tasks are fetched.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use paraf_engine::commands::Selection;
use paraf_engine::rows::{JobRow, TaskRow};
use paraf_engine::store::{Call, StoreError};
use paraf_engine::{FetchAndLock, Query, Topic};
use paraf_testkit::{Database, on_both_databases};

use crate::bpmn::{self, element, flow, task, timer};
use crate::world::*;

on_both_databases!(
    async due_jobs_run_by_priority_and_then_by_time,
    a_fresh_job_does_not_jump_a_more_urgent_one,
    workers_fetch_by_priority_across_topics,
);

/// A fork into timers, each of which leads to a task of its name.
fn timers(branches: &[(&str, i64, u32)]) -> Vec<String> {
    let mut rest = String::new();
    for (name, priority, seconds) in branches {
        let (id, timer) = (format!("wait-{name}"), timer("Duration", &format!("PT{seconds}S")));
        rest.extend([flow("fork", &id), flow(&id, name), task(name)]);
        rest += &format!(
            "<intermediateCatchEvent id='{id}' camunda:jobPriority='{priority}'>{timer}</intermediateCatchEvent>"
        );
    }
    vec![bpmn::start(), "<parallelGateway id='fork'/>".to_owned(), rest]
}

async fn due_jobs_run_by_priority_and_then_by_time(database: Database) {
    let world = World::new(database).await;
    let branches = [("f", -1, 1), ("e", 0, 3), ("d", 0, 2), ("c", 5, 5), ("b", 5, 4), ("a", 9, 6), ("late", 99, 60)];
    world.deploy(SYSTEM, &timers(&branches)).await;
    world.ok(SYSTEM, start("")).await;
    assert_eq!(world.engine.next_job_time().await, Ok(Some(world.clock.now().plus(Duration::from_secs(1)))));
    assert_eq!(world.run_after(10).await, 6);
    assert_eq!(words(world.rows::<TaskRow>().await.iter().map(|task| &task.node)), "a b c d e f");
}

async fn a_fresh_job_does_not_jump_a_more_urgent_one(database: Database) {
    let open = Arc::new(AtomicBool::new(true));
    let gate = open.clone();
    let leases =
        move |call, _| (call == Call::Write && !gate.load(SeqCst)).then(|| StoreError::Unavailable("shut".into()));
    let world = World::new(database).await;
    let world = world.faulty(Arc::new(leases)).await;
    let job = element("userTask id='job' camunda:asyncBefore='true' camunda:jobPriority='${rank}'", &[]);
    world.deploy(SYSTEM, &[bpmn::start(), job]).await;
    let first = world.ok(SYSTEM, start("rank=0")).await.id;
    world.engine.start_jobs();
    world.engine.session(SYSTEM.clone()).wait_for_task(first, "job").await.unwrap();
    world.engine.stop_jobs().await;

    // From here on the executor cannot lease, so only jobs that a commit hands over run.
    open.store(false, SeqCst);
    world.ok(SYSTEM, start("rank=5")).await;
    world.engine.start_jobs();
    for values in ["rank=1", "rank=9"] {
        world.ok(SYSTEM, start(values)).await;
    }
    world.engine.stop_jobs().await;
    assert_eq!(words(world.rows::<JobRow>().await.iter().map(|job| job.priority)), "5 1");
}

async fn workers_fetch_by_priority_across_topics(database: Database) {
    let world = World::new(database).await;
    world
        .deploy(SYSTEM, &[bpmn::start(), bpmn::external("work", "${rank}").replace("topic='work'", "topic='${to}'")])
        .await;
    for values in ["to=a rank=1", "to=a rank=2", "to=a rank=9", "to=b rank=3", "to=b rank=4", "to=b rank=8"] {
        world.ok(SYSTEM, start(values)).await;
    }
    let lock_for = Duration::from_secs(60);
    let topic =
        |name: &str| Topic { name: name.into(), lock_for, filter: Query::all(), variables: Selection::default() };
    let fetch = FetchAndLock { topics: vec![topic("a"), topic("b")], ..fetch("ann", 2) };
    for expected in ["9 8", "4 3", "2 1", ""] {
        let locked = world.engine.fetch_and_lock(SYSTEM, &fetch).await.unwrap();
        assert_eq!(words(locked.iter().map(|task| task.row.priority)), expected);
    }
}
