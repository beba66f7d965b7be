//! The difference between two revisions.

use axum::Json;

use paraf_engine::commands::{FieldChange, ReadChanges};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::{Queried, Target};
use super::files::FileLabel;
use super::problem::Answer;
use super::wire::each;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_changes))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Baseline {
    /// The revision to compare with. Defaults to the one before.
    since: Option<u64>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RevisionChanges {
    since: u64,
    revision: u64,
    /// Whether nothing that matters for approval differs.
    same_fingerprint: bool,
    fields: Vec<ChangedField>,
    attachments_added: Vec<FileLabel>,
    attachments_removed: Vec<FileLabel>,
}

#[derive(Serialize, ToSchema)]
pub struct ChangedField {
    /// A JSON pointer.
    path: String,
    /// Left out where the field is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<Value>,
    /// Left out where the field has gone.
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<Value>,
}

impl From<FieldChange> for ChangedField {
    fn from(FieldChange { path, before, after }: FieldChange) -> Self {
        Self { path, before, after }
    }
}

/// Compare a request's document with another revision, field by field
#[utoipa::path(get, path = "/requests/{id}/changes", tag = "requests", params(("id" = String, Path), Baseline),
    responses((status = OK, body = RevisionChanges)))]
async fn get_changes(
    Queried(call, baseline): Queried<Baseline>,
    Target(request): Target,
) -> Answer<Json<RevisionChanges>> {
    let changes = call.execute(ReadChanges { request, since: baseline.since }).await?;
    Ok(Json(RevisionChanges {
        since: changes.since,
        revision: changes.revision,
        same_fingerprint: changes.same_fingerprint,
        fields: each(changes.fields),
        attachments_added: each(changes.attachments_added),
        attachments_removed: each(changes.attachments_removed),
    }))
}
