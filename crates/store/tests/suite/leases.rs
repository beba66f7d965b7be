//! Leases on jobs and external tasks.

use futures_util::future::join_all;
use paraf_expr::{Name, Time};
use paraf_kernel::process::{ExternalTask, Job, WaitKind};
use paraf_kernel::{Change, Lease, Leased, RootId};
use paraf_store::rows::{ExternalTaskRow, JobRow};
use paraf_store::{Commit, Outcome, Query, Store};
use paraf_testkit::{Database, on_both_databases};

use crate::fixtures::*;

on_both_databases!(
    async an_update_keeps_a_lease_until_a_failure,
    competing_leases_get_different_rows,
    a_job_that_is_due_is_leased_as_it_is_written,
    unlocking_fences_the_holder_out,
    the_most_urgent_job_is_found_behind_thousands,
);

async fn leases(store: &Store) -> Vec<(Option<Name>, Time)> {
    all::<JobRow>(store).await.into_iter().map(|row| (row.holder, row.available_at)).collect()
}

async fn an_update_keeps_a_lease_until_a_failure(database: Database) {
    let store = open(&database).await;
    let WaitKind::Job(fresh) = job(0, now()) else { unreachable!() };
    let [first, second, failed] =
        [job(0, now()), WaitKind::Job(Box::new(Job { retries: 9, ..*fresh })), job(1, at(1500))].map(|job| root([job]));
    write(&store, create(10, &first)).await;
    store.lease(Query::<JobRow>::all(), grant("me")).await.unwrap();

    write(&store, update(10, 1, &first, &second)).await;
    assert_eq!(all::<JobRow>(&store).await[0].retries, 9);
    assert_eq!(leases(&store).await, [(Some("me".into()), at(2000))]);
    write(&store, update(10, 2, &second, &failed)).await;
    assert_eq!(leases(&store).await, [(None, at(1500))]);
}

async fn competing_leases_get_different_rows(database: Database) {
    let stores = join_all((0..4).map(|_| open(&database))).await;
    write(&stores[0], create(10, &root((0..100).map(|_| job(0, now())).chain([job(0, at(1001))])))).await;
    let due = Query::of(JobRow::available_at().at_most(now())).order_by(JobRow::available_at().ascending()).take(3);
    let drain = async |store: &Store| {
        let mut taken = Vec::new();
        while let rows @ [_, ..] = &store.lease(due.clone(), grant("me")).await.unwrap()[..] {
            assert!(rows.len() <= 3 && rows.iter().all(|row| row.holder.as_deref() == Some("me")));
            taken.extend(rows.iter().map(|row| row.n));
        }
        taken
    };
    let mut taken = join_all(stores.iter().chain(&stores).map(drain)).await.concat();
    taken.sort_unstable();
    assert_eq!(taken, (1..=100).collect::<Vec<_>>());
}

async fn the_most_urgent_job_is_found_behind_thousands(database: Database) {
    let store = open(&database).await;
    let ranked = |priority, due| {
        let WaitKind::Job(plain) = job(0, at(due)) else { unreachable!() };
        WaitKind::Job(Box::new(Job { priority, ..*plain }))
    };
    let others = [ranked(0, 1), ranked(2, 1000), ranked(9, 1001)];
    write(&store, create(10, &root((0..2500).map(|_| ranked(-1, 2)).chain(others)))).await;
    for expected in [[2, 0, -1], [-1, -1, -1]] {
        let leased = store.lease_jobs(3, &grant("me")).await.unwrap();
        assert_eq!(Vec::from_iter(leased.iter().map(|job| job.priority)), expected);
    }
}

async fn a_job_that_is_due_is_leased_as_it_is_written(database: Database) {
    let store = open(&database).await;
    let change = create(10, &root([job(0, now()), job(0, at(1001))]));
    store.commit(&[Commit::of(&change, &mut |_, _| Some(grant("me"))).unwrap().into()]).await.unwrap();
    assert_eq!(leases(&store).await, [(Some("me".into()), at(2000)), (None, at(1001))]);
}

async fn unlocking_fences_the_holder_out(database: Database) {
    let store = open(&database).await;
    let task = ExternalTask {
        suspended: false,
        topic: "ship".into(),
        priority: 0,
        retries: None,
        due: now(),
        failures: 0,
        error: None,
        error_details: None,
        exclusive: false,
    };
    let waiting = root([WaitKind::ExternalTask(Box::new(task))]);
    write(&store, create(10, &waiting)).await;
    let free = all::<ExternalTaskRow>(&store).await;
    store.lease(Query::<ExternalTaskRow>::all(), grant("me")).await.unwrap();

    assert_eq!(store.unlock(Query::of(ExternalTaskRow::root().is(RootId(11)))).await.unwrap(), 0);
    assert_eq!(store.unlock(Query::of(ExternalTaskRow::root().is(RootId(10)))).await.unwrap(), 1);
    assert_eq!(all::<ExternalTaskRow>(&store).await, free);
    let lease = Lease { on: Leased::ExternalTask, id: RootId(10).with(1), holder: "me".into() };
    let completion = Change { leases: vec![lease], ..update(10, 1, &waiting, &root([])) };
    assert_eq!(commit(&store, [completion]).await, [Outcome::LeaseLost]);
}
