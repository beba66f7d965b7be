//! Acting on an approval: fetching, beginning, reporting and reconciling.

use std::time::Duration;

use axum::Json;
use paraf_engine::commands::{self, Begin, ExtendLease, ReadAttempts, Reconcile, Report, RetryExecution};
use paraf_engine::{FetchApproved, approval};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Nothing, Target, respond};
use super::files::digest;
use super::openapi::Once;
use super::problem::{Answer, Problem};
use super::request_view::{ApprovalRequest, Remark, change};
use super::requests::RequestDetail;
use super::wire::{Time, each, mirror};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(fetch_approved))
        .routes(routes!(begin_execution))
        .routes(routes!(extend_attempt))
        .routes(routes!(report_attempt))
        .routes(routes!(list_attempts))
        .routes(routes!(reconcile_request))
        .routes(routes!(retry_execution))
}

mirror!(#[serde(rename_all = "kebab-case")] Outcome of approval::Outcome { Done, NoEffect, Refused, Unknown });
mirror!(#[serde(rename_all = "lowercase")] Witness of approval::Witness { Executor, Probe, Operator });

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ApprovedFetch {
    /// The codes of approval definitions.
    definitions: Vec<String>,
    /// Defaults to 1.
    #[schema(minimum = 1, maximum = 100)]
    max: Option<usize>,
    /// How long to wait if there is nothing yet.
    #[serde(default)]
    #[schema(maximum = 300)]
    wait_seconds: u32,
}

#[derive(Serialize, ToSchema)]
struct Offers {
    items: Vec<RequestDetail>,
}

/// Fetch approved requests that the caller may begin. Other fetches pass them over for 30 seconds
#[utoipa::path(post, path = "/executions/fetch", tag = "execution", request_body = ApprovedFetch,
    responses((status = OK, body = Offers)))]
async fn fetch_approved(call: Call, Body(body): Body<ApprovedFetch>) -> Answer<Json<Offers>> {
    let wait = Duration::from_secs(body.wait_seconds.into());
    let fetch = FetchApproved { definitions: each(body.definitions), most: body.max.unwrap_or(1), wait };
    Ok(Json(Offers { items: each(call.engine.fetch_approved(&call.caller, &fetch).await?) }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Beginning {
    /// As it is now. It may be left out where the definition names a source.
    #[schema(value_type = Option<std::collections::BTreeMap<String, Value>>)]
    #[serde(default, deserialize_with = "super::document::unambiguous")]
    document: Value,
    /// The SHA-256 of each of its files. They default to those that were submitted.
    attachments: Option<Vec<String>>,
    /// For an operator, who needs a reason.
    #[serde(default)]
    manual: bool,
    reason: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Permit {
    /// The token to extend and report with.
    attempt: String,
    /// The same on every attempt: the idempotency key for the outside service.
    operation_id: String,
    lease_until: Time,
    /// True where this is the stored reply to an idempotency key. The action may have been taken already.
    repeated: bool,
    request: ApprovalRequest,
}

async fn permit(call: Call, command: impl commands::Repeatable<Reply = commands::Permit>) -> Answer {
    let replied = call.0.write(command).await?;
    let repeated = replied.repeated;
    Ok(respond(replied, |commands::Permit { attempt, lease_until, request }| {
        let (attempt, operation_id) = (attempt.to_string(), request.submission.operation_id.to_string());
        Json(Permit { attempt, operation_id, lease_until: Time(lease_until), repeated, request: request.into() })
    }))
}

/// Begin the one execution that an approval permits
#[utoipa::path(post, path = "/requests/{id}/begin", tag = "execution", params(("id" = String, Path), Once),
    request_body = Beginning, responses((status = OK, body = Permit)))]
async fn begin_execution(call: Call, Target(request): Target, Body(body): Body<Beginning>) -> Answer {
    let Beginning { document, attachments, manual, reason } = body;
    let hash = |hex| digest(hex).ok_or_else(|| Problem::invalid("each of `attachments` is 64 hexadecimal digits"));
    let attachments = attachments.map(|all| all.into_iter().map(hash).collect()).transpose()?;
    let document = Some(document).filter(|document| !document.is_null());
    permit(call, Begin { request, document, attachments, manual, reason }).await
}

/// Have an attempt's lease run from now
#[utoipa::path(post, path = "/attempts/{id}/extend", tag = "execution", params(("id" = String, Path), Once),
    responses((status = OK, body = Permit)))]
