//! The inbox: messages are stored first and correlated afterwards, and wait where they come too early.

mod dispatch;
mod envelope;

pub use envelope::arrival;
pub use paraf_kernel::inbox::{Attempt, Heading, Message, Outcome, State};

use paraf_expr::Time;
use paraf_kernel::access::{Access, Caller, Permission};
use paraf_kernel::commands::{Arrival, Receipt, ReceiveMessages};
use paraf_kernel::{Code, Error, RootId};
use paraf_store::rows::{InboxAttemptRow, InboxPayloadRow, InboxRow};
use paraf_store::{Condition, Query};
use tracing::Span;

use crate::lists::within;
use crate::{Engine, Listed, Replied};

/// Messages that one call may bring.
pub const BATCH: usize = 1000;

/// Of all tenants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InboxBacklog {
    pub waiting: u64,
    pub dead: u64,
    /// When the first of those that wait arrived.
    pub oldest: Option<Time>,
}

impl Engine {
    /// Stores messages durably. They are correlated wherever [`Self::run_inbox`] runs.
    pub async fn receive(
        &self,
        caller: &Caller,
        key: Option<&str>,
        arrivals: Vec<Arrival>,
    ) -> Result<Replied<Vec<Receipt>>, Error> {
        if arrivals.len() > BATCH {
            return Err(Code::TooLarge.because(format!("a batch may have {BATCH} messages")));
        }
        let replied = self.execute_once(caller, key, ReceiveMessages { arrivals }).await?;
        for Receipt { id, fault, .. } in replied.reply.iter().filter(|_| !replied.repeated) {
            if let Some(Error { code, .. }) = fault {
                tracing::warn!(inbox_message = %id, %code, "a message was not accepted, and is a dead letter");
            }
        }
        self.0.message_arrived.notify_one();
        Ok(replied)
    }

    pub async fn inbox_message(&self, caller: &Caller, id: RootId) -> Result<Message, Error> {
        let found = self.list(caller, Query::of(InboxRow::root().is(id))).await?.pop();
        found.ok_or_else(|| Error::not_found("message", id))?.0.message()
    }

    /// For a message that the caller has been shown. None once it is delivered or discarded.
    pub async fn known_payload(&self, id: RootId) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.0.store.select(Query::of(InboxPayloadRow::root().is(id))).await?.pop().map(|row| row.payload))
    }

    /// Up to `limit` attempts with their numbers, from the one after `after` on.
    pub async fn inbox_attempts(
        &self,
        caller: &Caller,
        id: RootId,
        after: u32,
        limit: u64,
    ) -> Result<Vec<(u32, Attempt)>, Error> {
        self.inbox_message(caller, id).await?;
        let query = Query::of(InboxAttemptRow::root().is(id)).and(InboxAttemptRow::n().above(after));
        let rows = self.0.store.select(query.then_by_key().take(limit)).await?;
        rows.iter().map(|row| Ok((row.n, row.attempt()?))).collect()
    }

    /// It checks nobody's permissions.
    pub async fn inbox_backlog(&self) -> Result<InboxBacklog, Error> {
        let (store, of) = (&self.0.store, |state: State| Query::of(InboxRow::is_in(state)));
        let first = store.first_waiting().await?;
        Ok(InboxBacklog {
            waiting: store.count(of(State::Waiting)).await?,
            dead: store.count(of(State::Dead)).await?,
            oldest: first.map(|row| row.message()).transpose()?.map(|message| message.received_at),
        })
    }
}

impl Listed for InboxRow {
    fn scope(access: &Access<'_>) -> Result<Vec<Condition<Self>>, Error> {
        access.require(Permission::Audit)?;
        Ok(Vec::from_iter(within(&access.tenants(), Self::tenant())))
    }
}

fn span_of(row: &InboxRow) -> Span {
    let (message_name, business_key) = (row.name.as_deref(), row.business_key.as_deref());
    tracing::error_span!("inbox", inbox_message = %row.root, message_name, business_key)
}
