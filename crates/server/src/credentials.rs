//! Who a request comes from: its credentials, its cookies and its client's address.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use axum::extract::{ConnectInfo, Request};
use axum::http::header::{AUTHORIZATION, COOKIE, SET_COOKIE, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName};
use axum::middleware::Next;
use axum::response::Response;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use cookie::{Cookie, SameSite};
use paraf_engine::access::unauthenticated;
use paraf_engine::{Caller, Code, Engine, Error};

/// No page of another origin can send it, because Paraf answers no CORS preflight.
pub(crate) const CSRF: &str = "paraf-csrf";

pub(crate) const SESSION: Crumb = Crumb("paraf_session");

/// One of Paraf's cookies.
pub(crate) struct Crumb(pub &'static str);

impl Crumb {
    /// With the prefix, a browser takes the cookie only from this very host, and only over TLS.
    fn name(&self, engine: &Engine) -> String {
        format!("{}{}", if is_secure(engine) { "__Host-" } else { "" }, self.0)
    }

    pub fn read(&self, headers: &HeaderMap, engine: &Engine) -> Option<String> {
        let name = self.name(engine);
        // Another application's cookie on the same host may hold any bytes.
        let lines = headers.get_all(COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
        let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
        cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
    }

    pub fn set(&self, engine: &Engine, value: &str, life: Duration) -> (HeaderName, String) {
        let cookie = Cookie::build((self.name(engine), value)).path("/").http_only(true).secure(is_secure(engine));
        let life = life.try_into().unwrap_or(cookie::time::Duration::MAX);
        (SET_COOKIE, cookie.same_site(SameSite::Lax).max_age(life).to_string())
    }

    pub fn clear(&self, engine: &Engine) -> (HeaderName, String) {
        self.set(engine, "", Duration::ZERO)
    }
}

fn is_secure(engine: &Engine) -> bool {
    engine.sign_in_settings().public_url.as_ref().is_some_and(|url| url.scheme() == "https")
}

/// An `Authorization` header comes before a cookie.
pub(crate) async fn caller(parts: &Parts, engine: &Engine, from: Option<IpAddr>) -> Result<Caller, Error> {
    refuse_other_sites(parts)?;
    let Some(credentials) = parts.headers.get(AUTHORIZATION) else {
        let secret = SESSION.read(&parts.headers, engine).ok_or_else(unauthenticated)?;
        require_csrf_header(parts)?;
        return engine.sign_in_with_session(&secret).await;
    };
    match credentials.to_str().ok().and_then(|text| text.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => engine.sign_in_with_token(token.trim()).await,
        Some((scheme, encoded)) if scheme.eq_ignore_ascii_case("basic") => {
            let decoded = BASE64_STANDARD.decode(encoded.trim()).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            let (login, password) =
                decoded.as_deref().and_then(|text| text.split_once(':')).ok_or_else(unauthenticated)?;
            engine.sign_in_from(from, login, password).await
        }
        _ => Err(unauthenticated()),
    }
}

/// A browser sends remembered Basic credentials with a form that any other site posts.
pub(crate) fn refuse_other_sites(parts: &Parts) -> Result<(), Error> {
    let is_foreign = || parts.headers.get("sec-fetch-site").is_some_and(|it| it == "cross-site" || it == "same-site");
    if !parts.method.is_safe() && is_foreign() {
        return Err(Code::NotPermitted.because("a page of another site may not change anything here"));
    }
    Ok(())
}

pub(crate) fn require_csrf_header(parts: &Parts) -> Result<(), Error> {
    if !parts.method.is_safe() && parts.headers.get(CSRF).is_none_or(|value| value != "1") {
        return Err(Code::NotPermitted.because("a write in a browser's session needs the header Paraf-Csrf: 1"));
    }
    Ok(())
}

/// The nearest hop that is no trusted proxy. What lies beyond it in `X-Forwarded-For` is that client's own claim.
pub(crate) fn client_address(parts: &Parts, engine: &Engine) -> Option<IpAddr> {
    let mut nearest = parts.extensions.get::<ConnectInfo<SocketAddr>>()?.ip();
    let lines = parts.headers.get_all("x-forwarded-for");
    let mut hops = lines.iter().rev().flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
    static WARNED: std::sync::Once = std::sync::Once::new();
    if !WARNED.is_completed() && lines.iter().next().is_some() && !engine.sign_in_settings().trusts(nearest) {
        WARNED.call_once(|| tracing::warn!("{nearest} forwards requests and is not among --trusted-proxies, so all its clients share one limit on failed logins"));
    }
    while engine.sign_in_settings().trusts(nearest)
        && let Some(hop) = hops.next().and_then(address)
    {
        nearest = hop;
    }
    Some(nearest)
}

/// Some proxies add the port.
fn address(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().ok().or_else(|| Some(hop.parse::<SocketAddr>().ok()?.ip()))
}

/// A web app has a sign-in page of its own, and the challenge would put the browser's dialog in front of it.
pub(crate) async fn spare_browsers_the_dialog(request: Request, next: Next) -> Response {
    let is_from_app = request.headers().contains_key(CSRF);
    let mut response = next.run(request).await;
    if is_from_app {
        response.headers_mut().remove(WWW_AUTHENTICATE);
    }
    response
}
