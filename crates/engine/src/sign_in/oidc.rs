//! Signs people in by OpenID Connect's code flow.
//!
//! The state, the nonce and the PKCE verifier all follow from one secret that the browser keeps, so the server
//! stores nothing and any replica can finish what another began.

use std::sync::Arc;

use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use paraf_expr::Name;
use paraf_kernel::access::{Caller, Proof};
use paraf_kernel::chain::Digest;
use paraf_kernel::commands::AdmitPerson;
use paraf_kernel::{Code, Error, limits};
use serde::Deserialize;
use sha2::{Digest as _, Sha256};
use url::Url;
use url::form_urlencoded::byte_serialize;

use super::jwt::{Claims, refused};
use super::provider::{Failure, Provider, ask};
use crate::Engine;

/// One browser's way to a provider and back.
pub struct Flow<'a> {
    pub provider: &'a str,
    /// Random, and known only to that browser.
    pub secret: &'a str,
    pub callback: Url,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: Option<String>,
}

impl Flow<'_> {
    fn derive(&self, purpose: &str) -> String {
        hex::encode(Digest::of_fields(&[purpose, self.provider, self.secret].map(str::as_bytes)).0)
    }
}

impl Engine {
    /// Where to send the browser.
    pub async fn begin_flow(&self, flow: &Flow<'_>) -> Result<Url, Error> {
        let (provider, client) = self.provider_for_people(flow.provider)?;
        let endpoint = provider.published(None).await?.discovery.authorization_endpoint.clone();
        let mut url = endpoint.ok_or_else(|| lacks(provider, "authorization_endpoint"))?;
        let scopes = provider.settings.scopes.as_ref().map_or("profile email".to_owned(), |scopes| {
            scopes.iter().filter(|scope| *scope != "openid").cloned().collect::<Vec<_>>().join(" ")
        });
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("client_id", client),
            ("redirect_uri", flow.callback.as_str()),
            ("scope", format!("openid {scopes}").trim_end()),
            ("state", flow.derive("state").as_str()),
            ("nonce", flow.derive("nonce").as_str()),
            ("code_challenge", BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(flow.derive("verifier"))).as_str()),
            ("code_challenge_method", "S256"),
        ]);
        Ok(url)
    }

    /// Admits the person whom the provider names, and gives the secret of their new session.
    pub async fn finish_flow(&self, flow: &Flow<'_>, state: &str, code: &str) -> Result<String, Error> {
        let (provider, client) = self.provider_for_people(flow.provider)?;
        if Digest::of(state.as_bytes()) != Digest::of(flow.derive("state").as_bytes()) {
            return Err(Code::Unauthenticated.because("this browser began another sign-in; begin again"));
        }
        let tokens = redeem(provider, client, flow, code).await?;
        let mut claims = provider.check(&tokens.id_token, client, self.0.store.now()).await?;
        if claims.text("nonce") != Some(&flow.derive("nonce")) || claims.text("azp").is_some_and(|it| it != client) {
            return Err(refused("it belongs to another sign-in"));
        }
        ask_for_the_rest(provider, &tokens, &mut claims).await?;
        let id = self.execute(&Caller::System, person(provider, &claims)?).await?;
        let vouched = Caller::User { tenant: provider.settings.tenant.clone(), id, proof: Proof::Vouched };
        Ok(self.open_session(&vouched).await?.0)
    }

    /// With Paraf's client id there.
    fn provider_for_people(&self, name: &str) -> Result<(&Arc<Provider>, &str), Error> {
        let provider = self.providers().find(|provider| provider.name == name);
        let found = provider.and_then(|provider| Some((provider, provider.settings.client_id.as_deref()?)));
        found.ok_or_else(|| Error::not_found("identity provider", name))
    }
}

