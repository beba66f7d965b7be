//! Audit trails. Events are given in the JSON in which they are stored.

use axum::Json;
use paraf_engine::audit::Audited;
use paraf_engine::{Comment, TrailEntry};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::Target;
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::wire::Time;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_request_audit)).routes(routes!(get_directory_audit))
}

/// All that one command added to a trail.
#[derive(Serialize, ToSchema)]
pub struct AuditEntry {
    seq: u64,
    at: Time,
    /// Null where the engine acted by itself.
    actor: Option<String>,
    /// The service account that acted on the actor's behalf.
    via: Option<String>,
    /// Covers this entry and all before it.
    hash: String,
    events: Vec<AuditEvent>,
}

#[derive(Serialize, ToSchema)]
pub struct AuditEvent {
    /// Such as `request.submitted` or `decision.recorded`. The other fields depend on it.
    r#type: String,
    /// The reason that somebody gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    comment: Option<String>,
    /// Present where there was one, and it has been erased.
    #[serde(rename = "commentErased", skip_serializing_if = "Option::is_none")]
    comment_erased: Option<bool>,
    #[serde(flatten)]
    #[schema(value_type = std::collections::BTreeMap<String, Value>)]
    fields: Map<String, Value>,
}

/// The trail of a request's document over all its revisions, oldest first
#[utoipa::path(get, path = "/requests/{id}/audit", tag = "requests", params(("id" = String, Path), Window),
    responses((status = OK, body = Page<AuditEntry>)))]
async fn get_request_audit(Listing(call, window, _): Listing, Target(id): Target) -> Answer<Json<Page<AuditEntry>>> {
    let after = window.after()?.unwrap_or(0);
    let trail = call.engine.document_trail(&call.caller, id, after, window.wanted()).await?;
    Ok(window.page(trail.into_iter().map(numbered)))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Order {
    newest_first: Option<bool>,
}

/// The trail of the tenant's directory, credentials and definitions, oldest first
#[utoipa::path(get, path = "/directory/audit", tag = "directory", params(Order, Window),
    responses((status = OK, body = Page<AuditEntry>)))]
async fn get_directory_audit(Listing(call, window, order): Listing<Order>) -> Answer<Json<Page<AuditEntry>>> {
    let (cursor, wanted) = (window.after()?, window.wanted());
    let trail = match order.newest_first {
        Some(true) => call.engine.catalog_trail_backwards(&call.caller, cursor, wanted).await?,
        _ => call.engine.catalog_trail(&call.caller, cursor.unwrap_or(0), wanted).await?,
    };
    Ok(window.page(trail.into_iter().map(numbered)))
}

fn numbered(entry: TrailEntry) -> (u64, AuditEntry) {
    (entry.seq, entry.into())
}

impl From<TrailEntry> for AuditEntry {
    fn from(TrailEntry { seq, hash, entry, comments }: TrailEntry) -> Self {
        let events = entry.events.iter().zip(comments).map(event).collect();
        Self {
            seq,
            at: Time(entry.at),
            actor: entry.actor.map(Into::into),
            via: entry.via.map(Into::into),
            hash: hash.to_string(),
            events,
        }
    }
}

pub fn event((audited, comment): (&Audited, Option<Comment>)) -> AuditEvent {
    let Ok(Value::Object(mut fields)) = serde_json::to_value(audited) else { unreachable!("it was read from JSON") };
    let r#type = fields.shift_remove("type").as_ref().and_then(Value::as_str).unwrap_or_default().to_owned();
    // A cancellation stores its comment's digest under the name that the text takes here.
    if let Some(seal) = fields.shift_remove("comment") {
        fields.insert("sealedComment".to_owned(), seal);
    }
    let comment_erased = (comment == Some(Comment::Erased)).then_some(true);
    let comment = if let Some(Comment::Text(text)) = comment { Some(text) } else { None };
    AuditEvent { r#type, comment, comment_erased, fields }
}
