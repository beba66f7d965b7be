//! Sending messages to processes.

use axum::Json;
use paraf_engine::commands::{Correlation, SendMessage};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::Routes;
use super::call::{Body, Call};
use super::openapi::Once;
use super::problem::Answer;
use super::wire::{Variables, each};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(send_message))
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Message {
    name: String,
    /// Defaults to all of the caller's tenants.
    tenant: Option<String>,
    business_key: Option<String>,
    instance: Option<String>,
    /// Variables that the instance must have, with these values.
    #[serde(default)]
    correlation_keys: Variables,
    #[serde(default)]
    variables: Variables,
    /// Whether to reach every match, of which there may then be none. Otherwise there must be exactly one.
    #[serde(default)]
    all: bool,
}

#[derive(Serialize, ToSchema)]
struct Receivers {
    items: Vec<Receiver>,
}

#[derive(Serialize, ToSchema)]
struct Receiver {
    instance: String,
    /// Whether the message started it.
    started: bool,
}

impl From<Correlation> for Receiver {
    fn from(correlation: Correlation) -> Self {
        match correlation {
            Correlation::Delivered { instance, .. } => Self { instance: instance.to_string(), started: false },
            Correlation::Started(view) => Self { instance: view.id.to_string(), started: true },
        }
    }
}

/// Deliver a message to an instance that waits for it, or else to a start event
#[utoipa::path(post, path = "/messages", tag = "processes", params(Once), request_body = Message,
    responses((status = OK, body = Receivers)))]
async fn send_message(call: Call, Body(body): Body<Message>) -> Answer {
    let send = SendMessage {
        name: body.name.into(),
        tenant: body.tenant.map(Into::into),
        business_key: body.business_key.map(Into::into),
        instance: body.instance.as_deref().map(str::parse).transpose()?,
        correlation_keys: body.correlation_keys.into(),
        variables: body.variables.into(),
        all: body.all,
        ..SendMessage::default()
    };
    call.write(send, |reached| Json(Receivers { items: each(reached) })).await
}
