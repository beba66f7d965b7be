//! The inbox: taking messages in, and what operators do with them.

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use paraf_engine::commands::{HandleMessage, Handling, Receipt};
use paraf_engine::expr::{JsonExcess, check_json};
use paraf_engine::rows::InboxRow;
use paraf_engine::{Condition, Error, Id, Query, RootId, inbox};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call, Target, respond};
use super::inbox_view::{InboxAttempt, InboxDetail, InboxFault, InboxMessage, InboxState};
use super::openapi::Once;
use super::paging::{Listing, Page, Window};
use super::problem::Answer;
use super::wire::{Variables, each};
use crate::request;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(receive_messages, list_inbox))
        .routes(routes!(get_inbox_message))
        .routes(routes!(list_inbox_attempts))
        .routes(routes!(retry_inbox_message))
        .routes(routes!(discard_inbox_message))
}

/// One message, or a list of up to 1,000.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it describes what the engine reads")]
enum InboxBody {
    One(Box<InboxItem>),
    Batch(Vec<InboxItem>),
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it describes what the engine reads")]
enum InboxItem {
    CloudEvent {
        specversion: String,
        id: String,
        source: String,
        r#type: String,
        subject: Option<String>,
        data: Option<InboxEnvelope>,
    },
    Plain(InboxEnvelope),
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct InboxEnvelope {
    /// Required, except in a CloudEvent. A repeat within 7 days is dropped.
    id: Option<String>,
    /// Required, except in a CloudEvent.
    name: Option<String>,
    /// Defaults to the caller's own.
    tenant: Option<String>,
    business_key: Option<String>,
    correlation_keys: Option<Variables>,
    variables: Option<Variables>,
    /// How long it waits for a receiver.
    #[schema(maximum = 604_800, default = 3600)]
    time_to_live_seconds: Option<u32>,
}

#[derive(Serialize, ToSchema)]
struct InboxReceipts {
    /// In the order of the messages.
    items: Vec<InboxReceipt>,
}

#[derive(Serialize, ToSchema)]
struct InboxReceipt {
    /// For a duplicate, that of the first.
    id: String,
    duplicate: bool,
    /// Why it has become a dead letter at once.
    error: Option<InboxFault>,
}

impl From<Receipt> for InboxReceipt {
    fn from(Receipt { id, duplicate, fault }: Receipt) -> Self {
        Self { id: id.to_string(), duplicate, error: fault.map(|fault| (fault.code, fault.message).into()) }
    }
}

/// Store messages, each to be delivered once as soon as something waits for it
#[utoipa::path(post, path = "/inbox", tag = "inbox", params(Once), request_body = InboxBody,
    responses((status = ACCEPTED, body = InboxReceipts)))]
async fn receive_messages(call: Call, request: Request) -> Answer {
    let body = request::bytes(request).await?;
    // Any other excess is one message's own, and makes that a dead letter.
    if check_json(&body) == Err(JsonExcess::Values) {
        return Err(request::beyond_limits("the body", JsonExcess::Values).into());
    }
    let batch = serde_json::from_slice::<Vec<&RawValue>>(&body).ok();
    let arrival = |payload: &[u8]| inbox::arrival("http".into(), None, payload);
    let arrivals = match &batch {
        // One too many is enough to be refused.
        Some(items) => items.iter().take(inbox::BATCH + 1).map(|item| arrival(item.get().as_bytes())).collect(),
        None => vec![arrival(&body)],
    };
    let replied = call.engine.receive(&call.caller, call.idempotency_key.as_deref(), arrivals).await?;
    if let (None, [Receipt { id, fault: Some(fault), .. }]) = (batch, &replied.reply[..]) {
        return Err(fault.code.because(format!("{fault}; it is kept as the dead letter {id}")).into());
    }
    Ok(respond(replied, |receipts| (StatusCode::ACCEPTED, Json(InboxReceipts { items: each(receipts) }))))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct InboxFilter {
    /// `dead` gives the dead letters.
    #[param(inline)]
    state: Option<InboxState>,
    /// The id that its sender gave it.
    message_id: Option<String>,
    name: Option<String>,
    business_key: Option<String>,
    tenant: Option<String>,
}

/// List the inbox's messages, newest first
#[utoipa::path(get, path = "/inbox", tag = "inbox", params(Window, InboxFilter),
    responses((status = OK, body = Page<InboxMessage>)))]
