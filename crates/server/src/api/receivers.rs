//! The receivers of events, and what is parked for them.

use axum::Json;
use axum::http::StatusCode;
use paraf_engine::outbox::{Parked, ReceiverState, Repair};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Named, Nothing, respond};

use super::openapi::Once;
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::wire::{self, Time};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_receivers))
        .routes(routes!(list_parked_events))
        .routes(routes!(replay_parked_events))
        .routes(routes!(discard_parked_event))
        .routes(routes!(rewind_receiver))
        .routes(routes!(remove_receiver))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Receiver {
    /// `kafka`, `mail` or `webhook-NAME`.
    id: String,
    /// Whether a running server delivers to it.
    attended: bool,
    /// As in the feed.
    cursor: String,
    /// The events after its cursor, also those that it will pass over.
    pending: u64,
    oldest_pending_at: Option<Time>,
    parked: u64,
    /// Why it is backing off.
    failure: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ParkedEvent {
    position: u64,
    id: String,
    r#type: &'static str,
    subject: String,
    tenant: Option<String>,
    time: Time,
    attempts: u32,
    /// Null while it only waits behind an earlier event of its subject.
    failure: Option<String>,
    retry_at: Option<Time>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct EventReplay {
    /// Without one, all are tried.
    position: Option<u64>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct EventDiscard {
    position: u64,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct ReceiverRewind {
    /// One of the feed. Without one it begins with the oldest event that is kept.
    cursor: Option<String>,
}

/// List the receivers of events, with their backlogs and failures
#[utoipa::path(get, path = "/receivers", tag = "events", params(Window), responses((status = OK, body = Page<Receiver>)))]
async fn list_receivers(Listing(call, window, _): Listing) -> Answer<Json<Page<Receiver>>> {
    let after: Option<String> = window.after()?;
    let all = call.engine.receivers(&call.caller).await?.into_iter().map(Receiver::from);
    Ok(window.page(all.filter(|it| Some(&it.id) > after.as_ref()).map(|it| (it.id.clone(), it))))
}

/// List the events that a receiver has refused and those that wait behind them, oldest first
#[utoipa::path(get, path = "/receivers/{id}/parked", tag = "events", params(("id" = String, Path), Window),
    responses((status = OK, body = Page<ParkedEvent>)))]
async fn list_parked_events(Listing(call, window, _): Listing, Named(id): Named) -> Answer<Json<Page<ParkedEvent>>> {
    let parked = call.engine.parked(&call.caller, &id, window.after()?.unwrap_or(0), window.wanted()).await?;
    Ok(window.page(parked.into_iter().map(|parked| (parked.position, parked.into()))))
}

/// Try parked events again at once
#[utoipa::path(post, path = "/receivers/{id}/replay", tag = "events", params(("id" = String, Path), Once),
    request_body = EventReplay, responses((status = NO_CONTENT)))]
async fn replay_parked_events(call: Call, Named(id): Named, Body(body): Body<EventReplay>) -> Answer {
    repair(call, &id, Repair::Replay(body.position)).await
}

/// Give up a parked event, so that those behind it go on
#[utoipa::path(post, path = "/receivers/{id}/discard", tag = "events", params(("id" = String, Path), Once),
    request_body = EventDiscard, responses((status = NO_CONTENT)))]
async fn discard_parked_event(call: Call, Named(id): Named, Body(body): Body<EventDiscard>) -> Answer {
    repair(call, &id, Repair::Discard(body.position)).await
}

/// Move a receiver's cursor, back or ahead
#[utoipa::path(post, path = "/receivers/{id}/rewind", tag = "events", params(("id" = String, Path), Once),
    request_body = ReceiverRewind, responses((status = NO_CONTENT)))]
async fn rewind_receiver(call: Call, Named(id): Named, Body(body): Body<ReceiverRewind>) -> Answer {
    let (key, to) = (call.idempotency_key.as_deref(), body.cursor.as_deref().map(str::parse).transpose()?);
    Ok(respond(call.engine.rewind_receiver(&call.caller, key, &id, to).await?, |()| StatusCode::NO_CONTENT))
}

/// Forget a receiver that no server delivers to, with its parked events
#[utoipa::path(post, path = "/receivers/{id}/remove", tag = "events", params(("id" = String, Path), Once),
    responses((status = NO_CONTENT)))]
async fn remove_receiver(call: Call, Named(id): Named, _: Body<Nothing>) -> Answer {
    repair(call, &id, Repair::Remove).await
}

async fn repair(call: Call, receiver: &str, repair: Repair) -> Answer {
    let replied = call.engine.repair_receiver(&call.caller, call.idempotency_key.as_deref(), receiver, repair).await?;
    Ok(respond(replied, |()| StatusCode::NO_CONTENT))
}

impl From<ReceiverState> for Receiver {
    fn from(ReceiverState { backlog, cursor, attended, failure }: ReceiverState) -> Self {
        Self {
            id: backlog.receiver.into(),
            attended,
            cursor: cursor.to_string(),
            pending: backlog.pending,
            oldest_pending_at: backlog.oldest.map(Time),
            parked: backlog.parked,
            failure: failure.map(Into::into),
        }
    }
}

impl From<Parked> for ParkedEvent {
    fn from(Parked { position, id, r#type, subject, tenant, at, attempts, failure }: Parked) -> Self {
        let (failure, retry_at) = failure.map(|(failure, at)| (failure.into(), Time(at))).unzip();
        Self {
            position,
            id,
            r#type,
            subject,
            tenant: wire::tenant(&tenant),
            time: Time(at),
            attempts,
            failure,
            retry_at,
        }
    }
}
