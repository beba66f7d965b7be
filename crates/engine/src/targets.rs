//! Named HTTP targets: the only places at which an approval definition can have its business system called.
//!
//! Calls are signed as Standard Webhooks specifies. No message names a target's address or quotes its credentials.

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
use paraf_kernel::{Code, Error};
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::redirect::Policy;
use reqwest::{Client, StatusCode, Url};

pub use settings::TargetSettings;

use crate::connector::{body_within, client};
use crate::delegates::causes;
use crate::{Engine, entropy};

#[derive(Clone, Default)]
pub(crate) enum Targets {
    #[default]
    None,
    Configured(Client, Arc<BTreeMap<Name, Target>>),
    Simulated(Arc<dyn Fn(&Inquiry) -> Heard + Send + Sync>),
}

pub(crate) struct Target {
    url: Url,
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
            false => Targets::Configured(client(Policy::none()).build().map_err(unusable)?, Arc::new(targets)),
        };
        Ok(())
    }

    /// For tests: `answer` stands in for every target, and no call leaves the engine.
    pub fn simulate_targets(&self, answer: impl Fn(&Inquiry) -> Heard + Send + Sync + 'static) {
        *self.0.targets.write() = Targets::Simulated(Arc::new(answer));
    }

    pub(crate) async fn inquire(&self, inquiry: &Inquiry) -> Heard {
        let unknown = || "no target of that name is configured for this tenant".to_owned();
        let targets = self.0.targets.read().clone();
        let (client, targets) = match targets {
            Targets::None => return Err(unknown()),
            Targets::Simulated(answer) => return answer(inquiry),
            Targets::Configured(client, targets) => (client, targets),
        };
        let target = targets.get(&inquiry.target).filter(|target| target.tenants.contains(&inquiry.tenant));
        let called = target.ok_or_else(unknown)?.call(&client, inquiry.body.to_string(), self.0.store.now()).await;
        called.map_err(|failure| {
            let correlation_id = inquiry.body["correlationId"].as_str();
            tracing::warn!(correlation_id, "the target '{}' gave no answer: {}", inquiry.target, failure.detail());
            failure.to_string()
        })
    }
}

impl Target {
    async fn call(&self, client: &Client, body: String, now: Time) -> Result<Vec<u8>, Failure> {
        let (id, seconds) = (hex::encode(entropy::random::<16>()), now.millis() / 1000);
        let signature = hmac::sign(&self.key, format!("{id}.{seconds}.{body}").as_bytes());
        let request = client
            .post(self.url.clone())
            .timeout(self.timeout)
            .headers(self.headers.clone())
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signature)));
        let mut response = request.body(body).send().await?;
        if response.status() != StatusCode::OK {
            return Err(Failure::Status(response.status()));
        }
        body_within(&mut response, self.max_response_bytes).await?.ok_or(Failure::TooLarge(self.max_response_bytes))
    }
}

enum Failure {
    Exchange(reqwest::Error),
    Status(StatusCode),
    TooLarge(usize),
}

impl Failure {
    /// For the log, which may say more of the network than an approver is told.
    fn detail(&self) -> String {
        if let Self::Exchange(error) = self { causes(error) } else { self.to_string() }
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
            Self::Exchange(error) if error.is_timeout() => f.write_str("it took too long"),
            Self::Exchange(_) => f.write_str("the connection failed"),
            Self::Status(status) => write!(f, "its reply has the status {status}"),
            Self::TooLarge(limit) => write!(f, "its reply is larger than the limit of {limit} bytes"),
        }
    }
}
