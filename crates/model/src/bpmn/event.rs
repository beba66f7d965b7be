//! Start, intermediate, boundary and end events.

use super::node::Behaviour;
use super::reader::Reader;
use super::xml::{Element, Text};
use super::{message, service, timer, unsupported};
use crate::{Graph, NodeIx, NodeKind, Severity};

pub(super) const NONE_END: &str = "noneEndEvent";
const NONE_START: &str = "startEvent";
const TIMER_START: &str = "startTimerEvent";

enum Definition<'a> {
    None,
    Message(Element<'a>),
    Timer(Element<'a>),
}

pub(super) fn start<'a>(reader: &mut Reader<'a>, event: Element<'a>) -> Option<Behaviour> {
    let (activity_type, trigger) = match definition(reader, event)? {
        Definition::None => (NONE_START, None),
        Definition::Message(message) => ("messageStartEvent", message::start(reader, message)),
        // A start timer is set at deployment, so its text cannot wait to be found wrong.
        Definition::Timer(timer) => (TIMER_START, timer::trigger(reader, timer, Severity::Error)),
    };
    Some((activity_type, NodeKind::Start { trigger, initiator: None }))
}

pub(super) fn catch<'a>(reader: &mut Reader<'a>, event: Element<'a>) -> Option<Behaviour> {
    let (activity_type, trigger) = match definition(reader, event)? {
        Definition::None => return nothing_to_catch(reader, event),
        Definition::Message(message) => ("intermediateMessageCatch", message::catch(reader, message, event.id()?)),
        Definition::Timer(timer) => ("intermediateTimer", timer::trigger(reader, timer, Severity::Warning)),
    };
    Some((activity_type, NodeKind::Catch(trigger)))
}

pub(super) fn boundary<'a>(reader: &mut Reader<'a>, event: Element<'a>) -> Option<Behaviour> {
    let interrupting = reader.flag(event.attribute("cancelActivity")).unwrap_or(true);
    let host = event.attribute("attachedToRef").map(Text::referenced_id);
    let (activity_type, trigger) = match definition(reader, event)? {
        Definition::None => return nothing_to_catch(reader, event),
        Definition::Message(message) => ("boundaryMessage", message::catch(reader, message, host?)?),
        Definition::Timer(timer) => ("boundaryTimer", timer::trigger(reader, timer, Severity::Warning)?),
    };
    Some((activity_type, NodeKind::Boundary { trigger, interrupting }))
}

/// An intermediate throw event or an end event, given its activity types without and with a message.
pub(super) fn throw(
    reader: &mut Reader,
    event: Element,
    none_type: &'static str,
    message_type: &'static str,
) -> Option<Behaviour> {
    match definition(reader, event)? {
        Definition::None => Some((none_type, NodeKind::PassThrough)),
        Definition::Message(message) => Some((message_type, service::message_event(reader, event, message)?)),
        Definition::Timer(timer) => {
            reader.error(timer, "a timer cannot be thrown; wait for it in an <intermediateCatchEvent>");
            None
        }
    }
}

/// Enters a boundary event with the activity that it sits on.
pub(super) fn attach(reader: &mut Reader, graph: &mut Graph, index: NodeIx, event: Element) {
    let Some(reference) = reader.required(event, "attachedToRef") else { return };
    let id = reference.referenced_id();
    match graph.by_id.get(id).copied().filter(|&host| !matches!(graph[host].kind, NodeKind::Boundary { .. })) {
        Some(host) => graph.nodes[host.0].boundaries.push(index),
        None => reader.error(reference, format!("`attachedToRef` names `{id}`, which is no activity of this process")),
    }
}

/// Chooses where a plain start begins. `elements` holds the element of each node.
pub(super) fn settle_starts(reader: &mut Reader, graph: &mut Graph, process: Element, elements: &[Element]) {
    let starts: Vec<_> = (0..elements.len()).filter(|&index| elements[index].tag() == "startEvent").collect();
    if starts.is_empty() {
        reader.error(process, "a process needs a <startEvent>");
    }
    let mut plain =
        starts.iter().filter(|&&index| matches!(graph.nodes[index].activity_type, NONE_START | TIMER_START));
    let initial = plain.next().or(starts.first().filter(|_| starts.len() == 1));
    for &extra in plain {
        reader.error(elements[extra], "a process may have only one start event that is plain or has a timer");
    }
    graph.initial = initial.copied().map(NodeIx);

    // In Camunda the last `initiator` holds for the whole process, whichever event starts it.
    let variable = starts.iter().rev().find_map(|&index| elements[index].camunda("initiator"));
    let variable = variable.map(|variable| variable.value.into());
    for index in starts {
        if let NodeKind::Start { initiator, .. } = &mut graph.nodes[index].kind {
            initiator.clone_from(&variable);
        }
    }
}

/// `None` where the definition is refused.
fn definition<'e>(reader: &mut Reader, event: Element<'e>) -> Option<Definition<'e>> {
    let mut definitions = event
        .children()
        .filter(|child| child.tag().ends_with("EventDefinition") || child.tag() == "eventDefinitionRef");
    let Some(definition) = definitions.next() else { return Some(Definition::None) };
    if let Some(second) = definitions.next() {
        reader.not_yet(second, "an event with several definitions");
    }
    unsupported::refuse_additions(reader, definition);
    match definition.tag() {
        "messageEventDefinition" => Some(Definition::Message(definition)),
        "timerEventDefinition" => Some(Definition::Timer(definition)),
        tag => {
            reader.not_yet(definition, format_args!("<{tag}>"));
            None
        }
    }
}

fn nothing_to_catch(reader: &mut Reader, event: Element) -> Option<Behaviour> {
    reader.error(event, format!("<{}> needs something to wait for, such as a message or a timer", event.tag()));
    None
}
