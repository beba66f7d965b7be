//! Input and output parameters.

use super::reader::Reader;
use super::xml::Element;
use super::{logic, stand_in};
use crate::{Connector, Logic, Node, NodeKind, Parameter};

pub(super) fn read(reader: &mut Reader, node: &mut Node, element: Element) {
    let own = element.extension("inputOutput");
    if let Some(mapping) = own {
        check_allowed(reader, element, mapping);
    }
    // A connector ran between the node's own inputs and outputs. Its worker gets the same values.
    let connector = stand_in::connector_of(element).filter(|_| matches!(node.kind, NodeKind::ExternalTask(_)));
    let connector = connector.and_then(|connector| connector.camunda_child("inputOutput"));
    node.inputs = parameters(reader, [own, None], "inputParameter");
    node.connector_inputs = parameters(reader, [connector, None], "inputParameter");
    node.outputs = parameters(reader, [connector, own], "outputParameter");
}

pub(super) fn of_connector(reader: &mut Reader, connector: Element) -> Connector {
    let mapping = [connector.camunda_child("inputOutput"), None];
    Connector {
        inputs: parameters(reader, mapping, "inputParameter"),
        outputs: parameters(reader, mapping, "outputParameter"),
    }
}

/// Modellers leave an empty mapping behind when its last parameter is removed, so that is allowed anywhere.
fn check_allowed(reader: &mut Reader, element: Element, mapping: Element) {
    let tag = element.tag();
    let what = if element.is_event_subprocess() { "an event subprocess".to_owned() } else { format!("<{tag}>") };
    if element.is_event_subprocess() || tag.ends_with("Gateway") || matches!(tag, "startEvent" | "boundaryEvent") {
        if mapping.camunda_children().next().is_some() {
            reader.error(mapping, format!("{what} may not have input or output parameters"));
        }
    } else if let Some(output) = mapping.camunda_child("outputParameter") {
        if tag == "endEvent" {
            reader.error(output, "an end event may not have output parameters");
        } else if element.child("multiInstanceLoopCharacteristics").is_some() {
            reader.error(output, "an activity that repeats may not have output parameters");
        }
    }
}

fn parameters(reader: &mut Reader, mappings: [Option<Element>; 2], tag: &str) -> Vec<Parameter> {
    let elements = mappings.into_iter().flatten().flat_map(Element::camunda_children);
    let parameter =
        |element| Some(Parameter { name: reader.required(element, "name")?.name(), value: inside(reader, element)? });
    elements.filter(|element| element.tag() == tag).filter_map(parameter).collect()
}

/// The value in a parameter or in a map's entry.
fn inside(reader: &mut Reader, holder: Element) -> Option<Logic> {
    let mut children = holder.camunda_children();
    let first = children.next();
    if let Some(extra) = children.next() {
        reader.error(extra, format!("<camunda:{}> may hold only one value", holder.tag()));
    }
    value(reader, first.unwrap_or(holder))
}

fn value(reader: &mut Reader, element: Element) -> Option<Logic> {
    let children = element.camunda_children();
    match element.tag() {
        "list" => Some(Logic::List(children.filter_map(|item| value(reader, item)).collect())),
        "map" => {
            let entry = |entry| {
                let key = reader.required(entry, "key");
                Some((reader.expression(key)?, inside(reader, entry)?))
            };
            Some(Logic::Map(children.filter(|child| child.tag() == "entry").filter_map(entry).collect()))
        }
        "script" => logic::script(reader, element),
        _ => match element.content().as_str() {
            "" => Some(Logic::Null),
            text => logic::expression(reader, element.holding(text)),
        },
    }
}
