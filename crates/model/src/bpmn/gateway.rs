//! Camunda's rules for the flows that leave a gateway.

use super::draft::Draft;
use super::reader::Reader;
use crate::{NodeIx, NodeKind};

pub(super) fn check_exclusive(reader: &mut Reader, draft: &Draft, index: NodeIx) {
    let (gateway, element) = (&draft.graph[index], draft.element(index));
    if gateway.outgoing.is_empty() {
        return reader.error(element, "an exclusive gateway needs a flow that leaves it");
    }
    let is_only = gateway.outgoing.len() == 1;
    let mut unconditional = Vec::new();
    for &index in &gateway.outgoing {
        let (flow, is_default) = (draft.flows[index.0], gateway.default_flow == Some(index));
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

pub(super) fn check_event_based(reader: &mut Reader, draft: &Draft, index: NodeIx) {
    let graph = &draft.graph;
    if graph[index].async_after {
        reader.error(draft.element(index), "an event-based gateway may not have `asyncAfter`; put it on its events");
    }
    for &flow in &graph[index].outgoing {
        let (at, target) = (draft.flows[flow.0], graph[flow].target);
        let event = &graph[target];
        if draft.element(target).tag() != "intermediateCatchEvent" {
            reader.error(at, "an event-based gateway may lead only to intermediate catch events");
        } else if matches!(event.kind, NodeKind::PassThrough) {
            reader.error(at, "an event-based gateway may not lead to a link event, which waits for nothing");
        } else if event.incoming.len() > 1 {
            reader.error(at, format!("`{}` follows an event-based gateway, so no other flow may lead to it", event.id));
        }
    }
}
