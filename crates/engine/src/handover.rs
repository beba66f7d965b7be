//! A job that is due when it is created is leased in that same commit, if there is room and nothing more urgent waits.

use std::sync::atomic::Ordering::Relaxed;

use paraf_expr::{Name, Time};
use paraf_kernel::access::Caller;
use paraf_kernel::process::{Event, Job, Work};
use paraf_kernel::{Change, Id};
use paraf_store::Grant;
use tokio::sync::OwnedSemaphorePermit;

use crate::Engine;
use crate::executor::Executor;

/// The jobs that one commit leases to this engine.
pub(crate) struct Handover<'e> {
    executor: &'e Executor,
    /// The lowest priority that may skip the queue.
    floor: i64,
    taken: Vec<(Id, Name, OwnedSemaphorePermit)>,
    /// The highest priority among the jobs that it leaves to the queue.
    left_over: Option<i64>,
}

impl Executor {
    pub fn handover(&self, change: &Change) -> Handover<'_> {
        let fresh = change.roots.iter().flat_map(|root| &root.events).filter_map(|event| match event {
            Event::WaitOpened { wait, .. } => wait.job().filter(|job| job.due <= change.at && is_queued(job)),
            _ => None,
        });
        let floor = fresh.map(|job| job.priority).fold(self.backlog.load(Relaxed), i64::max);
        Handover { executor: self, floor, taken: Vec::new(), left_over: None }
    }
}

impl Handover<'_> {
    pub fn offer(&mut self, id: Id, job: &Job, now: Time) -> Option<Grant> {
        if !is_queued(job) {
            return None;
        }
        let wanted = self.executor.is_running()
            && !matches!(job.work, Work::Reassess(_) | Work::Batch)
            && job.priority >= self.floor;
        let Some(slot) = wanted.then(|| self.executor.slots.clone().try_acquire_owned().ok()).flatten() else {
            self.left_over = self.left_over.max(Some(job.priority));
            return None;
        };
        let grant = self.executor.grant(now);
        self.taken.push((id, grant.holder.clone(), slot));
        Some(grant)
    }
}

impl Engine {
    pub(crate) fn take_over(&self, handover: Handover<'_>) {
        if let Some(priority) = handover.left_over {
            self.0.executor.backlog.fetch_max(priority, Relaxed);
            self.0.executor.wake.notify_one();
        }
        self.count_acquired("commit", handover.taken.len());
        for (job, lease, slot) in handover.taken {
            let engine = self.clone();
            self.in_slot(
                slot,
                job.root,
                Box::pin(async move { engine.attempt(&Caller::System, job, Some(lease)).await.map(drop) }),
            );
        }
    }
}

/// A connector's job has a queue of its own.
fn is_queued(job: &Job) -> bool {
    !matches!(job.work, Work::Request { .. })
}
