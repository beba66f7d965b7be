//! Joins steps into a graph, and refuses routes that strand a request or approve it by accident.

use std::collections::HashMap;
use std::iter;

use super::event::{APPROVE, BRANCH, FAIL, PASS, REJECT, REQUEST_CHANGE, TIMEOUT};
use super::reader::{Field, unknown};
use super::step::{Kind, Step, VERDICTS};
use super::unattended::Allowed;
use crate::{Flow, FlowIx, Graph, Node, NodeIx, NodeKind, Verdict};

const ENDS: [(&str, Verdict); 3] =
    [("APPROVED", Verdict::Approve), ("REJECTED", Verdict::Reject), ("DRAFT_RETURNED", Verdict::RequestChange)];
const START: &str = "$start";

/// Nodes are numbered as in the graph: the steps in their order, then the three ends. A parallel step counts as one.
struct Route<'a> {
    steps: Vec<Step<'a>>,
    first: usize,
    /// For each step, its events and the nodes that they lead to.
    leads: Vec<Vec<(&'a str, usize)>>,
}

/// Whether a guard is taken to let a request past.
#[derive(Clone, Copy, PartialEq)]
enum Guards {
    False,
    True,
}

pub(super) fn compile<'a>(
    steps: Vec<Step<'a>>,
    start: Option<Field<'a>>,
    unattended: Option<&Allowed>,
) -> Option<Graph> {
    let route = Route::link(steps, start.as_ref())?;
    route.check_connected();
    route.check_transitions();
    let first = &route.steps[route.first].field;
    match unattended {
        None if route.approves_unseen(route.first, Guards::False) => first.error(
            "every step from here to APPROVED has a guard or is a service, so a request could be approved with no \
             human decision; remove one guard, or say `unattended: allow`",
        ),
        Some(Allowed { cap: Some(_) }) if route.approves_unseen(route.first, Guards::True) => first.error(
            "a request over the cap on unattended approvals needs somebody to go to; put an approval step, which may \
             have a guard, on every way from here to APPROVED",
        ),
        _ => {}
    }
    route.into_graph()
}

impl<'a> Route<'a> {
    fn link(steps: Vec<Step<'a>>, start: Option<&Field>) -> Option<Self> {
        let approved = steps.len();
        let mut is_whole = check_keys(&steps);
        let keys = steps.iter().enumerate().filter_map(|(number, step)| Some((step.key?, number))).rev();
        let numbers: HashMap<_, _> = keys.chain(iter::zip(ENDS.map(|(id, _)| id), approved..)).collect();
        let names: Vec<_> = ENDS.iter().map(|(id, _)| *id).chain(steps.iter().filter_map(|step| step.key)).collect();
        let mut resolve = |target: &Field| {
            let in_branch = |name| steps.iter().flat_map(Step::with_inner).any(|step| step.key == Some(name));
            let found = target.text().and_then(|name| match numbers.get(name) {
                None if in_branch(name) => {
                    target.refuse(format_args!("`{name}` lies in a branch; name its parallel step"))
                }
                None => target.refuse(unknown("target", name, &names)),
                Some(&number) => Some(number),
            });
            is_whole &= found.is_some();
            found.unwrap_or(0)
        };
        let first = start.map_or(0, &mut resolve);
        let leads = iter::zip(1.., &steps).map(|(next, step)| {
            let given: Vec<_> = step.transitions.iter().map(|(event, to)| (*event, resolve(to))).collect();
            with_defaults(step, given, next, approved)
        });
        let leads = leads.collect();
        if let Some(start) = start.filter(|_| first >= approved) {
            return start.expected("the key of a step");
        }
        is_whole.then_some(Self { steps, first, leads })
    }

    fn lead(&self, step: usize, event: &str) -> Option<usize> {
        self.leads.get(step)?.iter().find(|(known, _)| *known == event).map(|&(_, target)| target)
    }

    fn targets(&self, node: usize) -> impl Iterator<Item = usize> {
        self.leads.get(node).into_iter().flatten().filter(|(event, _)| *event != FAIL).map(|&(_, target)| target)
    }

