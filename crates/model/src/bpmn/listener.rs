//! Execution listeners and task listeners.

use super::reader::Reader;
use super::xml::Element;
use super::{logic, timer};
use crate::{Listener, Logic, Moment, Severity, Timeout, Trigger};

type Moments = &'static [(&'static str, Moment)];

const SCOPE_MOMENTS: Moments = &[("start", Moment::Start), ("end", Moment::End)];
const TASK_MOMENTS: Moments = &[
    ("create", Moment::TaskCreate),
    ("assignment", Moment::TaskAssignment),
    ("update", Moment::TaskUpdate),
    ("complete", Moment::TaskComplete),
    ("delete", Moment::TaskDelete),
];

/// The execution listeners of a node or a process.
pub(super) fn of_scope(reader: &mut Reader, element: Element) -> Vec<Listener> {
    element.extensions("executionListener").filter_map(|listener| read(reader, listener, SCOPE_MOMENTS)).collect()
}

/// A flow has only one event, so Camunda does not look at the one that its listeners name.
pub(super) fn of_flow(reader: &mut Reader, flow: Element) -> Vec<Logic> {
    flow.extensions("executionListener").filter_map(|listener| action(reader, listener)).collect()
}

pub(super) fn of_task(reader: &mut Reader, task: Element) -> Vec<Listener> {
    let untimed = task.extensions("taskListener").filter(|listener| !is_timeout(listener));
    untimed.filter_map(|listener| read(reader, listener, TASK_MOMENTS)).collect()
}

pub(super) fn timeouts(reader: &mut Reader, task: Element) -> Vec<Timeout> {
    let mut timeouts: Vec<Timeout> = Vec::new();
    for listener in task.extensions("taskListener").filter(is_timeout) {
        let Some(timeout) = timeout(reader, listener) else { continue };
        if timeouts.iter().any(|other| other.id == timeout.id) {
            reader.error(listener, "two timeout listeners of this task have the same `id`");
        }
        timeouts.push(timeout);
    }
    timeouts
}

fn is_timeout(listener: &Element) -> bool {
    listener.attribute("event").is_some_and(|event| event.value.trim() == "timeout")
}

fn timeout(reader: &mut Reader, listener: Element) -> Option<Timeout> {
    let id = reader.required(listener, "id");
    let Some(definition) = listener.child("timerEventDefinition") else {
        reader.error(listener, "a timeout listener needs a <timerEventDefinition>");
        return None;
    };
    let Trigger::Timer(kind, time) = timer::trigger(reader, definition, Severity::Warning)? else { return None };
    Some(Timeout { id: id?.name(), kind, time, logic: action(reader, listener)? })
}

fn read(reader: &mut Reader, listener: Element, moments: Moments) -> Option<Listener> {
    let event = reader.required(listener, "event")?;
    let Some(&(_, on)) = moments.iter().find(|(name, _)| *name == event.value.trim()) else {
        let timed = (listener.tag() == "taskListener").then_some("timeout");
        let names: Vec<_> = moments.iter().map(|(name, _)| *name).chain(timed).collect();
        reader.error(event, format!("`event` must be one of: {}", names.join(", ")));
        return None;
    };
    Some(Listener { on, logic: action(reader, listener)? })
}

/// `None` also for an empty expression, which does nothing.
fn action(reader: &mut Reader, listener: Element) -> Option<Logic> {
    let expression = listener.attribute("expression");
    let delegate = listener.attribute("delegateExpression").filter(|_| expression.is_none());
    if let Some(java) = listener.attribute("class").or(delegate) {
        return Some(logic::foreign(
            reader,
            crate::Obstacle::JavaListener,
            java,
            format_args!("the Java listener `{}`", java.value),
        ));
    }
    if let Some(expression) = expression {
        return logic::expression(reader, expression);
    }
    if let Some(script) = listener.camunda_child("script") {
        return logic::script(reader, script);
    }
    if listener.verbatim("expression").is_none() {
        reader.error(
            listener,
            "a listener needs an `expression`, a <camunda:script>, a `class` or a `delegateExpression`",
        );
    }
    None
}
