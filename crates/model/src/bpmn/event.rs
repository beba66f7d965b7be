//! Start, intermediate, boundary and end events: which definitions each may have.

use super::node::Behaviour;
use super::reader::Reader;
use super::xml::Element;
use super::{service, trigger};
use crate::{NodeKind, Severity, Trigger};

pub(super) const NONE_END: &str = "noneEndEvent";
pub(super) const NONE_START: &str = "startEvent";
pub(super) const TIMER_START: &str = "startTimerEvent";
const NONE_THROW: &str = "intermediateNoneThrowEvent";

/// Kinds of definition with the activity type that each gives, in the order in which Camunda looks for them.
type Kinds = &'static [(&'static str, &'static str)];

const PROCESS_STARTS: Kinds = &[
    ("timer", TIMER_START),
    ("message", "messageStartEvent"),
    ("signal", "signalStartEvent"),
    ("conditional", "conditionalStartEvent"),
];
const EVENT_STARTS: Kinds = &[
    ("error", "errorStartEvent"),
    ("message", "messageStartEvent"),
    ("signal", "signalStartEvent"),
    ("timer", TIMER_START),
    ("compensate", "compensationStartEvent"),
    ("escalation", "escalationStartEvent"),
    ("conditional", "conditionalStartEvent"),
];
const CATCHES: Kinds = &[
    ("timer", "intermediateTimer"),
    ("signal", "intermediateSignalCatch"),
    ("message", "intermediateMessageCatch"),
    ("link", "intermediateLinkCatch"),
    ("conditional", "intermediateConditional"),
];
const BOUNDARIES: Kinds = &[
    ("timer", "boundaryTimer"),
    ("error", "boundaryError"),
    ("signal", "boundarySignal"),
    ("cancel", "cancelBoundaryCatch"),
    ("compensate", "compensationBoundaryCatch"),
    ("message", "boundaryMessage"),
    ("escalation", "boundaryEscalation"),
    ("conditional", "boundaryConditional"),
];
const THROWS: Kinds = &[
    ("signal", "intermediateSignalThrow"),
    ("compensate", "intermediateCompensationThrowEvent"),
    ("message", "intermediateMessageThrowEvent"),
    ("escalation", "intermediateEscalationThrowEvent"),
];
const ENDS: Kinds = &[
    ("error", "errorEndEvent"),
    ("cancel", "cancelEndEvent"),
    ("terminate", "terminateEndEvent"),
    ("message", "messageEndEvent"),
    ("signal", "signalEndEvent"),
    ("compensate", "compensationEndEvent"),
    ("escalation", "escalationEndEvent"),
];

/// The definition that counts for an event.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    pub element: Element<'a>,
    /// The tag without `EventDefinition`.
    pub kind: &'static str,
    activity_type: &'static str,
}

pub(super) fn start(reader: &mut Reader, event: Element) -> Option<Behaviour> {
    let scope = event.parent()?;
    if scope.is_event_subprocess() {
        return event_subprocess_start(reader, event, scope);
    }
    let definition = if !scope.is_subprocess() {
        optional(reader, event, PROCESS_STARTS)
    } else if let Some(Definition { element, .. }) = choose(event, EVENT_STARTS) {
        let rule = "the start event of an embedded subprocess or a transaction must be plain";
        reader.error(element, format!("{rule}; <{}> belongs in an event subprocess", element.tag()));
        None
    } else {
        optional(reader, event, &[])
    };
    // A start timer is set at deployment, so its text cannot wait to be found wrong.
    let trigger = definition.and_then(|definition| trigger::caught(reader, definition, Severity::Error));
    if matches!(&trigger, Some(Trigger::Message(name)) if name.literal().is_none()) {
        reader.error(definition?.element, "the name of a message that starts a process may not hold an expression");
    }
    let activity_type = definition.map_or(NONE_START, |definition| definition.activity_type);
    Some((activity_type, NodeKind::Start { trigger, initiator: None, interrupting: false }))
}

fn event_subprocess_start(reader: &mut Reader, event: Element, subprocess: Element) -> Option<Behaviour> {
    let definition = required(reader, event, EVENT_STARTS, "the start event of an event subprocess")?;
    let trigger = trigger::caught(reader, definition, Severity::Warning)?;
    let mut interrupting = reader.flag(event.attribute("isInterrupting")).unwrap_or(true);
    match trigger {
        Trigger::Error { .. } if !interrupting => reader.error(event, "an error start event must interrupt"),
        Trigger::Compensation if !subprocess.parent()?.is_subprocess() => {
            reader.error(event, "an event subprocess that starts on compensation must lie in a subprocess");
        }
        Trigger::Compensation => interrupting = false,
        _ => {}
    }
    Some((definition.activity_type, NodeKind::Start { trigger: Some(trigger), initiator: None, interrupting }))
}

