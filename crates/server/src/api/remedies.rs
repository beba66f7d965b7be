//! What an operator could do about a request now.

use axum::Json;
use paraf_engine::commands::ReadRemedies;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Call, Target};
use super::problem::Answer;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_remedies))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Remedies {
    /// Why the caller may correct nothing. All else is then empty.
    refusal: Option<String>,
    execute_by_hand: bool,
    /// Whether the business system is asked for the document, so that beginning needs none.
    has_source: bool,
    retry: bool,
    reconcile: bool,
    /// Whether it could move to its definition's current version.
    r#move: bool,
    reopen: Vec<ReopenableStep>,
    /// The reason for the correction that waits for a second operator.
    proposed_because: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct ReopenableStep {
    key: String,
    name: Option<String>,
}

/// Read which corrections of a request are open to the caller now
#[utoipa::path(get, path = "/requests/{id}/remedies", tag = "corrections", params(("id" = String, Path)),
    responses((status = OK, body = Remedies)))]
async fn get_remedies(call: Call, Target(request): Target) -> Answer<Json<Remedies>> {
    let open = call.execute(ReadRemedies { request }).await?;
    let reopen =
        open.reopen.into_iter().map(|(key, name)| ReopenableStep { key: key.into(), name: name.map(Into::into) });
    Ok(Json(Remedies {
        refusal: open.refusal.map(|refusal| refusal.to_string()),
        execute_by_hand: open.execute_by_hand,
        has_source: open.has_source,
        retry: open.retry,
        reconcile: open.reconcile,
        r#move: open.move_to_version,
        reopen: reopen.collect(),
        proposed_because: open.proposed_because,
    }))
}
