//! What both APIs read from a request in the same way: the caller, the idempotency key and the body.

pub(crate) mod form;

use std::net::IpAddr;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::Response;
use paraf_engine::commands::Repeatable;
use paraf_engine::expr::{JsonExcess, abridged, check_json};
use paraf_engine::{Caller, Code, Engine, Error, FetchAndLock, LockedTask, Replied};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::credentials;

pub(crate) const MAX_BODY_BYTES: usize = 32 << 20;
/// Anybody may send one, so it is held to far less than other bodies.
pub(crate) const MAX_LOGIN_BYTES: usize = 16 << 10;
const MAX_MESSAGE_BYTES: usize = 10_000;
const MAX_REASONS: usize = 200;
pub(crate) const ON_BEHALF_OF: &str = "Paraf-On-Behalf-Of";

/// A signed-in request.
pub(crate) struct Session {
    pub engine: Engine,
    pub caller: Caller,
    pub address: Option<IpAddr>,
    pub idempotency_key: Option<String>,
}

impl Session {
    pub async fn open(parts: &Parts, engine: &Engine) -> Result<Self, Error> {
        let address = credentials::client_address(parts, engine);
        let caller = credentials::caller(parts, engine, address).await?;
        let caller = parts
            .headers
            .get_all(ON_BEHALF_OF)
            .iter()
            .fold(caller, |account, user| account.on_behalf_of(&String::from_utf8_lossy(user.as_bytes())));

        let idempotency_key = header(&parts.headers, "idempotency-key")?.map(str::to_owned);
        Ok(Self { engine: engine.clone(), caller, address, idempotency_key })
    }

    /// Runs a command that writes, under the request's idempotency key if it has one.
    pub async fn write<C: Repeatable>(&self, command: C) -> Result<Replied<C::Reply>, Error> {
        self.engine.execute_once(&self.caller, self.idempotency_key.as_deref(), command).await
    }

    /// The same, for work that is no single command and has no reply.
    pub async fn once(
        &self,
        request: impl Serialize,
        work: impl Future<Output = Result<(), Error>>,
    ) -> Result<Replied<()>, Error> {
        self.engine.do_once(&self.caller, self.idempotency_key.as_deref(), request, work).await
    }

    pub async fn fetch(
        &self,
        request: impl Serialize,
        fetch: &FetchAndLock,
    ) -> Result<Replied<Vec<LockedTask>>, Error> {
        self.engine.fetch_once(&self.caller, self.idempotency_key.as_deref(), request, fetch).await
    }
}

fn header<'h>(headers: &'h HeaderMap, name: &str) -> Result<Option<&'h str>, Error> {
    let text = headers.get(name).map(HeaderValue::to_str).transpose();
    text.map_err(|_| Code::InvalidRequest.because(format!("the header {name} must be ASCII text")))
}

pub(crate) async fn bytes(request: Request) -> Result<Bytes, Error> {
    Bytes::from_request(request, &()).await.map_err(|rejection| unreadable(rejection.status(), rejection.body_text()))
}

/// The body as JSON, whatever its content type says. An empty body counts as an empty object.
pub(crate) async fn json<T: DeserializeOwned>(request: Request) -> Result<T, Error> {
    let body = bytes(request).await?;
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body);
    let body = if body.trim_ascii().is_empty() { b"{}" } else { body };
    check_json(body).map_err(|excess| beyond_limits("the body", excess))?;
    // Tracking the path costs time, so it is done only for a body that has failed.
    serde_json::from_slice(body).map_err(|error| {
        let traced = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(body));
        let cause =
            traced.err().filter(|_| error.is_data()).map_or_else(|| error.to_string(), |traced| traced.to_string());
        Code::InvalidRequest.because(format!("the body is not the JSON that is expected: {cause}"))
    })
}

pub(crate) fn beyond_limits(what: &str, excess: JsonExcess) -> Error {
    let code = if excess == JsonExcess::Values { Code::TooLarge } else { Code::InvalidRequest };
    code.because(format!("{what} cannot be read: {excess}"))
}

/// For what axum's extractors refuse.
pub(crate) fn unreadable(status: StatusCode, cause: String) -> Error {
    if status == StatusCode::PAYLOAD_TOO_LARGE { too_large() } else { Code::InvalidRequest.because(cause) }
}

pub(crate) fn too_large() -> Error {
    let (any, login) = (MAX_BODY_BYTES >> 20, MAX_LOGIN_BYTES >> 10);
    Code::TooLarge.because(format!("a request's body may have {any} MiB, and a login's {login} KiB"))
}

/// An error as it is sent. It may quote the request, and is not to be as long as that.
pub(crate) fn in_brief(mut error: Error) -> Error {
    error.reasons.truncate(MAX_REASONS);
    for message in error.reasons.iter_mut().map(|reason| &mut reason.message).chain([&mut error.message]) {
        *message = abridged(std::mem::take(message), MAX_MESSAGE_BYTES);
    }
    error
}

/// Adds the headers that an error's status calls for.
pub(crate) fn with_advice(mut response: Response) -> Response {
    let advice = match response.status() {
        StatusCode::UNAUTHORIZED => (WWW_AUTHENTICATE, "Basic realm=\"Paraf\", charset=\"UTF-8\""),
        StatusCode::TOO_MANY_REQUESTS => (RETRY_AFTER, "60"),
        StatusCode::SERVICE_UNAVAILABLE => (RETRY_AFTER, "1"),
        _ => return response,
    };
    response.headers_mut().insert(advice.0, HeaderValue::from_static(advice.1));
    response
}
