//! Taking messages into the inbox, and moving them on.
//!
//! A message is no root. A command is given it as it was read, and claims the number of its next attempt, so that of
//! all who read it in that state only one commits.

use std::sync::Arc;
use std::time::Duration;

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use super::{Correlation, SendMessage};
use crate::access::{DEFAULT_TENANT, Permission};
use crate::chain::Digest;
use crate::inbox::{Address, Attempt, Heading, Message, Outcome, REMEMBERED_FOR, State, Step};
use crate::operation_log::PropertyChange;
use crate::process::WaitKind;
use crate::{Claim, ClaimKey, Code, Command, Decided, Error, Id, Record, RootId, Tx, decode, encode};

/// After this, the key of the attempt's own row still keeps a replica that was frozen from committing.
const ATTEMPT_CLAIMED_FOR: Duration = Duration::from_secs(3600);

/// Stores all of them or none.
#[derive(Serialize)]
pub struct ReceiveMessages {
    #[serde(serialize_with = "digests")]
    pub arrivals: Vec<Arrival>,
}

#[derive(Clone)]
pub struct Arrival {
    pub source: Name,
    /// Its place in a log that may be read again, by which one that cannot be read is known.
    pub position: Option<Name>,
    pub tenant: Option<Name>,
    pub heading: Result<Heading, Error>,
    pub payload: Arc<[u8]>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    /// For a duplicate, that of the first.
    pub id: RootId,
    pub duplicate: bool,
    /// Why it has become a dead letter at once.
    pub fault: Option<Error>,
}

impl Command for ReceiveMessages {
    type Reply = Vec<Receipt>;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<Receipt>> {
        tx.addressed(None)?;
        tx.require_unconfined()?;
        let messages: Vec<_> = self.arrivals.iter().map(|arrival| arrival.message(tx)).collect();
        tx.load_claims(messages.iter().filter_map(|(_, key)| *key))?;
        let mut receipts = Vec::new();
        for ((message, key), arrival) in messages.into_iter().zip(&self.arrivals) {
            if let Some(key) = key
                && let Some(first) = tx.note_seen(key, &message)?
            {
                receipts.push(Receipt { id: first, duplicate: true, fault: None });
                continue;
            }
            let fault = message.latest.clone().and_then(|attempt| attempt.error).map(|(code, why)| code.because(why));
            receipts.push(Receipt { id: message.id, duplicate: false, fault });
            tx.record(Record::Inbox(Box::new(Step { message, payload: Some(arrival.payload.clone()), left: None })));
        }
        Ok(receipts)
    }
}

impl Arrival {
    /// With the key that shows a duplicate. A faulty message leaves its own id free for the corrected one.
    fn message(&self, tx: &Tx<'_>) -> (Message, Option<ClaimKey>) {
        let named = tx.access.tenant(self.tenant.as_ref());
        let fault = match (&self.heading, &named) {
            (Err(error), _) => Some(Attempt::failed(tx.now, Outcome::Malformed, error)),
            (_, Err(error)) => Some(Attempt::failed(tx.now, Outcome::Refused, error)),
            _ => None,
        };
        let heading = self.heading.clone().ok();
        let refused_tenant = self.tenant.clone().filter(|_| named.is_err());
        let tenant = named.unwrap_or_else(|_| tx.access.home.tenant.clone());
        let key = heading.as_ref().filter(|_| fault.is_none()).map(|heading| &heading.id).or(self.position.as_ref());
        let key = key.map(|id| seen_key(&tenant, id));
        let message = Message {
            id: tx.new_id(),
            tenant,
            refused_tenant,
            expires_at: heading.as_ref().map_or(tx.now, |heading| tx.now.plus(heading.time_to_live)),
            heading,
            source: self.source.clone(),
            sender: tx.sender(),
            instance: None,
            received_at: tx.now,
            attempts: fault.is_some().into(),
            latest: fault,
            failures: 0,
            wakes_seen: 0,
        };
        (message, key)
    }
}

fn seen_key(tenant: &str, id: &str) -> ClaimKey {
    ClaimKey::of(&["inbox", tenant, id])
}

