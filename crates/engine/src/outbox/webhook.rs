//! Posts each event to a URL, signed as the calls to targets are.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use paraf_expr::Name;
use paraf_kernel::access::{DEFAULT_TENANT, Tenants};
use paraf_kernel::outbox::Event;
use paraf_kernel::{Code, Error};
use reqwest::Client;
use reqwest::redirect::Policy;
use serde::Deserialize;

use super::{CloudEvent, Delivery, Fate, Receiver, Types, root_by_root};
use crate::connector::{body_within, client};
use crate::delegates::causes;
use crate::targets::{Target, unquoted};
use crate::{Engine, TargetSettings, trace};

/// Requests that are on their way at once.
const WIDTH: usize = 16;
const REPLY_BYTES: usize = 64 << 10;

/// It has no `Debug`, which would print its secrets.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct WebhookSettings {
    pub url: String,
    /// As that of a target, like `headers` and `timeout`.
    pub secret: String,
    #[serde(default, deserialize_with = "unquoted")]
    pub headers: BTreeMap<String, String>,
    pub timeout: Option<NonZeroU32>,
    /// Default: all.
    #[serde(default)]
    pub types: Vec<String>,
    /// `*` stands for all. Default: only the default tenant, whose name is empty.
    pub tenants: Option<Vec<Name>>,
}

pub struct Webhook {
    client: Client,
    target: Target,
    types: Types,
    tenants: Tenants,
}

impl Webhook {
    pub fn new(name: &str, settings: WebhookSettings) -> Result<Self, Error> {
        let faulty = |fault: &str| Code::InvalidRequest.because(format!("the webhook '{name}': {fault}"));
        let WebhookSettings { url, secret, headers, timeout, types, tenants } = settings;
        let target = TargetSettings { url, secret, headers, timeout, ..TargetSettings::default() };
        let tenants = tenants.unwrap_or_else(|| vec![DEFAULT_TENANT.into()]);
        Ok(Self {
            target: Target::new(name, &target).map_err(faulty)?,
            types: Types::matching(types.iter().map(String::as_str)).map_err(|error| faulty(&error.message))?,
            tenants: if tenants.iter().any(|tenant| tenant == "*") { Tenants::All } else { Tenants::Only(tenants) },
            client: client(Policy::none()).build().map_err(|error| faulty(&causes(&error)))?,
        })
    }

    async fn post(&self, engine: &Engine, event: &CloudEvent) -> Fate {
        let request = self.client.post(self.target.url.clone());
        let request = event.traceparent.iter().fold(request, |request, parent| request.header(trace::HEADER, parent));
        let request =
            self.target.signed(request, &event.id, CloudEvent::MEDIA_TYPE, event.to_json(), engine.0.store.now());
        let mut response = match request.send().await {
            Ok(response) => response,
            Err(error) => return Fate::Down(causes(&error.without_url())),
        };
        // Only a reply that has been read leaves its connection fit for the next request.
        drop(body_within(&mut response, REPLY_BYTES).await);
        let reason = format!("its reply has the status {}", response.status());
        match response.status().as_u16() {
            200..=299 => Fate::Delivered,
            // These can be about one event. All others are about the address, the credentials or the server.
            400 | 409 | 413 | 422 | 500 => Fate::Refused { reason, left: Vec::new(), in_part: false },
            _ => Fate::Down(reason),
        }
    }
}

impl Receiver for Webhook {
    const PAGE: u64 = 500;

    fn wants(&self, event: &Event) -> bool {
        self.types.contains(event.kind) && self.tenants.contains(&event.tenant)
    }

    async fn deliver(&self, engine: &Engine, deliveries: &[Delivery]) -> Vec<Fate> {
        root_by_root::<Self, _>(deliveries, WIDTH, |delivery| self.post(engine, &delivery.shown)).await
    }
}
