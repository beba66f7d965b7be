//! The cleanup by time to live. It is a chore of the engine's, which is shown here as Camunda's job.

use axum::Json;
use paraf_engine::commands::OrderCleanup;
use paraf_engine::{Permission, Time};
use serde_json::{Value, json};

use crate::engine_rest::error::Answer;
use crate::engine_rest::extract::{Parameters, Signed};
use crate::engine_rest::wire;

/// Answers when the caller's tenants are clean.
pub(super) async fn run(Signed(session): Signed, mut parameters: Parameters) -> Answer {
    let (engine, at_once) = (&session.engine, parameters.flag("immediatelyDue", true)?);
    session.write(OrderCleanup).await?;
    if !at_once {
        return Ok(Json(show(engine.next_cleanup())));
    }
    engine.clean_history(&engine.with_access(&session.caller, |access| Ok(access.tenants())).await?).await?;
    Ok(Json(show(engine.store().now())))
}

/// There is no window: it runs around the clock.
pub(super) async fn configuration(Signed(session): Signed) -> Answer {
    session.engine.authorize(&session.caller, Permission::Inspect).await?;
    Ok(Json(json!({ "batchWindowStartTime": null, "batchWindowEndTime": null, "enabled": true })))
}

pub(super) async fn job(Signed(session): Signed) -> Answer {
    session.engine.authorize(&session.caller, Permission::Inspect).await?;
    Ok(Json(show(session.engine.next_cleanup())))
}

pub(super) async fn jobs(signed: Signed) -> Answer {
    Ok(Json(json!([job(signed).await?.0])))
}

fn show(due: Time) -> Value {
    json!({
        "id": OrderCleanup::JOB, "dueDate": wire::date(due), "retries": 1, "suspended": false, "priority": 0,
        "jobDefinitionId": null, "processInstanceId": null, "executionId": null, "processDefinitionId": null,
        "processDefinitionKey": null, "exceptionMessage": null, "failedActivityId": null, "tenantId": null,
        "createTime": null, "batchId": null,
    })
}
