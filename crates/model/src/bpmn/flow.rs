//! Sequence flows, their conditions, and default flows.

use paraf_expr::Expression;
use smol_str::format_smolstr;

use super::reader::Reader;
use super::xml::Element;
use super::{event, unsupported};
use crate::{Flow, FlowIx, Graph, NodeIx, NodeKind};

/// Adds a flow to the graph, unless one of its ends is missing.
pub(super) fn add(reader: &mut Reader, graph: &mut Graph, element: Element) -> bool {
    unsupported::refuse_additions(reader, element);
    let mut condition = element.child("conditionExpression").and_then(|child| condition(reader, child));
    let mut end = |name| {
        let reference = reader.required(element, name)?;
        let id = reference.referenced_id();
        let node = graph.by_id.get(id).copied();
        if node.is_none() {
            reader.error(reference, format!("`{name}` names `{id}`, which is no node of this process"));
        }
        node
    };
    let (Some(source), Some(target)) = (end("sourceRef"), end("targetRef")) else { return false };

    let index = FlowIx(graph.flows.len());
    let from = &mut graph.nodes[source.0];
    if from.async_after && element.id().is_none() {
        reader.error(element, "this flow needs an id, because the node that it leaves has `asyncAfter`");
    }
    if matches!(from.kind, NodeKind::ParallelGateway) && condition.take().is_some() {
        reader.warning(element, "the condition has no effect: a parallel gateway takes all of its flows");
    }
    if from.activity_type == event::NONE_END {
        reader.warning(element, "this flow is never taken, because it leaves an end event");
    } else {
        from.outgoing.push(index);
    }
    graph.nodes[target.0].incoming.push(index);
    // No id in a file can begin with `#`.
    let id = element.id().map_or_else(|| format_smolstr!("#{}", index.0), Into::into);
    graph.flows.push(Flow { id, source, target, condition, on: None });
    true
}

pub(super) fn set_default(reader: &mut Reader, graph: &mut Graph, node: NodeIx, element: Element) {
    let Some(reference) = element.attribute("default") else { return };
    let id = reference.referenced_id();
    let Some(flow) = graph[node].outgoing.iter().copied().find(|&flow| graph[flow].id == id) else {
        if reader.ids.contains(id) {
            reader.warning(reference, format!("`default` has no effect: `{id}` is no flow out of this node"));
        } else {
            reader.error(reference, format!("`default` names `{id}`, which is no flow of this process"));
        }
        return;
    };
    if !matches!(graph[node].kind, NodeKind::ParallelGateway) {
        graph.nodes[node.0].default_flow = Some(flow);
        // A default flow is taken whatever its condition says.
        graph.flows[flow.0].condition = None;
    }
}

fn condition(reader: &mut Reader, element: Element) -> Option<Expression> {
    if let Some(language) = element.attribute("language") {
        reader.not_yet(language, format_args!("conditions in a script language (`{}`)", language.value));
        return None;
    }
    let condition = reader.expression(element.holding(&element.content()))?;
    if condition.literal().is_some() {
        reader.warning(element, "this condition is plain text, and fails when it is tried; write it as `${...}`");
    }
    Some(condition)
}
