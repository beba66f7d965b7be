//! Where a request stands on its route. That follows from its standing outcomes alone, so sending back, taking back,
//! reopening and carrying over only have to change those.

use std::collections::BTreeSet;

use paraf_expr::{EvalError, Name};
use paraf_model::approval::event::{APPROVE, BRANCH, FAIL, PASS, REJECT, REQUEST_CHANGE, TIMEOUT};
use paraf_model::{Graph, Node, NodeKind, Verdict};

use super::{Request, RuleFacts, Step};
use crate::{Code, Error, limits};

/// What is worked out at submission, so that no later change to the directory can shorten the route.
pub(crate) struct Routing {
    pub route: Vec<Name>,
    pub passed_over: Vec<Name>,
    pub seat_values: Vec<(Name, Vec<Name>)>,
}

/// The way from the start, by the outcomes that stand.
pub(crate) struct Walk<'g, 'r> {
    /// The settled steps on the way.
    pub behind: Vec<&'r Step>,
    pub passed: Vec<&'g Node>,
    pub ahead: Ahead<'g>,
}

pub(crate) enum Ahead<'g> {
    /// These are open, or are to open.
    Steps(Vec<&'g Node>),
    /// The way has come round, and the steps from this place in `behind` on are void.
    BackTo(usize),
    End(Verdict),
}

impl Routing {
    pub fn of(graph: &Graph, facts: &RuleFacts<'_>) -> Result<Self, Error> {
        let mut passed_over = Vec::new();
        let mut seat_values = Vec::new();
        for node in &graph.nodes {
            let failed = |rule, error| facts.unroutable(&format!("the {rule} of {}", node.id), &error);
            // A parallel step comes before its branches, whose rules may rely on its guard.
            let around = node.parent.is_some_and(|parallel| passed_over.contains(&graph[parallel].id));
            let test = node.guard.as_ref().filter(|_| !around).map_or(Ok(!around), |guard| guard.test(facts));
            let applies = test.map_err(|error| failed("guard", error))?;
            passed_over.extend((!applies).then(|| node.id.clone()));
            match node
                .policy()
                .and_then(|policy| policy.for_each.as_ref())
                .map(|list| list.evaluate(facts).and_then(seats))
            {
                Some(Err(error)) if applies => return Err(failed("forEach", error)),
                values => seat_values.extend(values.and_then(Result::ok).map(|values| (node.id.clone(), values))),
            }
        }
        Ok(Self { route: route(graph, |key| passed_over.contains(key)), passed_over, seat_values })
    }
}

fn seats(list: paraf_expr::Datum) -> Result<Vec<Name>, EvalError> {
    let values: BTreeSet<_> = super::ids(list)?.into_iter().collect();
    if !(1..=limits::SEATS).contains(&values.len()) {
        return Err(EvalError(format!(
            "it gives {} distinct values, and must give 1 to {}",
            values.len(),
            limits::SEATS
        )));
    }
    Ok(values.into_iter().collect())
}

/// The approval steps that a request meets if all goes well.
pub(super) fn route(graph: &Graph, passes_over: impl Fn(&Name) -> bool) -> Vec<Name> {
    let steps = way(graph, &passes_over).into_iter().filter(|step| is_approval(step) && !passes_over(&step.id));
    steps.map(|step| step.id.clone()).collect()
}

/// The nodes that it meets or passes over then. A service is taken to give its first answer that leads on.
pub(super) fn way(graph: &Graph, passes_over: impl Fn(&Name) -> bool) -> Vec<&Node> {
    let (mut way, mut seen, mut next) = (Vec::new(), BTreeSet::new(), first(graph));
    while let Some(node) = next.filter(|node| seen.insert(&node.id)) {
        way.extend([node].into_iter().chain(graph.after(node, BRANCH).flat_map(|first| branch(graph, first))));
        if passes_over(&node.id) {
            next = graph.after(node, PASS).next();
            continue;
        }
        let mut flows = node.outgoing.iter().map(|&flow| &graph[flow]);
        let goes_well = |flow: &&paraf_model::Flow| {
            let ends_badly = matches!(graph[flow.target].kind, NodeKind::Conclusion(end) if end != Verdict::Approve);
            !ends_badly && !matches!(flow.on.as_deref(), Some(REJECT | REQUEST_CHANGE | TIMEOUT | FAIL | PASS | BRANCH))
        };
        next = flows.find(goes_well).map(|flow| &graph[flow.target]);
    }
    way
}

