//! Submitting, finding and cancelling approval requests.

use std::collections::BTreeMap;

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::commands::{CancelRequest, ReadRequest, Submit, Submitted};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Target};
use super::files::NewFile;
use super::openapi::Once;
use super::problem::Answer;
use super::request_view::ApprovalRequest;
use super::wire::each;

const MOST_DECIDERS: usize = 100;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(submit_request)).routes(routes!(get_request)).routes(routes!(cancel_request))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Submission {
    /// The code of the approval definition.
    definition: String,
    document_id: String,
    /// Defaults to 1.
    #[schema(minimum = 1)]
    revision: Option<u64>,
    /// Its numbers are kept exactly as they are written.
    #[schema(value_type = BTreeMap<String, Value>)]
    #[serde(deserialize_with = "super::document::unambiguous")]
    document: Value,
    /// They are part of what is approved.
    #[serde(default)]
    attachments: Vec<NewFile>,
    /// Who made the document, if not the caller. They cannot approve it.
    created_by: Option<String>,
    /// Who else changed it. They cannot approve it either.
    #[serde(default)]
    editors: Vec<String>,
    /// Defaults to the request's id.
    correlation_id: Option<String>,
}

/// Submit a revision of a document for approval
#[utoipa::path(post, path = "/requests", tag = "requests", params(Once), request_body = Submission, responses(
    (status = CREATED, body = ApprovalRequest),
    (status = OK, body = ApprovalRequest, description = "This revision had already been submitted"),
))]
async fn submit_request(call: Call, Body(body): Body<Submission>) -> Answer {
    let submit = Submit {
        definition: body.definition.into(),
        document_id: body.document_id.into(),
        revision: body.revision.unwrap_or(1),
        document: body.document,
        attachments: body.attachments.into_iter().map(NewFile::read).collect::<Answer<_>>()?,
        created_by: body.created_by.map(Into::into),
        editors: each(body.editors),
        correlation_id: body.correlation_id.map(Into::into),
    };
    call.write(submit, |Submitted { request, created }| {
        (if created { StatusCode::CREATED } else { StatusCode::OK }, Json(ApprovalRequest::from(request)))
    })
    .await
}

#[derive(Serialize, ToSchema)]
struct RequestDetail {
    #[serde(flatten)]
    request: ApprovalRequest,
    /// Null once it has been erased. A sensitive field that the caller does not need holds `***`.
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    document: Value,
    erased: bool,
    /// By the id of each open task.
    deciders: BTreeMap<String, Deciders>,
}

/// Who may decide a step now.
#[derive(Serialize, ToSchema)]
struct Deciders {
    count: usize,
    /// The first 100, in the order of their ids.
    users: Vec<String>,
}

/// Read a request with its document
#[utoipa::path(get, path = "/requests/{id}", tag = "requests", params(("id" = String, Path)),
    responses((status = OK, body = RequestDetail)))]
async fn get_request(call: Call, Target(request): Target) -> Answer<Json<RequestDetail>> {
    let detail = call.execute(ReadRequest { request }).await?;
    let deciders = detail.deciders.into_iter().map(|(task, users)| {
        (task.to_string(), Deciders { count: users.len(), users: each(users.into_iter().take(MOST_DECIDERS)) })
    });
    let (erased, document) = (detail.document.is_null(), detail.document);
    Ok(Json(RequestDetail { request: detail.request.into(), document, erased, deciders: deciders.collect() }))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Withdrawal {
    /// For an operator: the id of the request that this one repeats.
    duplicate_of: Option<String>,
    #[schema(required, nullable = false)]
    reason: Option<String>,
}

/// Cancel a request
#[utoipa::path(post, path = "/requests/{id}/cancel", tag = "requests", params(("id" = String, Path), Once),
    request_body = Withdrawal, responses((status = OK, body = ApprovalRequest)))]
async fn cancel_request(call: Call, Target(request): Target, Body(body): Body<Withdrawal>) -> Answer {
    let duplicate_of = body.duplicate_of.map(|id| id.parse()).transpose()?;
    super::request_view::change(call, CancelRequest { request, duplicate_of, reason: body.reason }).await
}
