//! The levels of a process: its own and that of each subprocess, with their nodes and start events.

use std::ops::Range;

use smol_str::format_smolstr;

use super::draft::Draft;
use super::reader::Reader;
use super::xml::{Element, Text};
use super::{event, multi_instance, node};
use crate::{Node, NodeIx, NodeKind, SubProcessKind, Trigger};

/// The children of a process or a subprocess that are not nodes.
const NOT_NODES: &[&str] = &[
    "association",
    "auditing",
    "categoryValueRef",
    "correlationSubscription",
    "dataInputAssociation",
    "dataObject",
    "dataObjectReference",
    "dataOutputAssociation",
    "dataStoreReference",
    "documentation",
    "extensionElements",
    "group",
    "humanPerformer",
    "incoming",
    "ioBinding",
    "ioSpecification",
    "laneSet",
    "monitoring",
    "multiInstanceLoopCharacteristics",
    "outgoing",
    "performer",
    "potentialOwner",
    "property",
    "resourceRole",
    "sequenceFlow",
    "standardLoopCharacteristics",
    "supportedInterfaceRef",
    "supports",
    "textAnnotation",
];

pub(super) struct Scope<'a> {
    pub element: Element<'a>,
    /// The subprocess, or `None` for the process.
    pub node: Option<NodeIx>,
    members: Range<usize>,
}

/// Adds the nodes of all levels, one level after another.
pub(super) fn read_all<'a>(reader: &mut Reader<'a>, draft: &mut Draft<'a>, process: Element<'a>) -> Vec<Scope<'a>> {
    let (mut scopes, mut pending) = (Vec::new(), vec![(process, None)]);
    while let Some((element, parent)) = pending.pop() {
        let first = draft.graph.nodes.len();
        for child in element.children().filter(|child| !NOT_NODES.contains(&child.tag())) {
            // No flow needs to name an event subprocess, so Camunda runs one without an id.
            if !child.is_event_subprocess() {
                reader.required(child, "id");
            }
            if let Some(link) = event::link_name(child) {
                draft.add_link(reader, child, link);
                if child.tag() == "intermediateThrowEvent" {
                    continue;
                }
            }
            let mut node = Node { parent, ..node::read(reader, child) };
            if node.id.is_empty() {
                node.id = format_smolstr!("#{}", draft.graph.nodes.len());
            }
            multi_instance::wrap(reader, draft, &mut node, child);
            let index = draft.add(node, child);
            if child.is_subprocess() {
                pending.push((child, Some(index)));
            }
        }
        scopes.push(Scope { element, node: parent, members: first..draft.graph.nodes.len() });
    }
    // The event subprocesses of a scope are entered with it in the order of the file.
    scopes.sort_by_key(|scope| scope.node.map(|node| node.0));
    scopes
}

impl Scope<'_> {
    pub fn settle_start(&self, reader: &mut Reader, draft: &mut Draft) {
        let members = self.members.clone().map(NodeIx);
        let starts: Vec<_> = members.filter(|&index| draft.element(index).tag() == "startEvent").collect();
        let Some(&first) = starts.first() else {
            let what = if self.node.is_some() { "subprocess" } else { "process" };
            return reader.error(self.element, format!("a {what} needs a <startEvent>"));
        };
        let Some(subprocess) = self.node else { return settle_process(reader, draft, &starts) };
        for &extra in &starts[1..] {
            reader.error(draft.element(extra), "a subprocess may have only one start event");
        }
        settle_subprocess(reader, draft, subprocess, first);
    }
}

fn settle_process(reader: &mut Reader, draft: &mut Draft, starts: &[NodeIx]) {
    let is_plain =
        |index: &&NodeIx| matches!(draft.graph[**index].activity_type, event::NONE_START | event::TIMER_START);
    let mut plain = starts.iter().filter(is_plain);
    let initial = plain.next().or(starts.first().filter(|_| starts.len() == 1));
    for &extra in plain {
        reader.error(draft.element(extra), "a process may have only one start event that is plain or has a timer");
    }
    draft.graph.initial = initial.copied();

    // In Camunda the last `initiator` holds for the whole process, whichever event starts it.
    let variable = starts.iter().rev().find_map(|&index| draft.element(index).camunda("initiator")).map(Text::name);
    for &index in starts {
        if let NodeKind::Start { initiator, .. } = &mut draft.node(index).kind {
            initiator.clone_from(&variable);
        }
    }
}

fn settle_subprocess(reader: &mut Reader, draft: &mut Draft, subprocess: NodeIx, start: NodeIx) {
    let kind = match draft.element(subprocess) {
        element if element.is_event_subprocess() => SubProcessKind::Event,
        element if element.tag() == "transaction" => SubProcessKind::Transaction,
        _ => SubProcessKind::Embedded,
    };
    draft.node(subprocess).kind = NodeKind::SubProcess { start, kind };
    if kind == SubProcessKind::Event {
        let compensates = matches!(draft.graph[start].trigger(), Some(Trigger::Compensation));
        let waits = !matches!(draft.graph[start].trigger(), Some(Trigger::Error { .. } | Trigger::Escalation { .. }));
        let around = draft.graph[subprocess].parent;
        match around {
            Some(around) if compensates => draft.node(around).compensation = Some(subprocess),
            Some(around) if waits && draft.element(around).is_compensation_handler() => {
                let remedy = "put it into a subprocess inside the handler";
                let message =
                    format!("as in Camunda, this event never fires directly in a compensation handler; {remedy}");
                reader.warning(draft.element(start), message);
            }
            Some(around) => draft.node(around).event_starts.push(start),
            None => draft.graph.event_starts.push(start),
        }
    }
}
