//! Keeps operators from getting a process around an approval.
//!
//! A gate is a governed task, or a call that may lead to one. It is outstanding unless the instance has been approved
//! there and cannot come back. Joins count tokens and scopes end with their last one, so one token more or less anywhere
//! can stand in for an approval: the rules here refuse all that they cannot show to be harmless.

use std::collections::BTreeSet;

use paraf_expr::{Expression, Name};
use paraf_model::{Binding, Call, Graph, Node, NodeKind, Target};

use super::reach::Sides;
use super::{Mapped, around};
use crate::access::DEFAULT_TENANT;
use crate::catalog::Family;
use crate::process::{At, History, Run};
use crate::{Code, Decided, Id, RootId, Stop};

impl<'a> Run<'_, 'a> {
    /// All shelves of the instance's root must be at hand.
    pub(super) fn outstanding(&self, instance: At<'a>) -> Decided<Vec<Sides<'a>>> {
        let (root, graph) = (instance.id.root, instance.graph());
        let mut gates = self.gates(root, graph)?;
        let runtime = self.runtime(root);
        // What a call has started may be governed, though the version that it would start now is not.
        for (&n, called) in &runtime.instances {
            if self.tx.definition(called.definition)?.graph.nodes.iter().any(|node| node.governed().is_some()) {
                let own = runtime.callers(n).filter(|&call| runtime.scopes(call).last() == Some(instance.id.n));
                gates.extend(own.filter_map(|call| graph.node(&runtime.tokens[&call].node)));
            }
        }
        let is_new = self.tx.as_read(root).is_none();
        let history = if gates.is_empty() || is_new { None } else { self.tx.history(root)? };
        let (positions, mut outstanding) = (self.positions(instance), Vec::new());
        for gate in gates.into_iter().map(|gate| Sides::of(graph, gate)) {
            let approved =
                history.as_ref().map_or(Ok(false), |history| self.was_approved(history, instance, gate.node))?;
            if !approved || positions.iter().any(|position| gate.is_ahead_of(position)) {
                outstanding.push(gate);
            }
        }
        Ok(outstanding)
    }

    /// Only a task that nothing but an approval completes tells that by having completed.
    fn was_approved(&self, history: &History, instance: At<'a>, gate: &'a Node) -> Decided<bool> {
        let repeats = around(instance.graph(), gate).any(|outer| matches!(outer.kind, NodeKind::MultiInstance(_)));
        let last = history.activities.values().rfind(|visit| visit.instance == instance.id.n && visit.node == gate.id);
        let Some(visit) = last.filter(|visit| visit.ended.is_some() && !visit.canceled) else { return Ok(false) };
        let then = match self.tx.definition(visit.definition) {
            // It has been deleted since the instance was migrated.
            Err(Stop::Fail(_)) => return Ok(false),
            definition => definition?.node(&visit.node)?,
        };
        Ok(!repeats && gate.governed().is_some_and(|task| !task.always_continues) && has_same_terms(gate, then))
    }

    /// The nodes of an instance's innermost running tokens.
    fn positions(&self, instance: At<'a>) -> Vec<&'a Node> {
        let runtime = self.runtime(instance.id.root);
        let innermost = runtime.running_within(instance.id.n).into_iter().filter(|&n| !runtime.runs_in(n, None));
        innermost.filter_map(|n| instance.graph().node(&runtime.tokens[&n].node)).collect()
    }

    fn gates(&self, root: RootId, graph: &'a Graph) -> Decided<Vec<&'a Node>> {
        let mut gates = Vec::new();
        for node in &graph.nodes {
            if self.is_gate(root, node, &mut BTreeSet::new())? {
                gates.push(node);
            }
        }
        Ok(gates)
    }

    fn is_gate(&self, root: RootId, node: &Node, seen: &mut BTreeSet<RootId>) -> Decided<bool> {
        let NodeKind::Call(call) = &node.kind else { return Ok(node.governed().is_some()) };
        let Some(callees) = self.callees(root, call, seen)? else { return Ok(true) };
        for inner in callees.into_iter().flat_map(|graph| &graph.nodes) {
            if self.is_gate(root, inner, seen)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What a call may start, less what has been `seen`, in a tenant that has approvals. None where an expression names
    /// it, which can be any process.
    pub(in crate::process) fn callees(
        &self,
        root: RootId,
        call: &Call,
        seen: &mut BTreeSet<RootId>,
    ) -> Decided<Option<Vec<&'a Graph>>> {
        let (Target { key, binding, .. }, own) = (&call.process, self.tx.catalog(&self.tx.root(root).tenant)?);
        if !own.has_approvals() {
            return Ok(Some(Vec::new()));
        }
        if key.source().contains('{') {
            return Ok(None);
        }
        let (versions, mut callees) = (if matches!(binding, Binding::Latest) { 1 } else { usize::MAX }, Vec::new());
        for catalog in [own, self.tx.catalog(DEFAULT_TENANT)?] {
            let series = catalog.series(Family::Process, &Name::from(key.source()));
            let releases = series.into_iter().flat_map(|series| series.releases.iter().rev().take(versions));
            for release in releases.filter(|release| seen.insert(release.definition)) {
                callees.push(&*self.tx.definition(release.definition)?.graph);
            }
        }
        Ok(Some(callees))
    }

    /// For the outermost token that goes when a called instance is cancelled. The rest of its instance goes on.
    pub(in crate::process) fn require_no_gate_around(&self, token: Id) -> Decided<()> {
        let Some((instance, _)) = self.runtime(token.root).instance_of(token.n) else { return Ok(()) };
        let instance = self.at(token.root.with(instance))?;
        if self.tx.catalog(&self.tx.root(token.root).tenant)?.has_approvals() {
            self.tx.open_all_shelves(token.root)?;
        }
        self.outstanding(instance)?.first().map_or(Ok(()), |gate| {
            Err(refusal(gate.node, &format!("its instance {} would go on; cancel that instead", instance.id)))
        })
    }

    /// Each token must stand to each outstanding gate as it did, and before each gate that is new.
    pub(super) fn require_same_gates(&self, instance: At<'a>, plan: &Mapped<'a>) -> Decided<()> {
        let (source, target, positions) = (instance.graph(), &plan.target.graph, self.positions(instance));
        let outstanding = self.outstanding(instance)?;
        let moves: Vec<_> = positions.iter().filter_map(|&from| Some((from, plan.target_of(&from.id)?))).collect();
        let twin = |graph: &'a Graph, gate: &Node| graph.node(&gate.id).filter(|twin| has_same_terms(gate, twin));
        for old in &outstanding {
            let lacking = || refusal(old.node, "the target must have it too, under the same id and on the same terms");
            let new = Sides::of(target, twin(target, old.node).ok_or_else(lacking)?);
            let scopes = |graph, node| around(graph, node).map(|outer| &outer.id).collect::<Vec<_>>();
            // After such a task, only the flows tell an approval from a rejection.
            if old.node.governed().is_some_and(|task| task.always_continues) && old.later_flows() != new.later_flows() {
                return Err(refusal(old.node, "the target must have the same flows and conditions after it"));
            }
            for &(from, to) in &moves {
                // In a loop, every node lies both before and behind the gate, so that tells nothing of a move.
                let is_renamed = target.node(&from.id).is_none() && source.node(&to.id).is_none();
                let may_move = positions.len() == 1
                    && from.id != old.node.id
                    && (is_renamed || old.admits(from) && new.admits(to));
                let is_alike = (from.id == to.id || may_move)
                    && !old.is_opened_by(from, &new, to)
                    && scopes(source, from) == scopes(target, to)
                    && (new.is_ahead_of(to) || !old.is_ahead_of(from))
                    && (old.is_behind(from) || !new.is_behind(to))
                    && (old.is_avoidable(from) || !new.is_avoidable(to));
                if !is_alike {
                    let cause = format!("'{}' of the target does not stand to it as '{}' does", to.id, from.id);
                    return Err(refusal(old.node, &cause));
                }
            }
        }
        let known = self.gates(instance.id.root, source)?;
        for gate in self.gates(instance.id.root, target)? {
            if known.iter().any(|known| known.id == gate.id && has_same_terms(known, gate)) {
                continue;
            }
            let gate = Sides::of(target, gate);
            if let Some((_, to)) = moves.iter().find(|(_, to)| !gate.admits(to) || gate.encloses_or_is(to)) {
                return Err(refusal(gate.node, &format!("'{}' does not lie before it", to.id)));
            }
        }
        Ok(())
    }
}

/// Whether two nodes ask for the same approval, or call the same process. True too where neither does either.
pub(super) fn has_same_terms(one: &Node, other: &Node) -> bool {
    fn source(expression: &Option<Expression>) -> Option<&str> {
        expression.as_ref().map(|expression| expression.source())
    }
    match (&one.kind, &other.kind, one.governed(), other.governed()) {
        (NodeKind::Call(one), NodeKind::Call(other), ..) => one.process.key.source() == other.process.key.source(),
        (NodeKind::Call(_), ..) | (_, NodeKind::Call(_), ..) => false,
        (.., Some(one), Some(other)) => {
            (&one.definition, &one.document, &one.fields) == (&other.definition, &other.document, &other.fields)
                && (&one.outcome_variable, &one.request_variable) == (&other.outcome_variable, &other.request_variable)
                && one.document_id.source() == other.document_id.source()
                && source(&one.created_by) == source(&other.created_by)
                && one.always_continues == other.always_continues
        }
        (.., one, other) => one.is_none() && other.is_none(),
    }
}

pub(super) fn refusal(gate: &Node, cause: &str) -> Stop {
    Code::Governed.because(format!("the approval at '{}' is outstanding, and {cause}", gate.id)).into()
}