async fn redeem(provider: &Arc<Provider>, client: &str, flow: &Flow<'_>, code: &str) -> Result<Tokens, Error> {
    let (published, verifier) = (provider.published(None).await?, flow.derive("verifier"));
    let endpoint = published.discovery.token_endpoint.clone().ok_or_else(|| lacks(provider, "token_endpoint"))?;
    let methods = published.discovery.token_endpoint_auth_methods_supported.as_ref();
    let takes_basic = methods.is_none_or(|methods| methods.iter().any(|method| method == "client_secret_basic"));
    let mut form = vec![
        ("grant_type", "authorization_code"),
        ("code", code),
        ("redirect_uri", flow.callback.as_str()),
        ("code_verifier", &verifier),
    ];
    let mut request = provider.client.post(endpoint);
    match provider.settings.client_secret.as_deref() {
        Some(secret) if takes_basic => {
            let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
            request = request.basic_auth(encoded(client), Some(encoded(secret)));
        }
        secret => form.extend([("client_id", client)].into_iter().chain(secret.map(|it| ("client_secret", it)))),
    }
    match ask::<Tokens>(request.form(&form)).await {
        Ok(tokens) => Ok(tokens),
        Err(Failure::Refused(cause)) => {
            Err(Code::Unauthenticated.because(format!("the identity provider refused the code: {cause}")))
        }
        Err(Failure::Unusable(cause)) => {
            tracing::warn!("cannot redeem a code at the identity provider '{}': {cause}", provider.name);
            Err(provider.unavailable())
        }
    }
}

/// In the code flow, a provider may leave all about the person out of the ID token (OpenID Connect Core, 5.4).
async fn ask_for_the_rest(provider: &Arc<Provider>, tokens: &Tokens, claims: &mut Claims) -> Result<(), Error> {
    let settings = &provider.settings;
    let mut needed = vec![settings.user_claim()];
    needed.extend((settings.user_claim() == "email").then_some("email_verified"));
    needed.extend((!settings.groups.is_empty()).then_some(settings.groups_claim()));
    let suffices = needed.iter().all(|claim| claims.has(claim));
    if suffices && claims.has("name") && claims.has("email") {
        return Ok(());
    }
    let endpoint = provider.published(None).await?.discovery.userinfo_endpoint.clone();
    let (Some(endpoint), Some(token)) = (endpoint, &tokens.access_token) else { return Ok(()) };
    let (cause, may_go_on) = match ask(provider.client.get(endpoint).bearer_auth(token)).await {
        Ok(more) => return claims.complete(more),
        Err(Failure::Refused(cause)) => (cause, true),
        // Going on would take away the roles that the person's groups gave.
        Err(Failure::Unusable(cause)) => (cause, suffices),
    };
    tracing::warn!("cannot read UserInfo at the identity provider '{}': {cause}", provider.name);
    if may_go_on { Ok(()) } else { Err(provider.unavailable()) }
}

fn person(Provider { name, settings, .. }: &Provider, claims: &Claims) -> Result<AdmitPerson, Error> {
    let required = |claim| claims.text(claim).ok_or_else(|| refused(&format!("it lacks the claim '{claim}'")));
    let optional = |claim| claims.text(claim).filter(|text| limits::name(claim, text).is_ok()).map(Name::from);
    let (user_claim, verified) = (settings.user_claim(), claims.flag("email_verified"));
    if user_claim == "email" && verified != Some(true) {
        return Err(refused("its email address is not verified"));
    }
    let groups_claim = settings.groups_claim();
    if !settings.groups.is_empty() && claims.refers_elsewhere_for(groups_claim) {
        return Err(refused("it does not list the groups; have the provider send only those that Paraf maps"));
    }
    let memberships = || settings.groups.iter().filter(|(group, _)| claims.lists(groups_claim, group));
    Ok(AdmitPerson {
        tenant: settings.tenant.clone(),
        provider: name.clone(),
        subject: Digest::of_fields(&[settings.issuer.as_bytes(), required("sub")?.as_bytes()]),
        id: required(user_claim)?.into(),
        name: optional("name"),
        email: optional("email").filter(|_| verified != Some(false)),
        roles: memberships().flat_map(|(_, given)| given.roles.clone()).collect(),
        groups: memberships().flat_map(|(_, given)| given.groups.clone()).collect(),
    })
}

fn lacks(provider: &Provider, endpoint: &str) -> Error {
    tracing::warn!("the identity provider '{}' publishes no {endpoint}", provider.name);
    provider.unavailable()
}
