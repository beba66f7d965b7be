//! Jobs and incidents, and giving failed work new retries.

use axum::Json;
use paraf_engine::catalog::Definition;
use paraf_engine::commands::AdjustWork;
use paraf_engine::rows::{IncidentRow, JobRow};
use paraf_engine::{Id, Leased, Query, RootId, process};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Target};
use super::openapi::Once;
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::wire::{self, Time};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_jobs))
        .routes(routes!(list_incidents))
        .routes(routes!(set_job_retries))
        .routes(routes!(set_external_task_retries))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Job {
    id: String,
    /// `timer`, `async-before`, `async-after`, `signal` or `connector`.
    kind: String,
    process: String,
    element: String,
    /// Null for the timer of a start event.
    instance: Option<String>,
    tenant: Option<String>,
    due_at: Time,
    retries: u32,
    /// Of the last failure.
    error: Option<String>,
}

/// A job or external task that has run out of retries, or what a person has raised.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Incident {
    id: String,
    /// `failedJob`, `failedExternalTask`, or the type that a person gave.
    r#type: String,
    job: Option<String>,
    external_task: Option<String>,
    process: String,
    element: String,
    instance: Option<String>,
    tenant: Option<String>,
    created_at: Time,
    message: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    /// The id of a process instance.
    #[param(value_type = Option<String>)]
    instance: Option<Id>,
    /// The id of a version of a process.
    definition: Option<String>,
}

/// List timers and asynchronous continuations, newest instance first
#[utoipa::path(get, path = "/jobs", tag = "operations", params(Filter, Window),
    responses((status = OK, body = Page<Job>)))]
async fn list_jobs(Listing(call, window, filter): Listing<Filter>) -> Answer<Json<Page<Job>>> {
    let within = |id: Id| JobRow::root().is(id.root).and(JobRow::instance().is(id.n));
    let query = Query::all().and_some(filter.definition()?.map(|id| JobRow::definition().is(id)));
    window.rows(&call, query.and_some(filter.instance.map(within)), JobRow::id, Job::of).await
}

/// List open incidents, newest instance first
#[utoipa::path(get, path = "/incidents", tag = "operations", params(Filter, Window),
    responses((status = OK, body = Page<Incident>)))]
async fn list_incidents(Listing(call, window, filter): Listing<Filter>) -> Answer<Json<Page<Incident>>> {
    let within = |id: Id| IncidentRow::root().is(id.root).and(IncidentRow::instance().is(id.n));
    let query = Query::all().and_some(filter.definition()?.map(|id| IncidentRow::definition().is(id)));
    window.rows(&call, query.and_some(filter.instance.map(within)), IncidentRow::id, Incident::of).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Retries {
    /// Above 0, this resolves the incident.
    retries: u32,
}

/// Set how many attempts a job has left
#[utoipa::path(post, path = "/jobs/{id}/retries", tag = "operations", params(("id" = String, Path), Once),
    request_body = Retries, responses((status = NO_CONTENT)))]
async fn set_job_retries(call: Call, Target(id): Target, Body(body): Body<Retries>) -> Answer {
    call.perform(AdjustWork::retries(Leased::Job, id, body.retries)).await
}

/// Set how many attempts an external task has left
#[utoipa::path(post, path = "/external-tasks/{id}/retries", tag = "operations", params(("id" = String, Path), Once),
    request_body = Retries, responses((status = NO_CONTENT)))]
async fn set_external_task_retries(call: Call, Target(id): Target, Body(body): Body<Retries>) -> Answer {
    call.perform(AdjustWork::retries(Leased::ExternalTask, id, body.retries)).await
}

impl Filter {
    fn definition(&self) -> Answer<Option<RootId>> {
        Ok(self.definition.as_deref().map(str::parse).transpose()?)
    }
}

impl Job {
    fn of(row: JobRow, definition: &Definition) -> Self {
        Self {
            id: row.id().to_string(),
            instance: row.instance_id().map(|id| id.to_string()),
            kind: row.kind.into(),
            process: definition.info.key.to_string(),
            element: row.node.into(),
            tenant: wire::tenant(&row.tenant),
            due_at: Time(row.due_at),
            retries: row.retries,
            error: row.error.map(Into::into),
        }
    }
}

impl Incident {
    fn of(row: IncidentRow, definition: &Definition) -> Self {
        let cause = || row.root.with(row.cause).to_string();
        Self {
            id: row.id().to_string(),
            job: (row.kind == process::Incident::OF_JOB).then(cause),
            external_task: (row.kind == process::Incident::OF_EXTERNAL_TASK).then(cause),
            r#type: row.kind.to_string(),
            instance: row.instance_id().map(|id| id.to_string()),
            process: definition.info.key.to_string(),
            element: row.node.into(),
            tenant: wire::tenant(&row.tenant),
            created_at: Time(row.created_at),
            message: row.message.map(Into::into),
        }
    }
}
