//! What approvers, requesters and services do on a request's open steps. Each replies with the request.

use axum::Json;
use paraf_engine::Id;
use paraf_engine::approval::Verdict;
use paraf_engine::commands::{self, CallBack, Decide, Intervene, Intervention, ReadResult, TakeBack};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Target};
use super::files::NewFile;
use super::openapi::Once;
use super::problem::Answer;
use super::request_view::{ApprovalRequest, Remark, change};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(approve_task))
        .routes(routes!(reject_task))
        .routes(routes!(request_change))
        .routes(routes!(abstain))
        .routes(routes!(take_back))
        .routes(routes!(ask))
        .routes(routes!(answer))
        .routes(routes!(send_back))
        .routes(routes!(escalate))
        .routes(routes!(add_signer))
        .routes(routes!(call_back))
        .routes(routes!(get_result))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NewDecision {
    /// The revision that the decider saw.
    revision: u64,
    /// Whom a delegate or substitute acts for. Needed only if they are a candidate too, or stand in for several voters.
    r#for: Option<String>,
    /// Needed to reject or to request a change.
    reason: Option<String>,
    reason_code: Option<String>,
    /// Their hashes go into the decision's evidence.
    #[serde(default)]
    attachments: Vec<NewFile>,
}

async fn decide(call: Call, task: Id, verdict: Verdict, body: NewDecision) -> Answer {
    let NewDecision { revision, r#for, reason, reason_code, attachments } = body;
    let attachments = attachments.into_iter().map(NewFile::read).collect::<Answer<_>>()?;
    let (on_behalf_of, reason_code) = (r#for.map(Into::into), reason_code.map(Into::into));
    change(call, Decide { task, revision, verdict, on_behalf_of, reason, reason_code, attachments }).await
}

/// Approve a step
#[utoipa::path(post, path = "/tasks/{id}/approve", tag = "tasks", params(("id" = String, Path), Once),
    request_body = NewDecision, responses((status = OK, body = ApprovalRequest)))]
async fn approve_task(call: Call, Target(task): Target, Body(body): Body<NewDecision>) -> Answer {
    decide(call, task, Verdict::Approve, body).await
}

/// Reject a step
#[utoipa::path(post, path = "/tasks/{id}/reject", tag = "tasks", params(("id" = String, Path), Once),
    request_body = NewDecision, responses((status = OK, body = ApprovalRequest)))]
async fn reject_task(call: Call, Target(task): Target, Body(body): Body<NewDecision>) -> Answer {
    decide(call, task, Verdict::Reject, body).await
}

/// Ask for a change to the document
#[utoipa::path(post, path = "/tasks/{id}/request-change", tag = "tasks", params(("id" = String, Path), Once),
    request_body = NewDecision, responses((status = OK, body = ApprovalRequest)))]
async fn request_change(call: Call, Target(task): Target, Body(body): Body<NewDecision>) -> Answer {
    decide(call, task, Verdict::RequestChange, body).await
}

/// Abstain, and leave a step to the others
#[utoipa::path(post, path = "/tasks/{id}/abstain", tag = "tasks", params(("id" = String, Path), Once),
    request_body = NewDecision, responses((status = OK, body = ApprovalRequest)))]
async fn abstain(call: Call, Target(task): Target, Body(body): Body<NewDecision>) -> Answer {
    decide(call, task, Verdict::Abstain, body).await
}

/// Take back one's own decision, while nobody has acted after it
#[utoipa::path(post, path = "/tasks/{id}/take-back", tag = "tasks", params(("id" = String, Path), Once),
    request_body = Remark, responses((status = OK, body = ApprovalRequest)))]
