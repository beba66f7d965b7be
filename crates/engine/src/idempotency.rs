//! Idempotency keys. A key's record is committed with its command, and holds the reply.

use std::time::Duration;

use paraf_expr::{Name, Time};
use paraf_kernel::access::Caller;
use paraf_kernel::chain::Digest;
use paraf_kernel::{Claim, ClaimKey, Code, Error, decode, encode, limits};
use paraf_store::Query;
use paraf_store::rows::ClaimRow;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Engine;

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct Replied<R> {
    pub reply: R,
    /// Whether this is the stored reply to an earlier call with the same key.
    pub repeated: bool,
}

pub(crate) struct Once<R> {
    key: ClaimKey,
    tenant: Name,
    command: Digest,
    encode: fn(&Answer<R>) -> Vec<u8>,
    decode: fn(&[u8]) -> Result<Answer<R>, Error>,
}

/// A reply, or a refusal that is on record.
type Answer<R> = Result<R, Error>;

impl<R> Replied<R> {
    pub(crate) fn first(reply: R) -> Self {
        Self { reply, repeated: false }
    }
}

impl<R> Once<R> {
    pub fn new<C: Serialize>(caller: &Caller, key: &str, command: &C) -> Result<Self, Error>
    where
        R: Serialize + DeserializeOwned,
    {
        limits::name("the idempotency key", key)?;
        let (tenant, user) = match caller {
            Caller::System => Default::default(),
            Caller::User { tenant, id, .. } => (tenant.clone(), id.clone()),
        };
        let kind = std::any::type_name::<C>().rsplit("::").next().unwrap_or_default();
        let mut content = serde_json::to_value(command).map_err(|error| Code::Internal.because(error.to_string()))?;
        content.sort_all_objects();
        Ok(Self {
            key: ClaimKey::of(&["idempotency", &tenant, &user, key]),
            tenant,
            command: Digest::of_fields(&[kind.as_bytes(), content.to_string().as_bytes()]),
            encode: |result| encode(result),
            decode,
        })
    }

    pub fn claim(&self, result: &Answer<R>, now: Time) -> Claim {
        let value = [&self.command.0[..], &(self.encode)(result)].concat();
        Claim { key: self.key, tenant: self.tenant.clone(), value, expires: Some(now.plus(KEPT_FOR)) }
    }
}

impl Engine {
    /// What to answer if the key has been used before.
    pub(crate) async fn first_reply<R>(&self, once: Option<&Once<R>>) -> Result<Option<Answer<Replied<R>>>, Error> {
        let Some(once) = once else { return Ok(None) };
        let Some(claim) = self.0.store.select(Query::of(ClaimRow::key().is(once.key))).await?.pop() else {
            return Ok(None);
        };
        Ok(Some(match claim.value.strip_prefix(&once.command.0) {
            Some(first) => (once.decode)(first)?.map(|reply| Replied { reply, repeated: true }),
            None => Err(Code::IdempotencyKeyReused.because("this idempotency key was used for another command")),
        }))
    }
}
