//! Legal holds and erasure.

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::commands::{DataOf, Erase, LiftHold, PlaceHold, ReadHolds};
use paraf_engine::retention;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Named, Target};
use super::openapi::Once;
use super::problem::Answer;
use super::wire::{Time, each};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(hold_document, list_document_holds))
        .routes(routes!(hold_user, list_user_holds))
        .routes(routes!(hold_case, list_case_holds))
        .routes(routes!(erase_case))
        .routes(routes!(lift_hold))
        .routes(routes!(erase_document))
        .routes(routes!(erase_user))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Justification {
    /// It stays on the record for good, so leave personal data out of it.
    #[schema(required, nullable = false)]
    reason: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Hold {
    id: String,
    /// Null for a hold on a document.
    user: Option<String>,
    reason: String,
    placed_at: Time,
}

#[derive(Serialize, ToSchema)]
struct Holds {
    items: Vec<Hold>,
}

impl From<retention::Hold> for Hold {
    fn from(retention::Hold { id, user, reason, placed_at }: retention::Hold) -> Self {
        Self { id: id.to_string(), user: user.map(Into::into), reason, placed_at: Time(placed_at) }
    }
}

/// Place a legal hold on a request's document
#[utoipa::path(post, path = "/requests/{id}/holds", tag = "requests", params(("id" = String, Path), Once),
    request_body = Justification, responses((status = CREATED, body = Hold)))]
async fn hold_document(call: Call, Target(request): Target, Body(body): Body<Justification>) -> Answer {
    place(call, DataOf::Document(request), body).await
}

/// Place a legal hold on a person, and on every document that they made or decided on
#[utoipa::path(post, path = "/users/{id}/holds", tag = "directory", params(("id" = String, Path), Once),
    request_body = Justification, responses((status = CREATED, body = Hold)))]
async fn hold_user(call: Call, Named(user): Named, Body(body): Body<Justification>) -> Answer {
    place(call, DataOf::User(user.into()), body).await
}

/// Place a legal hold on a case
#[utoipa::path(post, path = "/cases/{id}/holds", tag = "cases", params(("id" = String, Path), Once),
    request_body = Justification, responses((status = CREATED, body = Hold)))]
async fn hold_case(call: Call, Target(case): Target, Body(body): Body<Justification>) -> Answer {
    place(call, DataOf::Case(case), body).await
}

async fn place(call: Call, on: DataOf, Justification { reason }: Justification) -> Answer {
    call.write(PlaceHold { on, reason }, |hold| (StatusCode::CREATED, Json(Hold::from(hold)))).await
}

/// List the holds that keep a request's document from being erased
#[utoipa::path(get, path = "/requests/{id}/holds", tag = "requests", params(("id" = String, Path)),
    responses((status = OK, body = Holds)))]
async fn list_document_holds(call: Call, Target(request): Target) -> Answer<Json<Holds>> {
    Ok(Json(Holds { items: each(call.execute(ReadHolds { on: DataOf::Document(request) }).await?) }))
}

/// List the holds on a person
#[utoipa::path(get, path = "/users/{id}/holds", tag = "directory", params(("id" = String, Path)),
    responses((status = OK, body = Holds)))]
async fn list_user_holds(call: Call, Named(user): Named) -> Answer<Json<Holds>> {
    Ok(Json(Holds { items: each(call.execute(ReadHolds { on: DataOf::User(user.into()) }).await?) }))
}

/// List the holds that keep a case from being erased
#[utoipa::path(get, path = "/cases/{id}/holds", tag = "cases", params(("id" = String, Path)),
    responses((status = OK, body = Holds)))]
async fn list_case_holds(call: Call, Target(case): Target) -> Answer<Json<Holds>> {
    Ok(Json(Holds { items: each(call.execute(ReadHolds { on: DataOf::Case(case) }).await?) }))
}

/// Lift a legal hold
#[utoipa::path(post, path = "/holds/{id}/lift", tag = "requests", params(("id" = String, Path), Once),
    request_body = Justification, responses((status = NO_CONTENT)))]
async fn lift_hold(call: Call, Target(hold): Target, Body(body): Body<Justification>) -> Answer {
    call.perform(LiftHold { hold, reason: body.reason }).await
}

/// Erase the contents, comments and attachments of all revisions of a request's document
#[utoipa::path(post, path = "/requests/{id}/erase", tag = "requests", params(("id" = String, Path), Once),
    request_body = Justification, responses((status = NO_CONTENT)))]
async fn erase_document(call: Call, Target(request): Target, Body(body): Body<Justification>) -> Answer {
    call.perform(Erase { data: DataOf::Document(request), reason: body.reason }).await
}

/// Erase what was written in a case that has ended, and its files
#[utoipa::path(post, path = "/cases/{id}/erase", tag = "cases", params(("id" = String, Path), Once),
    request_body = Justification, responses((status = NO_CONTENT)))]
async fn erase_case(call: Call, Target(case): Target, Body(body): Body<Justification>) -> Answer {
    call.perform(Erase { data: DataOf::Case(case), reason: body.reason }).await
}

/// Erase a person's name and email
#[utoipa::path(post, path = "/users/{id}/erase", tag = "directory", params(("id" = String, Path), Once),
    request_body = Justification, responses((status = NO_CONTENT)))]
async fn erase_user(call: Call, Named(user): Named, Body(body): Body<Justification>) -> Answer {
    call.perform(Erase { data: DataOf::User(user.into()), reason: body.reason }).await
}
