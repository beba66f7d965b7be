//! A message in the inbox: what is known of it, and how each attempt moves it on. Its payload is stored apart.

use std::sync::Arc;
use std::time::Duration;

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use crate::access::{Caller, Proof};
use crate::chain::Digest;
use crate::{Code, Error, Id, RootId};

const DAY: Duration = Duration::from_secs(24 * 3600);
pub const DEFAULT_TIME_TO_LIVE: Duration = Duration::from_secs(3600);
pub const LONGEST_TIME_TO_LIVE: Duration = DAY.saturating_mul(7);
/// How long an id counts as seen, and how long a delivered or discarded message stays on record.
pub const REMEMBERED_FOR: Duration = DAY.saturating_mul(7);
const DEAD_KEPT_FOR: Duration = DAY.saturating_mul(30);
/// The failure that makes a dead letter.
const LAST_FAILURE: u32 = 5;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Message {
    /// Ids give the order of arrival.
    pub id: RootId,
    pub tenant: Name,
    /// The one that it named and its sender could not reach. Until it is retried, `tenant` is the sender's.
    pub refused_tenant: Option<Name>,
    /// None where it could not be read.
    pub heading: Option<Heading>,
    pub source: Name,
    /// The tenant and id of the user in whose name it is correlated. None for the system.
    pub sender: Option<(Name, Name)>,
    /// The one that an operator has sent it to, in place of its keys.
    pub instance: Option<Id>,
    pub received_at: Time,
    pub expires_at: Time,
    /// How many there have been.
    pub attempts: u32,
    pub latest: Option<Attempt>,
    /// Since it arrived or was retried.
    pub failures: u32,
    /// How often it had been woken before its latest attempt.
    pub wakes_seen: u64,
}

/// What a message says of itself, without any variable's value.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Heading {
    /// The id that its sender gave it.
    pub id: Name,
    pub name: Name,
    pub business_key: Option<Name>,
    /// The hashes of its correlation keys, in the order of their names.
    pub keys: Vec<i64>,
    pub time_to_live: Duration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub at: Time,
    pub outcome: Outcome,
    pub error: Option<(Code, String)>,
    pub receiver: Option<Id>,
    /// Who retried or discarded it.
    pub operator: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Delivered,
    NoReceiver,
    /// The process failed on it, and it will be tried again.
    Failed,
    FailedRepeatedly,
    Ambiguous,
    Expired,
    Malformed,
    Refused,
    Retried,
    Discarded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Waiting,
    Delivered,
    Dead,
    Discarded,
}

/// What a command writes of a message.
#[derive(Debug)]
pub struct Step {
    pub message: Message,
    /// Given as it arrives.
    pub payload: Option<Arc<[u8]>>,
    /// The line in which it no longer stands, so that the next one there has its turn.
    pub left: Option<i64>,
}

/// The one thing by which a receiver finds a kept message of its tenant and name.
#[derive(Clone, Copy)]
pub enum Address<'a> {
    Instance(Id),
    BusinessKey(&'a str),
    /// The hash of a variable's name and value.
    Variable(i64),
    Anybody,
}

impl Message {
    pub fn state(&self) -> State {
        use Outcome::*;
        match self.latest.as_ref().map(|attempt| attempt.outcome) {
            None | Some(NoReceiver | Failed | Retried) => State::Waiting,
            Some(FailedRepeatedly | Ambiguous | Expired | Malformed | Refused) => State::Dead,
            Some(Delivered) => State::Delivered,
            Some(Discarded) => State::Discarded,
        }
    }

    /// Whether it rests until a receiver wakes it.
    pub fn is_kept(&self) -> bool {
        self.latest.as_ref().is_some_and(|attempt| attempt.outcome == Outcome::NoReceiver)
    }

    /// When it is next attempted unless it is woken, or else when its record is dropped.
    pub fn due_at(&self) -> Time {
        let Some(Attempt { at, outcome, .. }) = self.latest else { return self.received_at };
        match (self.state(), outcome) {
            (State::Waiting, Outcome::NoReceiver) => self.expires_at,
            (State::Waiting, Outcome::Failed) => at.plus(Duration::from_millis(500 << self.failures)),
            (State::Waiting, _) => at,
            (State::Dead, _) => at.plus(DEAD_KEPT_FOR),
            (State::Delivered | State::Discarded, _) => at.plus(REMEMBERED_FOR),
        }
    }

    /// What it means for this message that correlating it has failed so.
    pub fn outcome_of(&self, error: &Error, now: Time) -> Outcome {
        use Code::*;
        match error.code {
            NoSubscriber if now < self.expires_at => Outcome::NoReceiver,
            NoSubscriber => Outcome::Expired,
            AmbiguousMessage => Outcome::Ambiguous,
            Unauthenticated | NotPermitted | NotFound | InvalidRequest | TooLarge | AlreadyExists | Governed => {
                Outcome::Refused
            }
            _ if self.failures + 1 < LAST_FAILURE => Outcome::Failed,
            _ => Outcome::FailedRepeatedly,
        }
    }

    pub fn caller(&self) -> Caller {
        self.sender.clone().map_or(Caller::System, |(tenant, id)| Caller::User { tenant, id, proof: Proof::Vouched })
    }

    pub fn address(&self) -> Option<i64> {
        let heading = self.heading.as_ref()?;
        let address = (self.instance.map(Address::Instance))
            .or(heading.business_key.as_deref().map(Address::BusinessKey))
            .or(heading.keys.first().copied().map(Address::Variable));
        Some(address.unwrap_or(Address::Anybody).hash(&self.tenant, &heading.name))
    }

    /// Alike for messages that the same receivers match. Of those, only the first is attempted.
    pub fn line(&self) -> Option<i64> {
        let keys: Vec<_> = self.heading.as_ref()?.keys.iter().flat_map(|key| key.to_be_bytes()).collect();
        Some(hash(&[&self.address()?.to_be_bytes(), &keys]))
    }
}

impl Attempt {
    pub(crate) fn new(at: Time, outcome: Outcome) -> Self {
        Self { at, outcome, error: None, receiver: None, operator: None }
    }

    pub(crate) fn failed(at: Time, outcome: Outcome, error: &Error) -> Self {
        Self { error: Some((error.code, crate::limits::shortened(&error.message))), ..Self::new(at, outcome) }
    }
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Delivered => "delivered",
            Self::Dead => "dead",
            Self::Discarded => "discarded",
        }
    }
}

impl Address<'_> {
    pub(crate) fn hash(self, tenant: &str, name: &str) -> i64 {
        let of = |kind: u8, value: &[u8]| hash(&[tenant.as_bytes(), name.as_bytes(), &[kind], value]);
        match self {
            Self::Instance(id) => of(0, id.to_string().as_bytes()),
            Self::BusinessKey(key) => of(1, key.as_bytes()),
            Self::Variable(hash) => of(2, &hash.to_be_bytes()),
            Self::Anybody => of(3, &[]),
        }
    }
}

fn hash(fields: &[&[u8]]) -> i64 {
    let Digest([a, b, c, d, e, f, g, h, ..]) = Digest::of_fields(fields);
    i64::from_be_bytes([a, b, c, d, e, f, g, h])
}
