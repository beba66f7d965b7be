//! No token is stranded: each waits for something that can still come, or has an incident that says why not.

use std::collections::BTreeMap;

use paraf_engine::RootId;
use paraf_engine::approval::State;
use paraf_engine::model::{Node, NodeKind, Trigger};
use paraf_engine::process::{Phase, Runtime, Token, Wait, WaitKind, Work};

use super::Definitions;
use super::book::Handling;
use crate::inspector::Known;

struct Scene<'a> {
    runtime: &'a Runtime,
    definitions: &'a Definitions,
    roots: &'a BTreeMap<RootId, Known>,
    handling: Handling,
}

pub fn check(runtime: &Runtime, definitions: &Definitions, roots: &BTreeMap<RootId, Known>, handling: Handling) {
    let scene = Scene { runtime, definitions, roots, handling };
    for (&n, instance) in &runtime.instances {
        // As in Camunda, a modification leaves an instance that has nothing but a subprocess to compensate.
        let lingers = handling == Handling::Modified && runtime.tokens_in(n).next().is_some();
        assert!(runtime.runs_in(n, None) || lingers, "an instance runs without a token: {runtime:#?}");
        assert!(instance.caller.is_none_or(|call| runtime.tokens.contains_key(&call)), "an instance outlives its call");
    }
    for (&n, token) in &runtime.tokens {
        assert!(runtime.instance_of(n).is_some(), "a token has outlived its scope: {token:?}");
        assert!(scene.can_move(n, token), "a token is stranded: {n} {token:?} among {:#?}", runtime.tokens);
    }
    for (&n, wait) in &runtime.waits {
        let has_incident = runtime.waits.values().filter_map(Wait::incident).any(|incident| incident.cause == n);
        assert_eq!(wait.is_exhausted(), has_incident, "retries and incidents disagree: {wait:?}");
        let has_cause = wait.incident().is_none_or(|incident| runtime.waits.contains_key(&incident.cause));
        assert!(has_cause, "an incident has outlived its cause: {wait:?}");
    }
}

impl Scene<'_> {
    fn can_move(&self, n: u32, token: &Token) -> bool {
        let runtime = self.runtime;
        match token.phase {
            Phase::Kept { .. } => true,
            Phase::Item | Phase::Handling { .. } | Phase::Undoing { .. } => runtime.runs_in(n, None),
            Phase::InTransit => self.has_job(n, |work| matches!(work, Work::Before | Work::After { .. })),
            Phase::Active => self.can_leave(n, token, self.node(n)),
        }
    }

    fn can_leave(&self, n: u32, token: &Token, node: &Node) -> bool {
        let runtime = self.runtime;
        let mut own = runtime.waits_of(n).map(|(_, wait)| wait).filter(|wait| wait.node == node.id);
        let (fellows, others): (Vec<_>, Vec<_>) = runtime
            .running_in(token.scope)
            .partition(|(_, other)| other.node == node.id && other.phase == Phase::Active);
        let is_at_join = |n: u32| {
            runtime.tokens[&n].phase == Phase::Active
                && matches!(self.node(n).kind, NodeKind::ParallelGateway | NodeKind::InclusiveGateway)
        };
        let more_can_come = others.iter().any(|(other, _)| !is_at_join(*other));
        let is_disturbed = self.handling > Handling::ByTheModel;
        match &node.kind {
            NodeKind::UserTask(_) => own.any(|wait| wait.task().is_some() || self.awaits_request(n, wait)),
            NodeKind::ExternalTask(_) => own.any(|wait| wait.external_task().is_some()),
            NodeKind::Catch(Some(Trigger::Timer(..))) => own.any(|wait| wait.job().is_some()),
            NodeKind::Catch(_) => own.any(|wait| wait.kind.subscription().is_some()),
            NodeKind::EventGateway => runtime.waits_of(n).next().is_some(),
            NodeKind::SubProcess { .. } => runtime.runs_in(n, None),
            // As in Camunda, completed items keep a loop alive when an operator cancels what is inside the others.
            NodeKind::MultiInstance(it) => {
                runtime.runs_in(n, None) || self.handling == Handling::Modified && !it.sequential
            }
            NodeKind::Call(_) => runtime.instances.values().any(|instance| instance.caller == Some(n)),
            NodeKind::Throw(_) => runtime.tokens.values().any(|other| {
                [Phase::Handling { thrower: Some(n) }, Phase::Undoing { thrower: Some(n) }].contains(&other.phase)
            }),
            // BPMN has a parallel join wait for ever for a path that was ended from outside.
            NodeKind::ParallelGateway => fellows.len() < node.incoming.len() && (more_can_come || is_disturbed),
            NodeKind::InclusiveGateway => more_can_come || is_disturbed && !others.is_empty(),
            _ => false,
        }
    }

    fn awaits_request(&self, token: u32, wait: &Wait) -> bool {
        let WaitKind::Approval(awaited) = &wait.kind else { return false };
        let id = awaited.request().expect("a governed task has submitted nothing");
        let request = self.roots[&id.root].record.document.as_ref().and_then(|document| document.request(id.n));
        request.unwrap().state == State::Pending || self.has_job(token, |work| *work == Work::Conclude)
    }

    fn has_job(&self, token: u32, wanted: fn(&Work) -> bool) -> bool {
        self.runtime.waits_of(token).any(|(_, wait)| wait.job().is_some_and(|job| wanted(&job.work)))
    }

    fn node(&self, token: u32) -> &Node {
        let graph = &self.definitions[&self.runtime.instance_of(token).unwrap().1.definition].graph;
        graph.node(&self.runtime.tokens[&token].node).expect("a token is at a node that its model lacks")
    }
}
