//! Deadlines and execution. The engine does not act on them, so they are checked and then left out of the graph.

use jiff::Span;

use super::reader::Field;
use super::rules::{Purpose, Rules};

pub(super) fn check_deadlines(step: &Field, rules: &Rules) {
    if let Some(sla) = step.get("sla") {
        check_sla(&sla, rules);
        no_effect(&sla);
    }
    if let Some(hours) = step.get("dueInHours") {
        if hours.positive().is_some() && step.get("sla").is_some_and(|sla| sla.get("dueAfter").is_some()) {
            hours.error("`dueInHours` and `sla.dueAfter` both set the due time; keep one");
        }
        no_effect(&hours);
    }
}

pub(super) fn check_execution(execution: &Field, rules: &Rules) -> Option<()> {
    execution.mapping(&["executors", "validFor", "lease", "amendable"])?;
    if let Some(executors) = execution.get("executors") {
        rules.compile(&executors, Purpose::Actors);
    }
    check_durations(execution, &["validFor", "lease"]);
    if let Some(amendable) = execution.get("amendable").filter(|amendable| !amendable.value.is_boolean()) {
        amendable.expected::<()>("true or false");
    }
    no_effect(execution);
    Some(())
}

fn check_sla(sla: &Field, rules: &Rules) -> Option<()> {
    sla.mapping(&["remindAfter", "dueAfter", "escalate"])?;
    check_durations(sla, &["remindAfter", "dueAfter"]);
    for escalation in sla.get("escalate")?.items()? {
        if escalation.mapping(&["after", "to"]).is_none() {
            continue;
        }
        escalation.require("after", "a duration such as PT12H");
        check_durations(&escalation, &["after"]);
        if let Some(to) = escalation.require("to", "a rule for the candidates to add") {
            rules.compile(&to, Purpose::Approvers);
        }
    }
    Some(())
}

fn check_durations(parent: &Field, keys: &[&'static str]) {
    for field in keys.iter().filter_map(|key| parent.get(key)) {
        let span = field.value.as_str().filter(|text| text.starts_with('P')).and_then(|text| text.parse().ok());
        if !span.is_some_and(|span: Span| span.is_positive()) {
            field.expected::<()>("an ISO 8601 duration above zero, such as PT8H or P30D");
        }
    }
}

fn no_effect(field: &Field) {
    field.warn(format_args!("`{}` has no effect in this version", field.key));
}
