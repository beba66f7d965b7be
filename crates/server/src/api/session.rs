//! A browser's session: signing in with a password, asking who is signed in, and signing out.

use std::net::IpAddr;

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::header::CACHE_CONTROL;
use axum::http::request::Parts;
use axum::response::IntoResponse;
use paraf_engine::{Caller, Code, Engine};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::accounts::Me;
use super::call::{Body, Nothing, query};
use super::problem::{Answer, Problem};
use super::wire::{self, Time};
use super::{PREFIX, Routes};
use crate::credentials::{self, SESSION};
use crate::request::MAX_LOGIN_BYTES;

pub fn routes() -> Routes {
    let routes = Routes::new().routes(routes!(get_session, open_session, close_session));
    routes.layer(axum::extract::DefaultBodyLimit::max(MAX_LOGIN_BYTES))
}

/// A request that need not be signed in.
struct Visitor {
    engine: Engine,
    address: Option<IpAddr>,
    secret: Option<String>,
}

impl FromRequestParts<Engine> for Visitor {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, engine: &Engine) -> Answer<Self> {
        credentials::refuse_other_sites(parts)?;
        credentials::require_csrf_header(parts)?;
        parts.uri.query().map(query::<Nothing>).transpose()?;
        let (address, secret) = (credentials::client_address(parts, engine), SESSION.read(&parts.headers, engine));
        Ok(Self { engine: engine.clone(), address, secret })
    }
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Session {
    /// Null while nobody is signed in.
    user: Option<Me>,
    expires_at: Option<Time>,
    /// The ways to sign in besides a password.
    providers: Vec<IdentityProvider>,
}

#[derive(Serialize, ToSchema)]
struct IdentityProvider {
    id: String,
    label: String,
    /// Null for the default tenant.
    tenant: Option<String>,
    /// Where to send the browser. Add `&next=` and a local path.
    url: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PasswordLogin {
    /// `ID`, or `TENANT/ID`.
    login: String,
    #[schema(format = Password)]
    password: String,
}

impl Session {
    fn of_nobody(engine: &Engine) -> Self {
        let for_people = engine.sign_in_settings().providers.iter().filter(|(_, it)| it.client_id.is_some());
        let providers = for_people.map(|(id, provider)| IdentityProvider {
            id: id.to_string(),
            label: provider.label.clone().unwrap_or_else(|| id.to_string()),
            tenant: wire::tenant(&provider.tenant),
            url: format!("{PREFIX}/session/oidc?provider={id}"),
        });
        Self { user: None, expires_at: None, providers: providers.collect() }
    }

    async fn of(engine: &Engine, caller: &Caller) -> Result<Self, paraf_engine::Error> {
        let user = Some(engine.with_access(caller, Me::of).await?);
        Ok(Self { user, expires_at: caller.session_end().map(Time), ..Self::of_nobody(engine) })
    }
}

/// Who is signed in by cookie, if anybody, and the ways to sign in
#[utoipa::path(get, path = "/session", tag = "session", security(()), responses((status = OK, body = Session)))]
async fn get_session(Visitor { engine, secret, .. }: Visitor) -> Answer {
    let found = match secret {
        Some(secret) => async { Session::of(&engine, &engine.sign_in_with_session(&secret).await?).await }.await,
        None => Ok(Session::of_nobody(&engine)),
    };
    let session = match found {
        Err(error) if error.code == Code::Unauthenticated => Session::of_nobody(&engine),
        found => found?,
    };
    Ok(([(CACHE_CONTROL, "no-store")], Json(session)).into_response())
}

/// Sign in with a password, and get the session's cookie
#[utoipa::path(post, path = "/session", tag = "session", security(()), request_body = PasswordLogin,
    params(("Paraf-Csrf" = String, Header, description = "Always `1`.")), responses((status = OK, body = Session)))]
async fn open_session(Visitor { engine, address, secret }: Visitor, Body(body): Body<PasswordLogin>) -> Answer {
    let proved = engine.sign_in_from(address, &body.login, &body.password).await?;
    let (new_secret, caller) = engine.open_session(&proved).await?;
    if let Some(replaced) = secret {
        engine.close_session(&replaced).await?;
    }
    let cookie = SESSION.set(&engine, &new_secret, engine.sign_in_settings().session_life);
    Ok(([cookie], [(CACHE_CONTROL, "no-store")], Json(Session::of(&engine, &caller).await?)).into_response())
}

/// Sign out
#[utoipa::path(delete, path = "/session", tag = "session", security(()),
    params(("Paraf-Csrf" = String, Header, description = "Always `1`.")), responses((status = NO_CONTENT)))]
async fn close_session(Visitor { engine, secret, .. }: Visitor) -> Answer {
    if let Some(secret) = secret {
        engine.close_session(&secret).await?;
    }
    Ok((StatusCode::NO_CONTENT, [SESSION.clear(&engine)]).into_response())
}
