//! Reads the entries of `nodes`.

use paraf_expr::{Expression, Rule};

use super::event::{APPROVE, REJECT, REQUEST_CHANGE, TIMEOUT};
use super::reader::Field;
use super::rules::{Purpose, Rules};
use super::{Deadlines, Policy, Service, WallTime, quorum, separation};
use crate::{Node, NodeKind, UserTask};

const MAX_STEPS: usize = 500;
const COMMON_KEYS: &[&str] = &["key", "type", "name", "description", "guard", "transitions"];
#[rustfmt::skip]
const APPROVAL_KEYS: &[&str] = &[
    "candidateRule", "fallback", "quorum", "forEach", "assignment", "workloadLimit", "separation", "sla", "dueInHours",
];
pub(super) const VERDICTS: [&str; 3] = [APPROVE, REJECT, REQUEST_CHANGE];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Approval,
    Parallel,
    Service,
}

/// As much of a step as could be read, so that its route is checked despite its other faults.
pub(super) struct Step<'a> {
    pub field: Field<'a>,
    pub key: Option<&'a str>,
    pub kind: Kind,
    pub guarded: bool,
    /// Each event with its `to`.
    pub transitions: Vec<(&'a str, Field<'a>)>,
    /// False where a transition could not be read, so that nothing can be said of where the step leads.
    pub leads_are_known: bool,
    pub branches: Vec<Vec<Step<'a>>>,
    pub node: Option<Node>,
}

impl<'a> Step<'a> {
    /// Itself, then the steps of its branches.
    pub fn with_inner(&self) -> impl Iterator<Item = &Step<'a>> {
        [self].into_iter().chain(self.branches.iter().flatten())
    }
}

pub(super) fn read_all<'a>(nodes: &Field<'a>, rules: &Rules) -> Option<Vec<Step<'a>>> {
    let items = nodes.items()?;
    let branches = items.iter().filter_map(|item| item.value.get("branches")?.as_array()).flatten();
    match items.len() + branches.filter_map(|branch| Some(branch.as_array()?.len())).sum::<usize>() {
        0 => nodes.expected("at least one approval step"),
        1..=MAX_STEPS => Some(items.into_iter().map(|item| read(item, rules, false)).collect()),
        count => nodes.refuse(format_args!("a definition may have {MAX_STEPS} nodes, and this one has {count}")),
    }
}

fn read<'a>(field: Field<'a>, rules: &Rules, in_branch: bool) -> Step<'a> {
    let key = field.entries().and_then(|_| field.require("key", "the step's identifier, such as FINANCE")?.id());
    let field = field.in_step(key);
    let kind = field.value.is_object().then(|| kind(&field, in_branch)).flatten();
    let mut step = Step {
        guarded: field.get("guard").is_some(),
        field,
        key,
        kind: kind.unwrap_or(Kind::Approval),
        transitions: Vec::new(),
        leads_are_known: false,
        branches: Vec::new(),
        node: None,
    };
    if kind.is_some() {
        step.node = node(&mut step, rules);
        step.leads_are_known = match step.field.get("transitions") {
            Some(list) if in_branch => {
                list.refuse::<()>("a step in a branch has no `transitions`; give them to the parallel step").is_some()
            }
            Some(list) => list
                .items()
                .is_some_and(|items| items.iter().filter(|item| transition(item, &mut step).is_none()).count() == 0),
            None => true,
        };
    }
    step
}

fn kind(step: &Field, in_branch: bool) -> Option<Kind> {
    let Some(field) = step.get("type") else { return Some(Kind::Approval) };
    let kinds = [("approval", Kind::Approval), ("parallel", Kind::Parallel), ("service", Kind::Service)];
    match field.choice("node type", &kinds)? {
        Kind::Parallel if in_branch => {
            field.refuse("a branch cannot hold a parallel step; add branches to the outer one")
        }
        kind => Some(kind),
    }
}

fn node(step: &mut Step<'_>, rules: &Rules) -> Option<Node> {
    let field = &step.field;
    let own_keys = match step.kind {
        Kind::Approval => APPROVAL_KEYS,
        Kind::Parallel => &["branches"],
        Kind::Service => &["topic", "executors", "timeout"],
    };
    field.mapping(&[COMMON_KEYS, own_keys].concat());
    let name = field.get("name").and_then(|name| name.text()).or(step.key);
    let description = field.get("description").and_then(|description| description.text());
    let guard = field.get("guard").and_then(|guard| outside_seats(&guard, rules.compile(&guard, Purpose::Guard)));
    let task = |policy| {
        let (name, description) = (name.map(Expression::text), description.map(Expression::text));
        NodeKind::UserTask(Box::new(UserTask { name, description, policy: Some(policy), ..UserTask::default() }))
    };
    let (activity_type, kind) = match step.kind {
        Kind::Approval => ("userTask", task(approval(field, rules)?)),
        Kind::Service => ("serviceTask", task(service(field, rules)?)),
        Kind::Parallel => {
            step.branches = branches(field, rules)?;
            ("parallelGateway", NodeKind::ParallelGateway)
        }
    };
    Some(Node { id: step.key?.into(), name: name.map(Into::into), activity_type, kind, guard, ..Node::default() })
}

