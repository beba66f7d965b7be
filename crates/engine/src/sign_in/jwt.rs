//! Checks a provider's tokens, and signs services in by theirs.

use std::sync::Arc;

use jsonwebtoken::{AlgorithmFamily, Validation, dangerous, decode, decode_header};
use paraf_expr::Time;
use paraf_kernel::access::{Caller, Proof, unauthenticated};
use paraf_kernel::{Code, Error};
use serde_json::{Map, Value};

use super::provider::Provider;
use crate::Engine;

/// How far the provider's clock may be ahead.
const LEEWAY_MILLIS: i64 = 60_000;

/// Of a token that has been checked.
pub(super) struct Claims {
    all: Value,
    until: Time,
}

impl Claims {
    /// A name that no claim has is read as a path, such as `realm_access.roles`.
    fn get(&self, name: &str) -> &Value {
        self.all.get(name).unwrap_or_else(|| name.split('.').fold(&self.all, |inner, step| &inner[step]))
    }

    pub fn has(&self, name: &str) -> bool {
        !self.get(name).is_null()
    }

    /// Whether the provider only says where the claim can be had, as some do for a long list of groups.
    pub fn refers_elsewhere_for(&self, name: &str) -> bool {
        !self.has(name) && self.all["_claim_names"].get(name).is_some()
    }

    /// Adds those of the UserInfo endpoint's claims that the token lacks.
    pub fn complete(&mut self, mut more: Map<String, Value>) -> Result<(), Error> {
        if more.get("sub") != self.all.get("sub") {
            return Err(refused("its UserInfo is about somebody else"));
        }
        let Value::Object(own) = &mut self.all else { return Err(refused("it is malformed")) };
        // That an address is verified says nothing about another.
        if !own.contains_key("email") {
            own.remove("email_verified");
        } else if own.get("email") != more.get("email") {
            more.remove("email_verified");
        }
        more.into_iter().for_each(|(name, value)| _ = own.entry(name).or_insert(value));
        Ok(())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name).as_str().filter(|text| !text.is_empty())
    }

    /// One text counts as a list of one.
    pub fn lists(&self, name: &str, member: &str) -> bool {
        let claim = self.get(name);
        claim == member || claim.as_array().is_some_and(|list| list.iter().any(|listed| listed == member))
    }

    /// None where the claim is absent. Some providers write it as text.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name).as_bool().or_else(|| self.text(name)?.parse().ok())
    }
}

impl Provider {
    pub(super) async fn check(self: &Arc<Self>, token: &str, audience: &str, now: Time) -> Result<Claims, Error> {
        let header = decode_header(token).map_err(|_| refused("it is malformed"))?;
        if header.alg.family() == AlgorithmFamily::Hmac || header.crit.is_some() {
            return Err(refused("it must be signed with a private key, and have no critical extension"));
        }
        // The library would read the machine's clock, so the times are checked below.
        let mut rules = Validation::new(header.alg);
        rules.validate_exp = false;
        rules.set_required_spec_claims(&["iss", "aud"]);
        rules.set_issuer(&[&self.settings.issuer]);
        rules.set_audience(&[audience]);
        let published = self.published(header.kid.as_deref()).await?;
        let keys = published.keys(header.kid.as_deref()).filter(|key| key.family() == header.alg.family());
        let checked = keys.map(|key| decode::<Value>(token, key, &rules)).find_map(Result::ok);
        let all = checked.ok_or_else(|| refused("its signature, issuer or audience is wrong"))?.claims;
        let millis = |claim: &str| all[claim].as_f64().map(|seconds| (seconds * 1000.0) as i64);
        let until = millis("exp").filter(|&end| now.millis() < end).ok_or_else(|| refused("it has expired"))?;
        if millis("nbf").is_some_and(|start| start > now.millis() + LEEWAY_MILLIS) {
            return Err(refused("it is not valid yet"));
        }
        Ok(Claims { until: Time::from_millis(until), all })
    }

    async fn service(self: &Arc<Self>, token: &str, audience: &str, now: Time) -> Result<Caller, Error> {
        let (settings, claims) = (&self.settings, self.check(token, audience, now).await?);
        let is_for_paraf_as_client = settings.client_id.as_ref().is_some_and(|client| claims.lists("aud", client));
        if is_for_paraf_as_client || claims.text("nonce").or(claims.text("at_hash")).is_some() {
            return Err(refused("it is an ID token"));
        }
        let client = claims.text(settings.service_claim.as_deref().unwrap_or("sub"));
        let account = client.and_then(|client| settings.services.get(client));
        let id = account.ok_or_else(|| refused("no service account is mapped to its client"))?.clone();
        Ok(Caller::User { tenant: settings.tenant.clone(), id, proof: Proof::Jwt { until: claims.until } })
    }
}

impl Engine {
    pub(super) async fn sign_in_with_jwt(&self, token: &str) -> Result<Caller, Error> {
        // Only to choose the providers to ask. Several tenants may share one issuer.
        let claimed: Value = dangerous::insecure_decode_claims(token).map_err(|_| unauthenticated())?;
        let mut outcome = Err(unauthenticated());
        for provider in self.providers().filter(|provider| claimed["iss"] == provider.settings.issuer) {
            if let Some(audience) = provider.settings.audience.as_ref().filter(|_| outcome.is_err()) {
                outcome = provider.service(token, audience, self.0.store.now()).await;
            }
        }
        outcome
    }
}

pub(super) fn refused(cause: &str) -> Error {
    Code::Unauthenticated.because(format!("the provider's token is refused: {cause}"))
}
