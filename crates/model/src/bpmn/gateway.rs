//! Camunda's rules for the flows that leave a gateway.

use super::reader::Reader;
use super::xml::Element;
use crate::Node;

/// `flows` holds the element of each flow of the graph.
pub(super) fn check_exclusive(reader: &mut Reader, gateway: &Node, element: Element, flows: &[Element]) {
    if gateway.outgoing.is_empty() {
        return reader.error(element, "an exclusive gateway needs a flow that leaves it");
    }
    let is_only = gateway.outgoing.len() == 1;
    let mut unconditional = Vec::new();
    for &index in &gateway.outgoing {
        let (flow, is_default) = (flows[index.0], gateway.default_flow == Some(index));
        if flow.child("conditionExpression").is_none() {
            if !is_only && !is_default {
                unconditional.push(flow);
            }
        } else if is_only {
            reader.error(flow, "the only flow out of an exclusive gateway may not have a condition");
        } else if is_default {
            reader.error(flow, "the default flow of an exclusive gateway may not have a condition");
        }
    }
    if let ([flow], None) = (&unconditional[..], element.attribute("default")) {
        let effect = "so the flows after it in the file are never tried; make it the gateway's default flow";
        return reader.warning(*flow, format!("this flow out of an exclusive gateway has no condition, {effect}"));
    }
    for flow in unconditional {
        reader.error(flow, "a flow out of an exclusive gateway needs a condition, unless it is the default flow");
    }
}
