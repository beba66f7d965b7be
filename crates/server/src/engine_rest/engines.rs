//! What clients ask before anything else.

use axum::Json;
use serde_json::{Value, json};

use super::extract::Signed;
use super::operations::Operations;

/// That of Camunda's API, by which clients tell what they may send. Paraf's own is in `/api/v1/status`.
const VERSION: &str = "7.23.0";

pub(super) fn operations() -> Operations {
    Operations::default().get("/engine", names).get("/version", version)
}

async fn names() -> Json<Value> {
    Json(json!([{ "name": "default" }]))
}

async fn version(_: Signed) -> Json<Value> {
    Json(json!({ "version": VERSION }))
}
