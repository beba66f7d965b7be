//! Jobs, job definitions and incidents.

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::catalog::Definition;
use paraf_engine::commands::SetRetries;
use paraf_engine::model::timer::TimerKind;
use paraf_engine::model::{Node, NodeKind, Trigger};
use paraf_engine::rows::{DefinitionRow, IncidentRow, JobRow};
use paraf_engine::store::Order;
use paraf_engine::{Condition, Id, Leased};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Body, Parameters, Signed};
use super::lists::{Filter, Filtered, Resource, Window, by, filter_wait, query};
use super::wire;

/// The kinds of job that one node can have.
const KINDS: [&str; 4] = [JobRow::BEFORE, JobRow::AFTER, JobRow::TIMER, JobRow::CONNECTOR];

#[derive(Deserialize)]
pub(super) struct Retries {
    retries: u32,
}

pub(super) async fn execute(Signed(session): Signed, At(id): At) -> Answer<StatusCode> {
    session.engine.execute_job(&session.caller, id.parse()?).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn set_job_retries(signed: Signed, at: At, body: Body<Retries>) -> Answer<StatusCode> {
    set_retries(Leased::Job, signed, at, body).await
}

pub(super) async fn set_external_task_retries(signed: Signed, at: At, body: Body<Retries>) -> Answer<StatusCode> {
    set_retries(Leased::ExternalTask, signed, at, body).await
}

async fn set_retries(of: Leased, Signed(session): Signed, At(id): At, Body(body): Body<Retries>) -> Answer<StatusCode> {
    session.write(SetRetries { of, id: id.parse()?, retries: body.retries }).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Job definitions are not stored: they are read off the graphs.
pub(super) async fn definitions(Signed(session): Signed, mut parameters: Parameters) -> Answer<Json<Vec<Value>>> {
    let window = Window::of(&mut parameters)?;
    let key = parameters.take("processDefinitionKey").map(|key| DefinitionRow::key().is(key));
    let processes = query::<DefinitionRow>(&parameters)?.and_some(key).then_by_key();
    let processes = session.engine.list(&session.caller, processes).await?;
    let all = processes.iter().filter_map(|(_, definition)| definition.as_deref()).flat_map(|definition| {
        let nodes = definition.graph.nodes.iter();
        nodes.flat_map(move |node| KINDS.into_iter().filter_map(move |kind| show_definition(definition, node, kind)))
    });
    Ok(window.cut(all))
}

fn definition_id(definition: &Definition, node: &str, kind: &str) -> Option<Id> {
    let position = definition.graph.by_id.get(node)?.0 * KINDS.len() + KINDS.iter().position(|known| *known == kind)?;
    Some(definition.info.id.with(position as u32 + 1))
}

/// None where the node has no job of that kind.
fn show_definition(definition: &Definition, node: &Node, kind: &str) -> Option<Value> {
    let (job_type, configuration) = match kind {
        JobRow::BEFORE if node.async_before => ("async-continuation", kind.to_owned()),
        JobRow::AFTER if node.async_after => ("async-continuation", kind.to_owned()),
        JobRow::TIMER => timer(node)?,
        JobRow::CONNECTOR if matches!(node.kind, NodeKind::HttpConnector(_)) => ("http-connector", kind.to_owned()),
        _ => return None,
    };
    let info = &definition.info;
    Some(json!({
        "id": definition_id(definition, &node.id, kind), "processDefinitionId": info.long_id(),
        "processDefinitionKey": info.key, "activityId": node.id, "jobType": job_type, "jobConfiguration": configuration,
        "overridingJobPriority": null, "suspended": false, "tenantId": wire::tenant(&info.tenant),
        "deploymentId": info.deployment,
    }))
}

fn timer(node: &Node) -> Option<(&'static str, String)> {
    let (job_type, kind, expression) = match (&node.kind, node.trigger()) {
        (NodeKind::Start { .. }, Some(Trigger::Timer(kind, time))) => ("timer-start-event", kind, time),
        (NodeKind::Catch(_), Some(Trigger::Timer(kind, time))) => ("timer-intermediate-transition", kind, time),
        (NodeKind::Boundary { .. }, Some(Trigger::Timer(kind, time))) => ("timer-transition", kind, time),
        (NodeKind::UserTask(task), _) => task.timeouts.first().map(|it| ("timer-task-listener", &it.kind, &it.time))?,
        _ => return None,
    };
    let kind = match kind {
        TimerKind::Date => "DATE",
        TimerKind::Duration => "DURATION",
        TimerKind::Cycle => "CYCLE",
    };
    Some((job_type, format!("{kind}: {}", expression.source())))
}

impl Resource for JobRow {
    type Row = Self;
    const NAME: &str = "job";

    fn filter(filter: &Filter<'_>) -> Option<Filtered<Self>> {
        Some(match filter.name {
            "jobId" => filter.id(Condition::id_is),
            "timers" => filter.when(Self::kind().is(Self::TIMER)),
            "messages" => filter.when(Self::kind().is(Self::TIMER).negated()),
            "withException" => filter.when(Self::error().is_set()),
            "noRetriesLeft" => filter.when(Self::retries().is(0_u32)),
            "withRetriesLeft" => filter.when(Self::retries().above(0_u32)),
            _ => return filter_wait!(filter),
        })
    }

    fn order(name: &str, descending: bool) -> Option<Order<Self>> {
        match name {
            "jobDueDate" => by(Self::due_at(), descending),
            "jobPriority" => by(Self::priority(), descending),
            "jobRetries" => by(Self::retries(), descending),
            _ => None,
        }
    }

    fn show(row: &Self, definition: Option<&Definition>) -> Value {
        json!({
            "id": row.id(), "jobDefinitionId": definition.and_then(|definition| definition_id(definition, &row.node, &row.kind)),
            "processInstanceId": row.instance_id(), "executionId": row.execution_id(),
            "processDefinitionId": definition.map(|definition| definition.info.long_id()),
            "processDefinitionKey": definition.map(|definition| &definition.info.key), "exceptionMessage": row.error,
            "failedActivityId": row.error.as_ref().map(|_| &row.node), "retries": row.retries,
            "dueDate": wire::date(row.due_at), "suspended": false, "priority": row.priority,
            "tenantId": wire::tenant(&row.tenant), "createTime": wire::date(row.created_at), "batchId": null,
        })
    }
}

impl Resource for IncidentRow {
    type Row = Self;
    const NAME: &str = "incident";

    fn filter(filter: &Filter<'_>) -> Option<Filtered<Self>> {
        Some(match (filter.name, filter.value) {
            ("incidentId", _) => filter.id(Condition::id_is),
            ("incidentType", "failedJob") => Ok(Self::external().is(false)),
            ("incidentType", "failedExternalTask") => Ok(Self::external().is(true)),
            ("incidentType", _) => Ok(Condition::never()),
            _ => return filter_wait!(filter),
        })
    }

    fn show(row: &Self, definition: Option<&Definition>) -> Value {
        json!({
            "id": row.id(), "processDefinitionId": definition.map(|definition| definition.info.long_id()),
            "processInstanceId": row.instance_id(), "executionId": row.execution_id(),
            "incidentTimestamp": wire::date(row.created_at),
            "incidentType": if row.external { "failedExternalTask" } else { "failedJob" }, "activityId": row.node,
            "failedActivityId": row.node, "causeIncidentId": row.id(), "rootCauseIncidentId": row.id(),
            "configuration": row.root.with(row.cause), "tenantId": wire::tenant(&row.tenant),
            "incidentMessage": row.message, "jobDefinitionId": null, "annotation": null,
        })
    }
}
