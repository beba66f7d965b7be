//! A process: its settings, and the order in which its parts are read and joined.

use super::reader::Reader;
use super::xml::{Element, Text};
use super::{event, flow, gateway, node, unsupported};
use crate::{Graph, NodeIx, NodeKind};

/// The children of a process that have no effect on how it runs.
const INERT: &[&str] = &[
    "association",
    "auditing",
    "correlationSubscription",
    "dataObject",
    "dataObjectReference",
    "dataStoreReference",
    "documentation",
    "extensionElements",
    "group",
    "humanPerformer",
    "ioBinding",
    "ioSpecification",
    "laneSet",
    "monitoring",
    "performer",
    "potentialOwner",
    "property",
    "resourceRole",
    "supportedInterfaceRef",
    "supports",
    "textAnnotation",
];

pub(super) fn read<'a>(reader: &mut Reader<'a>, process: Element<'a>) -> Graph {
    reader.required(process, "id");
    unsupported::refuse_additions(reader, process);
    let mut graph = Graph {
        key: process.id().unwrap_or_default().into(),
        name: process.attribute("name").map(|name| name.value.into()),
        description: process.documentation(),
        version_tag: process.camunda("versionTag").map(|tag| tag.value.into()),
        history_days: process.camunda("historyTimeToLive").and_then(|text| history_days(reader, text)),
        startable_in_tasklist: reader.flag(process.camunda("isStartableInTasklist")).unwrap_or(true),
        job_priority: reader.priority(process.camunda("jobPriority")),
        task_priority: reader.priority(process.camunda("taskPriority")),
        ..Graph::default()
    };

    let is_node = |child: &Element| child.tag() != "sequenceFlow" && !INERT.contains(&child.tag());
    let elements: Vec<_> = process.children().filter(is_node).collect();
    for &element in &elements {
        let node = node::read(reader, element);
        graph.by_id.entry(node.id.clone()).or_insert(NodeIx(graph.nodes.len()));
        graph.nodes.push(node);
    }
    let flows: Vec<_> = process.all("sequenceFlow").filter(|&flow| flow::add(reader, &mut graph, flow)).collect();
    for (index, &element) in elements.iter().enumerate() {
        let index = NodeIx(index);
        flow::set_default(reader, &mut graph, index, element);
        if element.tag() == "boundaryEvent" {
            event::attach(reader, &mut graph, index, element);
        } else if matches!(graph[index].kind, NodeKind::ExclusiveGateway) {
            gateway::check_exclusive(reader, &graph[index], element, &flows);
        }
    }
    event::settle_starts(reader, &mut graph, process, &elements);
    graph
}

fn history_days(reader: &mut Reader, text: Text) -> Option<u32> {
    let value = text.value.trim();
    let days = value.strip_prefix('P').and_then(|days| days.strip_suffix('D')).unwrap_or(value).parse().ok();
    if days.is_none() {
        reader.error(text, "`historyTimeToLive` must be a number of days, such as `30` or `P30D`");
    }
    days
}
