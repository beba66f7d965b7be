//! How people and services may sign in.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use ipnet::IpNet;
use paraf_expr::Name;
use paraf_kernel::access::FIRST_USER;
use paraf_kernel::catalog::Grant;
use serde::{Deserialize, Deserializer, de};
use url::{Host, Url};

pub struct SignInSettings {
    /// Where people reach the server. Single sign-on needs it.
    pub public_url: Option<Url>,
    pub session_life: Duration,
    pub failures_per_account: NonZeroU32,
    pub failures_per_address: NonZeroU32,
    /// Whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<IpNet>,
    pub providers: BTreeMap<Name, ProviderSettings>,
}

/// An OpenID provider, for one tenant.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ProviderSettings {
    pub issuer: String,
    #[serde(default)]
    pub tenant: Name,
    /// For the button that leads to it.
    pub label: Option<String>,
    /// Without one, people do not sign in here.
    pub client_id: Option<String>,
    #[serde(default, deserialize_with = "unquoted")]
    pub client_secret: Option<String>,
    pub scopes: Option<Vec<String>>,
    pub user_claim: Option<String>,
    pub groups_claim: Option<String>,
    /// By the provider's name for the group.
    #[serde(default)]
    pub groups: BTreeMap<String, Membership>,
    /// Of access tokens. Without one, services do not sign in here.
    pub audience: Option<String>,
    pub service_claim: Option<String>,
    /// Service accounts, by the value of that claim.
    #[serde(default)]
    pub services: BTreeMap<String, Name>,
}

/// What the members of one of a provider's groups get.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Membership {
    pub roles: Vec<Grant>,
    pub groups: Vec<Name>,
}

impl Default for SignInSettings {
    fn default() -> Self {
        Self {
            public_url: None,
            session_life: Duration::from_secs(12 * 3600),
            failures_per_account: const { NonZeroU32::new(10).unwrap() },
            failures_per_address: const { NonZeroU32::new(100).unwrap() },
            trusted_proxies: Vec::new(),
            providers: BTreeMap::new(),
        }
    }
}

impl ProviderSettings {
    pub(super) fn user_claim(&self) -> &str {
        self.user_claim.as_deref().unwrap_or("sub")
    }

    pub(super) fn groups_claim(&self) -> &str {
        self.groups_claim.as_deref().unwrap_or("groups")
    }
}

impl SignInSettings {
    pub fn trusts(&self, proxy: IpAddr) -> bool {
        self.trusted_proxies.iter().any(|network| network.contains(&proxy.to_canonical()))
    }

    pub(super) fn fault(&self, name: &str, provider: &ProviderSettings) -> Option<&'static str> {
        let is_plain = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
        let ProviderSettings { issuer, client_id, audience, services, .. } = provider;
        let rules = [
            (!name.is_empty() && name.chars().all(is_plain), "a name is made of letters, digits, - and _"),
            (issuer.parse().is_ok_and(|url| is_protected(&url)), "`issuer` must be an https URL, or http on loopback"),
            (client_id.is_some() || audience.is_some(), "give `client-id` for people, or `audience` for services"),
            (client_id != audience, "`audience` must differ from `client-id`, or ID tokens would pass for services"),
            (client_id.is_none() || self.public_url.is_some(), "signing people in needs `public-url`"),
            (audience.is_some() != services.is_empty(), "`audience` and `services` go together"),
            (services.values().all(|account| account != FIRST_USER), "no service may sign in as `admin`"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map(|(_, rule)| rule)
    }
}

/// Whether nobody on the way can read or change what is sent there.
pub(super) fn is_protected(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    url.scheme() == "https" || url.scheme() == "http" && is_loopback
}

/// The usual message would quote a secret that was given in the wrong shape.
fn unquoted<'de, D: Deserializer<'de>>(secret: D) -> Result<Option<String>, D::Error> {
    Option::deserialize(secret).map_err(|_| de::Error::custom("`client-secret` must be text"))
}
