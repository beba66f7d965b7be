//! Browsers' sessions, by the secrets in their cookies. Only a digest of a secret is stored.

use paraf_kernel::access::{Caller, unauthenticated};
use paraf_kernel::commands::{CloseSession, OpenSession, StoredSession};
use paraf_kernel::{ClaimKey, Error, decode};
use paraf_store::Query;
use paraf_store::rows::ClaimRow;

use super::random_secret;
use crate::Engine;

fn key(secret: &str) -> ClaimKey {
    ClaimKey::of(&["session", secret])
}

impl Engine {
    /// Gives the session's secret, and the caller that it stands for.
    pub async fn open_session(&self, caller: &Caller) -> Result<(String, Caller), Error> {
        let secret = random_secret() + random_secret().as_str();
        let open = OpenSession { key: key(&secret), life: self.sign_in_settings().session_life };
        Ok((secret, self.execute(caller, open).await?.into()))
    }

    /// Reads the store each time, so that signing out takes effect at once on every replica.
    pub async fn sign_in_with_session(&self, secret: &str) -> Result<Caller, Error> {
        let claim = self.0.store.select(Query::of(ClaimRow::key().is(key(secret)))).await?.pop();
        Ok(decode::<StoredSession>(&claim.ok_or_else(unauthenticated)?.value)?.into())
    }

    pub async fn close_session(&self, secret: &str) -> Result<(), Error> {
        self.execute(&Caller::System, CloseSession { key: key(secret) }).await
    }
}
