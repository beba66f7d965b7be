//! External tasks, as workers report them and operators see them.

use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use axum::response::Response;
use paraf_engine::catalog::Definition;
use paraf_engine::commands::{
    BpmnError, CompleteExternalTask, FailExternalTask, ReadWork, Retries, Selection, ThrowFromExternalTask,
};
use paraf_engine::rows::ExternalTaskRow;
use paraf_engine::{Caller, Condition, Error, Leased, Name, Query, Time};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Body, Parameters, Signed};
use super::operations::Operations;
use super::query::{self, Asked, Holder, Item, Page, Resource, Sieve, Sort};
use super::variables::Given;
use super::{fetch, jobs, wire};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Report {
    worker_id: Option<Name>,
    variables: Given,
    local_variables: Given,
    error_code: Option<Name>,
    error_message: Option<String>,
    error_details: Option<String>,
    /// Clients count down past zero.
    retries: Option<i32>,
    retry_timeout: Option<u64>,
}

pub(super) fn operations() -> Operations {
    Operations::default()
        .searched::<ExternalTaskRow>("/external-task")
        .post("/external-task/fetchAndLock", fetch::fetch_and_lock)
        .get("/external-task/{id}", query::one::<ExternalTaskRow>)
        .post("/external-task/{id}/complete", complete)
        .post("/external-task/{id}/failure", fail)
        .post("/external-task/{id}/bpmnError", throw_error)
        .post("/external-task/{id}/unlock", unlock)
        .put("/external-task/{id}/retries", |signed, at, body| {
            jobs::set_retries(Leased::ExternalTask, signed, at, body)
        })
        .put("/external-task/{id}/priority", |signed, at, body| {
            jobs::set_priority(Leased::ExternalTask, signed, at, body)
        })
        .post("/external-task/{id}/lock", |signed, at, body| lock(signed, at, body, false))
        .post("/external-task/{id}/extendLock", |signed, at, body| lock(signed, at, body, true))
        .get("/external-task/{id}/errorDetails", error_details)
        .get("/external-task/topic-names", topics)
}

