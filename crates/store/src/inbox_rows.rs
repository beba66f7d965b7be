//! The inbox's tables, and the rows that a change writes to them.

use paraf_expr::{Name, Time};
use paraf_kernel::inbox::{Attempt, Message, State, Step};
use paraf_kernel::process::{Event, WaitKind};
use paraf_kernel::{Error, Root, RootChange, RootId, decode, encode};

use crate::table::{Action, table};
use crate::{Commit, Condition};

table!(
    /// `resting` says that it waits to be woken, and not for its turn. No commit changes `wakes`.
    InboxRow in "inbox", key 2 {
        root: RootId, n: u32, due_at: Time, resting: bool, attempts: u32, wakes: u64, wakes_seen: u64,
        address: Option<i64>, line: Option<i64>, tenant: Name, state: Name, message_id: Option<Name>,
        name: Option<Name>, business_key: Option<Name>, record: Vec<u8>,
    }
);
table!(InboxPayloadRow in "inbox_payloads", key 1 { root: RootId, payload: Vec<u8> });
table!(InboxAttemptRow in "inbox_attempts", key 2 { root: RootId, n: u32, record: Vec<u8> });
table!(
    /// A reason to look at kept messages of that name: the subscription `n` of a root or, with `line`, a message that
    /// has left its line. A queue, unlike a cursor, cannot pass a slow transaction by.
    NudgeRow in "nudges", key 3 { root: RootId, version: u64, n: u32, line: Option<i64>, name: Name }
);

impl InboxRow {
    /// Spelt out, so that the planner can use an index that holds only this state.
    pub fn is_in(state: State) -> Condition<Self> {
        Condition::literal(match state {
            State::Waiting => "state = 'waiting'",
            State::Delivered => "state = 'delivered'",
            State::Dead => "state = 'dead'",
            State::Discarded => "state = 'discarded'",
        })
    }

    pub fn message(&self) -> Result<Message, Error> {
        decode(&self.record)
    }
}

impl InboxAttemptRow {
    pub fn attempt(&self) -> Result<Attempt, Error> {
        decode(&self.record)
    }
}

impl Commit {
    pub(crate) fn inbox(&mut self, Step { message, payload, left }: &Step) {
        let (root, state, heading, line) = (message.id, message.state(), message.heading.as_ref(), message.line());
        let row = InboxRow {
            root,
            n: 0,
            due_at: message.due_at(),
            resting: message.is_kept(),
            attempts: message.attempts,
            wakes: 0,
            wakes_seen: message.wakes_seen,
            address: message.address(),
            line,
            tenant: message.tenant.clone(),
            state: state.name().into(),
            message_id: heading.map(|heading| heading.id.clone()),
            name: heading.map(|heading| heading.name.clone()),
            business_key: heading.and_then(|heading| heading.business_key.clone()),
            record: encode(message),
        };
        self.write(if payload.is_some() { Action::Insert } else { Action::Update }, row);
        match payload {
            Some(payload) => self.write(Action::Insert, InboxPayloadRow { root, payload: payload.to_vec() }),
            None if matches!(state, State::Delivered | State::Discarded) => self.purge::<InboxPayloadRow>(root),
            None => {}
        }
        if let Some(attempt) = &message.latest {
            self.write(Action::Insert, InboxAttemptRow { root, n: message.attempts, record: encode(attempt) });
        }
        if let Some((line, heading)) = left.zip(heading) {
            let (version, name) = (message.attempts.into(), heading.name.clone());
            self.write(Action::Insert, NudgeRow { root, version, n: 0, line: Some(line), name });
        }
    }

    /// For each message subscription that is new, or may now match what it did not.
    pub(crate) fn nudges(&mut self, change: &RootChange, before: &Root, after: &Root) {
        let stirs = |event: &Event| {
            matches!(event, Event::VariableSet { .. } | Event::InstanceSuspended { .. } | Event::WaitChanged { .. })
        };
        let mut stirred = None;
        for (&n, wait) in &after.runtime.waits {
            let WaitKind::Message(name) = &wait.kind else { continue };
            let is_new = wait.token.is_none() || !before.runtime.waits.contains_key(&n);
            if is_new || *stirred.get_or_insert_with(|| change.events.iter().any(stirs)) {
                let (root, version) = (change.id, change.before.version);
                self.write(Action::Insert, NudgeRow { root, version, n, line: None, name: name.clone() });
            }
        }
    }
}
