//! Operators' corrections.

use axum::Json;
use paraf_engine::commands::{
    AttachEvidence, Correction, ProposeCorrection, Reassign, RepairService, SettleCorrection,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Named, Target};
use super::files::NewFile;
use super::openapi::Once;
use super::problem::{Answer, Problem};
use super::request_view::{ApprovalRequest, Remark, change};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(reassign_task))
        .routes(routes!(reassign_all))
        .routes(routes!(retry_service))
        .routes(routes!(fail_service))
        .routes(routes!(attach_evidence))
        .routes(routes!(reopen_step))
        .routes(routes!(move_request))
        .routes(routes!(confirm_correction))
        .routes(routes!(decline_correction))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Reassignment {
    to: String,
    /// In a quorum, whose vote moves.
    from: Option<String>,
    #[schema(required, nullable = false)]
    reason: Option<String>,
}

/// Give an approval task to somebody else
#[utoipa::path(post, path = "/tasks/{id}/reassign", tag = "corrections", params(("id" = String, Path), Once),
    request_body = Reassignment, responses((status = OK, body = ApprovalRequest)))]
async fn reassign_task(call: Call, Target(task): Target, Body(body): Body<Reassignment>) -> Answer {
    change(call, Reassign { task, from: body.from.map(Into::into), to: body.to.into(), reason: body.reason }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Succession {
    to: String,
    #[schema(required, nullable = false)]
    reason: Option<String>,
}

#[derive(Default, Serialize, ToSchema)]
struct HandedOver {
    /// The ids of the tasks that moved.
    reassigned: Vec<String>,
    refused: Vec<RefusedTask>,
}

#[derive(Serialize, ToSchema)]
struct RefusedTask {
    task: String,
    problem: Problem,
}

/// Reassign all tasks of approvals and cases that depend on one person
#[utoipa::path(post, path = "/users/{id}/reassign", tag = "corrections", params(("id" = String, Path)),
    request_body = Succession, responses((status = OK, body = HandedOver)))]
async fn reassign_all(call: Call, Named(from): Named, Body(body): Body<Succession>) -> Answer<Json<HandedOver>> {
    let mut reply = HandedOver::default();
    for (task, outcome) in call.engine.reassign_all(&call.caller, from.into(), body.to.into(), body.reason).await? {
        match outcome {
            Ok(()) => reply.reassigned.push(task.to_string()),
            Err(error) => reply.refused.push(RefusedTask { task: task.to_string(), problem: error.into() }),
        }
    }
    Ok(Json(reply))
}

/// Open a service step afresh
#[utoipa::path(post, path = "/tasks/{id}/retry", tag = "corrections", params(("id" = String, Path), Once),
    request_body = Remark, responses((status = OK, body = ApprovalRequest)))]
async fn retry_service(call: Call, Target(task): Target, Body(body): Body<Remark>) -> Answer {
    change(call, RepairService { task, retry: true, reason: body.reason }).await
}

/// Give a service step up
#[utoipa::path(post, path = "/tasks/{id}/fail", tag = "corrections", params(("id" = String, Path), Once),
    request_body = Remark, responses((status = OK, body = ApprovalRequest)))]
async fn fail_service(call: Call, Target(task): Target, Body(body): Body<Remark>) -> Answer {
    change(call, RepairService { task, retry: false, reason: body.reason }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NewEvidence {
    file: NewFile,
    #[schema(required, nullable = false)]
    reason: Option<String>,
}

/// Attach evidence that was missing
#[utoipa::path(post, path = "/requests/{id}/evidence", tag = "corrections", params(("id" = String, Path), Once),
    request_body = NewEvidence, responses((status = OK, body = ApprovalRequest)))]
async fn attach_evidence(call: Call, Target(request): Target, Body(body): Body<NewEvidence>) -> Answer {
    change(call, AttachEvidence { request, attachment: body.file.read()?, reason: body.reason }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Reopening {
    /// The key of a step that has been decided.
    step: String,
    #[schema(required, nullable = false)]
    reason: Option<String>,
}

/// Propose to reopen a decided step
#[utoipa::path(post, path = "/requests/{id}/reopen", tag = "corrections", params(("id" = String, Path), Once),
    request_body = Reopening, responses((status = OK, body = ApprovalRequest)))]
async fn reopen_step(call: Call, Target(request): Target, Body(body): Body<Reopening>) -> Answer {
    let correction = Correction::Reopen(body.step.into());
    change(call, ProposeCorrection { request, correction, reason: body.reason }).await
}

/// Propose to move a request to its definition's current version
#[utoipa::path(post, path = "/requests/{id}/move", tag = "corrections", params(("id" = String, Path), Once),
    request_body = Remark, responses((status = OK, body = ApprovalRequest)))]
async fn move_request(call: Call, Target(request): Target, Body(body): Body<Remark>) -> Answer {
    change(call, ProposeCorrection { request, correction: Correction::MoveToCurrentVersion, reason: body.reason }).await
}

/// Confirm another operator's correction
#[utoipa::path(post, path = "/corrections/{id}/confirm", tag = "corrections", params(("id" = String, Path), Once),
    responses((status = OK, body = ApprovalRequest)))]
async fn confirm_correction(call: Call, Target(correction): Target, _: Body<super::call::Nothing>) -> Answer {
    change(call, SettleCorrection { correction, confirm: true, reason: None }).await
}

/// Decline or withdraw a proposed correction
#[utoipa::path(post, path = "/corrections/{id}/decline", tag = "corrections", params(("id" = String, Path), Once),
    request_body = Remark, responses((status = OK, body = ApprovalRequest)))]
async fn decline_correction(call: Call, Target(correction): Target, Body(body): Body<Remark>) -> Answer {
    change(call, SettleCorrection { correction, confirm: false, reason: body.reason }).await
}