async fn complete(Signed(session): Signed, At(id): At, Body(report): Body<Report>) -> Answer<StatusCode> {
    let (variables, local_variables) = (report.variables.read()?, report.local_variables.read()?);
    let worker = report.worker_id.unwrap_or_default();
    session.write(CompleteExternalTask { task: id.parse()?, worker, variables, local_variables }).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn fail(Signed(session): Signed, At(id): At, Body(report): Body<Report>) -> Answer<StatusCode> {
    let fail = FailExternalTask {
        task: id.parse()?,
        worker: report.worker_id.unwrap_or_default(),
        message: report.error_message,
        details: report.error_details,
        retries: report.retries.map_or(Retries::Unstated, |left| Retries::Left(left.try_into().unwrap_or(0))),
        retry_after: Duration::from_millis(report.retry_timeout.unwrap_or(0)),
        variables: report.variables.read()?,
        local_variables: report.local_variables.read()?,
    };
    session.write(fail).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn throw_error(Signed(session): Signed, At(id): At, Body(report): Body<Report>) -> Answer<StatusCode> {
    let error =
        BpmnError { code: report.error_code.unwrap_or_default(), message: report.error_message.map(Name::from) };
    let (worker, variables) = (report.worker_id.unwrap_or_default(), report.variables.read()?);
    session.write(ThrowFromExternalTask { task: id.parse()?, worker, error, variables }).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn unlock(Signed(session): Signed, At(id): At) -> Answer<StatusCode> {
    session.once(("unlock", &id), session.engine.unlock(&session.caller, id.parse()?)).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Lock {
    worker_id: Name,
    #[serde(alias = "newDuration")]
    lock_duration: u64,
}

async fn lock(Signed(session): Signed, At(id): At, Body(body): Body<Lock>, only_held: bool) -> Answer<StatusCode> {
    let (worker, lock_for) = (body.worker_id, Duration::from_millis(body.lock_duration));
    let lock = session.engine.lock(&session.caller, id.parse()?, worker.clone(), lock_for, only_held);
    session.once(("lock", id, worker, lock_for, only_held), lock).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn error_details(Signed(session): Signed, At(id): At) -> Answer<Response> {
    query::find::<ExternalTaskRow>(&session, &Asked::default(), &id).await?;
    let no_variables = Selection { names: Some([].into()), only_local: true };
    let work = session.engine.execute(&Caller::System, ReadWork { tasks: vec![(id.parse()?, no_variables)] }).await?;
    Ok(wire::plain_text(work.into_iter().flatten().find_map(|work| work.error_details)))
}

async fn topics(Signed(session): Signed, mut parameters: Parameters) -> Answer<Json<Vec<Name>>> {
    let locked = is_locked(session.engine.store().now());
    let query = Query::all()
        .and_some(parameters.flag("withLockedTasks", false)?.then(|| locked.clone()))
        .and_some(parameters.flag("withUnlockedTasks", false)?.then(|| locked.negated()))
        .and_some(parameters.flag("withRetriesLeft", false)?.then(has_retries));
    Ok(Json(session.engine.topics(&session.caller, query).await?))
}

/// By a worker's lock, or until its next attempt.
fn is_held_back() -> Condition<ExternalTaskRow> {
    ExternalTaskRow::holder().is_set().or(ExternalTaskRow::failures().above(0_u32))
}

fn is_locked(now: Time) -> Condition<ExternalTaskRow> {
    is_held_back().and(ExternalTaskRow::available_at().above(now))
}

fn has_retries() -> Condition<ExternalTaskRow> {
    ExternalTaskRow::retries().is_null().or(ExternalTaskRow::retries().above(0_u32))
}

impl Resource for ExternalTaskRow {
    type Row = Self;
    const NAME: &str = "external task";

    fn filters(sieve: &mut Sieve<'_, Self>) {
        let now = sieve.now;
        sieve.ids("externalTaskId", Condition::id_among);
        sieve.column("topicName", Self::topic());
        sieve.column("workerId", Self::holder());
        sieve.column("priority", Self::priority());
        sieve.flag("locked", || is_locked(now));
        sieve.flag("notLocked", || is_locked(now).negated());
        sieve.via(|bound| is_held_back().and(bound), |sieve| sieve.column("lockExpiration", Self::available_at()));
        sieve.flag("noRetriesLeft", || Self::retries().is(0_u32));
        sieve.flag("withRetriesLeft", has_retries);
        sieve.suspension(Self::suspended());
        sieve.variables("processVariables", Holder::Instance);
        sieve.wait("");
    }

    fn sorts() -> Vec<Sort<Self>> {
        let by_column = [
            Sort::key("id", Self::root()),
            Sort::in_root("processInstanceId", "processInstanceId", Self::root()),
            Sort::column("taskPriority", "priority", Self::priority()),
            Sort::column("createTime", "createTime", Self::created_at()),
        ];
        Sort::fields(&["lockExpirationTime", "processDefinitionId", "processDefinitionKey", "tenantId"])
            .chain(by_column)
            .collect()
    }

    async fn items(page: &Page<'_, Self::Row>) -> Result<Vec<Item>, Error> {
        Ok(page.each(show_task))
    }
}

pub(super) fn show_task(row: &ExternalTaskRow, definition: Option<&Definition>) -> Value {
    let held_back = row.holder.is_some() || row.failures > 0;
    json!({
        "id": row.id(), "activityId": row.node,
        "activityInstanceId": row.execution_id().map(|token| wire::activity_instance_id(&row.node, token)),
        "errorMessage": row.error, "executionId": row.execution_id(),
        "lockExpirationTime": held_back.then(|| wire::date(row.available_at)), "createTime": wire::date(row.created_at),
        "processDefinitionId": definition.map(|definition| definition.info.long_id()),
        "processDefinitionKey": definition.map(|definition| &definition.info.key),
        "processDefinitionVersionTag": definition.map(|definition| &definition.graph.version_tag),
        "processInstanceId": row.instance_id(), "retries": row.retries, "suspended": row.suspended, "workerId": row.holder,
        "topicName": row.topic, "tenantId": wire::tenant(&row.tenant), "priority": row.priority,
        "businessKey": row.business_key,
    })
}
