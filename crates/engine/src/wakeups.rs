//! Wakes those who wait for what a commit has brought. They also poll, so none of this is needed for correctness.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use paraf_kernel::process::{Event, Wait, WaitKind, Work};
use paraf_kernel::{Change, RootId};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::sync::futures::Notified;
use tokio::time::Instant;

use crate::Engine;
use crate::calls::Kind;

/// Those who wait for a change to one document.
#[derive(Default)]
pub(crate) struct Watchers(Mutex<HashMap<RootId, (Arc<Notify>, usize)>>);

pub(crate) struct Watch<'w> {
    watchers: &'w Watchers,
    root: RootId,
    change: Arc<Notify>,
}

impl Watchers {
    pub fn watch(&self, root: RootId) -> Watch<'_> {
        let mut all = self.0.lock();
        let (change, count) = all.entry(root).or_default();
        *count += 1;
        Watch { watchers: self, root, change: change.clone() }
    }
}

impl Watch<'_> {
    pub fn changed(&self) -> Notified<'_> {
        self.change.notified()
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let mut all = self.watchers.0.lock();
        match all.get_mut(&self.root) {
            Some((_, count @ 2..)) => *count -= 1,
            _ => drop(all.remove(&self.root)),
        }
    }
}

impl Engine {
    /// For as long as it is polled, replicas tell each other's waiting workers of new work.
    pub async fn keep_in_touch(&self) -> std::convert::Infallible {
        self.0.store.keep_in_touch(&self.0.work_for_others, || self.0.work_arrived.notify_waiters()).await
    }

    pub(crate) fn announce_work(&self) {
        self.0.work_arrived.notify_waiters();
        self.0.work_for_others.notify_one();
    }

    /// For shutting down: from now on it is not ready, though it still serves.
    pub fn announce_leaving(&self) {
        self.0.leaving.store(true, SeqCst);
    }

    pub fn is_leaving(&self) -> bool {
        self.0.leaving.load(SeqCst)
    }

    /// For shutting down: from now on, every long poll returns at once with what it has.
    pub fn end_long_polls(&self) {
        self.0.closing.store(true, SeqCst);
        self.0.work_arrived.notify_waiters();
        self.0.approval_arrived.notify_waiters();
        self.0.watchers.0.lock().values().for_each(|(change, _)| change.notify_waiters());
    }

    pub(crate) fn is_wait_over(&self, deadline: Instant) -> bool {
        Instant::now() >= deadline || self.0.closing.load(SeqCst)
    }

    pub(crate) fn announce(&self, change: &Change) {
        for root in change.roots.iter().filter(|root| root.audit.is_some()) {
            let Some(document) = root.after.as_ref().and_then(|after| after.document.as_ref()) else { continue };
            self.0.watchers.0.lock().get(&root.id).into_iter().for_each(|(change, _)| change.notify_waiters());
            match document.latest().dispatch().filter(|dispatch| dispatch.at <= change.at) {
                Some(dispatch) if dispatch.by_engine => self.0.executor.pushes.wake.notify_one(),
                Some(_) => self.0.approval_arrived.notify_waiters(),
                None => {}
            }
        }
        let (mut work, mut progress) = (false, false);
        for event in change.roots.iter().flat_map(|root| &root.events) {
            let (Event::WaitOpened { wait: Wait { kind, .. }, .. } | Event::WaitChanged { kind, .. }) = event else {
                progress |= matches!(event, Event::InstanceEnded { .. });
                work |= matches!(event, Event::InstanceSuspended { suspended: false, .. });
                continue;
            };
            match kind {
                WaitKind::ExternalTask(task) => {
                    work = true;
                    if self.0.delegates.has(&task.topic) {
                        self.pool(Kind::Delegate).wake.notify_one();
                    }
                }
                WaitKind::Job(job) if matches!(job.work, Work::Request { .. }) => {
                    self.pool(Kind::Request).wake.notify_one();
                }
                WaitKind::Task(_) | WaitKind::Incident(_) => progress = true,
                _ => {}
            }
        }
        if work {
            self.announce_work();
        }
        if progress {
            self.0.progress.notify_waiters();
        }
    }
}
