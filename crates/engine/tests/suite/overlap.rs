//! Which delegates may run at the same time, and what holds while one is running.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use futures_util::future::join_all;
use paraf_engine::rows::ExternalTaskRow;
use paraf_engine::{Call, Outcome, store};
use paraf_testkit::{Database, on_both_databases};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::task::JoinHandle;

use crate::bpmn::{self, boundary, in_parallel, java, task, timer};
use crate::world::*;

on_both_databases!(
    async exclusive_delegates_take_turns_across_replicas,
    replicas_work_through_a_wide_loop_in_turn,
    other_delegates_overlap_up_to_the_limit,
    a_running_delegate_keeps_its_lease_and_its_turn,
    a_lapsed_lease_passes_on_with_the_same_key,
    a_timer_ends_a_task_whose_delegate_runs,
);

/// Calls that have begun. Each ends when its sender is dropped.
type Held = mpsc::UnboundedReceiver<(Call, oneshot::Sender<()>)>;

fn hold_calls(world: &World) -> Held {
    let (begun, held) = mpsc::unbounded_channel();
    world.engine.register("work", move |call| {
        let (release, released) = oneshot::channel();
        drop(begun.send((call, release)));
        async {
            released.await.unwrap_or_default();
            Ok(Outcome::done().set("by", "held"))
        }
    });
    held
}

fn run_aside(world: &World) -> JoinHandle<usize> {
    let world = world.clone();
    tokio::spawn(async move { world.run_after(0).await })
}

async fn quick_replica(world: &World) -> World {
    let replica = world.replica().await;
    replica.engine.register("work", async |call: Call| Ok(Outcome::done().set("by", call.key().to_string())));
    replica
}

async fn started(world: World, elements: &[String]) -> World {
    world.deploy(SYSTEM, &[&[bpmn::start()], elements].concat()).await;
    world.ok(SYSTEM, start("")).await;
    world
}

async fn exclusive_delegates_take_turns_across_replicas(database: Database) {
    let here = started(World::new(database).await, &[in_parallel(&java("", ""), 3), task("after")]).await;
    let (there, mut held, run) = (quick_replica(&here).await, hold_calls(&here), run_aside(&here));
    let first = held.recv().await;
    assert_eq!(there.run_after(0).await, 0);
    there.ok(SYSTEM, start("")).await;
    assert_eq!(there.run_after(0).await, 3, "another instance has a turn of its own");
    drop((held, first));
    assert_eq!((run.await.unwrap(), here.waiting().await), (3, "after | after".into()));
}

async fn replicas_work_through_a_wide_loop_in_turn(database: Database) {
    let here = World::new(database).await;
    here.deploy(SYSTEM, &[bpmn::start(), in_parallel(&java("", ""), 80)]).await;
    let (worlds, running) = ([here.replica().await, here.clone()], Arc::new(AtomicUsize::new(0)));
    for world in &worlds {
        let (running, store) = (running.clone(), world.engine.store().clone());
        world.engine.register("work", move |call| {
            let (running, store) = (running.clone(), store.clone());
            async move {
                let others = running.fetch_add(1, SeqCst) as i64;
                store.durability().await?;
                running.fetch_sub(1, SeqCst);
                let count = |name| call.variables()[name].as_i64().unwrap();
                Ok(Outcome::done().set("calls", count("calls") + 1).set("overlaps", count("overlaps") + others))
            }
        });
        world.engine.start_jobs();
    }
    let instance = here.ok(SYSTEM, start("calls=0 overlaps=0")).await.id;
    assert_eq!(here.engine.session(SYSTEM.clone()).wait_for_end(instance).await, Ok(variables("calls=80 overlaps=0")));
    join_all(worlds.iter().map(|world| world.engine.stop_jobs())).await;
    here.verify().await;
}

async fn other_delegates_overlap_up_to_the_limit(database: Database) {
    let world = started(World::new(database).await, &[in_parallel(&java("camunda:exclusive='false'", ""), 5)]).await;
    let mut held = hold_calls(&world);
    world.engine.limit_delegates(3.try_into().unwrap());
    world.engine.start_jobs();
    let running = [held.recv().await, held.recv().await, held.recv().await];
    let tasks = world.rows::<ExternalTaskRow>().await;
    assert_eq!(tasks.iter().filter(|task| task.holder.is_some()).count(), 3);
    drop((held, running));
    world.engine.session(SYSTEM.clone()).wait_for_end(tasks[0].instance_id().unwrap()).await.unwrap();
    world.engine.stop_jobs().await;
}

async fn a_running_delegate_keeps_its_lease_and_its_turn(database: Database) {
    let (world, written) = (World::new(database).await, Arc::new(Notify::new()));
    let signal = written.clone();
    let here = world.faulty(Arc::new(move |call, moment| {
        if (call, moment) == (store::Call::Write, store::Moment::After) {
            signal.notify_one();
        }
        None
    }));
    let here = started(here.await, &[in_parallel(&java("", ""), 2)]).await;
    let (there, mut held, run) = (quick_replica(&world).await, hold_calls(&here), run_aside(&here));
    let first = held.recv().await;
    let first_lease = world.rows::<ExternalTaskRow>().await;
    world.advance(Duration::from_secs(9));
    while world.rows::<ExternalTaskRow>().await == first_lease {
        written.notified().await;
    }
    assert_eq!(there.run_after(9).await, 0);
    drop((held, first));
    assert_eq!((run.await.unwrap(), world.waiting().await), (2, String::new()));
}

async fn a_lapsed_lease_passes_on_with_the_same_key(database: Database) {
    let here = started(World::new(database).await, &[java("", ""), task("after")]).await;
    let (there, mut held, run) = (quick_replica(&here).await, hold_calls(&here), run_aside(&here));
    let (call, release) = held.recv().await.unwrap();
    // A renewal may come between the clock's jump and the replica's look.
    let ran = there.run_after(10).await + there.run_after(10).await;
    assert_eq!(ran, 1);
    drop(release);
    run.await.unwrap();
    assert_eq!(here.shown_variables().await, format!("by={}", call.key()));
    here.verify().await;
}

async fn a_timer_ends_a_task_whose_delegate_runs(database: Database) {
    let elements = [java("", ""), task("after"), boundary("work", true, &timer("Duration", "PT5S")), task("late")];
    let world = started(World::new(database).await, &elements).await;
    let (mut held, run) = (hold_calls(&world), run_aside(&world));
    let call = held.recv().await;
    assert_eq!(world.run_after(5).await, 1);
    drop(call);
    run.await.unwrap();
    assert_eq!((world.waiting().await, world.shown_variables().await), ("late".into(), String::new()));
}
