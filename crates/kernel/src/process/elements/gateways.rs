//! The four gateways.

use std::collections::HashSet;

use paraf_model::{Graph, Node, NodeKind};

use crate::process::run::Move;
use crate::process::{At, Phase, Run, Token, Work};
use crate::{Decided, Id};

impl<'a> Run<'_, 'a> {
    pub(super) fn pass_exclusive_gateway(&mut self, at: At<'a>) -> Decided<()> {
        let flow = self.enabled_flows(at, 1)?;
        self.leave_by(at, &flow)
    }

    /// Like Camunda, the join counts tokens and does not ask which flows they came by.
    pub(super) fn pass_parallel_gateway(&mut self, at: At<'a>) -> Decided<()> {
        let others = self.others_at(at);
        if others.len() + 1 < at.node.incoming.len() {
            return Ok(());
        }
        others.into_iter().try_for_each(|joined| self.complete(at.within(joined)))?;
        self.leave_by(at, &at.node.outgoing.iter().map(|&flow| &at.graph()[flow]).collect::<Vec<_>>())
    }

    /// Passes once no other token of the scope can still come here, and says whether it did.
    pub(super) fn try_inclusive_gateway(&mut self, at: At<'a>) -> Decided<bool> {
        let others = self.others_at(at);
        if others.len() + 1 < at.node.incoming.len() && self.awaits_more(at) {
            return Ok(false);
        }
        let flows = self.enabled_flows(at, usize::MAX)?;
        others.into_iter().try_for_each(|joined| self.complete(at.within(joined)))?;
        self.leave_by(at, &flows).map(|()| true)
    }

    /// A branch that an inclusive join waited for may have ended or turned away. Says whether a join passed.
    pub(in crate::process) fn release_a_join(&mut self) -> Decided<bool> {
        if self.try_next_join()? {
            return Ok(true);
        }
        let mut joins = Vec::new();
        for &id in &self.stirred {
            for (&n, _) in self.runtime(id).tokens.iter().filter(|(_, token)| token.phase == Phase::Active) {
                joins
                    .extend(Some(self.at(id.with(n))?).filter(|at| matches!(at.node.kind, NodeKind::InclusiveGateway)));
            }
        }
        joins.reverse();
        self.joins = joins;
        self.try_next_join()
    }

    /// A round is finished before the next begins, since each item of a wide loop may have a join.
    fn try_next_join(&mut self) -> Decided<bool> {
        while let Some(join) = self.joins.pop() {
            if self.is_active(join.id) && self.try_inclusive_gateway(join)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn open_event_gateway(&mut self, at: At<'a>) -> Decided<()> {
        self.arm_all(at, &at.node.outgoing.iter().map(|&flow| at.graph()[flow].target).collect::<Vec<_>>())?;
        self.check_conditions(at.id, None)
    }

    /// Such an event has already happened when a token reaches it.
    pub(super) fn follows_event_gateway(&self, at: At<'a>) -> bool {
        let graph = at.graph();
        at.node.incoming.iter().any(|&flow| matches!(graph[graph[flow].source].kind, NodeKind::EventGateway))
    }

    fn others_at(&self, at: At<'a>) -> Vec<u32> {
        let siblings = self.runtime(at.id.root).running_in(self.outside(at).id.n);
        siblings.filter(|&(n, token)| n != at.id.n && is_at(token, at.node)).map(|(n, _)| n).collect()
    }

    fn awaits_more(&mut self, join: At<'a>) -> bool {
        let (graph, scope) = (join.graph(), self.outside(join).id);
        let key = (join.definition.info.id, join.node.id.as_str());
        self.upstream.entry(key).or_insert_with(|| upstream(graph, join.node));
        let mut moving = self.agenda.moves_in(scope).filter_map(|pending| match pending {
            Move::Take(_, flow) => Some(&graph[flow.target]),
            Move::Arrive(at) => Some(at.node),
            Move::End(_) | Move::Items(..) | Move::Complete(..) => None,
        });
        let resting = self.runtime(scope.root).running_in(scope.n).filter(|(_, token)| !is_at(token, join.node));
        let mut resting =
            resting.filter_map(|(n, token)| self.heading(scope.root.with(n), graph, graph.node(&token.node)?));
        let leads_here = |node: &Node| self.upstream[&key].contains(node.id.as_str());
        moving.any(leads_here) || resting.any(leads_here)
    }

    /// A token that is held behind its node has already chosen its flow.
    fn heading(&self, token: Id, graph: &'a Graph, node: &'a Node) -> Option<&'a Node> {
        match self.runtime(token.root).waits_of(token.n).find_map(|(_, wait)| wait.job()).map(|job| &job.work) {
            Some(Work::After { flow }) => Some(&graph[graph.flow_from(node, flow.as_ref()?)?.target]),
            _ => Some(node),
        }
    }
}

fn is_at(token: &Token, node: &Node) -> bool {
    token.node == node.id && token.phase == Phase::Active
}

/// The ids of a node and of all from which flows lead to it.
fn upstream<'g>(graph: &'g Graph, node: &'g Node) -> HashSet<&'g str> {
    let (mut found, mut open) = (HashSet::new(), vec![node]);
    while let Some(node) = open.pop() {
        if found.insert(node.id.as_str()) {
            open.extend(node.incoming.iter().map(|&flow| &graph[graph[flow].source]));
        }
    }
    found
}
