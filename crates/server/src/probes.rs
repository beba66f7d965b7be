//! Liveness and readiness, for whatever supervises the server. They need no credentials and tell nothing.

use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use paraf_engine::Engine;

const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) fn router() -> Router<Engine> {
    Router::new().route("/internal/live", get(async || "live\n")).route("/internal/ready", get(ready))
}

async fn ready(State(engine): State<Engine>) -> (StatusCode, &'static str) {
    if engine.is_leaving() {
        return (StatusCode::SERVICE_UNAVAILABLE, "the server is stopping\n");
    }
    match tokio::time::timeout(PATIENCE, engine.store().probe()).await {
        Ok(Ok(())) => (StatusCode::OK, "ready\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the database is not available\n"),
    }
}
