//! Standing in for one another: delegations and one's own absence.

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::access::Access;
use paraf_engine::commands::{ApproveDelegation, Delegate, RevokeDelegation, SetAbsence};
use paraf_engine::{Error, Name, catalog};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Named, Nothing};
use super::directory::Absence;
use super::import::Merged;
use super::openapi::Once;
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::request_view::Verdict;
use super::wire::{Money, Time, each};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(give_delegation, list_delegations))
        .routes(routes!(approve_delegation))
        .routes(routes!(revoke_delegation))
        .routes(routes!(set_absence, clear_absence))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewDelegation {
    to: String,
    /// Now, if it is left out or past.
    from: Option<Time>,
    /// It ends just before this.
    #[schema(required, nullable = false)]
    until: Option<Time>,
    /// A unit, which includes those below it.
    scope: Option<String>,
    /// The codes of approval definitions. Empty means all.
    #[serde(default)]
    definitions: Vec<String>,
    /// Empty means all.
    #[serde(default)]
    actions: Vec<Verdict>,
    #[schema(value_type = Option<Money>)]
    limit: Option<catalog::Money>,
    reason: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Delegation {
    id: String,
    holder: String,
    to: String,
    from: Time,
    until: Time,
    scope: Option<String>,
    definitions: Vec<String>,
    actions: Vec<Verdict>,
    limit: Option<Money>,
    approved_by: Option<String>,
    revoked: bool,
    given_at: Time,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Filter {
    holder: Option<String>,
    to: Option<String>,
    /// True for those that are over or revoked, false for the others.
    ended: Option<bool>,
    approved: Option<bool>,
}

/// Let somebody decide for the caller, for a time
#[utoipa::path(post, path = "/delegations", tag = "delegations", params(Once), request_body = NewDelegation,
    responses((status = CREATED, body = Delegation)))]
async fn give_delegation(call: Call, Body(body): Body<NewDelegation>) -> Answer {
    let delegate = Delegate {
        to: body.to.into(),
        from: body.from.map(|time| time.0),
        until: body.until.map(|time| time.0),
        scope: body.scope.map(Into::into),
        definitions: each(body.definitions),
        actions: each(body.actions),
        limit: body.limit,
        reason: body.reason,
    };
    call.write(delegate, |given| (StatusCode::CREATED, shown(given))).await
}

/// List the delegations that the caller gave, received, oversees as a manager or may audit, newest first
#[utoipa::path(get, path = "/delegations", tag = "delegations", params(Filter, Window),
    responses((status = OK, body = Page<Delegation>)))]
async fn list_delegations(Listing(call, window, filter): Listing<Filter>) -> Answer<Json<Page<Delegation>>> {
    let (before, now) = (window.after::<String>()?, call.engine.store().now());
    let read = move |access: &Access<'_>| {
        let unread = access.home.delegations.values().rev().filter(|it| before.as_ref().is_none_or(|id| *it.id < **id));
        let found = unread.filter(|it| access.sees_delegation(it) && filter.admits(it, now));
        Ok::<_, Error>(window.page(found.map(|it| (&it.id, Delegation::from((**it).clone())))))
    };
    Ok(call.engine.with_access(&call.caller, read).await?)
}

/// Approve a delegation, for the definitions that require that
#[utoipa::path(post, path = "/delegations/{id}/approve", tag = "delegations", params(("id" = String, Path), Once),
    responses((status = OK, body = Delegation)))]
async fn approve_delegation(call: Call, Named(id): Named, _: Body<Nothing>) -> Answer {
    call.write(ApproveDelegation { id: id.into() }, shown).await
}

/// End a delegation now
#[utoipa::path(post, path = "/delegations/{id}/revoke", tag = "delegations", params(("id" = String, Path), Once),
    responses((status = OK, body = Delegation)))]
async fn revoke_delegation(call: Call, Named(id): Named, _: Body<Nothing>) -> Answer {
    call.write(RevokeDelegation { id: id.into() }, shown).await
}

/// Set the caller's own absence, in place of any earlier one
#[utoipa::path(put, path = "/me/absence", tag = "delegations", params(Once), request_body = Absence,
    responses((status = OK, body = Merged)))]
async fn set_absence(call: Call, Body(absence): Body<catalog::Absence>) -> Answer {
    call.write(SetAbsence { absence: Some(absence) }, Merged::shown).await
}

/// Clear the caller's own absence
#[utoipa::path(delete, path = "/me/absence", tag = "delegations", params(Once), responses((status = NO_CONTENT)))]
async fn clear_absence(call: Call) -> Answer {
    call.perform(SetAbsence { absence: None }).await
}

fn shown(delegation: catalog::Delegation) -> Json<Delegation> {
    Json(delegation.into())
}

impl Filter {
    fn admits(&self, delegation: &catalog::Delegation, now: paraf_engine::Time) -> bool {
        let names = |wanted: &Option<String>, user: &Name| wanted.as_ref().is_none_or(|wanted| user == wanted);
        names(&self.holder, &delegation.holder)
            && names(&self.to, &delegation.to)
            && self.ended.is_none_or(|ended| ended == (delegation.revoked || delegation.until <= now))
            && self.approved.is_none_or(|approved| approved == delegation.approved_by.is_some())
    }
}

impl From<catalog::Delegation> for Delegation {
    fn from(given: catalog::Delegation) -> Self {
        Self {
            id: given.id.into(),
            holder: given.holder.into(),
            to: given.to.into(),
            from: Time(given.from),
            until: Time(given.until),
            scope: given.scope.map(Into::into),
            definitions: each(given.definitions),
            actions: each(given.actions),
            limit: given.limit.map(Into::into),
            approved_by: given.approved_by.map(Into::into),
            revoked: given.revoked,
            given_at: Time(given.given_at),
        }
    }
}
