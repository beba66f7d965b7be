//! Reads the entries of `nodes`.

use paraf_expr::Expression;

use super::reader::Field;
use super::rules::{Purpose, Rules};
use super::{Policy, quorum, timing};
use crate::{Node, NodeKind, UserTask, Verdict};

const MAX_STEPS: usize = 500;
#[rustfmt::skip]
const KEYS: &[&str] = &[
    "key", "type", "name", "description", "guard", "candidateRule", "fallback", "quorum", "transitions", "sla",
    "dueInHours",
];
/// Tables by verdict keep this order.
pub(super) const EVENTS: [(&str, Verdict); 3] =
    [("APPROVE", Verdict::Approve), ("REJECT", Verdict::Reject), ("REQUEST_CHANGE", Verdict::RequestChange)];

/// As much of a step as could be read, so that its route is checked despite its other faults.
pub(super) struct Step<'a> {
    pub field: Field<'a>,
    pub key: Option<&'a str>,
    /// Whether a request can pass without a decision here.
    pub skippable: bool,
    /// The `to` of each event that has a transition.
    pub targets: [Option<Field<'a>>; 3],
    /// False where a transition could not be read, so that nothing can be said of where the step leads.
    pub leads_are_known: bool,
    pub node: Option<Node>,
}

pub(super) fn read_all<'a>(nodes: &Field<'a>, rules: &Rules) -> Option<Vec<Step<'a>>> {
    let items = nodes.items()?;
    match items.len() {
        0 => nodes.expected("at least one approval step"),
        1..=MAX_STEPS => Some(items.into_iter().map(|item| read(item, rules)).collect()),
        count => nodes.refuse(format_args!("a definition may have {MAX_STEPS} nodes, and this one has {count}")),
    }
}

fn read<'a>(field: Field<'a>, rules: &Rules) -> Step<'a> {
    let key = field.entries().and_then(|_| field.require("key", "the step's identifier, such as FINANCE")?.id());
    let field = field.in_step(key);
    let skippable = field.get("guard").is_some();
    let mut step = Step { field, key, skippable, targets: Default::default(), leads_are_known: false, node: None };
    if step.field.value.is_object() && is_approval(&step.field) {
        step.field.mapping(KEYS);
        timing::check_deadlines(&step.field, rules);
        step.node = node(&step.field, key, rules);
        step.leads_are_known = match step.field.get("transitions") {
            Some(list) => list.items().is_some_and(|items| {
                items.iter().filter(|item| transition(item, &mut step.targets).is_none()).count() == 0
            }),
            None => true,
        };
    }
    step
}

fn is_approval(step: &Field) -> bool {
    let Some(kind) = step.get("type") else { return true };
    match kind.value.as_str() {
        Some(name @ ("parallel" | "service")) => kind.not_run(format_args!("`{name}` nodes")),
        _ => kind.choice("node type", &[("approval", ())]),
    }
    .is_some()
}

fn node(step: &Field, key: Option<&str>, rules: &Rules) -> Option<Node> {
    let name = step.get("name").and_then(|name| name.text()).or(key);
    let description = step.get("description").and_then(|description| description.text());
    let guard = step.get("guard").and_then(|guard| rules.compile(&guard, Purpose::Guard));
    let candidates = step.require("candidateRule", "a rule for who may decide, such as role('finance')");
    let candidates = candidates.and_then(|candidates| rules.compile(&candidates, Purpose::Approvers));
    let fallback = step.get("fallback").and_then(|fallback| rules.compile(&fallback, Purpose::Approvers));
    let quorum = step.get("quorum").and_then(|quorum| quorum::read(&quorum, candidates.as_ref()));
    let task = UserTask {
        name: name.map(Expression::text),
        description: description.map(Expression::text),
        policy: Some(Policy { guard, candidates: candidates?, fallback, quorum }),
        ..UserTask::default()
    };
    Some(Node {
        id: key?.into(),
        name: name.map(Into::into),
        activity_type: "userTask",
        kind: NodeKind::UserTask(Box::new(task)),
        ..Node::default()
    })
}

fn transition<'a>(field: &Field<'a>, targets: &mut [Option<Field<'a>>; 3]) -> Option<()> {
    field.mapping(&["event", "to"])?;
    let to = field.require("to", "a step's key, APPROVED, REJECTED or DRAFT_RETURNED");
    let event = field.require("event", "APPROVE, REJECT or REQUEST_CHANGE")?;
    let index = event.choice("event", &std::array::from_fn::<_, 3, _>(|index| (EVENTS[index].0, index)))?;
    match targets[index].replace(to?) {
        Some(_) => event.refuse(format_args!("{} has two transitions; keep one", EVENTS[index].0)),
        None => Some(()),
    }
}