async fn list_inbox(Listing(call, window, filter): Listing<InboxFilter>) -> Answer<Json<Page<InboxMessage>>> {
    let query = Query::all()
        .and_some(filter.state.map(|state| InboxRow::is_in(state.into())))
        .and_some(filter.message_id.map(|id| InboxRow::message_id().is(id)))
        .and_some(filter.name.map(|name| InboxRow::name().is(name)))
        .and_some(filter.business_key.map(|key| InboxRow::business_key().is(key)))
        .and_some(filter.tenant.map(|tenant| InboxRow::tenant().is(tenant)))
        .and_some(window.after()?.map(Condition::id_below));
    let rows = call.engine.list(&call.caller, query.then_by_key_descending().take(window.wanted())).await?;
    let messages = rows.iter().map(|(row, _)| row.message()).collect::<Result<Vec<_>, _>>()?;
    Ok(window.page(messages.into_iter().map(|message| (message.id, message.into()))))
}

/// Read a message of the inbox, with its payload
#[utoipa::path(get, path = "/inbox/{id}", tag = "inbox", params(("id" = String, Path)),
    responses((status = OK, body = InboxDetail)))]
async fn get_inbox_message(call: Call, Target(id): Target) -> Answer<Json<InboxDetail>> {
    let message = call.engine.inbox_message(&call.caller, message_id(id)?).await?;
    Ok(Json(InboxDetail::of(message, call.engine.known_payload(id.root).await?)))
}

/// List the attempts to deliver a message, oldest first
#[utoipa::path(get, path = "/inbox/{id}/attempts", tag = "inbox", params(("id" = String, Path), Window),
    responses((status = OK, body = Page<InboxAttempt>)))]
async fn list_inbox_attempts(
    Listing(call, window, _): Listing,
    Target(id): Target,
) -> Answer<Json<Page<InboxAttempt>>> {
    let after = window.after()?.unwrap_or_default();
    let attempts = call.engine.inbox_attempts(&call.caller, message_id(id)?, after, window.wanted()).await?;
    Ok(window.page(attempts.into_iter().map(|(n, attempt)| (n, attempt.into()))))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct InboxRetry {
    /// Sends it to this instance, whatever its keys say.
    instance: Option<String>,
    reason: Option<String>,
}

/// Have a dead or waiting message correlated anew, in the caller's name
#[utoipa::path(post, path = "/inbox/{id}/retry", tag = "inbox", params(("id" = String, Path), Once),
    request_body = InboxRetry, responses((status = OK, body = InboxMessage)))]
async fn retry_inbox_message(call: Call, Target(id): Target, Body(body): Body<InboxRetry>) -> Answer {
    let instance = body.instance.as_deref().map(str::parse).transpose()?;
    handle(call, id, Handling::Retry { instance }, body.reason).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct InboxDiscard {
    reason: Option<String>,
}

/// Give up a dead or waiting message, and drop its payload
#[utoipa::path(post, path = "/inbox/{id}/discard", tag = "inbox", params(("id" = String, Path), Once),
    request_body = InboxDiscard, responses((status = OK, body = InboxMessage)))]
async fn discard_inbox_message(call: Call, Target(id): Target, Body(body): Body<InboxDiscard>) -> Answer {
    handle(call, id, Handling::Discard, body.reason).await
}

async fn handle(call: Call, id: Id, handling: Handling, reason: Option<String>) -> Answer {
    let message = call.engine.inbox_message(&call.caller, message_id(id)?).await?;
    call.write(HandleMessage { message, handling, reason }, |message| Json(InboxMessage::from(message))).await
}

fn message_id(id: Id) -> Result<RootId, Error> {
    if id.n == 0 { Ok(id.root) } else { Err(Error::not_found("message", id)) }
}
