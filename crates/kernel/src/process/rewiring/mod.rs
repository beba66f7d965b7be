//! Moving tokens by an operator's word and not by the model's flows. `gates` keeps that from getting around approvals.

mod gates;
mod migration;
mod modification;
mod plan;
mod reach;
mod timers;

pub use modification::{Instruction, Place};
pub(crate) use plan::Mapped;
pub use plan::Pairing;

use std::iter::successors;

use paraf_model::{Graph, Node, NodeKind, SubProcessKind};

use crate::{Code, Stop};

/// The subprocesses and bodies around a node, innermost first.
fn around<'g>(graph: &'g Graph, node: &'g Node) -> impl Iterator<Item = &'g Node> {
    successors(Some(node), |inner| inner.parent.map(|parent| &graph[parent])).skip(1)
}

/// The node that a boundary event is attached to.
fn host<'g>(graph: &'g Graph, event: &Node) -> Option<&'g Node> {
    graph.nodes.iter().find(|node| node.boundaries.iter().any(|&boundary| graph[boundary].id == event.id))
}

/// The start event of an event subprocess, if that ends all else in its scope.
fn interrupting_start<'g>(graph: &'g Graph, node: &Node) -> Option<&'g Node> {
    let NodeKind::SubProcess { start, kind: SubProcessKind::Event } = node.kind else { return None };
    Some(&graph[start]).filter(|start| matches!(start.kind, NodeKind::Start { interrupting: true, .. }))
}

/// The start events of the process itself.
fn starts(graph: &Graph) -> impl Iterator<Item = &Node> {
    graph.nodes.iter().filter(|node| node.parent.is_none() && matches!(node.kind, NodeKind::Start { .. }))
}

/// For an instance that has no start event of its own to name.
fn usual_start(graph: &Graph) -> Result<&Node, Stop> {
    let start = graph.initial.map(|initial| &graph[initial]).or_else(|| starts(graph).next());
    start.ok_or_else(|| invalid(format!("'{}' has no start event", graph.key)))
}

fn invalid(message: String) -> Stop {
    Code::InvalidRequest.because(message).into()
}