async fn extend_attempt(call: Call, Target(attempt): Target, _: Body<Nothing>) -> Answer {
    permit(call, ExtendLease { attempt }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct AttemptReport {
    outcome: Outcome,
    reason: Option<String>,
    /// Stored with the attempt.
    result: Option<Value>,
}

/// Report what became of an attempt, however late. It is safe to repeat
#[utoipa::path(post, path = "/attempts/{id}/report", tag = "execution", params(("id" = String, Path), Once),
    request_body = AttemptReport, responses((status = OK, body = ApprovalRequest)))]
async fn report_attempt(call: Call, Target(attempt): Target, Body(body): Body<AttemptReport>) -> Answer {
    let AttemptReport { outcome, reason, result } = body;
    change(call, Report { attempt, outcome: outcome.into(), reason, status: None, result }).await
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    id: String,
    /// Null for the engine.
    by: Option<String>,
    manual: bool,
    begun_at: Time,
    lease_until: Time,
    /// The one that counts. Null until something has been said of it.
    outcome: Option<Outcome>,
    /// Who said so.
    witness: Option<Witness>,
    /// That of a target's reply.
    status: Option<u16>,
}

#[derive(Serialize, ToSchema)]
struct AttemptDetail {
    #[serde(flatten)]
    attempt: Attempt,
    /// What its executor said. `reason` and `result` came with that.
    reported: Option<Outcome>,
    reason: Option<String>,
    result: Option<Value>,
    check: Option<AttemptCheck>,
}

/// The last that a probe or an operator said of an attempt.
#[derive(Serialize, ToSchema)]
struct AttemptCheck {
    outcome: Outcome,
    witness: Witness,
    reason: Option<String>,
    result: Option<Value>,
}

#[derive(Serialize, ToSchema)]
struct Attempts {
    items: Vec<AttemptDetail>,
}

impl From<approval::Attempt> for Attempt {
    fn from(attempt: approval::Attempt) -> Self {
        Self {
            id: attempt.id.to_string(),
            manual: attempt.manual,
            begun_at: Time(attempt.begun_at),
            lease_until: Time(attempt.lease_until),
            outcome: attempt.outcome().map(Into::into),
            witness: attempt.finding().map(|finding| finding.witness.into()),
            status: attempt.report.and_then(|report| report.status),
            by: attempt.by.map(Into::into),
        }
    }
}

impl From<commands::AttemptView> for AttemptDetail {
    fn from(commands::AttemptView { attempt, report, check }: commands::AttemptView) -> Self {
        Self {
            reported: attempt.reported().map(Into::into),
            reason: report.reason,
            result: report.result,
            check: attempt.check.as_ref().map(|finding| AttemptCheck {
                outcome: finding.outcome.into(),
                witness: finding.witness.into(),
                reason: check.reason,
                result: check.result,
            }),
            attempt: attempt.into(),
        }
    }
}

/// List a request's attempts with their replies, oldest first
#[utoipa::path(get, path = "/requests/{id}/attempts", tag = "execution", params(("id" = String, Path)),
    responses((status = OK, body = Attempts)))]
async fn list_attempts(call: Call, Target(request): Target) -> Answer<Json<Attempts>> {
    Ok(Json(Attempts { items: each(call.execute(ReadAttempts { request }).await?) }))
}

#[derive(Deserialize, PartialEq, ToSchema)]
#[serde(rename_all = "kebab-case")]
enum FoundOutcome {
    Done,
    NoEffect,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Reconciliation {
    outcome: FoundOutcome,
    #[schema(required, nullable = false)]
    reason: Option<String>,
}

/// Say what became of an unknown outcome. Where that permits another attempt, a second operator must confirm it
#[utoipa::path(post, path = "/requests/{id}/reconcile", tag = "execution", params(("id" = String, Path), Once),
    request_body = Reconciliation, responses((status = OK, body = ApprovalRequest)))]
async fn reconcile_request(call: Call, Target(request): Target, Body(body): Body<Reconciliation>) -> Answer {
    change(call, Reconcile { request, took_effect: body.outcome == FoundOutcome::Done, reason: body.reason }).await
}

/// Lift what holds an approved request back
#[utoipa::path(post, path = "/requests/{id}/retry", tag = "execution", params(("id" = String, Path), Once),
    request_body = Remark, responses((status = OK, body = ApprovalRequest)))]
async fn retry_execution(call: Call, Target(request): Target, Body(body): Body<Remark>) -> Answer {
    change(call, RetryExecution { request, reason: body.reason }).await
}
