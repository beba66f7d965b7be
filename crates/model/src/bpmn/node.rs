//! What every node has, and which part of the reader each element goes to.

use super::reader::Reader;
use super::xml::{Element, Text};
use super::{call, event, form, listener, parameter, service, timer, trigger, user_task};
use crate::{Node, NodeKind};

/// A node's `activity_type` and `kind`.
pub(super) type Behaviour = (&'static str, NodeKind);

/// A refused element still gives a node, so that its flows raise no further errors.
pub(super) fn read(reader: &mut Reader, element: Element) -> Node {
    if let Some(marker) = element.child("standardLoopCharacteristics") {
        reader.warning(marker, "a loop marker has no effect: the activity runs once, as in Camunda");
    }
    reader.flag(element.attribute("isForCompensation"));
    reader.flag(element.attribute("triggeredByEvent"));
    let (activity_type, kind) = behaviour(reader, element).unwrap_or_default();
    let mut node = Node {
        id: element.id().unwrap_or_default().into(),
        name: element.attribute("name").map(Text::name),
        activity_type,
        kind,
        listeners: listener::of_scope(reader, element),
        form: form::read(element),
        job_priority: reader.priority(element.camunda("jobPriority")),
        ..continuations(reader, element)
    };
    parameter::read(reader, &mut node, element);
    node
}

/// A node with only the asynchronous continuations and the retry cycle of an element.
pub(super) fn continuations(reader: &mut Reader, element: Element) -> Node {
    let mut is_set = |name| reader.flag(element.camunda(name)) == Some(true);
    Node {
        async_before: is_set("asyncBefore") || is_set("async"),
        async_after: is_set("asyncAfter"),
        may_overlap: reader.flag(element.camunda("exclusive")) == Some(false),
        retry_cycle: timer::retry_cycle(reader, element),
        ..Node::default()
    }
}

fn behaviour(reader: &mut Reader, element: Element) -> Option<Behaviour> {
    Some(match element.tag() {
        "startEvent" => event::start(reader, element)?,
        "intermediateCatchEvent" => event::catch(reader, element).unwrap_or(("", NodeKind::Catch(None))),
        "boundaryEvent" => event::boundary(reader, element)?,
        "intermediateThrowEvent" => event::throw(reader, element)?,
        "endEvent" => event::end(reader, element)?,
        "task" => ("task", NodeKind::PassThrough),
        "manualTask" => ("manualTask", NodeKind::PassThrough),
        "userTask" => ("userTask", user_task::read(reader, element)),
        "serviceTask" => ("serviceTask", service::task(reader, element)?),
        "sendTask" => ("sendTask", service::task(reader, element)?),
        "businessRuleTask" => ("businessRuleTask", service::task(reader, element)?),
        "scriptTask" => ("scriptTask", service::script_task(reader, element)?),
        "receiveTask" => {
            let message = element.attribute("messageRef").and_then(|_| trigger::message(reader, element));
            ("receiveTask", NodeKind::Catch(message))
        }
        "callActivity" => ("callActivity", call::read(reader, element)?),
        // These get their kind once their start event is known.
        "subProcess" => ("subProcess", NodeKind::PassThrough),
        "transaction" => ("transaction", NodeKind::PassThrough),
        "exclusiveGateway" => ("exclusiveGateway", NodeKind::ExclusiveGateway),
        "parallelGateway" => ("parallelGateway", NodeKind::ParallelGateway),
        "inclusiveGateway" => ("inclusiveGateway", NodeKind::InclusiveGateway),
        "eventBasedGateway" => ("eventBasedGateway", NodeKind::EventGateway),
        tag @ ("adHocSubProcess" | "complexGateway") => {
            reader.not_yet(element, format_args!("<{tag}>"));
            return None;
        }
        tag => {
            reader.error(element, format!("<{tag}> is not an element of an executable process; check its spelling"));
            return None;
        }
    })
}
