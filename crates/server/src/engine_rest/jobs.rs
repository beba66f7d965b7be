//! Jobs.

use axum::http::StatusCode;
use paraf_engine::catalog::Definition;
use paraf_engine::commands::AdjustWork;
use paraf_engine::process::Job;
use paraf_engine::rows::JobRow;
use paraf_engine::{Condition, Error, Leased};
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Body, Signed};
use super::operations::Operations;
use super::query::{self, Item, Page, Resource, Sieve, Sort};
use super::{job_definitions, wire};

pub(super) fn operations() -> Operations {
    Operations::default()
        .searched::<JobRow>("/job")
        .get("/job/{id}", query::one::<JobRow>)
        .post("/job/{id}/execute", execute)
        .put("/job/{id}/retries", set_job_retries)
}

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
    session.write(AdjustWork::retries(of, id.parse()?, body.retries)).await?;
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
        sieve.via(|node| Self::error().is_set().and(node), |sieve| sieve.column("failedActivityId", Self::node()));
        sieve.fields(&["jobDefinitionId"]);
        sieve.suspension(Self::suspended());
        sieve.wait("includeJobsWithoutTenantId");
    }

    fn sorts() -> Vec<Sort<Self>> {
        let named = [
            Sort::field("jobId", "id"),
            Sort::column("jobDueDate", "dueDate", Self::due_at()),
            Sort::column("jobPriority", "priority", Self::priority()),
            Sort::column("jobRetries", "retries", Self::retries()),
        ];
        Sort::fields(&["executionId", "processInstanceId", "processDefinitionId", "processDefinitionKey", "tenantId"])
            .chain(named)
            .collect()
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
        "failedActivityId": row.error.as_ref().map(|_| &row.node), "retries": row.retries,
        "dueDate": wire::date(row.due_at), "suspended": row.suspended, "priority": row.priority,
        "tenantId": wire::tenant(&row.tenant), "createTime": wire::date(row.created_at), "batchId": null,
    })
}
