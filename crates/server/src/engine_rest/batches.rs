//! Batches, running and past.

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::commands::{BatchChange, BatchView, Bulk, ChangeBatch, CreateBatch, ReadBatches};
use paraf_engine::rows::BatchRow;
use paraf_engine::{Condition, Error};
use serde_json::{Value, json};

use super::error::Answer;
use super::extract::{At, Body, Parameters, Signed};
use super::operations::Operations;
use super::query::{self, Item, Page, Resource, Sieve, Sort};
use super::suspension::Suspend;
use super::targets::Targets;
use super::wire;
use crate::request::Session;

struct Batches<const VIEW: u8>;

const PLAIN: u8 = 0;
const WITH_PROGRESS: u8 = 1;
const PAST: u8 = 2;

pub(super) fn operations() -> Operations {
    Operations::default()
        .listed::<Batches<PLAIN>>("/batch")
        .listed::<Batches<WITH_PROGRESS>>("/batch/statistics")
        .listed::<Batches<PAST>>("/history/batch")
        .get("/batch/{id}", query::one::<Batches<PLAIN>>)
        .get("/history/batch/{id}", query::one::<Batches<PAST>>)
        .put("/batch/{id}/suspended", suspend)
        .delete("/batch/{id}", delete)
        .delete("/history/batch/{id}", |signed, at| change(signed, at, BatchChange::Delete { from_history: true }))
}

/// Takes the action in the background, and answers with the batch.
pub(super) async fn begin(
    session: &Session,
    action: Bulk,
    Targets { ids, chosen_by, per_second, .. }: Targets,
) -> Answer {
    let view =
        session.write(CreateBatch { action, targets: ids, chosen_by, per_second, not_before: None }).await?.reply;
    Ok(Json(show(&view, PLAIN)))
}

async fn suspend(signed: Signed, at: At, Body(body): Body<Suspend>) -> Answer<StatusCode> {
    change(signed, at, BatchChange::Suspend(body.suspended)).await
}

async fn delete(signed: Signed, at: At, mut parameters: Parameters) -> Answer<StatusCode> {
    change(signed, at, BatchChange::Delete { from_history: parameters.flag("cascade", false)? }).await
}

async fn change(Signed(session): Signed, At(id): At, change: BatchChange) -> Answer<StatusCode> {
    session.write(ChangeBatch { batch: id.parse()?, change }).await?;
    Ok(StatusCode::NO_CONTENT)
}

impl<const VIEW: u8> Resource for Batches<VIEW> {
    type Row = BatchRow;
    const NAME: &str = "batch";

    fn base() -> Option<Condition<BatchRow>> {
        (VIEW != PAST).then(|| BatchRow::is_current().is(true))
    }

    fn filters(sieve: &mut Sieve<'_, BatchRow>) {
        sieve.ids("batchId", Condition::id_among);
        sieve.column("createdBy", BatchRow::creator());
        sieve.fields(&["type", "suspended", "completed"]);
        sieve.date_field("started", "startTime");
        sieve.flag_field("withFailures", "failing", true);
        sieve.flag_field("withoutFailures", "failing", false);
        sieve.tenant(BatchRow::tenant(), "");
    }

    fn sorts() -> Vec<Sort<BatchRow>> {
        Sort::fields(&["startTime", "endTime", "tenantId"])
            .chain([Sort::column("batchId", "id", BatchRow::root())])
            .collect()
    }

    async fn items(page: &Page<'_, BatchRow>) -> Result<Vec<Item>, Error> {
        let batches: Vec<_> = page.rows.iter().map(|(row, _)| row.root).collect();
        let views = page.session.engine.execute(&page.session.caller, ReadBatches { batches: batches.clone() }).await?;
        let item = |view: &BatchView| {
            let facts = json!({ "failing": view.batch.failed > 0, "completed": view.batch.ended_at.is_some() });
            Some(Item { row: batches.iter().position(|&id| id == view.id)?, shown: show(view, VIEW), facts })
        };
        Ok(views.iter().filter_map(item).collect())
    }
}

/// Camunda does each item in a job, so its counts of jobs are counts of items here.
fn show(BatchView { id, tenant, batch }: &BatchView, view: u8) -> Value {
    let plan = &batch.plan;
    let shown = json!({
        "id": id, "type": plan.kind, "totalJobs": plan.total, "batchJobsPerSeed": 100, "invocationsPerBatchJob": 1,
        "seedJobDefinitionId": null, "monitorJobDefinitionId": null, "batchJobDefinitionId": null,
        "tenantId": wire::tenant(tenant), "createUserId": plan.by, "startTime": wire::date(batch.created_at),
        "executionStartTime": batch.started_at.map(wire::date),
    });
    let current = json!({ "jobsCreated": plan.total, "suspended": batch.suspended });
    let completed = batch.done - batch.failed;
    wire::merged(
        shown,
        match view {
            PAST => json!({ "endTime": batch.ended_at.map(wire::date), "removalTime": null }),
            WITH_PROGRESS => wire::merged(
                current,
                json!({ "remainingJobs": plan.total - completed, "completedJobs": completed, "failedJobs": batch.failed }),
            ),
            _ => current,
        },
    )
}
