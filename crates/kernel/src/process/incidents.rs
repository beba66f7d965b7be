//! Incidents: one is open for as long as a job or external task has no retries left.

use super::{Event, ExternalTask, Incident, WaitKind};
use crate::{Id, RootId, Tx};

/// Stores a job's or external task's new retries, and raises or resolves its incident to match.
pub(crate) fn update(tx: &mut Tx<'_>, id: Id, kind: WaitKind) {
    let (of, job_kind, message) = match &kind {
        WaitKind::Job(job) => (Incident::OF_JOB, job.work.kind(), job.error.clone()),
        WaitKind::ExternalTask(task) => (Incident::OF_EXTERNAL_TASK, ExternalTask::KIND, task.error.clone()),
        _ => unreachable!("only jobs and external tasks have retries"),
    };
    tx.emit(id.root, Event::WaitChanged { n: id.n, kind });
    let failed = &tx.root(id.root).runtime.waits[&id.n];
    if !failed.is_exhausted() {
        resolve(tx, id);
    } else if raised_for(tx, id).is_empty() {
        let (token, failed_node, job_kind) = (failed.token, failed.node.clone(), Some(job_kind.into()));
        raise(
            tx,
            id.root,
            token,
            Incident { cause: id.n, kind: of.into(), job_kind, failed_node, message, ..Incident::default() },
        );
    }
}

/// On a token and on each call activity around it. Gives the number of the first.
pub(crate) fn raise(tx: &mut Tx<'_>, root: RootId, token: Option<u32>, incident: Incident) -> u32 {
    let runtime = &tx.root(root).runtime;
    let calls = token.into_iter().flat_map(|token| runtime.callers(token));
    let calls: Vec<_> = calls.map(|call| (call, runtime.tokens[&call].node.clone())).collect();
    let first = tx.open_wait(root, token, incident.failed_node.clone(), WaitKind::Incident(Box::new(incident.clone())));
    calls.into_iter().fold(first, |below, (call, node)| {
        let around = Incident { below: Some((below, first)), failed_node: node.clone(), ..incident.clone() };
        tx.open_wait(root, Some(call), node, WaitKind::Incident(Box::new(around)))
    });
    first
}

pub(crate) fn resolve(tx: &mut Tx<'_>, cause: Id) {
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