fn digests<S: serde::Serializer>(arrivals: &[Arrival], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(arrivals.iter().map(|arrival| Digest::of(&arrival.payload)))
}

/// Correlates a message and marks it delivered, both or neither. `send` is what its payload says.
pub struct DeliverMessage {
    pub message: Message,
    pub send: SendMessage,
}

impl Command for DeliverMessage {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (message, mut send) = (&self.message, self.send.clone());
        // A tenant's own user reaches no other, and by naming none may start what all tenants share.
        send.tenant = (tx.access.home.tenant == DEFAULT_TENANT).then(|| message.tenant.clone());
        if message.instance.is_some() {
            (send.instance, send.business_key, send.correlation_keys) = (message.instance, None, Default::default());
        }
        let receiver = send.decide(tx)?.pop().map(|reached| match reached {
            Correlation::Delivered { instance, .. } => instance,
            Correlation::Started(started) => started.id,
        });
        tx.attempted(message, message.clone(), Attempt { receiver, ..Attempt::new(tx.now, Outcome::Delivered) })
            .map(drop)
    }
}

/// Puts on record that a message could not be delivered.
pub struct FailMessage {
    pub message: Message,
    pub error: Error,
}

impl Command for FailMessage {
    type Reply = Outcome;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Outcome> {
        tx.access.require_system()?;
        let outcome = self.message.outcome_of(&self.error, tx.now);
        let failures = self.message.failures + u32::from(outcome == Outcome::Failed);
        let attempt = Attempt::failed(tx.now, outcome, &self.error);
        tx.attempted(&self.message, Message { failures, ..self.message.clone() }, attempt)?;
        Ok(outcome)
    }
}

/// What an operator does to a message that is waiting or dead.
#[derive(Serialize)]
pub struct HandleMessage {
    #[serde(serialize_with = "id_only")]
    pub message: Message,
    pub handling: Handling,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Serialize)]
pub enum Handling {
    /// It waits again for its whole time to live, and is correlated in the operator's name.
    Retry {
        instance: Option<Id>,
    },
    Discard,
}

impl Command for HandleMessage {
    type Reply = Message;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Message> {
        tx.access.require(Permission::Operate)?;
        let mut message = self.message.clone();
        if !tx.access.reaches(&message.tenant) {
            return Err(Error::not_found("message", message.id).into());
        }
        if let state @ (State::Delivered | State::Discarded) = message.state() {
            return Err(Code::IllegalTransition.because(format!("the message has been {}", state.name())).into());
        }
        let (kind, outcome, changes) = match self.handling {
            Handling::Discard => ("Discard", Outcome::Discarded, PropertyChange::to("state", State::Discarded.name())),
            Handling::Retry { instance } => {
                tx.require_unconfined()?;
                tx.renew(&mut message, instance)?;
                let change = instance.map(|id| PropertyChange::to("processInstanceId", id));
                ("Retry", Outcome::Retried, change.unwrap_or(PropertyChange::to("state", State::Waiting.name())))
            }
        };
        let log = tx.log_in(Some(&message.tenant), "InboxMessage", kind, message.id.with(0), vec![changes])?;
        if let Some((log, reason)) = log.zip(self.reason.as_deref()) {
            tx.annotate(log, Some(reason))?;
        }
        let attempt = Attempt { operator: tx.access.actor_in(&message.tenant), ..Attempt::new(tx.now, outcome) };
        tx.attempted(&self.message, message, attempt)
    }
}

fn id_only<S: serde::Serializer>(message: &Message, serializer: S) -> Result<S::Ok, S::Error> {
    message.id.serialize(serializer)
}

/// Says which kept messages these subscriptions may match. Those that have ended are passed over.
pub struct FindAddresses {
    pub subscriptions: Vec<Id>,
}

#[derive(Default)]
pub struct Addresses {
    pub hashes: Vec<i64>,
    /// The names of start events, which match any message.
    pub names: Vec<Name>,
}

