//! Wakes those who wait for what a commit has brought. They also poll, so none of this is needed for correctness.

use paraf_kernel::Change;
use paraf_kernel::process::{Event, Wait, WaitKind, Work};

use crate::Engine;
use crate::calls::Kind;

impl Engine {
    pub(crate) fn announce(&self, change: &Change) {
        let (mut work, mut progress) = (false, false);
        for event in change.roots.iter().flat_map(|root| &root.events) {
            let (Event::WaitOpened { wait: Wait { kind, .. }, .. } | Event::WaitChanged { kind, .. }) = event else {
                progress |= matches!(event, Event::InstanceEnded { .. });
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
            self.0.work_arrived.notify_waiters();
        }
        if progress {
            self.0.progress.notify_waiters();
        }
    }
}
