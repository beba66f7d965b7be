//! Jobs.

use axum::http::StatusCode;
use axum::response::Response;
use paraf_engine::catalog::Definition;
use paraf_engine::commands::{AdjustWork, Adjustment};
use paraf_engine::process::{Incident, Job};
use paraf_engine::rows::JobRow;
use paraf_engine::{Code, Condition, Error, Leased};
use serde::Deserialize;
use serde_json::{Value, json};

use super::bulk::Retries;
use super::error::Answer;
use super::extract::{At, Body, Parameters, Signed};
use super::operations::Operations;
use super::query::{self, Asked, Item, Page, Resource, Sieve, Sort};
use super::{job_definitions, wire};
use crate::request::Session;

pub(super) fn operations() -> Operations {
    Operations::default()
        .searched::<JobRow>("/job")
        .get("/job/{id}", query::one::<JobRow>)
        .post("/job/{id}/execute", execute)
        .put("/job/{id}/retries", |signed, at, body| set_retries(Leased::Job, signed, at, body))
        .put("/job/{id}/priority", |signed, at, body| set_priority(Leased::Job, signed, at, body))
        .put("/job/{id}/duedate", set_due)
        .post("/job/{id}/duedate/recalculate", recalculate)
        .get("/job/{id}/stacktrace", stack_trace)
        .delete("/job/{id}", |signed, at| adjust(Leased::Job, signed, at, Adjustment::Delete))
}

async fn execute(Signed(session): Signed, At(id): At) -> Answer<StatusCode> {
    let Session { engine, caller, idempotency_key: key, .. } = &session;
    // A failure has cost a retry, so it is a reply to be kept too.
    let attempt = async {
        match engine.execute_job(caller, id.parse()?).await {
            Err(error) if error.code != Code::ExecutionFailed => Err(error),
            outcome => Ok(outcome),
        }
    };
    engine.do_once(caller, key.as_deref(), ("execute", &id), attempt).await?.reply?;
    Ok(StatusCode::NO_CONTENT)
}

/// There is no Java stack, so it is the error's message.
async fn stack_trace(Signed(session): Signed, At(id): At) -> Answer<Response> {
    let job = query::find::<JobRow>(&session, &Asked::default(), &id).await?;
    Ok(wire::plain_text(job.shown["exceptionMessage"].as_str().map(str::to_owned)))
}

pub(super) async fn set_retries(of: Leased, signed: Signed, at: At, Body(body): Body<Retries>) -> Answer<StatusCode> {
    adjust(of, signed, at, body.adjustment()?).await
}

#[derive(Deserialize)]
pub(super) struct Priority {
    priority: i64,
}

pub(super) async fn set_priority(of: Leased, signed: Signed, at: At, Body(body): Body<Priority>) -> Answer<StatusCode> {
    adjust(of, signed, at, Adjustment::Priority(body.priority)).await
}

#[derive(Deserialize)]
struct Due {
    /// Without one, the job is due now.
    duedate: Option<String>,
    cascade: Option<bool>,
}

async fn set_due(signed: Signed, at: At, Body(body): Body<Due>) -> Answer<StatusCode> {
    let due = body.duedate.as_deref().map(wire::parse_date).transpose()?;
    adjust(Leased::Job, signed, at, Adjustment::Due { due, cascade: body.cascade == Some(true) }).await
}

async fn recalculate(signed: Signed, at: At, mut parameters: Parameters) -> Answer<StatusCode> {
    adjust(
        Leased::Job,
        signed,
        at,
        Adjustment::Recalculate { from_creation: parameters.flag("creationDateBased", true)? },
    )
    .await
}

async fn adjust(of: Leased, Signed(session): Signed, At(id): At, change: Adjustment) -> Answer<StatusCode> {
    session.write(AdjustWork { of, id: id.parse()?, change }).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl Resource for JobRow {
    type Row = Self;
    const NAME: &str = "job";

    fn filters(sieve: &mut Sieve<'_, Self>) {
        let now = sieve.now;
        sieve.ids("jobId", Condition::id_among);
        sieve.flag("timers", || Self::kind().is(Job::TIMER));
        sieve.flag("messages", || Self::kind().is(Job::TIMER).negated());
        sieve.flag("withException", || Self::error().is_set());
        sieve.flag("noRetriesLeft", || Self::retries().is(0_u32));
        sieve.flag("withRetriesLeft", || Self::retries().above(0_u32));
        sieve.flag("executable", || {
            Self::retries().above(0_u32).and(Self::due_at().at_most(now)).and(Self::suspended().is(false))
        });
        sieve.flag("acquired", || Self::holder().is_set().and(Self::available_at().above(now)));
        sieve.date_bounds("dueDates", Self::due_at());
        sieve.date_bounds("createTimes", Self::created_at());
        sieve.column("exceptionMessage", Self::error());
        sieve.column("priority", Self::priority());
        sieve.near(|sieve| sieve.fields(&["failedActivityId"]), |_| Some(Self::error().is_set()));
        sieve.near(
            |sieve| sieve.fields(&["jobDefinitionId"]),
            |id| id.parse().ok().map(|id: paraf_engine::Id| Self::definition().is(id.root)),
        );
        sieve.suspension(Self::suspended());
        sieve.wait("includeJobsWithoutTenantId");
    }

    fn sorts() -> Vec<Sort<Self>> {
        let named = [
            Sort::key("jobId", Self::root()),
            Sort::in_root("processInstanceId", "processInstanceId", Self::root()),
            Sort::in_root("executionId", "executionId", Self::root()),
            Sort::column("jobDueDate", "dueDate", Self::due_at()),
            Sort::column("jobPriority", "priority", Self::priority()),
            Sort::column("jobRetries", "retries", Self::retries()),
        ];
        Sort::fields(&["processDefinitionId", "processDefinitionKey", "tenantId"]).chain(named).collect()
    }

    async fn items(page: &Page<'_, Self>) -> Result<Vec<Item>, Error> {
        Ok(page.each(show))
    }
}

fn show(row: &JobRow, definition: Option<&Definition>) -> Value {
    json!({
        "id": row.id(), "jobDefinitionId": definition.and_then(|it| job_definitions::id_of(it, &row.node, &row.kind)),
        "processInstanceId": row.instance_id(), "executionId": row.execution_id(),
        "processDefinitionId": definition.map(|definition| definition.info.long_id()),
        "processDefinitionKey": definition.map(|definition| &definition.info.key), "exceptionMessage": row.error,
        "failedActivityId": row.error.as_ref().map(|error| Incident::node_named_by(error).unwrap_or(&row.node)),
        "retries": row.retries,
        "dueDate": wire::date(row.due_at), "suspended": row.suspended, "priority": row.priority,
        "tenantId": wire::tenant(&row.tenant), "createTime": wire::date(row.created_at), "batchId": null,
    })
}
