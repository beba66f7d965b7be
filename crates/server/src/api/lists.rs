//! The lists of tasks, requests,  decisions and corrections.

use axum::Json;
use paraf_engine::commands::ReadSummaries;
use paraf_engine::worklists::Act;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::audit::{AuditEvent, event};
use super::list_filters::{CorrectionQuery, DecisionQuery, RequestQuery, TaskQuery};
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::request_view::{ApprovalRequest, RequestSummary};
use super::tasks::Task;
use super::wire::Time;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_tasks))
        .routes(routes!(list_requests))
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
    responses((status = OK, body = Page<ListedRequest>)))]
async fn list_requests(Listing(call, window, query): Listing<RequestQuery>) -> Answer<Json<Page<ListedRequest>>> {
    let found = call.engine.requests(&call.caller, query.filter()?, window.paging()?).await?;
    let summaries = call.execute(ReadSummaries { requests: found.items.iter().map(|view| view.id).collect() }).await?;
    let items = found.items.into_iter().zip(summaries);
    let items = items.map(|(view, summary)| ListedRequest { request: view.into(), summary: summary.map(Into::into) });
    Ok(Json(paraf_engine::Page { items: items.collect::<Vec<_>>(), next: found.next }.into()))
}

#[derive(Serialize, ToSchema)]
struct ListedRequest {
    #[serde(flatten)]
    request: ApprovalRequest,
    /// The document's one line about itself.
    summary: Option<String>,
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

/// An event as the request's trail has it.
#[derive(Serialize, ToSchema)]
struct ListedEvent {
    at: Time,
    event: AuditEvent,
    request: RequestSummary,
}

impl From<Act> for ListedEvent {
    fn from(act: Act) -> Self {
        Self { at: Time(act.at), event: event((&act.event, act.comment)), request: (&act.request).into() }
    }
}