pub(super) fn catch(reader: &mut Reader, event: Element) -> Option<Behaviour> {
    let definition = required(reader, event, CATCHES, "<intermediateCatchEvent>")?;
    let kind = match definition.kind {
        "link" => NodeKind::PassThrough,
        _ => NodeKind::Catch(trigger::caught(reader, definition, Severity::Warning)),
    };
    Some((definition.activity_type, kind))
}

pub(super) fn boundary(reader: &mut Reader, event: Element) -> Option<Behaviour> {
    let definition = required(reader, event, BOUNDARIES, "<boundaryEvent>")?;
    let trigger = trigger::caught(reader, definition, Severity::Warning)?;
    let mut interrupting = reader.flag(event.attribute("cancelActivity")).unwrap_or(true);
    if !interrupting && matches!(trigger, Trigger::Error { .. } | Trigger::Cancel) {
        reader.warning(event, "`cancelActivity` has no effect: error and cancel events always interrupt");
        interrupting = true;
    }
    Some((definition.activity_type, NodeKind::Boundary { trigger, interrupting }))
}

pub(super) fn throw(reader: &mut Reader, event: Element) -> Option<Behaviour> {
    let Some(definition) = optional(reader, event, THROWS) else { return Some((NONE_THROW, NodeKind::PassThrough)) };
    throwing(reader, event, definition, NONE_THROW)
}

pub(super) fn end(reader: &mut Reader, event: Element) -> Option<Behaviour> {
    let Some(definition) = optional(reader, event, ENDS) else { return Some((NONE_END, NodeKind::PassThrough)) };
    if definition.kind == "cancel" && event.parent()?.tag() != "transaction" {
        reader.error(definition.element, "a cancel end event must lie directly in a <transaction>");
    }
    throwing(reader, event, definition, "endEvent")
}

/// The name of the link that an intermediate event throws or catches.
pub(super) fn link_name(event: Element<'_>) -> Option<&str> {
    let link = match event.tag() {
        "intermediateThrowEvent" => event.child("linkEventDefinition"),
        "intermediateCatchEvent" => choose(event, CATCHES).filter(|it| it.kind == "link").map(|it| it.element),
        _ => None,
    };
    Some(link?.verbatim("name").unwrap_or_default())
}

/// `idle_type` is the activity type of a message event that has no implementation.
fn throwing(reader: &mut Reader, event: Element, definition: Definition, idle_type: &'static str) -> Option<Behaviour> {
    let kind = match definition.kind {
        "message" => service::implementation(reader, event, definition.element)?,
        _ => NodeKind::Throw(trigger::thrown(reader, definition)?),
    };
    Some((if matches!(kind, NodeKind::PassThrough) { idle_type } else { definition.activity_type }, kind))
}

fn required<'e>(reader: &mut Reader, event: Element<'e>, kinds: Kinds, what: &str) -> Option<Definition<'e>> {
    if choose(event, kinds).is_none() {
        let kinds: Vec<_> = kinds.iter().map(|(kind, _)| *kind).collect();
        reader.error(event, format!("{what} needs something to wait for, one of: {}", kinds.join(", ")));
        return None;
    }
    optional(reader, event, kinds)
}

/// Chooses a definition, and reports the others.
fn optional<'e>(reader: &mut Reader, event: Element<'e>, kinds: Kinds) -> Option<Definition<'e>> {
    if let Some(reference) = event.child("eventDefinitionRef") {
        reader.not_yet(reference, "<eventDefinitionRef>");
    }
    let chosen = choose(event, kinds);
    let outcome = chosen.map_or("is a plain one".to_owned(), |it| format!("follows its <{}> alone", it.element.tag()));
    for other in event.children().filter(|child| child.tag().ends_with("EventDefinition")) {
        if chosen.is_none_or(|chosen| chosen.element != other) {
            reader.warning(other, format!("<{}> has no effect here: as in Camunda, the event {outcome}", other.tag()));
        }
    }
    chosen
}

fn choose(event: Element<'_>, kinds: Kinds) -> Option<Definition<'_>> {
    kinds.iter().find_map(|&(kind, activity_type)| {
        let element = event.children().find(|child| child.tag().strip_suffix("EventDefinition") == Some(kind))?;
        Some(Definition { element, kind, activity_type })
    })
}
