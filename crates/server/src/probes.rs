//! Liveness and readiness, for whatever supervises the server. They need no credentials and tell nothing.

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use paraf_engine::{Engine, RootId};

pub(crate) fn router() -> Router<Engine> {
    Router::new().route("/internal/live", get(async || "live\n")).route("/internal/ready", get(ready))
}

async fn ready(State(engine): State<Engine>) -> (StatusCode, &'static str) {
    match engine.store().versions(vec![RootId::DEFAULT_CATALOG]).await {
        Ok(_) => (StatusCode::OK, "ready\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the database is not available\n"),
    }
}
