//! Joins steps into a graph, and refuses routes that strand a request or approve it by accident.

use std::collections::HashMap;
use std::iter;

use super::reader::{Field, unknown};
use super::step::{EVENTS, Step};
use crate::{Flow, FlowIx, Graph, Node, NodeIx, NodeKind, Verdict};

/// Where each of [`EVENTS`] leads in the end.
const ENDS: [&str; 3] = ["APPROVED", "REJECTED", "DRAFT_RETURNED"];
const START: &str = "$start";

/// Nodes are numbered as in the graph: the steps in their order, then the three ends.
struct Route<'a> {
    steps: Vec<Step<'a>>,
    first: usize,
    /// For each step, the node that each of [`EVENTS`] leads to.
    leads: Vec<[usize; 3]>,
}

pub(super) fn compile<'a>(steps: Vec<Step<'a>>, start: Option<Field<'a>>, unattended: bool) -> Option<Graph> {
    let route = Route::link(steps, start.as_ref())?;
    route.check_connected();
    route.check_verdicts();
    if !unattended && route.approves_unseen(route.first) {
        route.steps[route.first].field.error(
            "every step from here to APPROVED has a guard, so a request could be approved with no human decision; \
             remove one guard, or say `unattended: allow`",
        );
    }
    route.into_graph()
}

impl<'a> Route<'a> {
    fn link(steps: Vec<Step<'a>>, start: Option<&Field>) -> Option<Self> {
        let approved = steps.len();
        let mut numbers: HashMap<_, _> = iter::zip(ENDS, approved..).collect();
        let mut is_whole = steps.iter().all(|step| step.key.is_some() && step.leads_are_known);
        for (number, step) in steps.iter().enumerate() {
            let Some(key) = step.key else { continue };
            let fault = match *numbers.entry(key).or_insert(number) {
                taken if taken >= approved || key == START => "is reserved",
                taken if taken != number => "is already that of an earlier step",
                _ => continue,
            };
            step.field.error_within("/key", format_args!("the key `{key}` {fault}; choose another"));
            is_whole = false;
        }

        let names: Vec<_> = ENDS.into_iter().chain(steps.iter().filter_map(|step| step.key)).collect();
        let mut resolve = |target: Option<&Field>, default: usize| {
            let Some(target) = target else { return default };
            let find = |name| numbers.get(name).copied().or_else(|| target.refuse(unknown("target", name, &names)));
            target.text().and_then(find).unwrap_or_else(|| {
                is_whole = false;
                default
            })
        };
        let first = resolve(start, 0);
        let leads = iter::zip(1.., &steps).map(|(next, step)| {
            let defaults = [next, approved + 1, approved + 2];
            std::array::from_fn(|event| resolve(step.targets[event].as_ref(), defaults[event]))
        });
        let leads = leads.collect();
        if let Some(start) = start.filter(|_| first >= approved) {
            return start.expected("the key of a step");
        }
        is_whole.then_some(Self { steps, first, leads })
    }

    fn check_connected(&self) {
        let count = self.steps.len();
        let mut sources = vec![Vec::new(); count + ENDS.len()];
        for (step, leads) in self.leads.iter().enumerate() {
            leads.iter().for_each(|&target| sources[target].push(step));
        }
        let reached = self.spread(vec![self.first], |node| self.leads.get(node).map_or(&[], |leads| leads));
        let ending = self.spread((count..sources.len()).collect(), |node| &sources[node]);
        for (number, step) in self.steps.iter().enumerate() {
            if !reached[number] {
                step.field.error("no route reaches this step; lead a transition to it, or remove it");
            }
            if !ending[number] {
                step.field.error("no route leads from this step to APPROVED, REJECTED or DRAFT_RETURNED");
            }
        }
    }

    /// Marks the nodes that can be reached from the pending ones.
    fn spread<'n>(&self, mut pending: Vec<usize>, next: impl Fn(usize) -> &'n [usize]) -> Vec<bool> {
        let mut seen = vec![false; self.steps.len() + ENDS.len()];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                pending.extend(next(node));
            }
        }
        seen
    }

    fn check_verdicts(&self) {
        for (number, step) in self.steps.iter().enumerate() {
            for (event, (name, verdict)) in EVENTS.into_iter().enumerate() {
                let Some(to) = &step.targets[event] else { continue };
                let target = self.leads[number][event];
                match verdict {
                    Verdict::Approve if target > self.steps.len() => to.error(
                        "APPROVE must lead to another step or to APPROVED: a yes, or a false guard, cannot turn a \
                         request down",
                    ),
                    // Defaults only lead forward, so every circle has a transition that leads back.
                    Verdict::Approve if target <= number && self.approvals(target).any(|node| node == number) => {
                        to.error("APPROVE leads round in a circle to this step, so the request is never approved");
                    }
                    Verdict::Reject | Verdict::RequestChange if self.approves_unseen(target) => to.error(format_args!(
                        "{name} can lead to APPROVED with no further approval; lead it to a step that has no guard"
                    )),
                    _ => {}
                }
            }
        }
    }

    /// The nodes that a request visits from this one while all approve. A circle is cut off.
    fn approvals(&self, from: usize) -> impl Iterator<Item = usize> {
        iter::successors(Some(from), |&node| self.leads.get(node).map(|leads| leads[0])).take(self.steps.len() + 1)
    }

    /// Whether false guards alone can carry a request from this node to APPROVED.
    fn approves_unseen(&self, from: usize) -> bool {
        let stop = self.approvals(from).find(|&node| !self.steps.get(node).is_some_and(|step| step.skippable));
        stop == Some(self.steps.len())
    }

    fn into_graph(self) -> Option<Graph> {
        let node = |id: &str, activity_type, kind| Node { id: id.into(), activity_type, kind, ..Node::default() };
        let mut nodes = self.steps.into_iter().map(|step| step.node).collect::<Option<Vec<_>>>()?;
        nodes
            .extend(iter::zip(ENDS, EVENTS).map(|(id, event)| node(id, "noneEndEvent", NodeKind::Conclusion(event.1))));
        let start = nodes.len();
        nodes.push(node(START, "startEvent", NodeKind::Start { trigger: None, initiator: None, interrupting: false }));

        let mut flows = Vec::new();
        let mut connect = |source: usize, target: usize, label: &str, on| {
            let id = format!("{}:{label}", nodes[source].id).into();
            nodes[source].outgoing.push(FlowIx(flows.len()));
            nodes[target].incoming.push(FlowIx(flows.len()));
            let (source, target) = (NodeIx(source), NodeIx(target));
            flows.push(Flow { id, source, target, condition: None, listeners: Vec::new(), on });
        };
        connect(start, self.first, "SUBMIT", None);
        for (step, leads) in self.leads.into_iter().enumerate() {
            iter::zip(leads, EVENTS).for_each(|(target, (event, verdict))| connect(step, target, event, Some(verdict)));
        }
        let by_id = nodes.iter().enumerate().map(|(index, node)| (node.id.clone(), NodeIx(index))).collect();
        Some(Graph { nodes, flows, by_id, initial: Some(NodeIx(start)), ..Graph::default() })
    }
}
