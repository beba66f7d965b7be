//! Incidents: one is open for as long as a job or external task has no retries left.

use super::{Event, Incident, WaitKind};
use crate::{Id, Tx};

/// Stores a job's or external task's new retries, and raises or resolves its incident to match.
pub(crate) fn update(tx: &mut Tx<'_>, id: Id, kind: WaitKind) {
    let (external, message) = match &kind {
        WaitKind::Job(job) => (false, job.error.clone()),
        WaitKind::ExternalTask(task) => (true, task.error.clone()),
        _ => (false, None),
    };
    tx.emit(id.root, Event::WaitChanged { n: id.n, kind });
    let runtime = &tx.root(id.root).runtime;
    if !runtime.waits[&id.n].is_exhausted() {
        resolve(tx, id);
    } else if raised_for(tx, id).is_empty() {
        let failed = &runtime.waits[&id.n];
        let calls = failed.token.into_iter().flat_map(|token| runtime.callers(token));
        let calls = calls.map(|call| (Some(call), runtime.tokens[&call].node.clone()));
        let incident = WaitKind::Incident(Box::new(Incident { cause: id.n, external, message }));
        for (token, node) in [(failed.token, failed.node.clone())].into_iter().chain(calls).collect::<Vec<_>>() {
            tx.open_wait(id.root, token, node, incident.clone());
        }
    }
}

pub(super) fn resolve(tx: &mut Tx<'_>, cause: Id) {
    for n in raised_for(tx, cause) {
        tx.emit(cause.root, Event::WaitClosed { n, canceled: false });
    }
}

fn raised_for(tx: &Tx<'_>, cause: Id) -> Vec<u32> {
    let younger = tx.root(cause.root).runtime.waits.range(cause.n..);
    younger
        .filter(|(_, wait)| matches!(&wait.kind, WaitKind::Incident(open) if open.cause == cause.n))
        .map(|(&n, _)| n)
        .collect()
}
