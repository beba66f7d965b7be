//! Incidents: one is open for as long as a job or external task has no retries left.

use super::{Event, Incident, WaitKind};
use crate::{Id, Tx};

/// Stores a job's or external task's new retries, and raises or resolves its incident to match.
pub(crate) fn update(tx: &mut Tx<'_>, id: Id, kind: WaitKind) {
    let (exhausted, external, message) = match &kind {
        WaitKind::Job(job) => (job.retries == 0, false, job.error.clone()),
        WaitKind::ExternalTask(task) => (task.retries == Some(0), true, task.error.clone()),
        _ => (false, false, None),
    };
    tx.emit(id.root, Event::WaitChanged { n: id.n, kind });
    if !exhausted {
        resolve(tx, id);
    } else if raised_for(tx, id).is_none() {
        let failed = &tx.root(id.root).runtime.waits[&id.n];
        let incident = WaitKind::Incident(Box::new(Incident { cause: id.n, external, message }));
        tx.open_wait(id.root, failed.token, failed.node.clone(), incident);
    }
}

pub(super) fn resolve(tx: &mut Tx<'_>, cause: Id) {
    if let Some(n) = raised_for(tx, cause) {
        tx.emit(cause.root, Event::WaitClosed { n, canceled: false });
    }
}

fn raised_for(tx: &Tx<'_>, cause: Id) -> Option<u32> {
    let mut younger = tx.root(cause.root).runtime.waits.range(cause.n..);
    younger.find(|(_, wait)| matches!(&wait.kind, WaitKind::Incident(open) if open.cause == cause.n)).map(|(&n, _)| n)
}
