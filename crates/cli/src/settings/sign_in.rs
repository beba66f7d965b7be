//! The settings of sessions, failed logins and identity providers.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use paraf_engine::{Name, ProviderSettings, SignInSettings};
use reqwest::Url;
use serde::Deserialize;

const LONGEST_SESSION: u32 = 30 * 24 * 3600;

#[derive(Args, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SignInOptions {
    /// How long a browser's session lasts [default: 43200, which is 12 hours]
    #[arg(long, env = "PARAF_SESSION_LIFE", value_name = "SECONDS")]
    session_life: Option<NonZeroU32>,

    /// The wrong passwords for one account after which it must wait [default: 10]
    #[arg(long, env = "PARAF_FAILED_LOGINS_PER_ACCOUNT", value_name = "NUMBER")]
    failed_logins_per_account: Option<NonZeroU32>,

    /// The wrong passwords from one address after which it must wait [default: 100]
    #[arg(long, env = "PARAF_FAILED_LOGINS_PER_ADDRESS", value_name = "NUMBER")]
    failed_logins_per_address: Option<NonZeroU32>,

    /// The proxies whose X-Forwarded-For is believed, such as 10.0.0.0/8,192.0.2.7 [default: none]
    #[arg(long, env = "PARAF_TRUSTED_PROXIES", value_name = "NETWORKS", value_delimiter = ',')]
    trusted_proxies: Option<Vec<String>>,

    /// Only in the file, because they hold secrets.
    #[arg(skip)]
    providers: BTreeMap<Name, ProviderSettings>,
}

impl SignInOptions {
    pub fn resolve(self, file: Self, public_url: Option<Url>) -> Result<SignInSettings> {
        let (defaults, life) = (SignInSettings::default(), self.session_life.or(file.session_life));
        ensure!(life.is_none_or(|life| life.get() <= LONGEST_SESSION), "session-life is at most {LONGEST_SESSION}");
        let proxies = self.trusted_proxies.or(file.trusted_proxies).unwrap_or_default();
        let proxies = proxies.iter().map(|proxy| proxy.trim()).filter(|proxy| !proxy.is_empty()).map(|proxy| {
            let network = proxy.parse().ok().or_else(|| Some(proxy.parse::<IpAddr>().ok()?.into()));
            network.with_context(|| format!("'{proxy}' in trusted-proxies is no address, or network like 10.0.0.0/8"))
        });
        let per_account = self.failed_logins_per_account.or(file.failed_logins_per_account);
        let per_address = self.failed_logins_per_address.or(file.failed_logins_per_address);
        Ok(SignInSettings {
            public_url,
            session_life: life.map_or(defaults.session_life, |life| Duration::from_secs(life.get().into())),
            failures_per_account: per_account.unwrap_or(defaults.failures_per_account),
            failures_per_address: per_address.unwrap_or(defaults.failures_per_address),
            trusted_proxies: proxies.collect::<Result<_>>()?,
            providers: file.providers,
        })
    }
}