async fn take_back(call: Call, Target(task): Target, Body(body): Body<Remark>) -> Answer {
    change(call, TakeBack { task, reason: body.reason }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Plea {
    /// The revision that the approver saw.
    revision: u64,
    /// Whom a delegate or substitute acts for.
    r#for: Option<String>,
    /// The question, or why it is escalated.
    reason: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Referral {
    /// The revision that the approver saw.
    revision: u64,
    /// The key of the earlier step, or the id of the signer.
    to: String,
    /// Whom a delegate or substitute acts for.
    r#for: Option<String>,
    /// Needed to send back.
    reason: Option<String>,
}

async fn intervene(call: Call, task: Id, intervention: Intervention, Plea { revision, r#for, reason }: Plea) -> Answer {
    change(call, Intervene { task, revision, intervention, on_behalf_of: r#for.map(Into::into), reason }).await
}

async fn refer(call: Call, task: Id, how: fn(paraf_engine::Name) -> Intervention, body: Referral) -> Answer {
    let Referral { revision, to, r#for, reason } = body;
    intervene(call, task, how(to.into()), Plea { revision, r#for, reason }).await
}

/// Ask the requester a question, which stops the step's clock
#[utoipa::path(post, path = "/tasks/{id}/ask", tag = "tasks", params(("id" = String, Path), Once),
    request_body = Plea, responses((status = OK, body = ApprovalRequest)))]
async fn ask(call: Call, Target(task): Target, Body(body): Body<Plea>) -> Answer {
    intervene(call, task, Intervention::Ask, body).await
}

/// Answer an approver's question
#[utoipa::path(post, path = "/tasks/{id}/answer", tag = "tasks", params(("id" = String, Path), Once),
    request_body = Remark, responses((status = OK, body = ApprovalRequest)))]
async fn answer(call: Call, Target(task): Target, Body(body): Body<Remark>) -> Answer {
    change(call, commands::Answer { task, answer: body.reason }).await
}

/// Escalate a step now
#[utoipa::path(post, path = "/tasks/{id}/escalate", tag = "tasks", params(("id" = String, Path), Once),
    request_body = Plea, responses((status = OK, body = ApprovalRequest)))]
async fn escalate(call: Call, Target(task): Target, Body(body): Body<Plea>) -> Answer {
    intervene(call, task, Intervention::Escalate, body).await
}

/// Send a request back to an earlier step
#[utoipa::path(post, path = "/tasks/{id}/send-back", tag = "tasks", params(("id" = String, Path), Once),
    request_body = Referral, responses((status = OK, body = ApprovalRequest)))]
async fn send_back(call: Call, Target(task): Target, Body(body): Body<Referral>) -> Answer {
    refer(call, task, Intervention::SendBack, body).await
}

/// Add somebody who must approve the step too
#[utoipa::path(post, path = "/tasks/{id}/add-signer", tag = "tasks", params(("id" = String, Path), Once),
    request_body = Referral, responses((status = OK, body = ApprovalRequest)))]
async fn add_signer(call: Call, Target(task): Target, Body(body): Body<Referral>) -> Answer {
    refer(call, task, Intervention::AddSigner, body).await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ServiceAnswer {
    /// One of those in the step's transitions.
    event: String,
    /// Where it is given, it must be the latest.
    revision: Option<u64>,
    /// Stored with the step.
    result: Option<Value>,
}

/// Answer for a service step
#[utoipa::path(post, path = "/tasks/{id}/callback", tag = "tasks", params(("id" = String, Path), Once),
    request_body = ServiceAnswer, responses((status = OK, body = ApprovalRequest)))]
async fn call_back(call: Call, Target(task): Target, Body(body): Body<ServiceAnswer>) -> Answer {
    change(call, CallBack { task, revision: body.revision, event: body.event.into(), result: body.result }).await
}

#[derive(Serialize, ToSchema)]
struct TaskOutcome {
    event: String,
    result: Option<Value>,
}

/// Read how a task was settled, with what a service answered
#[utoipa::path(get, path = "/tasks/{id}/result", tag = "tasks", params(("id" = String, Path)),
    responses((status = OK, body = TaskOutcome)))]
async fn get_result(call: Call, Target(task): Target) -> Answer<Json<TaskOutcome>> {
    let (event, result) = call.execute(ReadResult { task }).await?;
    Ok(Json(TaskOutcome { event: event.into(), result }))
}
