//! What every node has, and which part of the reader each element goes to.

use super::reader::Reader;
use super::xml::Element;
use super::{event, message, service, timer, unsupported, user_task};
use crate::{Node, NodeKind};

/// A node's `activity_type` and `kind`.
pub(super) type Behaviour = (&'static str, NodeKind);

/// A refused element still gives a node, so that its flows raise no further errors.
pub(super) fn read<'a>(reader: &mut Reader<'a>, element: Element<'a>) -> Node {
    reader.required(element, "id");
    unsupported::refuse_additions(reader, element);
    let (activity_type, kind) = behaviour(reader, element).unwrap_or_default();
    let mut is_set = |name| reader.flag(element.camunda(name)) == Some(true);
    Node {
        id: element.id().unwrap_or_default().into(),
        name: element.attribute("name").map(|name| name.value.into()),
        activity_type,
        kind,
        async_before: is_set("asyncBefore") || is_set("async"),
        async_after: is_set("asyncAfter"),
        job_priority: reader.priority(element.camunda("jobPriority")),
        retry_cycle: timer::retry_cycle(reader, element),
        ..Node::default()
    }
}

fn behaviour<'a>(reader: &mut Reader<'a>, element: Element<'a>) -> Option<Behaviour> {
    Some(match element.tag() {
        "startEvent" => event::start(reader, element)?,
        "intermediateCatchEvent" => event::catch(reader, element)?,
        "boundaryEvent" => event::boundary(reader, element)?,
        "intermediateThrowEvent" => {
            event::throw(reader, element, "intermediateNoneThrowEvent", "intermediateMessageThrowEvent")?
        }
        "endEvent" => event::throw(reader, element, event::NONE_END, "messageEndEvent")?,
        "task" => ("task", NodeKind::PassThrough),
        "manualTask" => ("manualTask", NodeKind::PassThrough),
        "userTask" => ("userTask", user_task::read(reader, element)),
        "serviceTask" => ("serviceTask", service::task(reader, element)?),
        "sendTask" => ("sendTask", service::task(reader, element)?),
        "businessRuleTask" => ("businessRuleTask", service::task(reader, element)?),
        "receiveTask" => ("receiveTask", message::receive_task(reader, element)),
        "exclusiveGateway" => ("exclusiveGateway", NodeKind::ExclusiveGateway),
        "parallelGateway" => ("parallelGateway", NodeKind::ParallelGateway),
        _ => {
            unsupported::refuse_element(reader, element);
            return None;
        }
    })
}
