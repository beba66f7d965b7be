//! Migration plans: which node of one definition becomes which of another.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;

use paraf_expr::Name;
use paraf_model::{Graph, Node, NodeKind, Trigger};
use serde::{Deserialize, Serialize};

use super::gates::has_same_terms;
use super::{around, host};
use crate::Code;
use crate::catalog::Definition;

/// What Camunda calls a migration instruction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pairing {
    pub source: Name,
    pub target: Name,
    /// Whether a timer is set anew, or the name of a message or signal worked out anew, by the target.
    pub update_trigger: bool,
}

/// A plan with its definitions.
pub(crate) struct Mapped<'a> {
    pub source: &'a Definition,
    pub target: &'a Definition,
    pub pairings: Vec<Pairing>,
    by_source: BTreeMap<Name, usize>,
    /// The sources that several pairings name, and the targets.
    repeated: [BTreeSet<Name>; 2],
}

impl<'a> Mapped<'a> {
    pub fn new(source: &'a Definition, target: &'a Definition, pairings: Vec<Pairing>) -> Self {
        let by_source = pairings.iter().enumerate().map(|(index, pairing)| (pairing.source.clone(), index)).collect();
        let repeated = [repeats(pairings.iter().map(|it| &it.source)), repeats(pairings.iter().map(|it| &it.target))];
        Self { source, target, pairings, by_source, repeated }
    }

    /// Pairs the nodes that have the same id, in scopes that are paired too, as far as that is valid.
    pub fn generate(source: &'a Definition, target: &'a Definition, update_triggers: bool) -> Self {
        let scopes = |graph: &'a Graph, node: &'a Node| around(graph, node).map(|outer| &outer.id).collect::<Vec<_>>();
        let pair = |node: &'a Node| {
            target.graph.node(&node.id).filter(|twin| scopes(&source.graph, node) == scopes(&target.graph, twin))?;
            let update_trigger = update_triggers && is_awaited(node);
            Some(Pairing { source: node.id.clone(), target: node.id.clone(), update_trigger })
        };
        let mut plan = Self::new(source, target, source.graph.nodes.iter().filter_map(pair).collect());
        loop {
            let valid: Vec<_> = plan.pairings.iter().filter(|it| plan.faults(it).is_empty()).cloned().collect();
            if valid.len() == plan.pairings.len() {
                return plan;
            }
            plan = Self::new(source, target, valid);
        }
    }

    pub fn pairing(&self, source: &str) -> Option<&Pairing> {
        self.by_source.get(source).map(|&index| &self.pairings[index])
    }

    pub fn target_of(&self, source: &str) -> Option<&'a Node> {
        self.target.graph.node(&self.pairing(source)?.target)
    }

    pub fn faults(&self, pairing: &Pairing) -> Vec<crate::Reason> {
        let (source, target, Pairing { source: a, target: b, .. }) = (&self.source.graph, &self.target.graph, pairing);
        let (Some(from), Some(to)) = (source.node(a), target.node(b)) else {
            let (side, id) = if source.node(a).is_none() { ("source", a) } else { ("target", b) };
            return vec![Code::InvalidRequest.reason(format!("the {side} has no activity '{id}'"))];
        };
        let becomes = |from: Option<&Node>, to: Option<&Node>| match (from, to) {
            (Some(from), Some(to)) => self.pairing(&from.id).is_some_and(|it| it.target == to.id),
            (from, to) => from.is_none() && to.is_none(),
        };
        let outer = around(source, from).find_map(|outer| self.target_of(&outer.id));
        let is_join = matches!(from.kind, NodeKind::ParallelGateway | NodeKind::InclusiveGateway);
        let rules = [
            (can_rest(from) && can_rest(to), "no token waits at an activity of this type"),
            (is_same_kind(from, to), "the two are of different types"),
            (!self.repeated[0].contains(a) && !self.repeated[1].contains(b), "one of them is mapped twice"),
            (!pairing.update_trigger || is_awaited(from), "there is no event trigger to update"),
            (
                outer.is_none_or(|outer| around(target, to).any(|scope| scope.id == outer.id)),
                "the target lies outside the scope that the source's scope is mapped to",
            ),
            (
                becomes(body_around(source, from), body_around(target, to)),
                "the multi-instance bodies around them must be mapped to each other",
            ),
            (
                !matches!(from.kind, NodeKind::Boundary { .. }) || becomes(host(source, from), host(target, to)),
                "the activities that they are attached to must be mapped to each other",
            ),
            (!is_join || to.incoming.len() >= from.incoming.len(), "the target gateway has fewer incoming flows"),
        ];
        let broken = rules.into_iter().filter(|(holds, _)| !holds).map(|(_, fault)| (Code::InvalidRequest, fault));
        let alters_approval = (from.governed().is_some() || to.governed().is_some()) && !has_same_terms(from, to);
        let governed = alters_approval.then_some((Code::Governed, "an approval maps only to one on the same terms"));
        let reason = |(code, fault): (Code, &str)| code.reason(format!("'{a}' cannot be mapped to '{b}': {fault}"));
        governed.into_iter().chain(broken).map(reason).collect()
    }
}

fn repeats<'n>(names: impl Iterator<Item = &'n Name>) -> BTreeSet<Name> {
    let mut seen = BTreeSet::new();
    names.filter(|&name| !seen.insert(name)).cloned().collect()
}

fn body_around<'g>(graph: &'g Graph, node: &'g Node) -> Option<&'g Node> {
    around(graph, node).find(|outer| matches!(outer.kind, NodeKind::MultiInstance(_)))
}

/// Whether a running scope has a timer or a subscription for it.
fn is_awaited(node: &Node) -> bool {
    let is_process_start = node.parent.is_none() && matches!(node.kind, NodeKind::Start { .. });
    let has_timeouts = matches!(&node.kind, NodeKind::UserTask(task) if !task.timeouts.is_empty());
    let has_wait = matches!(
        node.trigger(),
        Some(Trigger::Message(_) | Trigger::Signal(_) | Trigger::Timer(..) | Trigger::Conditional(_))
    );
    has_timeouts || has_wait && !is_process_start
}

fn can_rest(node: &Node) -> bool {
    use NodeKind::{Boundary, Compute, Decision, ExclusiveGateway, PassThrough, Start, Throw};
    let passes = matches!(
        node.kind,
        PassThrough | Start { .. } | Boundary { .. } | Compute { .. } | Decision(_) | Throw(_) | ExclusiveGateway
    );
    !passes || node.async_before || node.async_after || is_awaited(node)
}

fn is_same_kind(one: &Node, other: &Node) -> bool {
    let is_sequential = |node: &Node| matches!(&node.kind, NodeKind::MultiInstance(it) if it.sequential);
    discriminant(&one.kind) == discriminant(&other.kind)
        && one.trigger().map(discriminant) == other.trigger().map(discriminant)
        && is_sequential(one) == is_sequential(other)
}
