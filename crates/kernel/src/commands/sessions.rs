//! Browsers' sessions. Each is a claim that expires, so opening one leaves the catalog as it is.

use std::time::Duration;

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use crate::access::{Caller, Proof, unauthenticated};
use crate::chain::Digest;
use crate::{Claim, ClaimKey, Command, Decided, Record, Tx, encode};

/// In the caller's name. A caller who is vouched for has come through an identity provider.
pub struct OpenSession {
    pub key: ClaimKey,
    pub life: Duration,
}

/// For the engine, once it has been shown the session's secret.
pub struct CloseSession {
    pub key: ClaimKey,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredSession {
    tenant: Name,
    user: Name,
    stamp: Digest,
    by_provider: bool,
    until: Time,
}

impl From<StoredSession> for Caller {
    fn from(StoredSession { tenant, user, stamp, by_provider, until }: StoredSession) -> Self {
        Self::User { tenant, id: user, proof: Proof::Session { stamp, by_provider, until } }
    }
}

impl Command for OpenSession {
    type Reply = StoredSession;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<StoredSession> {
        let (home, user) = (tx.access.home, tx.access.signed_in()?);
        if !user.active || tx.access.by_token() {
            return Err(unauthenticated().into());
        }
        let session = StoredSession {
            tenant: home.tenant.clone(),
            user: user.id.clone(),
            stamp: home.session_stamp(&user.id),
            by_provider: tx.access.is_vouched(),
            until: tx.now.plus(self.life),
        };
        let (tenant, expires) = (home.tenant.clone(), Some(session.until));
        tx.claim(Claim { key: self.key, tenant, value: encode(&session), expires });
        Ok(session)
    }
}

impl Command for CloseSession {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require_system()?;
        if tx.claimed(self.key)?.is_some() {
            tx.record(Record::ClaimReleased(self.key));
        }
        Ok(())
    }
}
