//! Builds changes by hand, so that the store is tested without any command.

use std::sync::Arc;

use paraf_expr::Time;
use paraf_kernel::process::{Job, Wait, WaitKind, Work};
use paraf_kernel::{Change, Claim, ClaimKey, Root, RootChange, RootId, Versioned};
use paraf_store::{Clock, Commit, Grant, Outcome, Query, Row, Store};
use paraf_testkit::Database;

pub fn at(seconds: i64) -> Time {
    Time::from_millis(seconds * 1000)
}

pub fn now() -> Time {
    at(1000)
}

pub async fn open(database: &Database) -> Store {
    Store::open(database.location(), Clock::stopped_at(now())).await.unwrap()
}

pub async fn commit(store: &Store, changes: impl IntoIterator<Item = Change>) -> Vec<Outcome> {
    let batch: Vec<_> =
        changes.into_iter().map(|change| Commit::of(&change, &mut |_, _| None).unwrap().into()).collect();
    store.commit(&batch).await.unwrap()
}

pub async fn write(store: &Store, change: Change) {
    assert_eq!(commit(store, [change]).await, [Outcome::Committed]);
}

pub async fn all<R: Row>(store: &Store) -> Vec<R> {
    store.select(Query::all().then_by_key()).await.unwrap()
}

/// A root whose waits are numbered from 1.
pub fn root(waits: impl IntoIterator<Item = WaitKind>) -> Root {
    let mut root = Root { tenant: "acme".into(), ..Root::default() };
    let waits = waits.into_iter().map(|kind| Wait { token: None, node: "node".into(), created: now(), kind });
    root.runtime.waits.extend((1..).zip(waits));
    root
}

pub fn job(failures: u32, due: Time) -> WaitKind {
    WaitKind::Job(Box::new(Job {
        work: Work::Before,
        due,
        priority: 0,
        retries: 3,
        failures,
        error: None,
        suspended: false,
    }))
}

pub fn create(id: i64, root: &Root) -> Change {
    change(id, Versioned::default(), root)
}

pub fn update(id: i64, version: u64, before: &Root, after: &Root) -> Change {
    change(id, Versioned { version, root: Some(Arc::new(before.clone())), opened: None }, after)
}

fn change(id: i64, before: Versioned, after: &Root) -> Change {
    let (id, version, mut after) = (RootId(id), before.version, after.clone());
    after.journal.length = version;
    let journal = Some(after.journal.append(id, vec![0, 255]));
    let after = Some(Arc::new(after));
    let (record, shelves) = (after.clone(), Default::default());
    let root = RootChange {
        tenant: Default::default(),
        actor: None,
        id,
        before,
        after,
        record,
        shelves,
        events: Vec::new(),
        journal,
        audit: None,
        audited: Vec::new(),
    };
    Change { at: now(), seen: vec![(id, version)], roots: vec![root], ..Change::default() }
}

pub fn claim(name: &str, expires: Option<Time>) -> Claim {
    Claim { key: ClaimKey::of(&[name]), tenant: "acme".into(), value: name.into(), expires }
}

pub fn grant(holder: &str) -> Grant {
    Grant { holder: holder.into(), until: at(2000) }
}
