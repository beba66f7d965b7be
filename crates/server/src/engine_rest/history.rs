//! The history of instances, activities and variables.

use axum::Json;
use paraf_engine::catalog::Definition;
use paraf_engine::process::ActivityRecord;
use paraf_engine::rows::InstanceRow;
use paraf_engine::store::Order;
use paraf_engine::{Found, Time};
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{Parameters, Signed};
use super::instances::Running;
use super::lists::{Filter, Filtered, Resource, Window, by, containing};
use super::variables::show_instance;
use super::wire;

pub(super) async fn activities(Signed(session): Signed, mut parameters: Parameters) -> Answer<Json<Vec<Value>>> {
    let (window, node) = (Window::of(&mut parameters)?, parameters.take("activityId"));
    let found = session.engine.activity_history(&session.caller, containing(&parameters)?).await?;
    let wanted = found.iter().filter(|found| node.as_ref().is_none_or(|node| found.item.node == node));
    Ok(window.cut(wanted.filter(|found| !is_link(found)).map(show_activity)))
}

/// Camunda's history leaves link events out.
fn is_link(found: &Found<ActivityRecord>) -> bool {
    found.definition.graph.node(&found.item.node).is_some_and(|node| node.activity_type == "intermediateLinkCatch")
}

fn show_activity(Found { id, instance, definition, item }: &Found<ActivityRecord>) -> Value {
    let node = definition.graph.node(&item.node);
    json!({
        "id": wire::activity_instance_id(&item.node, *id), "parentActivityInstanceId": id.root.with(item.scope),
        "activityId": item.node, "activityName": node.map(|node| &node.name),
        "activityType": node.map(|node| node.activity_type), "processDefinitionKey": definition.info.key,
        "processDefinitionId": definition.info.long_id(), "processInstanceId": instance.id(), "executionId": id,
        "taskId": item.task.map(|task| id.root.with(task)), "assignee": item.assignee,
        "calledProcessInstanceId": item.called.map(|called| id.root.with(called)),
        "calledCaseInstanceId": null, "startTime": wire::date(item.started), "endTime": item.ended.map(wire::date),
        "durationInMillis": duration(item.started, item.ended), "canceled": item.canceled,
        "tenantId": wire::tenant(&instance.tenant), "removalTime": null, "rootProcessInstanceId": id.root,
    })
}

pub(super) async fn variables(Signed(session): Signed, mut parameters: Parameters) -> Answer<Json<Vec<Value>>> {
    let (window, name) = (Window::of(&mut parameters)?, parameters.take("variableName"));
    let deserialize = parameters.flag("deserializeValues", true)?;
    let found = session.engine.variable_history(&session.caller, containing(&parameters)?).await?;
    let named = found.iter().filter(|found| name.as_ref().is_none_or(|name| found.item.name == name));
    Ok(window.cut(named.map(|found| {
        let historic = json!({
            "processDefinitionKey": found.definition.info.key, "caseDefinitionKey": null, "caseDefinitionId": null,
            "state": "CREATED", "createTime": found.item.created.map(wire::date), "removalTime": null,
            "rootProcessInstanceId": found.id.root,
        });
        wire::merged(show_instance(found, deserialize), historic)
    })))
}

fn duration(started: Time, ended: Option<Time>) -> Option<i64> {
    ended.map(|ended| ended.millis() - started.millis())
}

impl Resource for InstanceRow {
    type Row = Self;
    const NAME: &str = "historic process instance";

    fn filter(filter: &Filter<'_>) -> Option<Filtered<Self>> {
        Some(match filter.name {
            "completed" => filter.when(Self::state().is(Self::COMPLETED)),
            "externallyTerminated" => filter.when(Self::state().is(Self::CANCELED)),
            "internallyTerminated" => filter.when(Self::state().is(Self::INTERRUPTED)),
            "finished" => filter.when(Self::ended_at().is_set()),
            "unfinished" | "active" => filter.when(Self::ended_at().is_null()),
            "startedBy" => filter.is(Self::starter()),
            _ => return filter.of_instance(),
        })
    }

    fn order(name: &str, descending: bool) -> Option<Order<Self>> {
        match name {
            "startTime" => by(Self::started_at(), descending),
            "endTime" => by(Self::ended_at(), descending),
            _ => Running::order(name, descending),
        }
    }

    fn show(row: &Self, definition: Option<&Definition>) -> Value {
        let Some(Definition { info, .. }) = definition else { return Value::Null };
        let state = match row.state.as_str() {
            Self::COMPLETED => "COMPLETED",
            Self::INTERRUPTED => "INTERNALLY_TERMINATED",
            Self::CANCELED => "EXTERNALLY_TERMINATED",
            _ => "ACTIVE",
        };
        json!({
            "id": row.id(), "businessKey": row.business_key, "processDefinitionId": info.long_id(),
            "processDefinitionKey": info.key, "processDefinitionName": info.name, "processDefinitionVersion": info.version,
            "startTime": wire::date(row.started_at), "endTime": row.ended_at.map(wire::date), "removalTime": null,
            "durationInMillis": duration(row.started_at, row.ended_at), "startUserId": row.starter,
            "startActivityId": row.start_node, "deleteReason": row.end_reason, "rootProcessInstanceId": row.root,
            "superProcessInstanceId": row.parent.map(|parent| row.root.with(parent)),
            "superCaseInstanceId": null, "caseInstanceId": null,
            "tenantId": wire::tenant(&row.tenant), "state": state, "restartedProcessInstanceId": null,
        })
    }
}
