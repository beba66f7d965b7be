//! The inbox, and what people do with approvals and plain tasks.

use axum::Json;

use paraf_engine::case::TASK_NODE;
use paraf_engine::commands::{ClaimTask, CompleteTask, ReadInbox, ReadVariables, ReleaseTask, Selection, TaskView};
use paraf_engine::{Code, Error, Id};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Nothing, Target};
use super::openapi::Once;
use super::problem::Answer;
use super::request_view::RequestSummary;
use super::wire::{Candidate, Time, Variables, each};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_task))
        .routes(routes!(get_task_variables))
        .routes(routes!(claim_task))
        .routes(routes!(release_task))
        .routes(routes!(complete_task))
}

/// An open task. An approval has a `request`, a plain task an `instance`, and an ad-hoc task a `case`.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    id: String,
    /// Its step's key, where the definition gives no name.
    name: String,
    description: Option<String>,
    /// The key of the approval step or the id of the BPMN element.
    step: String,
    created_at: Time,
    due_at: Option<Time>,
    priority: i64,
    form_key: Option<String>,
    candidates: Vec<Candidate>,
    claimed_by: Option<String>,
    /// The document's one line about itself.
    summary: Option<String>,
    /// The document's unit, and then those above it.
    units: Vec<String>,
    escalated: bool,
    /// Those for whom the caller may decide it, as their delegate or substitute.
    stands_in_for: Vec<String>,
    request: Option<RequestSummary>,
    instance: Option<InstanceSummary>,
    /// The id of its case.
    case: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct InstanceSummary {
    id: String,
    business_key: Option<String>,
}

impl From<TaskView> for Task {
    fn from(view: TaskView) -> Self {
        let TaskView { id, node, created, task, instance, business_key, request, .. } = view;
        let case = (node == TASK_NODE).then(|| instance.to_string());
        let instance = || InstanceSummary { id: instance.to_string(), business_key: business_key.map(Into::into) };
        Self {
            id: id.to_string(),
            name: task.name.as_ref().unwrap_or(&node).to_string(),
            description: task.description.map(Into::into),
            step: node.into(),
            created_at: Time(created),
            due_at: task.due.map(Time),
            priority: task.priority,
            form_key: task.form_key.map(Into::into),
            candidates: each(task.candidates),
            claimed_by: task.assignee.map(Into::into),
            summary: view.summary.map(Into::into),
            units: each(view.units),
            escalated: view.escalated,
            stands_in_for: each(view.stands_in_for),
            request: request.as_ref().map(Into::into),
            instance: (!task.governed).then(instance),
            case,
        }
    }
}

/// Read an open task
#[utoipa::path(get, path = "/tasks/{id}", tag = "tasks", params(("id" = String, Path)),
    responses((status = OK, body = Task)))]
async fn get_task(call: Call, Target(id): Target) -> Answer<Json<Task>> {
    Ok(Json(open_task(&call, id).await?.into()))
}

/// Read the variables that a plain task sees
#[utoipa::path(get, path = "/tasks/{id}/variables", tag = "tasks", params(("id" = String, Path)),
    responses((status = OK, body = Variables)))]
async fn get_task_variables(call: Call, Target(id): Target) -> Answer<Json<Variables>> {
    if open_task(&call, id).await?.task.governed {
        return Err(Code::Governed.because("only a process's task has variables; see its request or its case").into());
    }
    let variables = call.execute(ReadVariables { scope: id, selection: Selection::default() }).await?;
    Ok(Json(variables.into_iter().collect()))
}

async fn open_task(call: &Call, id: Id) -> Answer<TaskView> {
    let found = call.execute(ReadInbox { tasks: vec![id], actionable: false }).await?.pop();
    Ok(found.ok_or_else(|| Error::not_found("open task", id))?)
}

/// Claim a task, so that nobody else works on it
#[utoipa::path(post, path = "/tasks/{id}/claim", tag = "tasks", params(("id" = String, Path), Once),
    responses((status = NO_CONTENT)))]
async fn claim_task(call: Call, Target(task): Target, _: Body<Nothing>) -> Answer {
    call.perform(ClaimTask { task, user: None }).await
}

/// Give up a claim
#[utoipa::path(post, path = "/tasks/{id}/release", tag = "tasks", params(("id" = String, Path), Once),
    responses((status = NO_CONTENT)))]
async fn release_task(call: Call, Target(task): Target, _: Body<Nothing>) -> Answer {
    call.perform(ReleaseTask { task }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TaskResult {
    #[serde(default)]
    pub variables: Variables,
}

/// Complete a plain task or a case's task
#[utoipa::path(post, path = "/tasks/{id}/complete", tag = "tasks", params(("id" = String, Path), Once),
    request_body = TaskResult, responses((status = NO_CONTENT)))]
async fn complete_task(call: Call, Target(task): Target, Body(body): Body<TaskResult>) -> Answer {
    call.perform(CompleteTask { task, variables: body.variables.into(), return_variables: false }).await
}