impl Command for FindAddresses {
    type Reply = Addresses;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Addresses> {
        tx.access.require_system()?;
        tx.load(&self.subscriptions.iter().map(|id| id.root).collect::<Vec<_>>())?;
        let mut found = Addresses::default();
        for &id in &self.subscriptions {
            let Some(root) = tx.reach(id)? else { continue };
            let runtime = &root.runtime;
            let Some(WaitKind::Message(name)) = runtime.waits.get(&id.n).map(|wait| &wait.kind) else { continue };
            let Some((n, instance)) = runtime.owner(id.n).and_then(|token| runtime.instance_of(token)) else {
                found.names.push(name.clone());
                continue;
            };
            let variables = runtime.variables.range((n, Name::default())..).take_while(|((scope, _), _)| *scope == n);
            let addresses = variables
                .filter_map(|((_, name), variable)| variable.value.hash(name).map(Address::Variable))
                .chain(instance.business_key.as_deref().map(Address::BusinessKey))
                .chain([Address::Instance(id.root.with(n)), Address::Anybody]);
            found.hashes.extend(addresses.map(|address| address.hash(&root.tenant, name)));
        }
        Ok(found)
    }
}

impl Tx<'_> {
    fn sender(&self) -> Option<(Name, Name)> {
        self.access.user().map(|user| (self.access.home.tenant.clone(), user.id.clone()))
    }

    /// Gives the message that came first with this key, if there is one.
    fn note_seen(&mut self, key: ClaimKey, message: &Message) -> Decided<Option<RootId>> {
        if let Some(first) = self.claimed(key)? {
            return Ok(Some(decode(first)?));
        }
        let expires = Some(self.now.plus(REMEMBERED_FOR));
        self.claim(Claim { key, tenant: message.tenant.clone(), value: encode(&message.id), expires });
        Ok(None)
    }

    fn renew(&mut self, message: &mut Message, instance: Option<Id>) -> Decided<()> {
        let unreadable = || Code::IllegalTransition.because("it was not accepted as a message; send a corrected one");
        let Heading { id: own_id, time_to_live, .. } = message.heading.clone().ok_or_else(unreadable)?;
        if let Some(tenant) = message.refused_tenant.take() {
            message.tenant = self.access.tenant(Some(&tenant))?;
            if let Some(first) = self.note_seen(seen_key(&tenant, &own_id), message)? {
                return Err(Code::AlreadyExists
                    .because(format!("its tenant has it already, as the message {first}"))
                    .into());
            }
        }
        if let Some(id) = instance {
            let root = self.reach(id)?.filter(|root| root.tenant == message.tenant);
            root.and_then(|root| root.runtime.instances.get(&id.n)).ok_or_else(|| Error::not_found("instance", id))?;
        }
        (message.instance, message.sender) = (instance, self.sender());
        (message.expires_at, message.failures) = (self.now.plus(time_to_live), 0);
        Ok(())
    }

    /// `read` is the message as the command was given it, and `message` as the command has changed it.
    fn attempted(&mut self, read: &Message, message: Message, attempt: Attempt) -> Decided<Message> {
        let message = Message { attempts: message.attempts + 1, latest: Some(attempt), ..message };
        let key = ClaimKey::of(&["inbox attempt", &message.id.to_string(), &message.attempts.to_string()]);
        self.presume_unclaimed(key);
        if self.claimed(key)?.is_some() {
            return Err(Code::LeaseNotHeld.because("the message has moved on meanwhile; read it again").into());
        }
        let expires = Some(self.now.plus(ATTEMPT_CLAIMED_FOR));
        self.claim(Claim { key, tenant: message.tenant.clone(), value: Vec::new(), expires });
        let left = read.line().filter(|&line| message.state() != State::Waiting || message.line() != Some(line));
        self.record(Record::Inbox(Box::new(Step { message: message.clone(), payload: None, left })));
        Ok(message)
    }
}

impl Tx<'_> {
    /// A message is correlated later in its sender's name, when a token's scope is no longer known.
    fn require_unconfined(&self) -> Result<(), Error> {
        self.access.scope().map_or(Ok(()), |_| self.access.require(Permission::Run))
    }
}
