//! What callers see when the store fails, and how commands share commits.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use futures_util::future::join_all;
use paraf_engine::commands::StartProcess;
use paraf_engine::rows::JournalRow;
use paraf_engine::store::{Call, Moment, StoreError};
use paraf_engine::{Code, Command, Error};
use paraf_kernel::{Decided, Tx};
use paraf_testkit::{Backend, Database, on_both_databases};
use parking_lot::Mutex;
use tokio::task::block_in_place;

use crate::bpmn;
use crate::tampering::alter;
use crate::world::*;

on_both_databases!(
    async a_fault_at_any_store_call_and_a_retry_give_one_effect,
    a_conflict_is_not_seen_by_the_caller,
    a_job_outlives_a_failed_commit,
    concurrent_commands_share_commits,
    a_refused_command_does_not_fail_its_neighbours,
);

/// A replica on which the store call with this number fails, counting each call's start and its end from 0.
async fn failing_at(world: &World, number: usize) -> (World, Arc<Mutex<Option<(Call, Moment)>>>) {
    let (seen, struck) = (AtomicUsize::new(0), Arc::new(Mutex::new(None)));
    let note = struck.clone();
    let faulty = world.faulty(Arc::new(move |call, moment| {
        (seen.fetch_add(1, SeqCst) == number).then(|| match *note.lock().insert((call, moment)) {
            (Call::Commit, Moment::After) => StoreError::Unknown("cut off".into()),
            _ => StoreError::Unavailable("down".into()),
        })
    }));
    (faulty.await, struck)
}

async fn failing_once(world: &World, at: (Call, Moment), error: StoreError) -> World {
    let error = Mutex::new(Some(error));
    world.faulty(Arc::new(move |call, moment| error.lock().take_if(|_| (call, moment) == at))).await
}

async fn a_fault_at_any_store_call_and_a_retry_give_one_effect(database: Database) {
    let world = World::new(database).await;
    let elements = [bpmn::start(), bpmn::task("first"), bpmn::compute("n", "n + 1"), bpmn::flow("n", "first")];
    world.deploy(SYSTEM, &elements).await;
    let instance = world.ok(SYSTEM, start("n=0")).await.id;
    let mut kinds = Vec::new();
    for number in 0.. {
        let ((faulty, struck), task) = (failing_at(&world, number).await, world.task().await);
        let key = number.to_string();
        let first = code(faulty.engine.execute_once(SYSTEM, Some(&key), complete(task)).await);
        let Some(fault) = *struck.lock() else { break };
        let written = fault == (Call::Commit, Moment::After);
        assert_eq!(first, Some(if written { Code::CommitUnknown } else { Code::Unavailable }), "{fault:?}");
        let count = |count: usize| variables(&format!("n={count}"));
        assert_eq!(faulty.ok(SYSTEM, read(instance)).await, count(number + usize::from(written)), "{fault:?}");

        assert_eq!(faulty.engine.execute_once(SYSTEM, Some(&key), complete(task)).await.unwrap().repeated, written);
        assert_eq!(world.ok(SYSTEM, read(instance)).await, count(number + 1), "{fault:?}");
        kinds.push(fault);
    }
    assert!(kinds.contains(&(Call::Read, Moment::Before)));
    assert!(kinds.ends_with(&[(Call::Commit, Moment::Before), (Call::Commit, Moment::After)]));
    world.verify().await;
}

async fn a_conflict_is_not_seen_by_the_caller(database: Database) {
    let world = World::new(database).await;
    world.deploy_two_tasks().await;
    let faulty = failing_once(&world, (Call::Commit, Moment::Before), StoreError::Conflict("deadlock".into())).await;
    faulty.ok(SYSTEM, start("")).await;
    assert_eq!(world.waiting().await, "first");
}

async fn a_job_outlives_a_failed_commit(database: Database) {
    let world = World::new(database).await;
    world.deploy(SYSTEM, &[bpmn::start(), bpmn::failing_job(None), bpmn::task("after")]).await;
    world.ok(SYSTEM, start("fixed=1")).await;
    let faulty = failing_once(&world, (Call::Commit, Moment::Before), StoreError::Unavailable("down".into())).await;
    assert_eq!(code(faulty.engine.run_due_jobs().await), Some(Code::Unavailable));
    assert_eq!(world.engine.run_due_jobs().await, Ok(0), "the lease still stands");
    world.advance(Duration::from_secs(10));
    assert_eq!(world.engine.run_due_jobs().await, Ok(1));
    assert_eq!(world.waiting().await, "after");
    assert_eq!(world.rows::<JournalRow>().await.len(), 2, "no failure was charged to the job");
}

/// Says when it has been decided, after which it goes straight to be committed.
struct Announced(StartProcess, mpsc::Sender<()>);

impl Command for Announced {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        self.0.decide(tx).map(|_| self.1.send(()).unwrap_or_default())
    }
}

/// Holds the first commit back until every start has been decided. Gives the results and the number of commits.
async fn start_together(world: &World, keys: Vec<String>) -> (Vec<Result<(), Error>>, usize) {
    let (announce, decided) = mpsc::channel();
    let (decided, commits, count) = (Mutex::new(decided), Arc::new(AtomicUsize::new(0)), keys.len());
    let counter = commits.clone();
    let gate = Arc::new(move |call, moment| {
        if (call, moment) == (Call::Commit, Moment::Before) && counter.fetch_add(1, SeqCst) == 0 {
            block_in_place(|| decided.lock().iter().take(count).count());
        }
        None
    });
    let gated = world.faulty(gate).await;
    let starts = keys.into_iter().map(|key| StartProcess { business_key: Some(key.into()), ..start("") });
    let results = join_all(starts.map(|start| gated.engine.execute(SYSTEM, Announced(start, announce.clone())))).await;
    (results, commits.load(SeqCst))
}

async fn concurrent_commands_share_commits(database: Database) {
    let world = World::new(database).await;
    world.deploy_two_tasks().await;
    let (results, commits) = start_together(&world, vec!["key".to_owned(); 300]).await;
    assert_eq!(results, vec![Ok(()); 300]);
    assert!(commits <= 30, "{commits} commits");
    assert_eq!(world.waiting().await, vec!["first"; 300].join(" | "));
    world.verify().await;
}

async fn a_refused_command_does_not_fail_its_neighbours(database: Database) {
    let world = World::new(database).await;
    world.deploy_two_tasks().await;
    let refuse = match world.database.backend() {
        Backend::Postgres => "ALTER TABLE instances ADD CHECK (business_key <> '20')",
        Backend::Sqlite => {
            "CREATE TRIGGER refuse BEFORE INSERT ON instances WHEN new.business_key = '20' \
             BEGIN SELECT raise(ABORT, 'refused'); END"
        }
    };
    alter(&world, refuse);
    let (results, _) = start_together(&world, (0..40).map(|key| key.to_string()).collect()).await;
    let expected: Vec<_> = (0..40).map(|key| (key == 20).then_some(Code::Internal)).collect();
    assert_eq!(results.into_iter().map(code).collect::<Vec<_>>(), expected);
    assert_eq!(world.waiting().await, vec!["first"; 39].join(" | "));
    world.verify().await;
}
