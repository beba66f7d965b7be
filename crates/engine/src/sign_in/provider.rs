//! What an OpenID provider publishes, fetched when it is first needed and kept.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jsonwebtoken::DecodingKey;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use paraf_expr::Name;
use paraf_kernel::{Code, Error};
use parking_lot::RwLock;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;
use url::Url;

use super::settings::{ProviderSettings, is_protected};

const FRESH_FOR: Duration = Duration::from_secs(600);
/// Older keys may have been withdrawn long ago, and are used only once the provider has been found to be down.
const TRUSTED_FOR: Duration = Duration::from_secs(900);
/// While the provider is down.
const USABLE_FOR: Duration = Duration::from_secs(24 * 3600);
/// Between fetches, because anybody can send a token with an unknown key.
const PAUSE: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(5);
const LARGEST_REPLY: usize = 1 << 20;

pub(super) struct Provider {
    pub name: Name,
    pub settings: ProviderSettings,
    pub client: Client,
    published: RwLock<Option<Arc<Published>>>,
    /// When the last fetch ended, well or not.
    last_fetch: RwLock<Option<Instant>>,
    fetching: Mutex<()>,
}

pub(super) struct Published {
    pub discovery: Discovery,
    keys: Vec<(Option<String>, DecodingKey)>,
    fetched: Instant,
}

#[derive(Deserialize)]
pub(super) struct Discovery {
    issuer: String,
    jwks_uri: Url,
    pub authorization_endpoint: Option<Url>,
    pub token_endpoint: Option<Url>,
    pub userinfo_endpoint: Option<Url>,
    pub token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct KeySet {
    /// Read one by one, so that a key of an unknown kind spoils no other.
    keys: Vec<serde_json::Value>,
}

pub(super) enum Failure {
    Refused(String),
    Unusable(String),
}

impl Published {
    /// Those that may have signed a token that names this key, or none.
    pub fn keys(&self, id: Option<&str>) -> impl Iterator<Item = &DecodingKey> {
        self.keys.iter().filter(move |(own, _)| id.is_none() || own.as_deref() == id).map(|(_, key)| key)
    }
}

impl Provider {
    pub fn new(name: Name, settings: ProviderSettings) -> Result<Self, reqwest::Error> {
        let client = Client::builder().timeout(PATIENCE).redirect(Policy::none()).build()?;
        Ok(Self {
            name,
            settings,
            client,
            published: RwLock::default(),
            last_fetch: None.into(),
            fetching: Mutex::default(),
        })
    }

    /// Fetches again if what is kept is old, or lacks the key.
    pub async fn published(self: &Arc<Self>, key: Option<&str>) -> Result<Arc<Published>, Error> {
        let kept = || self.published.read().clone().filter(|kept| kept.fetched.elapsed() < USABLE_FOR);
        let sufficient = kept().filter(|kept| kept.keys(key).next().is_some() && self.has_asked_within(TRUSTED_FOR));
        if sufficient.as_ref().is_none_or(|kept| kept.fetched.elapsed() > FRESH_FOR) {
            // A task of its own ends properly even if the caller goes away, and holds up nobody who has their key.
            let refreshing = tokio::spawn(self.clone().refresh(sufficient.is_none()));
            if sufficient.is_none() {
                drop(refreshing.await);
            }
        }
        sufficient.or_else(kept).ok_or_else(|| self.unavailable())
    }

    async fn refresh(self: Arc<Self>, is_awaited: bool) {
        let turn = if is_awaited { Some(self.fetching.lock().await) } else { self.fetching.try_lock().ok() };
        let Some(_turn) = turn.filter(|_| !self.has_asked_within(PAUSE)) else { return };
        match self.fetch().await {
            Ok(published) => *self.published.write() = Some(published.into()),
            Err(Failure::Refused(cause) | Failure::Unusable(cause)) => {
                tracing::warn!("cannot read the keys of the identity provider '{}': {cause}", self.name);
            }
        }
        *self.last_fetch.write() = Some(Instant::now());
    }

    fn has_asked_within(&self, span: Duration) -> bool {
        self.last_fetch.read().is_some_and(|last| last.elapsed() <= span)
    }

    async fn fetch(&self) -> Result<Published, Failure> {
        let issuer = &self.settings.issuer;
        let address = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
        let discovery: Discovery = ask(self.client.get(address)).await?;
        if discovery.issuer != *issuer {
            return Err(Failure::Unusable(format!("it calls itself {:?}, and not {issuer:?}", discovery.issuer)));
        }
        let endpoints = [&discovery.authorization_endpoint, &discovery.token_endpoint, &discovery.userinfo_endpoint];
        if !endpoints.into_iter().flatten().chain([&discovery.jwks_uri]).all(is_protected) {
            return Err(Failure::Unusable("one of its endpoints is not https".to_owned()));
        }
        let set: KeySet = ask(self.client.get(discovery.jwks_uri.clone())).await?;
        let keys = set.keys.into_iter().filter_map(|key| serde_json::from_value::<Jwk>(key).ok());
        let keys = keys.filter(|key| key.common.public_key_use != Some(PublicKeyUse::Encryption));
        let keys = keys.filter_map(|key| Some((key.common.key_id.clone(), DecodingKey::from_jwk(&key).ok()?)));
        Ok(Published { discovery, keys: keys.collect(), fetched: Instant::now() })
    }

    pub fn unavailable(&self) -> Error {
        let name = &self.name;
        Code::Unavailable.because(format!("the identity provider '{name}' cannot be used; the server's log says why"))
    }
}

pub(super) async fn ask<T: DeserializeOwned>(request: RequestBuilder) -> Result<T, Failure> {
    let broken = |error: reqwest::Error| {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        Failure::Unusable(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    };
    let (mut response, mut body) = (request.send().await.map_err(broken)?, Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        body.extend(chunk);
        if body.len() > LARGEST_REPLY {
            return Err(Failure::Unusable("its reply is over 1 MiB".to_owned()));
        }
    }
    let status = response.status();
    if status.is_client_error() && !matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS) {
        let reply: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        return Err(Failure::Refused(format!("it answered {status}, with the error {}", reply["error"])));
    }
    // The parser's message could quote a token.
    let parsed = serde_json::from_slice(&body).ok().filter(|_| status.is_success());
    parsed.ok_or_else(|| Failure::Unusable(format!("it answered {status}, and not with the JSON that is expected")))
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[tokio::test]
    async fn after_a_quiet_time_the_provider_is_asked_before_its_old_keys_are_used() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let issuer = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async move { while listener.accept().await.is_ok() {} });
        for (minutes, is_asked_first) in [(1, false), (12, false), (16, true), (23 * 60, true)] {
            let provider = Provider::new("corp".into(), from_value(json!({ "issuer": issuer })).unwrap()).unwrap();
            let (provider, fetched) = (Arc::new(provider), Instant::now() - Duration::from_mins(minutes));
            let discovery = from_value(json!({ "issuer": issuer, "jwks_uri": issuer })).unwrap();
            let keys = vec![(None, DecodingKey::from_secret(&[7; 32]).unwrap())];
            *provider.published.write() = Some(Arc::new(Published { discovery, keys, fetched }));
            *provider.last_fetch.write() = Some(fetched);
            assert_eq!(provider.published(None).await.unwrap().fetched, fetched);
            assert_eq!(provider.has_asked_within(PAUSE), is_asked_first, "after {minutes} minutes");
        }
    }
}
