//! Joins boundary events to their activities.

use super::draft::Draft;
use super::reader::Reader;
use crate::{NodeIx, Trigger};

pub(super) fn attach(reader: &mut Reader, draft: &mut Draft, index: NodeIx) {
    let Some(reference) = reader.required(draft.element(index), "attachedToRef") else { return };
    let Some(host) = draft.host(index) else {
        let id = reference.referenced_id();
        return reader
            .error(reference, format!("`attachedToRef` names `{id}`, which is no activity beside this event"));
    };
    let activity = draft.element(host);
    let can_escalate = activity.is_subprocess() || matches!(activity.tag(), "callActivity" | "userTask");
    match draft.graph[index].trigger() {
        Some(Trigger::Compensation) => {}
        Some(Trigger::Cancel) if activity.tag() != "transaction" => {
            reader.error(reference, "a cancel boundary event must be attached to a <transaction>");
        }
        Some(Trigger::Escalation { .. }) if !can_escalate => {
            let hosts = "a subprocess, a call activity or a user task";
            reader.error(reference, format!("an escalation boundary event must be attached to {hosts}"));
        }
        _ => {
            let host = draft.outer(host);
            draft.node(host).boundaries.push(index);
        }
    }
}
