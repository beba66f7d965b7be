//! How the inbox's messages and their attempts are shown.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use paraf_engine::{Code, inbox};
use serde::Serialize;
use utoipa::ToSchema;

use super::wire::{Time, mirror, tenant};

mirror!(#[serde(rename_all = "lowercase")] InboxState of inbox::State { Waiting, Delivered, Dead, Discarded });
mirror!(#[serde(rename_all = "kebab-case")] InboxOutcome of inbox::Outcome {
    Delivered, NoReceiver, Failed, FailedRepeatedly, Ambiguous, Expired, Malformed, Refused, Retried, Discarded
});

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct InboxMessage {
    id: String,
    state: InboxState,
    /// The id that its sender gave it. Null, as its name is, where it was not accepted as a message.
    message_id: Option<String>,
    name: Option<String>,
    business_key: Option<String>,
    tenant: Option<String>,
    /// `http`, or `kafka:TOPIC/PARTITION/OFFSET`.
    source: String,
    /// In whose name it is correlated.
    sender: Option<String>,
    /// The one that an operator has sent it to.
    instance: Option<String>,
    received_at: Time,
    expires_at: Time,
    attempts: u32,
    last_attempt: Option<InboxAttempt>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct InboxDetail {
    #[serde(flatten)]
    message: InboxMessage,
    /// As it arrived. Null once it is delivered or discarded, and where it is not UTF-8.
    payload: Option<String>,
    /// Only where it is not UTF-8.
    payload_base64: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct InboxAttempt {
    at: Time,
    outcome: InboxOutcome,
    error: Option<InboxFault>,
    /// The one that received it.
    instance: Option<String>,
    /// Who retried or discarded it.
    operator: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct InboxFault {
    code: String,
    message: String,
}

impl From<inbox::Message> for InboxMessage {
    fn from(message: inbox::Message) -> Self {
        let heading = message.heading.as_ref();
        Self {
            id: message.id.to_string(),
            state: message.state().into(),
            message_id: heading.map(|heading| heading.id.to_string()),
            name: heading.map(|heading| heading.name.to_string()),
            business_key: heading.and_then(|heading| heading.business_key.clone()).map(Into::into),
            tenant: tenant(&message.tenant),
            source: message.source.into(),
            sender: message.sender.map(|(home, id)| if home == message.tenant { id.into() } else { format!("/{id}") }),
            instance: message.instance.map(|id| id.to_string()),
            received_at: Time(message.received_at),
            expires_at: Time(message.expires_at),
            attempts: message.attempts,
            last_attempt: message.latest.map(Into::into),
        }
    }
}

impl InboxDetail {
    pub fn of(message: inbox::Message, payload: Option<Vec<u8>>) -> Self {
        let (payload, payload_base64) = match payload.map(String::from_utf8).transpose() {
            Ok(text) => (text, None),
            Err(binary) => (None, Some(BASE64_STANDARD.encode(binary.as_bytes()))),
        };
        Self { message: message.into(), payload, payload_base64 }
    }
}

impl From<inbox::Attempt> for InboxAttempt {
    fn from(attempt: inbox::Attempt) -> Self {
        Self {
            at: Time(attempt.at),
            outcome: attempt.outcome.into(),
            error: attempt.error.map(Into::into),
            instance: attempt.receiver.map(|id| id.to_string()),
            operator: attempt.operator.map(Into::into),
        }
    }
}

impl From<(Code, String)> for InboxFault {
    fn from((code, message): (Code, String)) -> Self {
        Self { code: code.to_string(), message }
    }
}
