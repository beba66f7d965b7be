//! Submitting, finding and cancelling approval requests.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::Until;
use paraf_engine::commands::{self, Brief, BriefView, CancelRequest, FromCase, ReadRequest, Submit, Submitted};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Queried, Target};
use super::changes::ChangedField;
use super::files::NewFile;
use super::openapi::Once;
use super::problem::{Answer, Problem};
use super::request_view::ApprovalRequest;
use super::wire::{each, mirror};

const MOST_DECIDERS: usize = 100;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(submit_request))
        .routes(routes!(get_request))
        .routes(routes!(await_request))
        .routes(routes!(cancel_request))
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
    proposal: Option<ActionProposal>,
    /// The id of a case that it is submitted from, and is to be linked to.
    case: Option<String>,
}

/// What the reviewer needs to know beside the document, which has the proposed values.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ActionProposal {
    /// What fields of the document hold today.
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    #[serde(default, deserialize_with = "super::document::unambiguous")]
    current: Value,
    reason: Option<String>,
    /// Where the data came from.
    #[serde(default)]
    sources: Vec<String>,
    #[serde(default)]
    consequences: Vec<String>,
}

impl ActionProposal {
    fn read(self) -> Answer<Brief> {
        let Self { current, reason, sources, consequences } = self;
        let current = match current {
            Value::Object(fields) => fields,
            Value::Null => Default::default(),
            _ => return Err(Problem::invalid("`proposal.current` must be an object with fields of the document")),
        };
        Ok(Brief { current, reason, sources, consequences })
    }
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
        brief: body.proposal.map(ActionProposal::read).transpose()?,
        created_by: body.created_by.map(Into::into),
        editors: each(body.editors),
        correlation_id: body.correlation_id.map(Into::into),
    };
    let show = |Submitted { request, created }| {
        (if created { StatusCode::CREATED } else { StatusCode::OK }, Json(ApprovalRequest::from(request)))
    };
    match body.case {
        Some(case) => call.write(FromCase { case: case.parse()?, start: submit }, show).await,
        None => call.write(submit, show).await,
    }
}

#[derive(Serialize, ToSchema)]
pub struct RequestDetail {
    #[serde(flatten)]
    request: ApprovalRequest,
    /// Null once it has been erased. A sensitive field that the caller does not need holds `***`.
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    document: Value,
    erased: bool,
    /// By the id of each open task.
    deciders: BTreeMap<String, Deciders>,
    proposal: Option<ShownProposal>,
    /// How the document was found to differ when it was to be executed.
    differences: Vec<ChangedField>,
}

#[derive(Serialize, ToSchema)]
struct ShownProposal {
    #[serde(flatten)]
    proposal: ActionProposal,
    /// From `current` to the document.
    changes: Vec<ChangedField>,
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
    Ok(Json(call.execute(ReadRequest { request }).await?.into()))
}

impl From<commands::RequestDetail> for RequestDetail {
    fn from(
        commands::RequestDetail { request, document, deciders, brief, differences }: commands::RequestDetail,
    ) -> Self {
        let deciders = deciders.into_iter().map(|(task, users)| {
            (task.to_string(), Deciders { count: users.len(), users: each(users.into_iter().take(MOST_DECIDERS)) })
        });
        let proposal = brief.map(|BriefView { brief, changes }| {
            let Brief { current, reason, sources, consequences } = brief;
            ShownProposal {
                proposal: ActionProposal { current: current.into(), reason, sources, consequences },
                changes: each(changes),
            }
        });
        Self {
            request: request.into(),
            erased: document.is_null(),
            document,
            deciders: deciders.collect(),
            proposal,
            differences: each(differences),
        }
    }
}

mirror!(#[serde(rename_all = "lowercase")] Milestone of Until { Decided, Finished });

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Patience {
    /// `decided`: it is no longer pending. `finished`, the default: it has ended, or its execution needs an operator.
    #[param(inline)]
    until: Option<Milestone>,
    /// Defaults to 30.
    #[param(maximum = 300)]
    wait_seconds: Option<u32>,
}

#[derive(Serialize, ToSchema)]
struct AwaitedRequest {
    /// False where the wait ran out first.
    reached: bool,
    #[serde(flatten)]
    request: RequestDetail,
}

/// Wait for a request's outcome
#[utoipa::path(get, path = "/requests/{id}/outcome", tag = "requests", params(("id" = String, Path), Patience),
    responses((status = OK, body = AwaitedRequest)))]
async fn await_request(Queried(call, patience): Queried<Patience>, Target(id): Target) -> Answer<Json<AwaitedRequest>> {
    let (until, wait) = (patience.until.map_or(Until::Finished, Into::into), patience.wait_seconds.unwrap_or(30));
    let (detail, reached) =
        call.engine.await_request(&call.caller, id, until, Duration::from_secs(wait.into())).await?;
    Ok(Json(AwaitedRequest { reached, request: detail.into() }))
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
