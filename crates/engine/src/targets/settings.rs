//! A target as it is configured, and the checks on that. It has no `Debug`, which would print its secrets.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use aws_lc_rs::hmac;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use paraf_expr::Name;
use paraf_kernel::access::DEFAULT_TENANT;
use paraf_kernel::{Code, Error};
use paraf_model::approval::is_target_name;
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Deserializer, de};

use super::Target;

const TIMEOUT_SECONDS: u32 = 10;
const RESPONSE_BYTES: usize = 1 << 20;
const SECRET_BYTES: usize = 24;

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct TargetSettings {
    pub url: String,
    /// Signs the calls: at least 24 bytes in Base64, with or without `whsec_` before them.
    pub secret: String,
    /// Sent with every call.
    #[serde(default, deserialize_with = "unquoted")]
    pub headers: BTreeMap<String, String>,
    /// The seconds that a whole exchange may take. Default: 10.
    pub timeout: Option<NonZeroU32>,
    /// Default: 1 MiB.
    pub max_response_bytes: Option<usize>,
    /// Those whose definitions may name it. Default: only the default tenant, whose name is empty.
    pub tenants: Option<Vec<Name>>,
}

impl TargetSettings {
    /// Finds what [`Engine::configure_targets`] would refuse, before there is an engine.
    pub fn check(&self, name: &str) -> Result<(), Error> {
        self.read(name).map(drop)
    }

    pub(super) fn read(&self, name: &str) -> Result<Target, Error> {
        Target::new(name, self).map_err(|fault| Code::InvalidRequest.because(format!("the target '{name}': {fault}")))
    }
}

/// The usual message would quote a credential that was given in the wrong shape.
pub(crate) fn unquoted<'de, D: Deserializer<'de>>(headers: D) -> Result<BTreeMap<String, String>, D::Error> {
    BTreeMap::deserialize(headers).map_err(|_| de::Error::custom("`headers` must be a table of names and texts"))
}

impl Target {
    pub fn new(name: &str, settings: &TargetSettings) -> Result<Self, &'static str> {
        if !is_target_name(name) {
            return Err("a name is made of letters, digits, - and _");
        }
        let url = Url::parse(&settings.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("`url` must be an http:// or https:// URL")?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("`url` may not hold a user or a password; give an Authorization header in `headers`");
        }
        let secret = settings.secret.trim();
        let secret = BASE64_STANDARD.decode(secret.strip_prefix("whsec_").unwrap_or(secret)).ok();
        let secret = secret.filter(|secret| secret.len() >= SECRET_BYTES);
        let secret =
            secret.ok_or("`secret` must be at least 24 bytes in Base64, as `openssl rand -base64 32` gives")?;
        let mut headers = HeaderMap::new();
        for (name, value) in &settings.headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, mut value) = header.ok_or("one of the `headers` has a character that HTTP forbids")?;
            if name.as_str().starts_with("webhook-")
                || name.as_str().starts_with("content-")
                || name == "idempotency-key"
            {
                return Err("Paraf sets the `webhook-`, `content-` and `Idempotency-Key` headers itself");
            }
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(Self {
            url,
            key: hmac::Key::new(hmac::HMAC_SHA256, &secret),
            headers,
            timeout: Duration::from_secs(settings.timeout.map_or(TIMEOUT_SECONDS, NonZeroU32::get).into()),
            max_response_bytes: settings.max_response_bytes.unwrap_or(RESPONSE_BYTES),
            tenants: settings.tenants.clone().unwrap_or_else(|| vec![DEFAULT_TENANT.into()]),
        })
    }
}
