//! A `postgres://` URL, with the parameters for TLS and poolers that the client library does not read.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use url::form_urlencoded;

use super::errors::describe;
use super::tls::{Check, Tls};
use crate::StoreError;

pub(super) const PATIENCE: Duration = Duration::from_secs(10);
const OWN: [&str; 5] = ["sslmode", "sslrootcert", "sslcert", "sslkey", "pooling"];

pub(super) struct Address {
    pub config: Config,
    pub tls: Tls,
    /// None where it is to be found out.
    pub pooling: Option<Pooling>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pooling {
    /// A connection is one session of the server, with its settings and prepared statements.
    Session,
    /// Each transaction may get another session.
    Transaction,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self, StoreError> {
        let (plain, mut own) = split(url);
        let mut config: Config = plain.parse().map_err(|error| invalid(&describe(&error)))?;
        config.application_name("paraf").tcp_user_timeout(3 * PATIENCE);
        // While a reply is awaited, that timeout is looked at only when a probe is due: by default, every 75 seconds.
        config.keepalives_idle(PATIENCE).keepalives_interval(PATIENCE / 2);
        // Without this, a host that does not answer would keep the URL's other hosts from being tried.
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(PATIENCE / 3);
        }
        let mut file = |name| own.remove(name).filter(|path| path != "system").map(PathBuf::from);
        let (roots, certificate, key) = (file("sslrootcert"), file("sslcert"), file("sslkey"));
        let (mode, check) = match own.get("sslmode").map(String::as_str) {
            None if roots.is_none() && config.get_hosts().iter().all(is_local) => (SslMode::Prefer, Check::Nothing),
            None | Some("verify-full") => (SslMode::Require, Check::ChainAndName),
            Some("verify-ca") => (SslMode::Require, Check::Chain),
            Some("require") => (SslMode::Require, if roots.is_some() { Check::Chain } else { Check::Nothing }),
            Some("prefer" | "allow") => (SslMode::Prefer, Check::Nothing),
            Some("disable") => (SslMode::Disable, Check::Nothing),
            Some(_) => return Err(invalid("sslmode is disable, prefer, require, verify-ca or verify-full")),
        };
        // On loopback there is nobody to hide from, and encrypting costs time.
        config.ssl_mode(if own.contains_key("sslmode") || mode != SslMode::Prefer { mode } else { SslMode::Disable });
        if certificate.is_some() != key.is_some() {
            return Err(invalid("sslcert and sslkey go together"));
        }
        let pooling = match own.get("pooling").map(String::as_str) {
            None => None,
            Some("session") => Some(Pooling::Session),
            Some("transaction") => Some(Pooling::Transaction),
            Some(_) => return Err(invalid("pooling is session or transaction")),
        };
        Ok(Self { config, tls: Tls { check, roots, identity: certificate.zip(key) }, pooling })
    }
}

/// Such as `db.example.com-5432-paraf`: a file name that is the same whoever signs in. None for what is no such URL.
pub fn postgres_name(url: &str) -> Option<String> {
    let Address { config, .. } = Address::parse(Some(url).filter(|url| url.contains("://"))?).ok()?;
    let host = config.get_hosts().first().map(|host| match host {
        Host::Tcp(name) => name.clone(),
        #[cfg(unix)]
        Host::Unix(folder) => folder.display().to_string(),
    });
    let (port, database) = (config.get_ports().first().unwrap_or(&5432), config.get_dbname().or(config.get_user()));
    let name = format!("{}-{port}-{}", host.unwrap_or_default(), database.unwrap_or_default());
    Some(name.replace(|character: char| !character.is_alphanumeric() && !"-.".contains(character), "_"))
}

/// By hand, because no general parser takes a URL with several hosts.
fn split(url: &str) -> (String, BTreeMap<String, String>) {
    let credentials = url.find('@').unwrap_or(0);
    let Some(query) = url[credentials..].find('?').map(|offset| credentials + offset) else {
        return (url.to_owned(), BTreeMap::new());
    };
    let is_own = |pair: &&str| pair.split_once('=').is_some_and(|(name, _)| OWN.contains(&name));
    let (own, others): (Vec<_>, Vec<_>) = url[query + 1..].split('&').partition(is_own);
    let own = form_urlencoded::parse(own.join("&").as_bytes()).into_owned().collect();
    (format!("{}?{}", &url[..query], others.join("&")), own)
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => name == "localhost" || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    }
}

fn invalid(cause: &str) -> StoreError {
    StoreError::Unusable(format!("the PostgreSQL URL is not valid: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_server_is_trusted_unasked() {
        for (url, mode, check) in [
            ("postgres://u@127.0.0.1/d", SslMode::Disable, Check::Nothing),
            ("postgres://u:a?b@localhost/d?connect_timeout=1", SslMode::Disable, Check::Nothing),
            ("postgres://u@db.example.com/d", SslMode::Require, Check::ChainAndName),
            ("postgres://u@localhost:1,db.example.com:2/d", SslMode::Require, Check::ChainAndName),
            ("postgres://u@localhost/d?sslrootcert=ca.pem", SslMode::Require, Check::ChainAndName),
            ("postgres://u@db.example.com/d?sslmode=disable", SslMode::Disable, Check::Nothing),
            ("postgres://u@db.example.com/d?sslmode=require&sslrootcert=ca.pem", SslMode::Require, Check::Chain),
        ] {
            let address = Address::parse(url).unwrap();
            assert_eq!((address.config.get_ssl_mode(), address.tls.check), (mode, check), "{url}");
        }
    }
}
