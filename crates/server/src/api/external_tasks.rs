//! What workers call: fetching external tasks and reporting on them.

use std::time::Duration;

use axum::Json;
use paraf_engine::commands::{CompleteExternalTask, FailExternalTask, Retries, Selection};
use paraf_engine::{FetchAndLock, LockedTask, Query, process};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Target, respond};
use super::openapi::Once;
use super::problem::{Answer, Problem};
use super::wire::{self, Time, Variables, each};

const MOST_TASKS: usize = 1000;
/// A server that shuts down answers its waiting workers first.
const LONGEST_WAIT_SECONDS: u32 = 30;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(fetch_external_tasks))
        .routes(routes!(complete_external_task))
        .routes(routes!(fail_external_task))
}

#[derive(Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Fetch {
    /// Any name. Only a report under the same name ends the lock.
    worker: String,
    topics: Vec<Topic>,
    /// Defaults to 1.
    #[schema(minimum = 1, maximum = 1000)]
    max_tasks: Option<usize>,
    /// How long to wait if there is nothing yet.
    #[serde(default)]
    #[schema(maximum = 30)]
    wait_seconds: u32,
    /// Whether tasks come by priority across all the topics, and not by age within each.
    #[serde(default)]
    by_priority: bool,
}

#[derive(Clone, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Topic {
    name: String,
    #[schema(minimum = 1)]
    lock_seconds: u32,
    /// The names of the variables that are wanted. Defaults to all.
    variables: Option<Vec<String>>,
}

#[derive(Serialize, ToSchema)]
struct ExternalTasks {
    items: Vec<ExternalTask>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ExternalTask {
    id: String,
    topic: String,
    process: String,
    element: String,
    instance: Option<String>,
    tenant: Option<String>,
    business_key: Option<String>,
    priority: i64,
    locked_until: Time,
    /// Null until a worker reports a failure.
    retries: Option<u32>,
    /// Of the last failure.
    error: Option<String>,
    error_details: Option<String>,
    variables: Variables,
}

/// Fetch external tasks and lock them for a worker
#[utoipa::path(post, path = "/external-tasks/fetch", tag = "workers", params(Once), request_body = Fetch,
    responses((status = OK, body = ExternalTasks)))]
async fn fetch_external_tasks(call: Call, Body(body): Body<Fetch>) -> Answer {
    let max_tasks = body.max_tasks.unwrap_or(1);
    if !(1..=MOST_TASKS).contains(&max_tasks) {
        return Err(Problem::invalid(format!("maxTasks must be from 1 to {MOST_TASKS}")));
    }
    if body.wait_seconds > LONGEST_WAIT_SECONDS {
        return Err(Problem::invalid(format!("waitSeconds may be at most {LONGEST_WAIT_SECONDS}")));
    }
    let fetch = FetchAndLock {
        by_age: None,
        worker: body.worker.as_str().into(),
        max_tasks,
        use_priority: body.by_priority,
        topics: each(body.topics.clone()),
        wait: seconds(body.wait_seconds),
    };
    Ok(respond(call.fetch(&body, &fetch).await?, |tasks| Json(ExternalTasks { items: each(tasks) })))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct WorkResult {
    worker: String,
    #[serde(default)]
    variables: Variables,
}

/// Complete a locked external task
#[utoipa::path(post, path = "/external-tasks/{id}/complete", tag = "workers", params(("id" = String, Path), Once),
    request_body = WorkResult, responses((status = NO_CONTENT)))]
async fn complete_external_task(call: Call, Target(task): Target, Body(body): Body<WorkResult>) -> Answer {
    let (worker, variables) = (body.worker.into(), body.variables.into());
    call.perform(CompleteExternalTask { task, worker, variables, local_variables: process::Variables::new() }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct WorkFailure {
    worker: String,
    /// How many attempts are left. With none, an incident is raised. Without a number, the task's retry cycle decides.
    retries: Option<u32>,
    #[serde(default)]
    retry_after_seconds: u32,
    message: Option<String>,
    details: Option<String>,
    #[serde(default)]
    variables: Variables,
}

/// Report that a locked external task failed
#[utoipa::path(post, path = "/external-tasks/{id}/fail", tag = "workers", params(("id" = String, Path), Once),
    request_body = WorkFailure, responses((status = NO_CONTENT)))]
async fn fail_external_task(call: Call, Target(task): Target, Body(body): Body<WorkFailure>) -> Answer {
    let fail = FailExternalTask {
        task,
        worker: body.worker.into(),
        message: body.message,
        details: body.details,
        retries: body.retries.map_or(Retries::ByCycle, Retries::Left),
        retry_after: seconds(body.retry_after_seconds),
        variables: body.variables.into(),
        local_variables: process::Variables::new(),
    };
    call.perform(fail).await
}

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}

impl From<Topic> for paraf_engine::Topic {
    fn from(topic: Topic) -> Self {
        let variables = Selection { names: topic.variables.map(|names| each(names).into()), only_local: false };
        Self { name: topic.name.into(), lock_for: seconds(topic.lock_seconds), filter: Query::all(), variables }
    }
}

impl From<LockedTask> for ExternalTask {
    fn from(LockedTask { row, work, .. }: LockedTask) -> Self {
        Self {
            id: row.id().to_string(),
            instance: row.instance_id().map(|id| id.to_string()),
            topic: row.topic.into(),
            process: work.definition.info.key.to_string(),
            element: row.node.into(),
            tenant: wire::tenant(&row.tenant),
            business_key: row.business_key.map(Into::into),
            priority: row.priority,
            locked_until: Time(row.available_at),
            retries: row.retries,
            error: row.error.map(Into::into),
            error_details: work.error_details,
            variables: work.variables.into_iter().collect(),
        }
    }
}
