//! Opening and reading cases.

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::commands::{OpenCase, OpenedCase, ReadCaseFile};
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::audit::AuditEntry;
use super::call::{Body, Call, Target};
use super::case_view::{Case, CaseSeverity, Link};
use super::files::{FileAt, download};
use super::list_filters::CaseQuery;
use super::openapi::Once;
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::wire::{DocumentPriority, Time};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(open_case, list_cases))
        .routes(routes!(get_case))
        .routes(routes!(get_case_audit))
        .routes(routes!(get_case_file))
}

/// What is left out comes from the type.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NewCase {
    /// One of the directory's `caseTypes`.
    r#type: String,
    /// A type has one case for each key.
    key: Option<String>,
    title: String,
    description: Option<String>,
    unit: Option<String>,
    severity: Option<CaseSeverity>,
    priority: Option<DocumentPriority>,
    owner: Option<String>,
    group: Option<String>,
    due_at: Option<Time>,
    #[serde(default)]
    links: Vec<Link>,
}

/// Open a case
#[utoipa::path(post, path = "/cases", tag = "cases", params(Once), request_body = NewCase, responses(
    (status = CREATED, body = Case),
    (status = OK, body = Case, description = "The key has a case already, which is left as it is"),
))]
async fn open_case(call: Call, Body(body): Body<NewCase>) -> Answer {
    let open = OpenCase {
        kind: body.r#type.into(),
        key: body.key.map(Into::into),
        title: body.title,
        description: body.description,
        unit: body.unit.map(Into::into),
        severity: body.severity.map(Into::into),
        priority: body.priority.map(Into::into),
        owner: body.owner.map(Into::into),
        group: body.group.map(Into::into),
        due: body.due_at.map(|time| time.0),
        links: body.links.into_iter().map(Link::read).collect::<Answer<_>>()?,
    };
    call.write(open, |OpenedCase { case, created }| {
        (if created { StatusCode::CREATED } else { StatusCode::OK }, Json(Case::from(case)))
    })
    .await
}

/// List the cases that the caller has a part in or may audit, newest first
#[utoipa::path(get, path = "/cases", tag = "cases", params(CaseQuery, Window),
    responses((status = OK, body = Page<Case>)))]
async fn list_cases(Listing(call, window, query): Listing<CaseQuery>) -> Answer<Json<Page<Case>>> {
    Ok(Json(call.engine.cases(&call.caller, query.filter()?, window.paging()?).await?.into()))
}

/// Read a case
#[utoipa::path(get, path = "/cases/{id}", tag = "cases", params(("id" = String, Path)),
    responses((status = OK, body = Case)))]
async fn get_case(call: Call, Target(id): Target) -> Answer<Json<Case>> {
    Ok(Json(call.engine.case(&call.caller, id).await?.into()))
}

/// All that was done on a case, oldest first
#[utoipa::path(get, path = "/cases/{id}/audit", tag = "cases", params(("id" = String, Path), Window),
    responses((status = OK, body = Page<AuditEntry>)))]
async fn get_case_audit(Listing(call, window, _): Listing, Target(id): Target) -> Answer<Json<Page<AuditEntry>>> {
    Ok(Json(call.engine.case_trail(&call.caller, id, window.paging()?).await?.into()))
}

/// Download a case's stored file
#[utoipa::path(get, path = "/cases/{id}/files/{sha256}", tag = "cases",
    params(("id" = String, Path), ("sha256" = String, Path)),
    responses((status = OK, body = Vec<u8>, content_type = "application/octet-stream")))]
async fn get_case_file(call: Call, FileAt(case, sha256): FileAt) -> Answer {
    Ok(download(call.execute(ReadCaseFile { case, sha256 }).await?))
}
