//! Pausing the job executor.

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::Permission;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Nothing, respond};
use super::openapi::Once;
use super::problem::Answer;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_executor)).routes(routes!(pause_executor)).routes(routes!(resume_executor))
}

#[derive(Serialize, ToSchema)]
struct ExecutorState {
    /// On all replicas.
    paused: bool,
    /// Whether the replica that answers takes jobs.
    running: bool,
    /// How many jobs it can run at once.
    slots: u32,
    busy: u32,
}

/// Read whether jobs run
#[utoipa::path(get, path = "/executor", tag = "operations", responses((status = OK, body = ExecutorState)))]
async fn get_executor(call: Call) -> Answer<Json<ExecutorState>> {
    call.engine.authorize(&call.caller, Permission::Inspect).await?;
    call.engine.notice_pause().await?;
    let status = call.engine.executor_status();
    Ok(Json(ExecutorState { paused: status.paused, running: status.running, slots: status.slots, busy: status.busy }))
}

/// Have all replicas take no more jobs, timers, delegates or executions
#[utoipa::path(post, path = "/executor/pause", tag = "operations", params(Once), responses((status = NO_CONTENT)))]
async fn pause_executor(call: Call, _: Body<Nothing>) -> Answer {
    set_paused(call, true).await
}

/// End the pause
#[utoipa::path(post, path = "/executor/resume", tag = "operations", params(Once), responses((status = NO_CONTENT)))]
async fn resume_executor(call: Call, _: Body<Nothing>) -> Answer {
    set_paused(call, false).await
}

async fn set_paused(call: Call, paused: bool) -> Answer {
    let replied = call.engine.pause_jobs(&call.caller, call.idempotency_key.as_deref(), paused).await?;
    Ok(respond(replied, |()| StatusCode::NO_CONTENT))
}