pub(super) fn is_approval(node: &Node) -> bool {
    node.policy().is_some_and(|policy| policy.service.is_none())
}

fn first(graph: &Graph) -> Option<&Node> {
    graph.after(&graph[graph.initial?], PASS).next()
}

pub(super) fn branch<'g>(graph: &'g Graph, first: &'g Node) -> impl Iterator<Item = &'g Node> {
    std::iter::successors(Some(first), |step| graph.after(step, APPROVE).next())
}

impl<'g, 'r> Walk<'g, 'r> {
    pub fn of(graph: &'g Graph, request: &'r Request) -> Result<Self, Error> {
        let mut walk = Self { behind: Vec::new(), passed: Vec::new(), ahead: Ahead::Steps(Vec::new()) };
        let (mut entered, mut next) = (Vec::<(&Name, usize)>::new(), first(graph));
        while let Some(node) = next {
            if let NodeKind::Conclusion(verdict) = node.kind {
                return Ok(Self { ahead: Ahead::End(verdict), ..walk });
            }
            match entered.iter().find(|(key, _)| **key == node.id) {
                Some(&(_, place)) if place < walk.behind.len() => {
                    return Ok(Self { ahead: Ahead::BackTo(place), ..walk });
                }
                Some(_) => break,
                None => entered.push((&node.id, walk.behind.len())),
            }
            let mut open = Vec::new();
            let Some(event) = walk.visit(graph, request, node, &mut open) else {
                return Ok(Self { ahead: Ahead::Steps(open), ..walk });
            };
            next = graph.after(node, event).next();
        }
        Err(Code::Internal.because(format!("the route of '{}' leads nowhere", graph.key)))
    }

    /// Whether a settled step would open again if it were void. A refusal in another branch would keep it closed.
    pub fn can_return_to(&self, graph: &Graph, key: &Name) -> bool {
        let Some(node) = graph.node(key).filter(|_| self.behind.iter().any(|step| step.key == *key)) else {
            return false;
        };
        let beside = |other: &Node| other.parent == node.parent && branch(graph, node).all(|own| own.id != other.id);
        let mut refusals = self.behind.iter().filter(|step| step.outcome().is_some_and(|outcome| outcome != APPROVE));
        node.parent.is_none() || !refusals.any(|step| graph.node(&step.key).is_some_and(beside))
    }

    /// The event with which the request leaves a node. None where it stays, at the steps that are added to `open`.
    fn visit(
        &mut self,
        graph: &'g Graph,
        request: &'r Request,
        node: &'g Node,
        open: &mut Vec<&'g Node>,
    ) -> Option<&'r str> {
        if request.passes_over(&node.id) {
            self.passed.push(node);
            return Some(PASS);
        }
        if node.policy().is_some() {
            let settled = request.current(&node.id).and_then(|step| Some((step, step.outcome()?.as_str())));
            self.behind.extend(settled.map(|(step, _)| step));
            open.extend(settled.is_none().then_some(node));
            return settled.map(|(_, outcome)| outcome);
        }
        let mut refusal = None;
        for first in graph.after(node, BRANCH) {
            let mut outcomes = branch(graph, first).map(|step| self.visit(graph, request, step, open));
            refusal = refusal.or(outcomes.find(|outcome| !matches!(outcome, Some(APPROVE | PASS))).flatten());
        }
        refusal.map(|event| if event == FAIL { REJECT } else { event }).or(open.is_empty().then_some(APPROVE))
    }
}
