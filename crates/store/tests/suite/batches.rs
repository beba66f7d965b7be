//! A batch writes exactly those commits whose conditions hold.

use std::sync::Arc;

use futures_util::future::join_all;
use paraf_kernel::{Change, Lease, Leased, RootId};
use paraf_store::rows::{ClaimRow, JobRow, JournalRow, RootRow};
use paraf_store::{Commit, Outcome, Query, StoreError};
use paraf_testkit::{Database, on_both_databases};

use crate::fixtures::*;

on_both_databases!(
    async a_batch_writes_all_but_the_commits_at_fault,
    a_batch_that_fails_writes_nothing,
    one_of_several_racing_writers_wins,
    only_expired_claims_are_dropped,
);

async fn a_batch_writes_all_but_the_commits_at_fault(database: Database) {
    let store = open(&database).await;
    let (one, two, none) = (root([job(0, now())]), root([job(0, now()), job(0, now())]), root([]));
    let claiming = |name, change| Change { claims: vec![claim(name, None)], ..change };
    for id in 10..=14 {
        write(&store, create(id, &one)).await;
    }
    write(&store, claiming("taken", update(10, 1, &one, &one))).await;
    store.lease(Query::<JobRow>::all(), grant("me")).await.unwrap();
    let holding = |id, holder: &str, change| {
        let lease = Lease { on: Leased::Job, id: RootId(id).with(1), holder: holder.into() };
        Change { leases: vec![lease], ..change }
    };
    let current = all::<RootRow>(&store).await;

    let outcomes = commit(
        &store,
        [
            claiming("of the stale", update(10, 1, &one, &two)),
            claiming("fresh", create(20, &one)),
            claiming("taken", update(11, 1, &one, &two)),
            holding(12, "another", update(12, 1, &one, &none)),
            holding(13, "me", update(13, 1, &one, &none)),
            create(14, &two),
            update(21, 1, &one, &two),
            Change { seen: vec![(RootId(22), 0), (RootId(10), 1)], ..create(22, &one) },
        ],
    )
    .await;

    let stale = |id, row: Option<&RootRow>| Outcome::Stale(vec![(RootId(id), row.cloned())]);
    let expected = [
        stale(10, Some(&current[0])),
        Outcome::Committed,
        Outcome::ClaimTaken,
        Outcome::LeaseLost,
        Outcome::Committed,
        stale(14, Some(&current[4])),
        stale(21, None),
        stale(10, Some(&current[0])),
    ];
    assert_eq!(outcomes, expected);
    let versions: Vec<_> = all::<RootRow>(&store).await.iter().map(|row| (row.root.0, row.version)).collect();
    assert_eq!(versions, [(10, 2), (11, 1), (12, 1), (13, 2), (14, 1), (20, 1)]);
    let journal: Vec<_> = all::<JournalRow>(&store).await.iter().map(|row| row.root.0).collect();
    assert_eq!(journal, [10, 10, 11, 12, 13, 13, 14, 20]);
    let jobs: Vec<_> = all::<JobRow>(&store).await.iter().map(|row| row.root.0).collect();
    assert_eq!(jobs, [10, 11, 12, 14, 20]);
    assert_eq!(all::<ClaimRow>(&store).await.len(), 2);
}

async fn a_batch_that_fails_writes_nothing(database: Database) {
    let store = open(&database).await;
    write(&store, create(10, &root([]))).await;
    let unchecked_twin = Change { seen: Vec::new(), ..create(10, &root([])) };
    let batch =
        [create(11, &root([])), unchecked_twin].map(|change| Arc::new(Commit::of(&change, &mut |_, _| None).unwrap()));
    let refusal = store.commit(&batch).await.unwrap_err();
    assert!(matches!(refusal, StoreError::Conflict(_)), "{refusal}");
    assert_eq!(all::<RootRow>(&store).await.len(), 1);
    assert_eq!(store.commit(&batch[..1]).await.unwrap(), [Outcome::Committed]);
}

async fn one_of_several_racing_writers_wins(database: Database) {
    let stores = join_all((0..4).map(|_| open(&database))).await;
    let state = root([]);
    write(&stores[0], create(10, &state)).await;
    for version in 1..=10 {
        let outcomes = join_all(stores.iter().map(|store| commit(store, [update(10, version, &state, &state)]))).await;
        let current = all::<RootRow>(&stores[0]).await.pop();
        assert_eq!(current.as_ref().unwrap().version, version + 1);
        let losers: Vec<_> = outcomes.concat().into_iter().filter(|outcome| *outcome != Outcome::Committed).collect();
        assert_eq!(losers, vec![Outcome::Stale(vec![(RootId(10), current)]); 3]);
    }
}

async fn only_expired_claims_are_dropped(database: Database) {
    let store = open(&database).await;
    let ends = [("a", Some(at(1))), ("b", Some(at(2))), ("c", Some(now())), ("d", Some(at(1001))), ("e", None)];
    write(&store, Change { claims: ends.map(|(name, end)| claim(name, end)).into(), ..Change::default() }).await;
    for dropped in [2, 1, 0] {
        assert_eq!(store.expire_claims(2).await.unwrap(), dropped);
    }
    let left = store.select(Query::all().order_by(ClaimRow::value().ascending())).await.unwrap();
    assert_eq!(left.into_iter().map(|row| row.value).collect::<Vec<_>>(), [b"d", b"e"]);
}
