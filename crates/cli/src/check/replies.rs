//! Which calls Camunda answered only after a task that is now a wait state had done its work.
//!
//! From every place where a call moves a token, this follows the paths that Camunda ran in that call's transaction.

use std::collections::{HashMap, HashSet};

use paraf_engine::Name;
use paraf_engine::model::{Graph, Node, NodeIx, NodeKind, Throw, Trigger};
use serde::Serialize;

/// How many calls are named for one task. It bounds the work to that many walks of the graph.
const MOST_CALLS: usize = 5;

#[derive(Clone, Serialize)]
pub struct Call {
    pub kind: CallKind,
    pub element: Name,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum CallKind {
    Start,
    CompleteTask,
    /// A message, a signal, or the change of a variable.
    Event,
    /// Whichever call ends the process that a call activity has started.
    EndCalledProcess,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Point {
    Enter(NodeIx),
    /// Past its `asyncBefore`.
    Run(NodeIx),
    Leave(NodeIx),
    /// An error, an escalation or a cancellation passes through this node, or through the process.
    Raise(Option<NodeIx>),
    Compensate,
}

struct Walk<'a> {
    graph: &'a Graph,
    new_waits: &'a HashSet<&'a str>,
}

/// `new_waits` has the ids of the tasks that were no wait states in Camunda. Those that only jobs reach are left out.
pub fn callers<'g>(graph: &'g Graph, new_waits: &HashSet<&str>) -> Vec<(&'g Node, Vec<Call>)> {
    let walk = Walk { graph, new_waits };
    let mut reached = HashMap::<Point, Vec<(NodeIx, CallKind)>>::new();
    let indices = || (0..graph.nodes.len()).map(NodeIx);
    for (source, (kind, mut ahead)) in indices().filter_map(|index| Some((index, walk.call_at(index)?))) {
        while let Some(point) = ahead.pop() {
            let calls = reached.entry(point).or_default();
            if calls.len() < MOST_CALLS && calls.last().is_none_or(|(last, _)| *last != source) {
                calls.push((source, kind));
                walk.follow(point, &mut ahead);
            }
        }
    }
    let call = |&(source, kind): &(NodeIx, CallKind)| Call { kind, element: graph[source].id.clone() };
    let waits = indices().filter(|&index| walk.is_new_wait(index));
    waits
        .filter_map(|index| Some((&graph[index], reached.get(&Point::Run(index))?.iter().map(call).collect())))
        .collect()
}

impl Walk<'_> {
    fn is_new_wait(&self, index: NodeIx) -> bool {
        self.new_waits.contains(self.graph[index].id.as_str())
    }

    /// The call that moves a token at this node, and where it begins. A timer's job has no caller.
    fn call_at(&self, index: NodeIx) -> Option<(CallKind, Vec<Point>)> {
        let node = &self.graph[index];
        let is_sent =
            matches!(node.trigger(), Some(Trigger::Message(_) | Trigger::Signal(_) | Trigger::Conditional(_)));
        let ends = || vec![Point::Leave(index), Point::Raise(Some(index))];
        Some(match &node.kind {
            _ if self.is_new_wait(index) => return None,
            NodeKind::Start { trigger, .. } if node.parent.is_none() && (is_sent || trigger.is_none()) => {
                (CallKind::Start, vec![Point::Enter(index)])
            }
            NodeKind::Start { .. } | NodeKind::Boundary { .. } if is_sent => {
                (CallKind::Event, vec![Point::Enter(index)])
            }
            NodeKind::Catch(trigger) if is_sent || trigger.is_none() => (CallKind::Event, vec![Point::Leave(index)]),
            NodeKind::UserTask(_) | NodeKind::ExternalTask(_) => (CallKind::CompleteTask, ends()),
            NodeKind::Call(_) => (CallKind::EndCalledProcess, ends()),
            _ => return None,
        })
    }

    fn follow(&self, point: Point, ahead: &mut Vec<Point>) {
        let graph = self.graph;
        match point {
            Point::Enter(index) => ahead.extend((!graph[index].async_before).then_some(Point::Run(index))),
            Point::Run(index) => self.run(index, ahead),
            Point::Leave(index) if graph[index].async_after => {}
            Point::Leave(index) if graph[index].outgoing.is_empty() => {
                ahead.extend(graph[index].parent.map(Point::Leave))
            }
            Point::Leave(index) => {
                ahead.extend(graph[index].outgoing.iter().map(|&flow| Point::Enter(graph[flow].target)))
            }
            Point::Raise(None) => ahead.extend(self.catchers(&graph.event_starts)),
            Point::Raise(Some(index)) => {
                let node = &graph[index];
                ahead.extend(self.catchers(&node.boundaries).chain(self.catchers(&node.event_starts)));
                ahead.push(Point::Raise(node.parent));
            }
            Point::Compensate => {
                ahead.extend(graph.nodes.iter().filter_map(|node| node.compensation).map(Point::Enter))
            }
        }
    }

    fn run(&self, index: NodeIx, ahead: &mut Vec<Point>) {
        let (leave, raise) = (Point::Leave(index), Point::Raise(Some(index)));
        match &self.graph[index].kind {
            _ if self.is_new_wait(index) => ahead.extend([leave, raise]),
            NodeKind::Compute { .. } | NodeKind::Throw(Throw::Escalation { .. }) => ahead.extend([leave, raise]),
            NodeKind::Throw(Throw::Error { .. }) => ahead.push(raise),
            NodeKind::Throw(Throw::Cancel) => ahead.extend([Point::Compensate, raise]),
            NodeKind::Throw(Throw::Compensation { .. }) => ahead.extend([Point::Compensate, leave]),
            NodeKind::SubProcess { start, .. } => ahead.push(Point::Enter(*start)),
            NodeKind::MultiInstance(repetition) => ahead.push(Point::Enter(repetition.activity)),
            NodeKind::UserTask(_) | NodeKind::ExternalTask(_) | NodeKind::Catch(_) | NodeKind::Call(_) => {}
            _ => ahead.push(leave),
        }
    }

    fn catchers(&self, events: &[NodeIx]) -> impl Iterator<Item = Point> {
        let catches = |event: &&NodeIx| {
            let trigger = self.graph[**event].trigger();
            matches!(trigger, Some(Trigger::Error { .. } | Trigger::Escalation { .. } | Trigger::Cancel))
        };
        events.iter().filter(catches).copied().map(Point::Enter)
    }
}
