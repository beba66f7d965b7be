//! Idempotency keys. A key's record is committed with its command, and holds the reply.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use paraf_expr::{Name, Time};
use paraf_kernel::access::{Caller, Proof};
use paraf_kernel::chain::Digest;
use paraf_kernel::commands::Repeatable;
use paraf_kernel::{Claim, ClaimKey, Code, Command, Decided, Error, Tx, decode, encode, limits};
use paraf_store::Query;
use paraf_store::rows::ClaimRow;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use crate::Engine;
use crate::pipeline::Reply;

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct Replied<R> {
    pub reply: R,
    /// Whether this is the stored reply to an earlier call with the same key.
    pub repeated: bool,
}

pub(crate) struct Once {
    key: ClaimKey,
    tenant: Name,
    command: Digest,
    encode: fn(&Answer<Reply>) -> Vec<u8>,
    decode: fn(&[u8]) -> Result<Answer<Reply>, Error>,
}

/// A reply, or a refusal that is on record.
type Answer<R> = Result<R, Error>;

impl Replied<Reply> {
    pub(crate) fn first(reply: Reply) -> Self {
        Self { reply, repeated: false }
    }

    pub(crate) fn typed<R: 'static>(self) -> Replied<R> {
        Replied { reply: *self.reply.downcast().expect("a reply has its command's type"), repeated: self.repeated }
    }
}

impl Once {
    pub fn new<C: Repeatable>(caller: &Caller, key: &str, command: &C) -> Result<Self, Error> {
        limits::name("the idempotency key", key)?;
        let (tenant, user) = match caller {
            Caller::System => Default::default(),
            // No id has a colon, so the pair is nobody else.
            Caller::User { tenant, id, proof: Proof::Agent { account, .. } } => {
                (tenant.clone(), format!("{account}:{id}").into())
            }
            Caller::User { tenant, id, .. } => (tenant.clone(), id.clone()),
        };
        let kind =
            std::any::type_name::<C>().split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or_default();
        let mut content = as_json(command)?;
        content.sort_all_objects();
        Ok(Self {
            key: ClaimKey::of(&["idempotency", &tenant, &user, key]),
            tenant,
            command: Digest::of_fields(&[kind.as_bytes(), content.to_string().as_bytes()]),
            encode: |answer| {
                encode(
                    &answer
                        .as_ref()
                        .map(|reply| reply.downcast_ref::<C::Reply>().expect("a reply has its command's type")),
                )
            },
            decode: |bytes| Ok(decode::<Answer<C::Reply>>(bytes)?.map(|reply| Box::new(reply) as Reply)),
        })
    }

    pub fn claim(&self, result: &Answer<Reply>, now: Time) -> Claim {
        let value = [&self.command.0[..], &(self.encode)(result)].concat();
        Claim { key: self.key, tenant: self.tenant.clone(), value, expires: Some(now.plus(KEPT_FOR)) }
    }
}

/// Has a repeat wait for the work that is still going on under its key.
#[derive(Default)]
pub(crate) struct KeysInUse(parking_lot::Mutex<BTreeMap<ClaimKey, Weak<Mutex<()>>>>);

impl KeysInUse {
    fn turn(&self, key: ClaimKey) -> Arc<Mutex<()>> {
        let mut keys = self.0.lock();
        keys.retain(|_, turn| turn.strong_count() > 0);
        let turn = keys.get(&key).and_then(Weak::upgrade).unwrap_or_default();
        keys.insert(key, Arc::downgrade(&turn));
        turn
    }
}

/// Puts on record that a request has been answered.
#[derive(Serialize)]
#[serde(bound = "")]
struct Answered<T> {
    request: serde_json::Value,
    #[serde(skip)]
    reply: Option<T>,
}

impl<T: Clone + Send + Sync + 'static> Command for Answered<T> {
    type Reply = T;

    fn decide(&self, _: &mut Tx<'_>) -> Decided<T> {
        Ok(self.reply.clone().expect("it is run once the reply is known"))
    }
}

impl Engine {
    /// [`Self::execute_once`] for work that is no single command. Its reply is stored afterwards, so work that is cut
    /// short is done again. `request` tells it from other work.
    pub async fn do_once<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static>(
        &self,
        caller: &Caller,
        key: Option<&str>,
        request: impl Serialize,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<Replied<T>, Error> {
        let Some(key) = key else { return Ok(Replied { reply: work.await?, repeated: false }) };
        let asked = Answered::<T> { request: as_json(&request)?, reply: None };
        self.with_access(caller, |_| Ok(())).await?;
        let once = Once::new(caller, key, &asked)?;
        let _turn = self.0.keys_in_use.turn(once.key).lock_owned().await;
        if let Some(first) = self.first_reply(Some(&once)).await? {
            return first.map(Replied::typed);
        }
        self.execute_once(caller, Some(key), Answered { reply: Some(work.await?), ..asked }).await
    }

    /// What to answer if the key has been used before.
    pub(crate) async fn first_reply(&self, once: Option<&Once>) -> Result<Option<Answer<Replied<Reply>>>, Error> {
        let Some(once) = once else { return Ok(None) };
        let Some(claim) = self.0.store.select(Query::of(ClaimRow::key().is(once.key))).await?.pop() else {
            return Ok(None);
        };
        Ok(Some(match claim.value.strip_prefix(&once.command.0) {
            Some(first) => (once.decode)(first)?.map(|reply| Replied { reply, repeated: true }),
            None if claim.value == once.key.0 => {
                Err(Code::Erased.because("this idempotency key has been used, and its reply was erased since"))
            }
            None => Err(Code::IdempotencyKeyReused.because("this idempotency key was used for another command")),
        }))
    }
}

fn as_json(request: &impl Serialize) -> Result<serde_json::Value, Error> {
    serde_json::to_value(request).map_err(|error| Code::Internal.because(error.to_string()))
}
