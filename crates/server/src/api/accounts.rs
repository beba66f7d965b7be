//! The caller, the server's status, credentials and tenants.

use std::collections::BTreeMap;

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::CACHE_CONTROL;
use axum::response::IntoResponse;
use paraf_engine::access::{Access, unauthenticated};
use paraf_engine::commands::{RevokeToken, UnlockUser};
use paraf_engine::{Error, Permission, catalog};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Named, Nothing};
use super::directory::User;
use super::openapi::Once;
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::token_scope::TokenScope;
use super::wire::{self, Time};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_me))
        .routes(routes!(get_status))
        .routes(routes!(set_password))
        .routes(routes!(unlock_user))
        .routes(routes!(issue_token, list_tokens))
        .routes(routes!(revoke_token))
        .routes(routes!(create_tenant))
}

#[derive(Serialize, ToSchema)]
pub struct Me {
    #[serde(flatten)]
    user: User,
    /// Null for the default tenant.
    tenant: Option<String>,
}

impl Me {
    pub fn of(access: &Access<'_>) -> Result<Self, Error> {
        let user = access.user().ok_or_else(unauthenticated)?;
        Ok(Self { user: user.into(), tenant: wire::tenant(&access.home.tenant) })
    }
}

/// Who the credentials belong to
#[utoipa::path(get, path = "/me", tag = "accounts", responses((status = OK, body = Me)))]
async fn get_me(call: Call) -> Answer<Json<Me>> {
    Ok(Json(call.engine.with_access(&call.caller, Me::of).await?))
}

#[derive(Serialize, ToSchema)]
struct Status {
    version: &'static str,
    /// The settings that make a commit durable, by the database's own names.
    durability: BTreeMap<String, String>,
}

/// The server's version and durability settings
#[utoipa::path(get, path = "/status", tag = "accounts", responses((status = OK, body = Status)))]
async fn get_status(call: Call) -> Answer<Json<Status>> {
    call.engine.authorize(&call.caller, Permission::Administer).await?;
    let settings = call.engine.store().durability().await.map_err(Error::from)?;
    let durability = settings.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    Ok(Json(Status { version: env!("CARGO_PKG_VERSION"), durability }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewPassword {
    #[schema(format = Password, min_length = 8, max_length = 1024)]
    password: String,
}

/// It takes effect once a second administrator confirms it.
#[derive(Serialize, ToSchema)]
struct Proposed {
    proposal: String,
}

/// Set a user's password
#[utoipa::path(put, path = "/users/{id}/password", tag = "accounts", params(("id" = String, Path)),
    request_body = NewPassword, responses((status = NO_CONTENT), (status = ACCEPTED, body = Proposed)))]
async fn set_password(call: Call, Named(user): Named, Body(body): Body<NewPassword>) -> Answer {
    Ok(match call.engine.set_password(&call.caller, &user, &body.password).await? {
        Some(proposal) => (StatusCode::ACCEPTED, Json(Proposed { proposal: proposal.into() })).into_response(),
        None => StatusCode::NO_CONTENT.into_response(),
    })
}

/// Forget a user's failed logins, on every replica
#[utoipa::path(post, path = "/users/{id}/unlock", tag = "accounts", params(("id" = String, Path), Once),
    responses((status = NO_CONTENT)))]
async fn unlock_user(call: Call, Named(user): Named, _: Body<Nothing>) -> Answer {
    call.perform(UnlockUser { user: user.into() }).await
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NewToken {
    label: String,
    /// Without one, the token is valid until it is revoked.
    expires_at: Option<Time>,
    /// Without one, the token may do all that its user may.
    scope: Option<TokenScope>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Token {
    id: String,
    user: String,
    label: String,
    issued_at: Time,
    expires_at: Option<Time>,
    revoked: bool,
    scope: Option<TokenScope>,
}

#[derive(Serialize, ToSchema)]
struct IssuedToken {
    #[serde(flatten)]
    token: Token,
    /// The bearer token. It is shown this once.
    secret: String,
    /// Where there is one, the token works only once a second administrator confirms it.
    proposal: Option<String>,
}

impl From<&catalog::Token> for Token {
    fn from(token: &catalog::Token) -> Self {
        Self {
            id: token.id.to_string(),
            user: token.user.to_string(),
            label: token.label.to_string(),
            issued_at: Time(token.issued_at),
            expires_at: token.expires_at.map(Time),
            revoked: token.revoked,
            scope: token.scope.clone().map(Into::into),
        }
    }
}

/// Issue an API token
#[utoipa::path(post, path = "/users/{id}/tokens", tag = "accounts", params(("id" = String, Path)),
    request_body = NewToken, responses((status = CREATED, body = IssuedToken), (status = ACCEPTED, body = IssuedToken)))]
async fn issue_token(call: Call, Named(user): Named, Body(body): Body<NewToken>) -> Answer {
    let (end, scope) = (body.expires_at.map(|end| end.0), body.scope.map(Into::into));
    let issued = call.engine.issue_scoped_token(&call.caller, &user, &body.label, end, scope).await?;
    let status = if issued.proposal.is_some() { StatusCode::ACCEPTED } else { StatusCode::CREATED };
    let issued =
        IssuedToken { token: (&issued.token).into(), secret: issued.secret, proposal: issued.proposal.map(Into::into) };
    Ok((status, [(CACHE_CONTROL, "no-store")], Json(issued)).into_response())
}

/// List a user's tokens, without their secrets
#[utoipa::path(get, path = "/users/{id}/tokens", tag = "accounts", params(("id" = String, Path), Window),
    responses((status = OK, body = Page<Token>)))]
async fn list_tokens(Listing(call, window, _): Listing, Named(user): Named) -> Answer<Json<Page<Token>>> {
    let after: String = window.after()?.unwrap_or_default();
    let read = move |access: &Access<'_>| {
        if access.participant().is_none_or(|caller| caller.id != user) || access.agent().is_some() {
            access.require(Permission::Administer)?;
        }
        access.home.user(&user).ok_or_else(|| Error::not_found("user", &user))?;
        let tokens = access.home.tokens.values().filter(|token| token.user == user && *token.id > *after);
        Ok(window.page(tokens.map(|token| (&token.id, Token::from(&**token)))))
    };
    Ok(call.engine.with_access(&call.caller, read).await?)
}

/// Revoke an API token
#[utoipa::path(delete, path = "/tokens/{id}", tag = "accounts", params(("id" = String, Path)),
    responses((status = NO_CONTENT)))]
async fn revoke_token(call: Call, Named(id): Named) -> Answer<StatusCode> {
    call.execute(RevokeToken { id: id.into() }).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NewTenant {
    id: String,
    /// The password of the tenant's first user, who signs in as `ID/admin`.
    #[schema(format = Password, min_length = 8, max_length = 1024)]
    admin_password: String,
}

#[derive(Serialize, ToSchema)]
struct Tenant {
    id: String,
}

/// Create a tenant
#[utoipa::path(post, path = "/tenants", tag = "accounts", request_body = NewTenant,
    responses((status = CREATED, body = Tenant)))]
async fn create_tenant(call: Call, Body(body): Body<NewTenant>) -> Answer<(StatusCode, Json<Tenant>)> {
    call.engine.create_tenant(&call.caller, &body.id, &body.admin_password).await?;
    Ok((StatusCode::CREATED, Json(Tenant { id: body.id })))
}
