//! The lists of tasks, requests, cases, decisions and corrections.

use axum::Json;
use paraf_engine::worklists::{Act, ListedCase};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::audit::{AuditEvent, event};
use super::list_filters::{CaseQuery, CorrectionQuery, DecisionQuery, RequestQuery, TaskQuery};
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::request_view::{ApprovalRequest, BlockCode, RequestSummary};
use super::tasks::Task;
use super::wire::Time;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_tasks))
        .routes(routes!(list_requests))
        .routes(routes!(list_cases))
        .routes(routes!(list_approval_decisions))
        .routes(routes!(list_corrections))
}

/// List open tasks, oldest first: by default those that the caller may act on now
#[utoipa::path(get, path = "/tasks", tag = "tasks", params(TaskQuery, Window),
    responses((status = OK, body = Page<Task>)))]
async fn list_tasks(Listing(call, window, query): Listing<TaskQuery>) -> Answer<Json<Page<Task>>> {
    Ok(Json(call.engine.tasks(&call.caller, query.filter()?, window.paging()?).await?.into()))
}

/// List the requests that the caller made, acted on or may audit: newest first, or with a currency highest first
#[utoipa::path(get, path = "/requests", tag = "requests", params(RequestQuery, Window),
    responses((status = OK, body = Page<ApprovalRequest>)))]
async fn list_requests(Listing(call, window, query): Listing<RequestQuery>) -> Answer<Json<Page<ApprovalRequest>>> {
    Ok(Json(call.engine.requests(&call.caller, query.filter()?, window.paging()?).await?.into()))
}

/// List the cases that blocked requests have opened, newest document first
#[utoipa::path(get, path = "/cases", tag = "requests", params(CaseQuery, Window),
    responses((status = OK, body = Page<Case>)))]
async fn list_cases(Listing(call, window, query): Listing<CaseQuery>) -> Answer<Json<Page<Case>>> {
    Ok(Json(call.engine.cases(&call.caller, query.filter()?, window.paging()?).await?.into()))
}

/// List decisions on approvals, recorded and refused, newest first
#[utoipa::path(get, path = "/approval-decisions", tag = "requests", params(DecisionQuery, Window),
    responses((status = OK, body = Page<ListedEvent>)))]
async fn list_approval_decisions(
    Listing(call, window, query): Listing<DecisionQuery>,
) -> Answer<Json<Page<ListedEvent>>> {
    Ok(Json(call.engine.acts(&call.caller, query.filter()?, window.paging()?).await?.into()))
}

/// List the corrections that operators have applied, newest first
#[utoipa::path(get, path = "/corrections", tag = "requests", params(CorrectionQuery, Window),
    responses((status = OK, body = Page<ListedEvent>)))]
async fn list_corrections(Listing(call, window, query): Listing<CorrectionQuery>) -> Answer<Json<Page<ListedEvent>>> {
    Ok(Json(call.engine.acts(&call.caller, query.filter()?, window.paging()?).await?.into()))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Case {
    id: String,
    r#type: BlockCode,
    step: String,
    /// Why the step cannot move. Null once the case is resolved.
    message: Option<String>,
    opened_at: Time,
    resolved_at: Option<Time>,
    request: RequestSummary,
}

/// An event as the request's trail has it.
#[derive(Serialize, ToSchema)]
struct ListedEvent {
    at: Time,
    event: AuditEvent,
    request: RequestSummary,
}

impl From<ListedCase> for Case {
    fn from(ListedCase { case, request }: ListedCase) -> Self {
        let seats = request.steps.iter().filter(|step| step.key == case.step).flat_map(|step| &step.seats);
        let mut blocks = seats.filter(|seat| seat.open).filter_map(|seat| seat.seat.block.as_ref());
        Self {
            id: request.id.root.with(case.n).to_string(),
            r#type: case.kind.into(),
            message: blocks.find(|block| block.code == case.kind).map(|block| block.message.clone()),
            step: case.step.to_string(),
            opened_at: Time(case.opened_at),
            resolved_at: case.resolved_at.map(Time),
            request: (&request).into(),
        }
    }
}

impl From<Act> for ListedEvent {
    fn from(act: Act) -> Self {
        Self { at: Time(act.at), event: event((&act.event, act.comment)), request: (&act.request).into() }
    }
}
