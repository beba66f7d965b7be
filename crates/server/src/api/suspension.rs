//! Suspending and resuming instances and process definitions.

use axum::http::StatusCode;
use paraf_engine::commands::{Control, SuspendInstance};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Named, Nothing, Target, respond};
use super::openapi::Once;
use super::problem::Answer;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(suspend_instance))
        .routes(routes!(resume_instance))
        .routes(routes!(suspend_definition))
        .routes(routes!(resume_definition))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct DefinitionSuspension {
    /// Whether it applies to the running instances too.
    #[serde(default)]
    instances: bool,
}

/// Suspend a running instance
#[utoipa::path(post, path = "/instances/{id}/suspend", tag = "processes", params(("id" = String, Path), Once),
    responses((status = NO_CONTENT)))]
async fn suspend_instance(call: Call, Target(instance): Target, _: Body<Nothing>) -> Answer {
    call.perform(SuspendInstance { instance, suspended: true }).await
}

/// Let a suspended instance go on
#[utoipa::path(post, path = "/instances/{id}/resume", tag = "processes", params(("id" = String, Path), Once),
    responses((status = NO_CONTENT)))]
async fn resume_instance(call: Call, Target(instance): Target, _: Body<Nothing>) -> Answer {
    call.perform(SuspendInstance { instance, suspended: false }).await
}

/// Keep a version of a process from starting
#[utoipa::path(post, path = "/definitions/{id}/suspend", tag = "definitions", params(("id" = String, Path), Once),
    request_body = DefinitionSuspension, responses((status = NO_CONTENT)))]
async fn suspend_definition(call: Call, Named(id): Named, Body(body): Body<DefinitionSuspension>) -> Answer {
    control(&call, &id, true, body.instances).await
}

/// Let a suspended version of a process start again
#[utoipa::path(post, path = "/definitions/{id}/resume", tag = "definitions", params(("id" = String, Path), Once),
    request_body = DefinitionSuspension, responses((status = NO_CONTENT)))]
async fn resume_definition(call: Call, Named(id): Named, Body(body): Body<DefinitionSuspension>) -> Answer {
    control(&call, &id, false, body.instances).await
}

async fn control(call: &Call, id: &str, suspended: bool, instances: bool) -> Answer {
    let work = call.engine.control(&call.caller, id.parse()?, Control::Suspend(suspended), instances);
    Ok(respond(call.once(("suspend", id, suspended, instances), work).await?, |()| StatusCode::NO_CONTENT))
}
