//! What operators see of receivers, and do to them.

use paraf_expr::{Name, Time};
use paraf_kernel::access::{Caller, Permission, Tenants};
use paraf_kernel::commands::{LogRepair, Repair};
use paraf_kernel::{Code, Error, decode, limits};
use paraf_store::{OutboxRow, ParkedRow, Query, ReceiverRow};

use super::Cursor;
use super::cursor::expired;
use super::round::ParkedBody;
use crate::{Engine, Replied};

#[derive(Clone, Debug)]
pub struct OutboxBacklog {
    pub receiver: Name,
    /// The events beyond its cursor, also those that it will pass over.
    pub pending: u64,
    pub parked: u64,
    /// When the first of the pending happened.
    pub oldest: Option<Time>,
    pub failing: bool,
}

pub struct ReceiverState {
    pub backlog: OutboxBacklog,
    pub cursor: Cursor,
    /// Whether a running server holds its lease.
    pub attended: bool,
    pub failure: Option<Name>,
}

pub struct Parked {
    pub position: u64,
    /// Operators need not be allowed to read the event, so this is all that they see of it.
    pub id: String,
    pub r#type: &'static str,
    pub subject: String,
    pub tenant: Name,
    pub at: Time,
    pub attempts: u32,
    /// With the time of the next attempt. None while it only waits behind another.
    pub failure: Option<(Name, Time)>,
}

impl Engine {
    /// For metrics. It checks nobody's permissions.
    pub async fn outbox_backlog(&self) -> Result<Vec<OutboxBacklog>, Error> {
        Ok(self.receivers(&Caller::System).await?.into_iter().map(|state| state.backlog).collect())
    }

    /// By name, also those that no server is configured for any more.
    pub async fn receivers(&self, caller: &Caller) -> Result<Vec<ReceiverState>, Error> {
        self.with_access(caller, |access| access.require_for_receivers(Permission::Operate)).await?;
        let (store, mut states) = (&self.0.store, Vec::new());
        let rows = store.select(Query::<ReceiverRow>::all().then_by_key()).await?;
        let end = if rows.is_empty() { 0 } else { store.outbox_span().await?.end };
        for ReceiverRow { name, position, held_until, failure, .. } in rows {
            let first = Query::of(OutboxRow::position().above(position)).then_by_key().take(1);
            let backlog = OutboxBacklog {
                pending: end.saturating_sub(position),
                parked: store.count(Query::of(ParkedRow::receiver().is(name.clone()))).await?,
                oldest: store.select(first).await?.pop().map(|row| row.at),
                failing: !failure.is_empty(),
                receiver: name,
            };
            let failure = backlog.failing.then_some(failure);
            let cursor = self.cursor_at(position).await?;
            states.push(ReceiverState { backlog, cursor, attended: held_until > store.now(), failure });
        }
        Ok(states)
    }

    /// Oldest first, of the caller's tenants.
    pub async fn parked(&self, caller: &Caller, receiver: &str, after: u64, most: u64) -> Result<Vec<Parked>, Error> {
        let (_, parked) = self.find_receiver(caller, receiver, Permission::Operate).await?;
        let rows = self.0.store.select(parked.and(ParkedRow::position().above(after)).then_by_key().take(most)).await?;
        let show = |ParkedRow { position, attempts, retry_at, tenant, failure, body, .. }| {
            let (event, _): ParkedBody = decode(&body)?;
            let (id, r#type, subject) = (event.id(), event.kind.name(), event.root.to_string());
            let failure = (attempts > 0).then_some((failure, retry_at));
            Ok(Parked { position, id, r#type, subject, tenant, at: event.at, attempts, failure })
        };
        rows.into_iter().map(show).collect()
    }

    pub async fn repair_receiver(
        &self,
        caller: &Caller,
        key: Option<&str>,
        receiver: &str,
        repair: Repair,
    ) -> Result<Replied<()>, Error> {
        self.mend_receiver(caller, key, receiver, repair, None).await
    }

    /// To a cursor of the feed, or else to the oldest event.
    pub async fn rewind_receiver(
        &self,
        caller: &Caller,
        key: Option<&str>,
        receiver: &str,
        to: Option<Cursor>,
    ) -> Result<Replied<()>, Error> {
        self.mend_receiver(caller, key, receiver, Repair::Rewind(to.map(|cursor| cursor.position)), to).await
    }

    /// It is put in the operation log first, so that nothing is done off the record.
    async fn mend_receiver(
        &self,
        caller: &Caller,
        key: Option<&str>,
        receiver: &str,
        repair: Repair,
        cursor: Option<Cursor>,
    ) -> Result<Replied<()>, Error> {
        let store = &self.0.store;
        let work = async {
            let (row, mut parked) = self.find_receiver(caller, receiver, repair.permission()).await?;
            let span = store.outbox_span().await?;
            match repair {
                Repair::Replay(Some(position)) | Repair::Discard(position) => {
                    parked = parked.and(ParkedRow::position().is(position));
                    if store.count(parked.clone()).await? == 0 {
                        return Err(Error::not_found("parked event at the position", position));
                    }
                }
                Repair::Rewind(Some(position)) if !(span.start..=span.end).contains(&position) => return Err(expired()),
                Repair::Remove if row.held_until > store.now() => {
                    let advice = "a server is delivering to this receiver; take it out of the configuration first";
                    return Err(Code::StillInUse.because(advice));
                }
                _ => {}
            }
            if let Some(cursor) = cursor {
                cursor.check(self.cursor_at(cursor.position).await?, &span)?;
            }
            self.execute(caller, LogRepair { receiver: row.name.clone(), repair }).await?;
            match repair {
                Repair::Replay(_) => store.retry_parked(parked).await?,
                Repair::Discard(_) => store.unpark(parked).await?,
                Repair::Rewind(position) => store.rewind_receiver(&row.name, position.unwrap_or(span.start)).await?,
                Repair::Remove => store.remove_receiver(&row.name).await?,
            };
            Ok(())
        };
        self.do_once(caller, key, ("receiver", receiver, repair), work).await
    }

    /// With those of its parked events that the caller may handle.
    async fn find_receiver(
        &self,
        caller: &Caller,
        name: &str,
        needed: Permission,
    ) -> Result<(ReceiverRow, Query<ParkedRow>), Error> {
        let tenants =
            self.with_access(caller, move |access| access.require_for_receivers(needed).map(|()| access.tenants()));
        let own = match tenants.await? {
            Tenants::All => None,
            Tenants::Only(tenants) => Some(ParkedRow::tenant().among(tenants)),
        };
        limits::name("a receiver's name", name)?;
        let row = self.0.store.receiver(&name.into()).await?.ok_or_else(|| Error::not_found("receiver", name))?;
        Ok((row, Query::of(ParkedRow::receiver().is(name)).and_some(own)))
    }
}
