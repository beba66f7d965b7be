//! The operations queue.

use axum::Json;
use paraf_engine::approval::Measure;
use paraf_engine::commands;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::case_view::CaseSummary;
use super::list_filters::OperationQuery;
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::request_view::RequestSummary;
use super::wire::{Time, each};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_operations))
}

/// A request that is blocked, or approved and not yet executed.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Operation {
    request: RequestSummary,
    definition: String,
    /// A block's code, or `CORRECTION_WAITING`, `AWAITING_EXECUTOR`, `RETRYING`, `EXECUTING` or `PROBING`.
    waits_for: String,
    /// The same, for people.
    why: String,
    /// Whether it will not move without a person.
    stuck: bool,
    since: Time,
    expires_at: Option<Time>,
    /// When it is next offered, sent or probed, after a pause.
    next_try_at: Option<Time>,
    case: Option<CaseSummary>,
    /// The most fitting first.
    actions: Vec<OperatorAction>,
}

#[derive(Serialize, ToSchema)]
struct OperatorAction {
    action: &'static str,
    description: &'static str,
    method: &'static str,
    /// Below `/api/v1`.
    path: String,
}

impl From<commands::Operation> for Operation {
    fn from(commands::Operation { request, waiting, measures }: commands::Operation) -> Self {
        Self {
            waits_for: waiting.hindrance.to_string(),
            why: waiting.why,
            stuck: waiting.hindrance.needs_a_person(),
            since: Time(waiting.since),
            expires_at: request.expires_at.map(Time),
            next_try_at: request.execution.not_before.map(Time),
            case: waiting.case.map(|case| CaseSummary::of(request.id.root, &case)),
            actions: each(measures),
            definition: request.submission.definition_code.to_string(),
            request: (&request).into(),
        }
    }
}

impl From<Measure> for OperatorAction {
    fn from(measure: Measure) -> Self {
        let (collection, id, action, description) = match measure {
            Measure::Confirm(id) => ("corrections", id, "confirm", "Confirm the correction, as a second operator"),
            Measure::Decline(id) => ("corrections", id, "decline", "Decline the correction"),
            Measure::Reassign(id) => {
                ("tasks", id, "reassign", "Give the task to somebody else, or put the directory right")
            }
            Measure::RetryService(id) => ("tasks", id, "retry", "Open the service step afresh"),
            Measure::FailService(id) => ("tasks", id, "fail", "Give the service step up"),
            Measure::MoveToVersion(id) => {
                ("requests", id, "move", "Move it to a version in which the rule is put right")
            }
            Measure::Reconcile(id) => {
                ("requests", id, "reconcile", "Look in the business system, and say what happened")
            }
            Measure::Retry(id) => ("requests", id, "retry", "Have it tried again now"),
            Measure::ExecuteByHand(id) => ("requests", id, "begin", "Begin with `manual`, do it by hand, and report"),
            Measure::Cancel(id) => ("requests", id, "cancel", "Cancel the request"),
            Measure::WorkOnCase(id) => {
                return Self {
                    action: "case",
                    description: "Work on its case",
                    method: "GET",
                    path: format!("/cases/{id}"),
                };
            }
        };
        Self { action, description, method: "POST", path: format!("/{collection}/{id}/{action}") }
    }
}

/// List the requests that are blocked, or approved and not yet executed, with why each waits and what can be done
#[utoipa::path(get, path = "/operations", tag = "execution", params(OperationQuery, Window),
    responses((status = OK, body = Page<Operation>)))]
async fn list_operations(Listing(call, window, query): Listing<OperationQuery>) -> Answer<Json<Page<Operation>>> {
    Ok(Json(call.engine.operations(&call.caller, query.filter()?, window.paging()?).await?.into()))
}
