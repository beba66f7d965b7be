//! Whether a document's stored record is what was written and sealed.

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Call, Target};
use super::problem::Answer;
use super::wire::{Time, each};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(verify_request))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Verification {
    /// What was altered. With a fault, the counts are incomplete.
    faults: Vec<String>,
    /// What could not be checked, and why.
    unchecked: Vec<String>,
    entries: u64,
    /// The latest entries, which no checkpoint covers yet.
    unsealed_entries: u64,
    /// Contents, comments and files that were erased on the record.
    erased_parts: u64,
    checkpoint: Option<SignedCheckpoint>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct SignedCheckpoint {
    number: u64,
    at: Time,
    /// The public key that signed it.
    key: String,
    /// The latest checkpoint at which an operator resumed sealing.
    last_break: Option<u64>,
}

/// Verify the chain, the stored parts and the seal of a request's document, over all its revisions
#[utoipa::path(get, path = "/requests/{id}/verification", tag = "requests", params(("id" = String, Path)),
    responses((status = OK, body = Verification)))]
async fn verify_request(call: Call, Target(id): Target) -> Answer<Json<Verification>> {
    let found = call.engine.verify_document(&call.caller, id).await?;
    Ok(Json(Verification {
        faults: found.faults.listed,
        unchecked: each(found.unchecked),
        entries: found.entries,
        unsealed_entries: found.unsealed.entries,
        erased_parts: found.erased,
        checkpoint: found.checkpoint.map(|checkpoint| SignedCheckpoint {
            number: checkpoint.number,
            at: Time(checkpoint.at),
            key: checkpoint.key.to_string(),
            last_break: checkpoint.last_break,
        }),
    }))
}
