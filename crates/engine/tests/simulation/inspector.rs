//! After each step, reads the roots that have a new version and checks their chains, their rows and their events.

use std::collections::BTreeMap;

use paraf_engine::approval::State;
use paraf_engine::outbox::{self, Kind};
use paraf_engine::process::{Event, History, JournalEntry, WaitKind};
use paraf_engine::rows::{JournalRow, RootRow};
use paraf_engine::seal::Anchor;
use paraf_engine::store::Field;
use paraf_engine::{Engine, Query, RootId, Verification};
use paraf_kernel::{Root, decode};

pub struct Inspector {
    engine: Engine,
    pub roots: BTreeMap<RootId, Known>,
    /// How far the outbox has been read.
    position: u64,
}

#[derive(Default)]
pub struct Known {
    version: u64,
    pub record: Root,
    /// Its `runtime` has the items on shelves too.
    pub history: History,
}

/// What a step has added to journals.
pub type News = Vec<(RootId, JournalEntry)>;

/// The events whose number is checked, each with the number of its instance or task.
type Told = Vec<(&'static str, RootId, Option<u32>)>;

impl Inspector {
    pub fn new(engine: Engine) -> Self {
        Self { engine, roots: BTreeMap::new(), position: 0 }
    }

    pub async fn versions(&self) -> BTreeMap<RootId, u64> {
        let rows = self.engine.store().group(Query::<RootRow>::all(), "root", "max(version)").await.unwrap();
        let pair = |mut row: Vec<_>| Some((RootId::read(row.remove(0))?, u64::read(row.remove(0))?));
        rows.into_iter().map(|row| pair(row).unwrap()).collect()
    }

    pub async fn inspect(&mut self) -> News {
        let (store, mut news, mut versions) = (self.engine.store(), News::new(), self.versions().await);
        assert!(self.roots.keys().all(|id| versions.contains_key(id)), "a root is lost");
        versions.retain(|id, version| self.roots.get(id).is_none_or(|known| known.version != *version));
        for row in store.roots(versions.into_keys().collect()).await.unwrap() {
            let (id, known) = (row.root, self.roots.entry(row.root).or_default());
            let faults = if std::env::var("FAST").is_ok() {
                vec![]
            } else {
                Verification::of_root(store, &Anchor::default(), id).await.unwrap().faults.listed
            };
            assert!(faults.is_empty(), "a root does not verify: {faults:?}");

            let unread = Query::of(JournalRow::root().is(id)).and(JournalRow::seq().above(known.record.journal.length));
            for row in store.select(unread.then_by_key()).await.unwrap() {
                let entry = decode(&row.body).unwrap();
                known.history.replay_entry(&entry);
                news.push((id, entry));
            }
            (known.version, known.record) = (row.version, decode(&row.state).unwrap());
            if std::env::var("FAST").is_err() {
                crate::rows::compare(store, id, known).await;
            }
            known.require_somebody_asked();
        }
        self.compare_events(&news).await;
        news
    }

    async fn compare_events(&mut self, news: &News) {
        let store = self.engine.store();
        let (end, mut told) = (store.outbox_span().await.unwrap().end, Told::new());
        for row in store.outbox_rows(std::mem::replace(&mut self.position, end)..end).await.unwrap() {
            let events = outbox::Event::read_all(&row.body).unwrap().into_iter().filter(|event| !event.governed);
            told.extend(events.filter_map(|event| match event.kind {
                Kind::ProcessStarted | Kind::ProcessEnded => Some((event.kind.name(), event.root, event.instance)),
                Kind::TaskCreated | Kind::TaskCompleted => Some((event.kind.name(), event.root, event.task)),
                _ => None,
            }));
        }
        let mut happened = Told::new();
        for (root, entry) in news {
            let waits = &self.roots[root].history.waits;
            let is_task = |n| matches!(waits[n].last(), WaitKind::Task(task) if !task.governed);
            let kinds = entry.events.iter().filter_map(|event| match event {
                Event::InstanceStarted { n, .. } => Some((Kind::ProcessStarted, n)),
                Event::InstanceEnded { n, .. } => Some((Kind::ProcessEnded, n)),
                Event::WaitOpened { n, .. } if is_task(n) => Some((Kind::TaskCreated, n)),
                Event::WaitClosed { n, canceled: false } if is_task(n) => Some((Kind::TaskCompleted, n)),
                _ => None,
            });
            happened.extend(kinds.map(|(kind, n)| (kind.name(), *root, Some(*n))));
        }
        told.sort();
        happened.sort();
        assert_eq!(told, happened, "the outbox does not tell each event once");
    }
}

impl Known {
    fn require_somebody_asked(&self) {
        let Some(request) = self.record.document.as_ref().map(|document| document.latest()) else { return };
        let is_asked = self.record.runtime.waits.values().any(|wait| wait.task().is_some());
        assert!(request.state != State::Pending || is_asked, "a pending request has no task");
    }
}
