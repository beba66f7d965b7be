//! Times each request by its route, continues its caller's trace, and logs the server's own failures.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderName, Method};

use axum::response::Response;
use paraf_engine::{Engine, logging, trace};
use tracing::field::Empty;
use tracing::{Instrument, Span};

const CORRELATION_ID: HeaderName = HeaderName::from_static("x-correlation-id");
const LONGEST_ID: usize = 255;

/// Marks the reply to a request that was never begun. It is counted and not logged, because those come in floods.
#[derive(Clone)]
pub(crate) struct TurnedAway;

/// Only the route's pattern is recorded. A path or a query can hold values.
pub(crate) async fn observe<F: Future<Output = Response>>(
    engine: &Engine,
    request: Request,
    next: impl FnOnce(Request) -> F,
) -> Response {
    let (began, method, matched) = (Instant::now(), name_of(request.method()), request.extensions().get().cloned());
    let route = matched.as_ref().map_or("unmatched", MatchedPath::as_str);
    let id = request.headers().get(CORRELATION_ID).filter(|id| id.len() <= LONGEST_ID).cloned();
    let about = id.as_ref().and_then(|id| id.to_str().ok()).map_or_else(Span::none, logging::correlated);
    let traced = about.in_scope(|| {
        tracing::info_span!(
            target: trace::TARGET,
            "request",
            otel.name = format!("{method} {route}"),
            otel.kind = "server",
            otel.status_code = Empty,
            http.request.method = method,
            http.route = route,
            http.response.status_code = Empty,
        )
    });
    let traced =
        trace::continuing(request.headers().get(trace::HEADER).and_then(|parent| parent.to_str().ok()), traced);
    let mut response = next(request).instrument(traced.clone()).instrument(about.clone()).await;

    let status = response.status();
    engine.count_http_request(method, route, status.as_str(), began.elapsed());
    traced.record("http.response.status_code", i64::from(status.as_u16()));
    if status.is_server_error() && response.extensions().get::<TurnedAway>().is_none() {
        traced.record("otel.status_code", "error");
        let _within = (about.enter(), traced.enter());
        tracing::error!(method, route, status = status.as_u16(), "a request failed");
    }
    response.headers_mut().extend(id.map(|id| (CORRELATION_ID, id)));
    response
}

/// A caller can make up any method.
fn name_of(method: &Method) -> &'static str {
    ["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS"]
        .into_iter()
        .find(|name| method == name)
        .unwrap_or("other")
}
