//! Sequence flows, links, and default flows.

use smol_str::format_smolstr;

use super::draft::Draft;
use super::reader::Reader;
use super::scope::Scope;
use super::xml::Element;
use super::{event, listener, logic};
use crate::{Flow, FlowIx, NodeIx, NodeKind, Throw};

pub(super) fn add_all<'a>(reader: &mut Reader, draft: &mut Draft<'a>, scope: &Scope<'a>) {
    for element in scope.element.all("sequenceFlow") {
        add(reader, draft, element, scope.node);
    }
}

/// Adds a flow to the graph, unless one of its ends is wrong.
fn add<'a>(reader: &mut Reader, draft: &mut Draft<'a>, element: Element<'a>, scope: Option<NodeIx>) {
    let mut condition = element.child("conditionExpression").and_then(|child| logic::condition(reader, child));
    let mut listeners = listener::of_flow(reader, element);
    let mut end = |name| end(reader, draft, element, name, scope);
    let (Some(source), Some(target)) = (end("sourceRef"), end("targetRef")) else { return };

    let index = FlowIx(draft.graph.flows.len());
    let from = draft.node(source);
    if from.async_after && element.id().is_none() {
        reader.error(element, "this flow needs an id, because the node that it leaves has `asyncAfter`");
    }
    match from.kind {
        NodeKind::ParallelGateway if condition.is_some() => {
            reader.warning(element, "the condition has no effect: a parallel gateway takes all of its flows");
            condition = None;
        }
        NodeKind::EventGateway if condition.is_some() || !listeners.is_empty() => {
            reader.warning(element, "conditions and listeners have no effect on a flow out of an event-based gateway");
            (condition, listeners) = (None, Vec::new());
        }
        _ => {}
    }
    let is_final = matches!(from.kind, NodeKind::Throw(Throw::Error { .. } | Throw::Terminate | Throw::Cancel));
    if is_final || from.activity_type == event::NONE_END {
        reader.warning(element, "this flow is never taken, because it leaves an end event");
    } else {
        from.outgoing.push(index);
    }
    draft.node(target).incoming.push(index);
    // No id in a file can begin with `#`.
    let id = element.id().map_or_else(|| format_smolstr!("#{}", index.0), Into::into);
    draft.graph.flows.push(Flow { id, source, target, condition, listeners, on: None });
    draft.flows.push(element);
}

/// The node that `sourceRef` or `targetRef` joins the flow to.
fn end(reader: &mut Reader, draft: &Draft, flow: Element, name: &str, scope: Option<NodeIx>) -> Option<NodeIx> {
    let reference = reader.required(flow, name)?;
    let id = reference.referenced_id();
    let fault = match (draft.link_throws.get(id), draft.find(id, scope)) {
        (Some(link), _) if name == "targetRef" => {
            match draft.link_catches.get(link).and_then(|catch| draft.find(catch, scope)) {
                None => format!("which throws the link `{link}`, but no event beside it catches that"),
                catch => return catch,
            }
        }
        (Some(_), _) => "which throws a link, so no flow may leave it".to_owned(),
        (_, Some(node)) if draft.element(node).is_compensation_handler() => {
            "which is a compensation handler, so no flow may enter or leave it".to_owned()
        }
        (_, Some(node)) if draft.element(node).is_event_subprocess() => {
            "which is an event subprocess, so no flow may enter or leave it".to_owned()
        }
        (_, Some(node)) => return Some(draft.outer(node)),
        _ if draft.graph.by_id.contains_key(id) => "but a flow may not cross the border of a subprocess".to_owned(),
        _ => "which is no node of this process".to_owned(),
    };
    reader.error(reference, format!("`{name}` names `{id}`, {fault}"));
    None
}

pub(super) fn set_default(reader: &mut Reader, draft: &mut Draft, node: NodeIx) {
    let Some(reference) = draft.element(node).attribute("default").filter(|_| draft.outer(node) == node) else {
        return;
    };
    let (graph, id) = (&mut draft.graph, reference.referenced_id());
    let Some(flow) = graph[node].outgoing.iter().copied().find(|&flow| graph[flow].id == id) else {
        if reader.ids.contains(id) {
            reader.warning(reference, format!("`default` has no effect: `{id}` is no flow out of this node"));
        } else {
            reader.error(reference, format!("`default` names `{id}`, which is no flow of this process"));
        }
        return;
    };
    if !matches!(graph[node].kind, NodeKind::ParallelGateway | NodeKind::EventGateway) {
        graph.nodes[node.0].default_flow = Some(flow);
        // A default flow is taken whatever its condition says.
        graph.flows[flow.0].condition = None;
    }
}
