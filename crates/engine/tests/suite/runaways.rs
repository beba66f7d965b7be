//! Commands that compute for long: they end, they keep their leases, and they hold up no other.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use paraf_engine::commands::StartProcess;
use paraf_engine::expr::effort;
use paraf_engine::rows::JobRow;
use paraf_engine::{Command, RootId, store};
use paraf_kernel::{Code, Decided, Tx};
use paraf_testkit::{Backend, Database, on_both_databases};
use tokio::sync::Notify;

use crate::bpmn::{self, flow, task};
use crate::world::*;

on_both_databases!(async a_job_keeps_its_lease_until_it_ends);

/// Holds a root and its thread until it is released.
struct Lengthy {
    root: RootId,
    begun: Arc<Notify>,
    released: Mutex<Receiver<()>>,
}

impl Command for Lengthy {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.find(self.root)?;
        effort::spend(10_000_000).map_err(|error| Code::ExecutionFailed.because(error.0))?;
        self.begun.notify_one();
        self.released.lock().unwrap().recv().unwrap_or_default();
        Ok(())
    }
}

/// Dropping the sender releases it.
async fn hold(world: &World, root: RootId) -> Sender<()> {
    let (engine, begun, (release, released)) = (world.engine.clone(), Arc::new(Notify::new()), channel());
    let command = Lengthy { root, begun: begun.clone(), released: released.into() };
    tokio::spawn(async move { engine.execute(SYSTEM, command).await });
    begun.notified().await;
    release
}

#[tokio::test]
async fn others_go_on_even_where_the_runtime_has_one_thread() {
    let world = World::new(Database::new(Backend::Sqlite)).await;
    world.deploy_two_tasks().await;
    let _held = hold(&world, world.ok(SYSTEM, start("")).await.id.root).await;
    world.ok(SYSTEM, start("")).await;
    assert_eq!(world.waiting().await, "first | first");
}

#[tokio::test]
async fn the_evaluations_of_a_loop_share_a_limit() {
    let world = World::new(Database::new(Backend::Sqlite)).await;
    let feel = "<scriptTask id='copy' scriptFormat='feel'><script>count([text, text, text])</script></scriptTask>";
    world.deploy(SYSTEM, &[bpmn::start(), feel.into(), "<task id='again'/>".into(), flow("again", "copy")]).await;
    let variables = [("text".into(), "x".repeat(1 << 20).into())].into();
    let error = world.engine.execute(SYSTEM, StartProcess { variables, ..start("") }).await.unwrap_err();
    assert!(error.message.contains("took 500000000 steps without reaching a wait state"), "{error}");
}

#[tokio::test]
async fn recursion_through_a_wide_loop_is_refused_early() {
    let world = World::new(Database::new(Backend::Sqlite)).await;
    let wide = "<callActivity id='call' calledElement='p'><multiInstanceLoopCharacteristics>\
                <loopCardinality>20000</loopCardinality></multiInstanceLoopCharacteristics></callActivity>";
    world.deploy(SYSTEM, &[bpmn::start(), wide.into()]).await;
    let error = world.engine.execute(SYSTEM, start("")).await.unwrap_err();
    assert!(error.message.contains("over 100000 items of parallel loops wait to begin"), "{error}");
}

async fn a_job_keeps_its_lease_until_it_ends(database: Database) {
    let (there, written) = (World::new(database).await, Arc::new(Notify::new()));
    let signal = written.clone();
    let here = there.faulty(Arc::new(move |call, moment| {
        if (call, moment) == (store::Call::Write, store::Moment::After) {
            signal.notify_one();
        }
        None
    }));
    let here = here.await;
    here.deploy(SYSTEM, &[bpmn::start(), "<task id='job' camunda:asyncBefore='true'/>".into(), task("after")]).await;
    let held = hold(&here, here.ok(SYSTEM, start("")).await.id.root).await;
    let run = tokio::spawn(async move { here.run_after(0).await });
    let freshly_leased = async || {
        while there.rows::<JobRow>().await[0].available_at != there.clock.now().plus(Duration::from_secs(10)) {
            written.notified().await;
        }
    };
    freshly_leased().await;
    there.advance(Duration::from_secs(9));
    freshly_leased().await;
    assert_eq!(there.run_after(9).await, 0);
    drop(held);
    assert_eq!((run.await.unwrap(), there.waiting().await), (1, "after".to_owned()));
}
