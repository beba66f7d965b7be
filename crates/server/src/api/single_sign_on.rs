//! A browser's way to an identity provider and back.

use std::time::Duration;

use axum::extract::{RawQuery, State};
use axum::http::HeaderMap;
use axum::http::header::{CACHE_CONTROL, WWW_AUTHENTICATE};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use paraf_engine::{Code, Engine, Error, Flow, random_secret};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::call::{Named, query};
use super::problem::{Answer, Problem};
use super::{PREFIX, Routes};
use crate::credentials::{Crumb, SESSION};

/// Holds the flow's secret, and where to go afterwards.
const FLOW: Crumb = Crumb("paraf_flow");
const FLOW_LIFE: Duration = Duration::from_secs(600);
const LONGEST_PATH: usize = 2000;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(begin_single_sign_on)).routes(routes!(finish_single_sign_on))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Departure {
    /// It may be left out where there is only one.
    provider: Option<String>,
    /// The local path at which the browser ends up. By default, `/`.
    next: Option<String>,
}

/// Providers add parameters of their own, which are ignored.
#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Arrival {
    code: Option<String>,
    state: Option<String>,
    error: Option<String>,
}

/// Send the browser to an identity provider
#[utoipa::path(get, path = "/session/oidc", tag = "session", security(()), params(Departure),
    responses((status = SEE_OTHER, description = "To the provider")))]
async fn begin_single_sign_on(State(engine): State<Engine>, RawQuery(text): RawQuery) -> Answer {
    let Departure { provider, next } = query(&text.unwrap_or_default())?;
    let next = next.unwrap_or_else(|| "/".to_owned());
    if !is_local(&next) {
        return Err(Problem::invalid("next must be a percent-encoded path on this server, such as /tasks"));
    }
    let (provider, secret) = (provider.map_or_else(|| only_provider(&engine), Ok)?, random_secret());
    let destination = engine.begin_flow(&flow(&engine, &provider, &secret)?).await?;
    let cookie = FLOW.set(&engine, &format!("{secret}.{}", BASE64_URL_SAFE_NO_PAD.encode(next)), FLOW_LIFE);
    Ok(([cookie], [(CACHE_CONTROL, "no-store")], Redirect::to(destination.as_str())).into_response())
}

/// Where an identity provider sends the browser back, to get the session's cookie
#[utoipa::path(get, path = "/session/oidc/{id}/callback", tag = "session", security(()),
    params(("id" = String, Path), Arrival), responses((status = SEE_OTHER, description = "To the path in `next`")))]
async fn finish_single_sign_on(
    State(engine): State<Engine>,
    Named(provider): Named,
    RawQuery(text): RawQuery,
    headers: HeaderMap,
) -> Response {
    let mut response = finish(&engine, &provider, &text.unwrap_or_default(), &headers).await.into_response();
    // A person is looking at this page, and a password would not help.
    response.headers_mut().remove(WWW_AUTHENTICATE);
    ([(CACHE_CONTROL, "no-store")], response).into_response()
}

async fn finish(engine: &Engine, provider: &str, text: &str, headers: &HeaderMap) -> Answer {
    let Arrival { code, state, error } = query(text)?;
    let refused = |cause: String| Code::Unauthenticated.because(cause);
    let kept = FLOW.read(headers, engine);
    let kept = kept.as_deref().and_then(|kept| kept.split_once('.'));
    let (secret, next) = kept.ok_or_else(|| refused("this browser has begun no sign-in, or took too long".into()))?;
    let no_code = || refused(format!("the identity provider gave no code: {:.100}", error.unwrap_or_default()));
    let (code, state) = code.zip(state).ok_or_else(no_code)?;
    let session = engine.finish_flow(&flow(engine, provider, secret)?, &state, &code).await?;
    if let Some(replaced) = SESSION.read(headers, engine) {
        engine.close_session(&replaced).await?;
    }
    let next = BASE64_URL_SAFE_NO_PAD.decode(next).ok().and_then(|next| String::from_utf8(next).ok());
    let cookies = [SESSION.set(engine, &session, engine.sign_in_settings().session_life), FLOW.clear(engine)];
    Ok((AppendHeaders(cookies), Redirect::to(next.as_deref().filter(|next| is_local(next)).unwrap_or("/")))
        .into_response())
}

/// Each provider has a callback of its own, so that none can be sent another's code.
fn flow<'a>(engine: &Engine, provider: &'a str, secret: &'a str) -> Result<Flow<'a>, Error> {
    let base = engine.sign_in_settings().public_url.as_ref();
    let callback = base.and_then(|base| base.join(&format!("{PREFIX}/session/oidc/{provider}/callback")).ok());
    Ok(Flow { provider, secret, callback: callback.ok_or_else(|| Error::not_found("identity provider", provider))? })
}

fn only_provider(engine: &Engine) -> Answer<String> {
    let mut for_people = engine.sign_in_settings().providers.iter().filter(|(_, it)| it.client_id.is_some());
    match (for_people.next(), for_people.next()) {
        (Some((name, _)), None) => Ok(name.to_string()),
        (Some(_), Some(_)) => Err(Problem::invalid("there are several identity providers; name the provider")),
        (None, _) => Err(Code::NotFound.because("no identity provider is set up").into()),
    }
}

/// Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks before they do.
fn is_local(path: &str) -> bool {
    let is_plain = path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    is_plain && path.len() <= LONGEST_PATH && path.starts_with('/') && !path.starts_with("//")
}
