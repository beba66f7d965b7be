//! Where a token can get to in a graph, whatever the conditions on its flows say.

use std::collections::BTreeSet;
use std::iter::once;

use paraf_model::{Graph, Logic, Node, NodeKind};

use super::{around, starts};

type Ids<'g> = BTreeSet<&'g str>;

/// The parts of a graph that lie before and behind one of its nodes.
pub(super) struct Sides<'g> {
    graph: &'g Graph,
    pub node: &'g Node,
    /// What follows a start event without the node or any boundary event in between.
    early: Ids<'g>,
    /// What follows the node's own flows. End events are left out, since paths of every kind share them.
    late: Ids<'g>,
}

impl<'g> Sides<'g> {
    pub fn of(graph: &'g Graph, node: &'g Node) -> Self {
        let early = walk(graph, starts(graph).collect(), false, |next| next.id != node.id);
        let mut late = walk(graph, exits(graph, node), true, |next| next.id != node.id);
        late.retain(|&id| graph.node(id).is_some_and(|late| !late.is_end_event() && late.id != node.id));
        Self { graph, node, early, late }
    }

    pub fn is_ahead_of(&self, from: &'g Node) -> bool {
        self.encloses_or_is(from) || walk(self.graph, vec![from], true, |_| true).contains(self.node.id.as_str())
    }

    pub fn is_behind(&self, from: &'g Node) -> bool {
        !self.encloses_or_is(from) && self.late.contains(from.id.as_str())
    }

    /// Whether a token can get from there to what follows the node, other than by the node's own flows.
    pub fn is_avoidable(&self, from: &'g Node) -> bool {
        self.reached_around(from).any(|next| self.is_behind(next))
    }

    /// Whether another version has a new way around the node, from `to`, to something that follows it in this one.
    pub fn is_opened_by(&self, from: &'g Node, other: &Self, to: &'g Node) -> bool {
        let before: Ids<'_> = self.reached_around(from).map(|node| node.id.as_str()).collect();
        other.reached_around(to).any(|next| self.late.contains(next.id.as_str()) && !before.contains(next.id.as_str()))
    }

    /// The flows from the node onwards: their ends, their conditions, and whether they are defaults.
    pub fn later_flows(&self) -> BTreeSet<(&'g str, &'g str, Option<String>, bool)> {
        let graph = self.graph;
        let nodes = self.late.iter().filter_map(|id| graph.node(id)).chain([self.node]);
        let flows = nodes.flat_map(|node| node.outgoing.iter().map(move |&flow| (node, flow)));
        flows
            .map(|(node, flow)| {
                (
                    node.id.as_str(),
                    graph[graph[flow].target].id.as_str(),
                    graph[flow].condition.as_ref().map(written),
                    node.default_flow == Some(flow),
                )
            })
            .collect()
    }

    fn reached_around(&self, from: &'g Node) -> impl Iterator<Item = &'g Node> {
        let graph = self.graph;
        walk(graph, vec![from], true, |next| next.id != self.node.id).into_iter().filter_map(|id| graph.node(id))
    }

    /// Whether a token that begins there is on its ordinary way to the node, with no item of a loop left out.
    pub fn admits(&self, from: &'g Node) -> bool {
        let mut loops = around(self.graph, from).filter(|outer| matches!(outer.kind, NodeKind::MultiInstance(_)));
        self.early.contains(from.id.as_str())
            && self.is_ahead_of(from)
            && !self.is_behind(from)
            && !loops.any(|body| self.encloses_or_is(body))
    }

    pub fn encloses_or_is(&self, other: &Node) -> bool {
        once(self.node).chain(around(self.graph, self.node)).any(|own| own.id == other.id)
    }
}

/// The nodes that `open` leads to, itself included. Only those that `passes` are left by their flows.
fn walk<'g>(graph: &'g Graph, mut open: Vec<&'g Node>, by_events: bool, passes: impl Fn(&Node) -> bool) -> Ids<'g> {
    let mut found = Ids::new();
    while let Some(node) = open.pop() {
        if !found.insert(node.id.as_str()) {
            continue;
        }
        open.extend(node.boundaries.iter().filter(|_| by_events).map(|&event| &graph[event]));
        match &node.kind {
            NodeKind::SubProcess { start, .. } => open.push(&graph[*start]),
            NodeKind::MultiInstance(repetition) => open.push(&graph[repetition.activity]),
            _ if passes(node) => open.extend(exits(graph, node)),
            _ => {}
        }
    }
    found
}

/// A path that ends inside a scope goes on by that scope's flows.
fn exits<'g>(graph: &'g Graph, node: &'g Node) -> Vec<&'g Node> {
    let left = once(node).chain(around(graph, node)).find(|left| !left.outgoing.is_empty());
    left.into_iter().flat_map(|left| &left.outgoing).map(|&flow| &graph[graph[flow].target]).collect()
}

fn written(condition: &Logic) -> String {
    match condition {
        Logic::Expression(expression) => expression.source().to_owned(),
        other => format!("{other:?}"),
    }
}
