//! The progress of a batch.

use axum::Json;
use paraf_engine::commands::{BatchView, ReadBatchFailures, ReadBatches};
use paraf_engine::{Error, Id};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Call, Target};
use super::problem::Answer;
use super::wire::Time;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_batch))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Batch {
    id: String,
    kind: String,
    total: u32,
    /// The failed among them too.
    done: u32,
    failed: u32,
    per_second: Option<u32>,
    suspended: bool,
    created_at: Time,
    ended_at: Option<Time>,
    /// The first of them.
    failures: Vec<BatchFailure>,
}

#[derive(Serialize, ToSchema)]
struct BatchFailure {
    /// The instance, job or external task.
    id: String,
    message: String,
}

/// Read how far a batch has come, and what failed
#[utoipa::path(get, path = "/batches/{id}", tag = "operations", params(("id" = String, Path)),
    responses((status = OK, body = Batch)))]
async fn get_batch(call: Call, Target(id): Target) -> Answer<Json<Batch>> {
    let view = call.execute(ReadBatches { batches: vec![id.root] }).await?.pop().filter(|_| id.n == 0);
    let view = view.ok_or_else(|| Error::not_found("batch", id))?;
    Ok(Json(Batch::of(view, call.execute(ReadBatchFailures { batch: id.root }).await?)))
}

impl Batch {
    pub fn of(BatchView { id, batch, .. }: BatchView, failures: Vec<(Id, String)>) -> Self {
        Self {
            id: id.to_string(),
            kind: batch.plan.kind.into(),
            total: batch.plan.total,
            done: batch.done,
            failed: batch.failed,
            per_second: batch.plan.per_second,
            suspended: batch.suspended,
            created_at: Time(batch.created_at),
            ended_at: batch.ended_at.map(Time),
            failures: failures.into_iter().map(|(id, message)| BatchFailure { id: id.to_string(), message }).collect(),
        }
    }
}
