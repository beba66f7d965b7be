//! What a root's rows must say, worked out from its whole state. The store writes them from differences instead.

use std::collections::BTreeSet;

use paraf_engine::process::{Runtime, Wait, WaitKind};
use paraf_engine::rows::*;
use paraf_engine::store::Row;
use paraf_engine::{Query, RootId, Store};

use crate::inspector::Known;

/// Each row as a line of text.
type Lines = BTreeSet<String>;

pub async fn compare(store: &Store, root: RootId, known: &Known) {
    // Such as an entry of the operation log. Verification has shown that it has no waits.
    if known.record.journal.length == 0 {
        return;
    }
    let (stored, due) = (stored(store, root, known).await, due(known));
    let (wrong, missing) = (Vec::from_iter(stored.difference(&due)), Vec::from_iter(due.difference(&stored)));
    assert!(stored == due, "rows differ from the state: there are {wrong:#?}, and should be {missing:#?}");
}

async fn stored(store: &Store, root: RootId, known: &Known) -> Lines {
    let (mut lines, waits) = (Lines::new(), &known.history.runtime.waits);
    macro_rules! read {
        ($row:ident if $needed:expr, $($column:ident),+) => {
            if $needed {
                for row in store.select(Query::of($row::root().is(root))).await.unwrap() {
                    lines.insert(line::<$row>(($(&row.$column),+)));
                }
            }
        };
    }
    // Verification has shown that there are as many rows as waits.
    let has = |kind: fn(&Wait) -> bool| waits.values().any(kind);
    let is_process = !known.history.instances.is_empty();
    read!(TaskRow if has(|it| it.task().is_some()), n, instance, token, node, suspended, assignee, governed, due_at);
    read!(JobRow if has(|it| it.job().is_some()), n, instance, token, node, suspended, retries, due_at, kind);
    read!(ExternalTaskRow if has(|it| it.external_task().is_some()), n, instance, token, node, suspended, retries);
    read!(SubscriptionRow if has(|it| it.kind.subscription().is_some()), n, instance, token, node, suspended, name);
    read!(IncidentRow if has(|it| it.incident().is_some()), n, instance, token, node, cause);
    read!(CandidateRow if true, n, candidate);
    read!(VariableHashRow if is_process, scope, hash);
    if is_process {
        for row in store.select(Query::of(InstanceRow::root().is(root))).await.unwrap() {
            let running = [InstanceRow::ACTIVE, InstanceRow::SUSPENDED].contains(&row.state.as_str());
            let suspended = row.state == InstanceRow::SUSPENDED;
            lines.insert(line::<InstanceRow>((row.n, row.definition, row.ended_at, running, suspended)));
        }
    }
    lines
}

fn due(Known { history, .. }: &Known) -> Lines {
    let (runtime, mut lines) = (&history.runtime, Lines::new());
    for (&n, wait) in &runtime.waits {
        lines.insert(of_wait(runtime, n, wait));
        let candidates = wait.task().into_iter().flat_map(CandidateRow::keys_of);
        lines.extend(candidates.map(|candidate| line::<CandidateRow>((n, candidate))));
    }
    for ((scope, name), variable) in &runtime.variables {
        lines.extend(variable.value.hash(name).map(|hash| line::<VariableHashRow>((scope, hash))));
    }
    for (n, instance) in &history.instances {
        let (ended, running) = (instance.ended.as_ref().map(|mark| mark.at), runtime.instances.contains_key(n));
        lines.insert(line::<InstanceRow>((n, instance.definition, ended, running, runtime.suspended.contains(n))));
    }
    lines
}

fn of_wait(runtime: &Runtime, n: u32, wait: &Wait) -> String {
    let (token, node, suspended) = (wait.token, &wait.node, runtime.is_suspended(wait));
    let instance = token.map(|token| runtime.instance_of(token).expect("a wait has outlived its token").0);
    match &wait.kind {
        WaitKind::Task(task) => {
            line::<TaskRow>((n, instance, token, node, suspended, &task.assignee, task.governed, task.due))
        }
        WaitKind::Job(job) => {
            line::<JobRow>((n, instance, token, node, suspended, job.retries, job.due, job.work.kind()))
        }
        WaitKind::ExternalTask(task) => line::<ExternalTaskRow>((n, instance, token, node, suspended, task.retries)),
        WaitKind::Incident(incident) => line::<IncidentRow>((n, instance, token, node, incident.cause)),
        other => line::<SubscriptionRow>((n, instance, token, node, suspended, other.subscription().unwrap().1)),
    }
}

fn line<R: Row>(columns: impl std::fmt::Debug) -> String {
    format!("{} {columns:?}", R::TABLE.name)
}
