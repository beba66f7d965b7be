//! Named HTTP targets: the only places at which an approval definition can have its business system called.
//!
//! Calls are signed as Standard Webhooks specifies. No message names a target's address or quotes its credentials.

mod delivery;
mod settings;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use aws_lc_rs::hmac;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use paraf_expr::{Name, Time};
use paraf_kernel::approval::{Heard, Inquiry};
use paraf_kernel::{Code, Error, Id};
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, StatusCode, Url};

pub use settings::TargetSettings;
pub(crate) use settings::unquoted;

use crate::connector::{body_within, client};
use crate::delegates::causes;
use crate::{Engine, entropy};

/// Below the default timeout, so that a host which never answers is known not to have been reached.
const CONNECT_FOR_ORDER: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub(crate) enum Targets {
    #[default]
    None,
    Configured(Arc<Configured>),
    Simulated(Arc<dyn Fn(&Inquiry) -> Heard + Send + Sync>),
}

pub(crate) struct Configured {
    for_questions: Client,
    for_orders: Client,
    targets: BTreeMap<Name, Target>,
}

pub(crate) struct Target {
    pub url: Url,
    key: hmac::Key,
    headers: HeaderMap,
    timeout: Duration,
    max_response_bytes: usize,
    tenants: Vec<Name>,
}

impl Engine {
    /// Replaces all targets, unless one of them is faulty.
    pub fn configure_targets(&self, targets: BTreeMap<Name, TargetSettings>) -> Result<(), Error> {
        let checked = targets.into_iter().map(|(name, settings)| settings.read(&name).map(|target| (name, target)));
        let targets: BTreeMap<_, _> = checked.collect::<Result<_, _>>()?;
        let unusable = |error| Code::Internal.because(format!("targets cannot be set up: {}", causes(&error)));
        *self.0.targets.write() = match targets.is_empty() {
            true => Targets::None,
            false => Targets::Configured(Arc::new(Configured::new(targets).map_err(unusable)?)),
        };
        Ok(())
    }

    /// For tests: `answer` stands in for every target, and no call leaves the engine.
    pub fn simulate_targets(&self, answer: impl Fn(&Inquiry) -> Heard + Send + Sync + 'static) {
        *self.0.targets.write() = Targets::Simulated(Arc::new(answer));
    }

    pub(crate) async fn inquire(&self, inquiry: &Inquiry) -> Heard {
        let reply = self.call(inquiry, None).await.map_err(|failure| failure.to_string())?;
        if reply.status == StatusCode::OK { Ok(reply.body) } else { Err(Failure::Status(reply.status).to_string()) }
    }

    /// `operation` is given for the call that acts on an approval.
    async fn call(&self, call: &Inquiry, operation: Option<Id>) -> Result<Reply, Failure> {
        let targets = self.0.targets.read().clone();
        let configured = match targets {
            Targets::None => return Err(Failure::Unconfigured),
            Targets::Simulated(answer) => {
                return answer(call)
                    .map(|body| Reply { status: StatusCode::OK, media_type: String::new(), body })
                    .map_err(Failure::Down);
            }
            Targets::Configured(configured) => configured,
        };
        let target = configured.targets.get(&call.target).filter(|target| target.tenants.contains(&call.tenant));
        let target = target.ok_or(Failure::Unconfigured)?;
        let request = match operation {
            Some(id) => configured.for_orders.post(target.url.clone()).header("idempotency-key", id.to_string()),
            None => configured.for_questions.post(target.url.clone()),
        };
        let reply = target.send(request, call.body.to_string(), self.0.store.now()).await;
        let trouble = match &reply {
            Ok(reply) if reply.status.is_success() => None,
            Ok(reply) => Some(Failure::Status(reply.status).to_string()),
            // The log may say more of the network than an approver is told.
            Err(Failure::Exchange(error)) => Some(causes(error)),
            Err(failure) => Some(failure.to_string()),
        };
        if let Some(trouble) = trouble {
            let correlation_id = call.body["correlationId"].as_str();
            tracing::warn!(correlation_id, "the target '{}' gave no answer: {trouble}", call.target);
        }
        reply
    }
}

impl Configured {
    fn new(targets: BTreeMap<Name, Target>) -> reqwest::Result<Self> {
        // On a kept connection that the other end has closed, nobody can tell whether a call arrived.
        let for_orders = client(Policy::none()).pool_max_idle_per_host(0).retry(reqwest::retry::never());
        let for_orders = for_orders.connect_timeout(CONNECT_FOR_ORDER).build()?;
        Ok(Self { for_questions: client(Policy::none()).build()?, for_orders, targets })
    }
}

impl Target {
    /// By `id` the other side knows a repeat.
    pub fn signed(
        &self,
        request: RequestBuilder,
        id: &str,
        media_type: &str,
        body: String,
        now: Time,
    ) -> RequestBuilder {
        let seconds = now.millis() / 1000;
        let signature = hmac::sign(&self.key, format!("{id}.{seconds}.{body}").as_bytes());
        request
            .timeout(self.timeout)
            .headers(self.headers.clone())
            .header(CONTENT_TYPE, media_type)
            .header("webhook-id", id)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signature)))
            .body(body)
    }

    async fn send(&self, request: RequestBuilder, body: String, now: Time) -> Result<Reply, Failure> {
        let id = hex::encode(entropy::random::<16>());
        let mut response = self.signed(request, &id, "application/json", body, now).send().await?;
        let media_type = response.headers().get(CONTENT_TYPE).map_or(&[][..], |kind| kind.as_bytes());
        let media_type = String::from_utf8_lossy(media_type).to_lowercase();
        let body = body_within(&mut response, self.max_response_bytes).await?;
        Ok(Reply {
            status: response.status(),
            media_type,
            body: body.ok_or(Failure::TooLarge(self.max_response_bytes))?,
        })
    }
}

struct Reply {
    status: StatusCode,
    /// In lower case, and empty where it names none.
    media_type: String,
    body: Vec<u8>,
}

enum Failure {
    Unconfigured,
    /// What a simulation says.
    Down(String),
    Exchange(reqwest::Error),
    Status(StatusCode),
    TooLarge(usize),
}

impl Failure {
    fn was_unsent(&self) -> bool {
        matches!(self, Self::Unconfigured | Self::Down(_))
            || matches!(self, Self::Exchange(error) if error.is_connect())
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::Exchange(error.without_url())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unconfigured => f.write_str("no target of that name is configured for this tenant"),
            Self::Down(cause) => f.write_str(cause),
            Self::Exchange(error) if error.is_timeout() => f.write_str("it took too long"),
            Self::Exchange(_) => f.write_str("the connection failed"),
            Self::Status(status) => write!(f, "its reply has the status {status}"),
            Self::TooLarge(limit) => write!(f, "its reply is larger than the limit of {limit} bytes"),
        }
    }
}