fn approval(step: &Field, rules: &Rules) -> Option<Policy> {
    let proposing = |field: Field| {
        let rule = rules.compile(&field, Purpose::Approvers);
        if step.get("forEach").is_some() { rule } else { outside_seats(&field, rule) }
    };
    let candidates = step.require("candidateRule", "a rule for who may decide, such as role('finance')");
    let candidates = candidates.and_then(proposing);
    let quorum = step.get("quorum").and_then(|quorum| quorum::read(&quorum));
    let assignment = step.get("assignment");
    let direct = assignment.as_ref().and_then(|way| way.choice("value", &[("claim", false), ("direct", true)]));
    let of_one_person = [assignment.filter(|_| direct == Some(true)), step.get("workloadLimit"), step.get("forEach")];
    for field in of_one_person.iter().flatten().filter(|_| quorum.is_some()) {
        field.error(format_args!("`{}` cannot be combined with a quorum, whose task is for several people", field.key));
    }
    let policy = Policy {
        fallback: step.get("fallback").and_then(proposing),
        for_each: step.get("forEach").and_then(|list| outside_seats(&list, rules.compile(&list, Purpose::Values))),
        deadlines: Deadlines::read(step, rules),
        separation: separation::read_all(step, rules),
        workload_limit: step.get("workloadLimit").and_then(|limit| limit.whole()),
        direct: direct.unwrap_or(false),
        service: None,
        quorum,
        candidates: candidates?,
    };
    if let Some(field) = step.get("quorum") {
        quorum::check_reach(&field, &policy, rules);
    }
    Some(policy)
}

fn service(step: &Field, rules: &Rules) -> Option<Policy> {
    let topic =
        step.require("topic", "what the service is known by, such as budget-check").and_then(|topic| topic.id());
    let timeout = step.get("timeout").and_then(|timeout| WallTime::read(&timeout));
    let executors = step.require("executors", "a rule for who may answer, such as role('executor')")?;
    Some(Policy {
        candidates: outside_seats(&executors, rules.compile(&executors, Purpose::Approvers))?,
        fallback: None,
        quorum: None,
        for_each: None,
        deadlines: Deadlines::default(),
        separation: Vec::new(),
        workload_limit: None,
        direct: false,
        service: Some(Service { topic: topic?.into(), timeout }),
    })
}

fn branches<'a>(step: &Field<'a>, rules: &Rules) -> Option<Vec<Vec<Step<'a>>>> {
    let list = step.require("branches", "a list of branches, each a list of steps")?;
    let filled = |field: &Field<'a>, what| {
        field.items().filter(|items| !items.is_empty() || field.expected::<()>(what).is_some())
    };
    let branch = |field: &Field<'a>| {
        Some(filled(field, "at least one step")?.into_iter().map(|item| read(item, rules, true)).collect())
    };
    filled(&list, "at least one branch")?.iter().map(branch).collect::<Vec<_>>().into_iter().collect()
}

fn outside_seats(field: &Field, rule: Option<Rule>) -> Option<Rule> {
    match rule {
        Some(rule) if rule.reads_each() => {
            field.refuse("`each` has a value only for the candidates of a step with `forEach`")
        }
        other => other,
    }
}

fn transition<'a>(field: &Field<'a>, step: &mut Step<'a>) -> Option<()> {
    field.mapping(&["event", "to"])?;
    let to = field.require("to", "a step's key, APPROVED, REJECTED or DRAFT_RETURNED");
    let event = field.require("event", "APPROVE, REJECT or REQUEST_CHANGE, or what a service answers")?;
    let name = match step.kind {
        Kind::Service => event.id()?,
        _ => event.choice("event", &VERDICTS.map(|verdict| (verdict, verdict)))?,
    };
    if name.starts_with('$') {
        return event.refuse("an event's name must not begin with `$`");
    }
    if name == TIMEOUT && step.field.get("timeout").is_none() {
        return event.refuse("TIMEOUT needs a `timeout` on its step");
    }
    if step.transitions.iter().any(|(known, _)| *known == name) {
        return event.refuse(format_args!("{name} has two transitions; keep one"));
    }
    step.transitions.push((name, to?));
    Some(())
}
