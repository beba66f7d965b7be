//! Which handler undoes an activity, and which activity an event compensates.

use super::draft::Draft;
use super::reader::Reader;
use super::xml::Element;
use crate::{NodeIx, NodeKind, Throw, Trigger};

/// Resolves the `activityRef` of an event that throws compensation.
pub(super) fn aim(reader: &mut Reader, draft: &mut Draft, event: NodeIx) {
    let definition = draft.element(event).child("compensateEventDefinition");
    let Some(reference) = definition.and_then(|definition| definition.attribute("activityRef")) else { return };
    let (id, scope) = (reference.referenced_id(), draft.graph[event].parent);
    // An event subprocess also compensates for the scope around it.
    let event_subprocess = scope.filter(|&scope| draft.element(scope).is_event_subprocess());
    let Some(activity) = draft.find(id, scope).or_else(|| draft.find(id, draft.graph[event_subprocess?].parent)) else {
        return reader
            .error(reference, format!("`activityRef` names `{id}`, which is no activity of this event's scope"));
    };
    let activity = Some(draft.outer(activity));
    draft.node(event).kind = NodeKind::Throw(Throw::Compensation { activity });
}

/// An association from a compensation boundary event names a handler. Any other is only drawn.
pub(super) fn associate(reader: &mut Reader, draft: &mut Draft, association: Element) {
    let mut end = |name| {
        let reference = reader.required(association, name)?;
        let id = reference.referenced_id();
        if !reader.ids.contains(id) {
            reader.error(reference, format!("`{name}` names `{id}`, which is not in this file"));
        }
        draft.graph.by_id.get(id).copied()
    };
    let (Some(source), Some(target)) = (end("sourceRef"), end("targetRef")) else { return };
    if !matches!(draft.graph[source].kind, NodeKind::Boundary { trigger: Trigger::Compensation, .. }) {
        return;
    }
    if !draft.element(target).is_compensation_handler() {
        let id = &draft.graph[target].id;
        let message = format!("`{id}` follows a compensation boundary event, so it needs isForCompensation=\"true\"");
        return reader.error(association, message);
    }
    let Some(activity) = draft.host(source) else { return };
    let (body, handler) = (draft.outer(activity), draft.outer(target));
    draft.node(activity).compensation = Some(handler);
    // As in Camunda, the instances of an activity that repeats are undone inside its body.
    if body != activity && body != handler && draft.graph[handler].parent == draft.graph[body].parent {
        draft.node(handler).parent = Some(body);
    }
}