    fn check_connected(&self) {
        let count = self.steps.len();
        let mut sources = vec![Vec::new(); count + ENDS.len()];
        (0..count).for_each(|step| self.targets(step).for_each(|target| sources[target].push(step)));
        let reached = self.spread(vec![self.first], |node| self.targets(node).collect());
        let ending = self.spread((count..sources.len()).collect(), |node| sources[node].clone());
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
    fn spread(&self, mut pending: Vec<usize>, next: impl Fn(usize) -> Vec<usize>) -> Vec<bool> {
        let mut seen = vec![false; self.steps.len() + ENDS.len()];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                pending.extend(next(node));
            }
        }
        seen
    }

    fn check_transitions(&self) {
        for (number, step) in self.steps.iter().enumerate() {
            for ((event, to), &(_, target)) in iter::zip(&step.transitions, &self.leads[number]) {
                match *event {
                    APPROVE if target > self.steps.len() => to.error(
                        "APPROVE must lead to another step or to APPROVED: a yes, or a false guard, cannot turn a \
                         request down",
                    ),
                    // Defaults only lead forward, so every circle has a transition that leads back.
                    APPROVE if target <= number && self.onward(target).any(|node| node == number) => {
                        to.error("APPROVE leads round in a circle to this step, so the request is never approved");
                    }
                    REJECT | REQUEST_CHANGE | TIMEOUT if self.approves_unseen(target, Guards::False) => {
                        to.error(format_args!(
                            "{event} can lead to APPROVED with no further approval; lead it to a step that has no guard"
                        ))
                    }
                    _ => {}
                }
            }
        }
    }

    /// The nodes that a request visits from this one while all approve or are passed over. A circle is cut off.
    fn onward(&self, from: usize) -> impl Iterator<Item = usize> {
        let next = |&node: &usize| self.lead(node, PASS).or_else(|| self.lead(node, APPROVE));
        iter::successors(Some(from), next).take(self.steps.len() + 1)
    }

    /// Whether services and guards alone can carry a request from this node to APPROVED.
    fn approves_unseen(&self, from: usize, guards: Guards) -> bool {
        let passes = |step: &Step| step.guarded && guards == Guards::False;
        let unseen = |node: usize| match self.steps.get(node) {
            Some(step) if step.with_inner().all(|step| step.kind != Kind::Approval || passes(step)) => {
                match step.kind {
                    Kind::Service => self.targets(node).collect(),
                    _ => Vec::from_iter(self.lead(node, APPROVE)),
                }
            }
            Some(step) if passes(step) => Vec::from_iter(self.lead(node, PASS)),
            _ => Vec::new(),
        };
        self.spread(vec![from], unseen)[self.steps.len()]
    }

    fn into_graph(mut self) -> Option<Graph> {
        let node = |id: &str, activity_type, kind| Node { id: id.into(), activity_type, kind, ..Node::default() };
        let mut nodes = self.steps.iter_mut().map(|step| step.node.take()).collect::<Option<Vec<_>>>()?;
        nodes.extend(ENDS.map(|(id, verdict)| node(id, "noneEndEvent", NodeKind::Conclusion(verdict))));
        let start = nodes.len();
        nodes.push(node(START, "startEvent", NodeKind::Start { trigger: None, initiator: None, interrupting: false }));

        let mut leads = vec![(start, PASS, self.first)];
        for (number, (step, own)) in iter::zip(self.steps, self.leads).enumerate() {
            leads.extend(own.into_iter().map(|(event, target)| (number, event, target)));
            for branch in step.branches {
                let mut from = (number, BRANCH);
                for inner in branch {
                    leads.push((from.0, from.1, nodes.len()));
                    from = (nodes.len(), APPROVE);
                    nodes.push(Node { parent: Some(NodeIx(number)), ..inner.node? });
                }
            }
        }
        let mut flows = Vec::new();
        for (source, event, target) in leads {
            let id = format!("{}:{event}:{}", nodes[source].id, nodes[target].id).into();
            nodes[source].outgoing.push(FlowIx(flows.len()));
            nodes[target].incoming.push(FlowIx(flows.len()));
            let (source, target, on) = (NodeIx(source), NodeIx(target), Some(event.into()));
            flows.push(Flow { id, source, target, condition: None, listeners: Vec::new(), on });
        }
        let by_id = nodes.iter().enumerate().map(|(index, node)| (node.id.clone(), NodeIx(index))).collect();
        Some(Graph { nodes, flows, by_id, initial: Some(NodeIx(start)), ..Graph::default() })
    }
}

/// Says whether every step has a key of its own, and transitions that could be read.
fn check_keys(steps: &[Step<'_>]) -> bool {
    let (mut keys, mut is_whole) = (std::collections::HashSet::new(), true);
    for step in steps.iter().flat_map(Step::with_inner) {
        is_whole &= step.key.is_some() && step.leads_are_known;
        let (key, fault) = match step.key {
            Some(key) if key == START || ENDS.iter().any(|(end, _)| *end == key) => (key, "is reserved"),
            Some(key) if !keys.insert(key) => (key, "is already that of an earlier step"),
            _ => continue,
        };
        step.field.error_within("/key", format_args!("the key `{key}` {fault}; choose another"));
        is_whole = false;
    }
    is_whole
}

/// A service that lists what it answers has no other answers.
fn with_defaults<'a>(
    step: &Step,
    mut leads: Vec<(&'a str, usize)>,
    next: usize,
    approved: usize,
) -> Vec<(&'a str, usize)> {
    let lead =
        |leads: &[(&str, usize)], wanted: &str| leads.iter().find(|(event, _)| *event == wanted).map(|lead| lead.1);
    if step.kind != Kind::Service || leads.iter().all(|(event, _)| *event == TIMEOUT) {
        let defaults = iter::zip(VERDICTS, [next, approved + 1, approved + 2]);
        leads.extend(defaults.filter(|(event, _)| lead(&leads, event).is_none()).collect::<Vec<_>>());
    }
    if step.kind == Kind::Service {
        leads.push((FAIL, lead(&leads, TIMEOUT).or(lead(&leads, REJECT)).unwrap_or(approved + 1)));
    }
    if step.guarded {
        leads.push((PASS, lead(&leads, APPROVE).unwrap_or(next)));
    }
    leads
}
