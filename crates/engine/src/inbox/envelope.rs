//! Reads a message's JSON, plain or as a structured CloudEvent. HTTP and Kafka carry the same.

use std::time::Duration;

use paraf_expr::{Name, Value, check_json};
use paraf_kernel::commands::{Arrival, SendMessage};
use paraf_kernel::inbox::{DEFAULT_TIME_TO_LIVE, Heading, LONGEST_TIME_TO_LIVE};
use paraf_kernel::process::{Variables, variable_hash};
use paraf_kernel::{Code, Error, limits};
use serde::Deserialize;
use serde_json::Map;

/// In bytes.
const LARGEST: usize = 1 << 20;
/// Bytes that are kept of one that cannot be read.
const KEPT_OF_MALFORMED: usize = 64 << 10;

type Object = Map<String, serde_json::Value>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Envelope {
    id: Option<Name>,
    name: Option<Name>,
    tenant: Option<Name>,
    business_key: Option<Name>,
    correlation_keys: Object,
    variables: Object,
    time_to_live_seconds: Option<u64>,
}

/// Its other attributes are passed over.
#[derive(Deserialize)]
struct CloudEvent {
    specversion: String,
    id: Name,
    source: Name,
    #[serde(rename = "type")]
    kind: Name,
    subject: Option<Name>,
    data: Option<Envelope>,
    data_base64: Option<serde::de::IgnoredAny>,
}

/// `position` stands in for an id that the message lacks.
pub fn arrival(source: Name, position: Option<Name>, payload: &[u8]) -> Arrival {
    let envelope = Envelope::read(payload);
    let tenant = envelope.as_ref().ok().and_then(|envelope| envelope.tenant.clone());
    let tenant = tenant.filter(|tenant| check_tenant(tenant).is_ok());
    let heading = envelope.and_then(|envelope| envelope.heading(position.as_ref()));
    let kept = if heading.is_ok() { payload } else { &payload[..payload.len().min(KEPT_OF_MALFORMED)] };
    Arrival { source, position, tenant, heading, payload: kept.into() }
}

pub(super) fn command(payload: &[u8]) -> Result<SendMessage, Error> {
    let Envelope { name, business_key, correlation_keys, variables, .. } = Envelope::read(payload)?;
    let (correlation_keys, variables) = (values(&correlation_keys), values(&variables));
    Ok(SendMessage { name: name.unwrap_or_default(), business_key, correlation_keys, variables, ..Default::default() })
}

impl Envelope {
    fn read(payload: &[u8]) -> Result<Self, Error> {
        if payload.len() > LARGEST {
            return Err(Code::TooLarge.because(format!("a message may have {} MiB", LARGEST >> 20)));
        }
        check_json(payload).map_err(|excess| invalid(format!("the message cannot be read: {excess}")))?;
        let unreadable = |error| invalid(format!("this is not the JSON of a message: {error}"));
        if !serde_json::from_slice::<Object>(payload).map_err(unreadable)?.contains_key("specversion") {
            return serde_json::from_slice(payload).map_err(unreadable);
        }
        let event: CloudEvent = serde_json::from_slice(payload).map_err(unreadable)?;
        if event.specversion != "1.0" || event.data_base64.is_some() {
            return Err(invalid("a CloudEvent must have the specversion 1.0, and JSON as its data"));
        }
        let data = event.data.unwrap_or_default();
        Ok(Self {
            // An event's id is unique only within its source.
            id: data.id.or_else(|| Some(format!("{}#{}", event.source, event.id).into())),
            name: data.name.or(Some(event.kind)),
            business_key: data.business_key.or(event.subject),
            ..data
        })
    }

    fn heading(self, position: Option<&Name>) -> Result<Heading, Error> {
        let id = self.id.or_else(|| position.cloned()).ok_or_else(|| invalid("a message needs an id"))?;
        let name = self.name.ok_or_else(|| invalid("a message needs a name"))?;
        limits::name("the message's id", &id)?;
        limits::name("the message's name", &name)?;
        self.business_key.iter().try_for_each(|key| limits::name("the business key", key))?;
        self.tenant.iter().try_for_each(|tenant| check_tenant(tenant))?;
        let time_to_live = self.time_to_live_seconds.map_or(DEFAULT_TIME_TO_LIVE, Duration::from_secs);
        if time_to_live > LONGEST_TIME_TO_LIVE {
            return Err(invalid(format!("timeToLiveSeconds may be at most {}", LONGEST_TIME_TO_LIVE.as_secs())));
        }
        let hash = |(name, value): (&Name, &Value)| {
            variable_hash(name, value)
                .ok_or_else(|| invalid(format!("the correlation key '{name}' is not a simple value")))
        };
        let keys = values(&self.correlation_keys).iter().map(hash).collect::<Result<_, _>>()?;
        Ok(Heading { id, name, business_key: self.business_key, keys, time_to_live })
    }
}

fn check_tenant(tenant: &str) -> Result<(), Error> {
    limits::name("the tenant", tenant)
}

fn values(object: &Object) -> Variables {
    object.iter().map(|(name, json)| (name.into(), Value::from_json(json))).collect()
}

fn invalid(message: impl Into<String>) -> Error {
    Code::InvalidRequest.because(message)
}
