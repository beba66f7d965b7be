//! Attempts the messages whose turn it is, and wakes the kept ones that a new subscription may match.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::join_all;
use paraf_kernel::access::Caller;
use paraf_kernel::commands::{DeliverMessage, FailMessage, FindAddresses};
use paraf_kernel::{Code, Error};
use paraf_store::rows::{InboxRow, NudgeRow};
use paraf_store::{Ahead, Query};
use tokio::sync::watch;
use tracing::Instrument;

use super::{Message, Outcome, envelope, span_of};
use crate::Engine;

const POLL: Duration = Duration::from_millis(250);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
const LEASE: Duration = Duration::from_secs(10);
/// Messages that are leased at once.
const LEASED: u64 = 64;
/// Rows that one statement reads or deletes.
const ROWS: u64 = 1000;

impl Engine {
    /// Delivers messages until `stop` changes, and then finishes those that it has leased.
    pub async fn run_inbox(self, mut stop: watch::Receiver<()>) {
        let mut reported = None;
        while stop.has_changed().is_ok_and(|changed| !changed) {
            let worked = self.work_inbox().await;
            if let Err(error) = &worked
                && reported != Some(error.code)
            {
                tracing::error!(code = %error.code, "delivering messages fails, and is tried again each second: {error}");
            }
            reported = worked.as_ref().err().map(|error| error.code);
            let (pause, listens) = match worked {
                Ok(true) => continue,
                Ok(false) => (POLL, true),
                Err(_) => (PAUSE_AFTER_FAILURE, false),
            };
            tokio::select! {
                () = self.0.message_arrived.notified(), if listens => {}
                () = tokio::time::sleep(pause) => {}
                _ = stop.changed() => return,
            }
        }
    }

    /// One round. Says whether another should follow at once.
    pub async fn work_inbox(&self) -> Result<bool, Error> {
        let store = &self.0.store;
        let work = store.inbox_work().await?;
        let followed = if work.nudges { self.follow_nudges().await? } else { Followed::default() };
        if !work.messages && !followed.woke {
            return Ok(followed.more);
        }
        let mut lanes = BTreeMap::<_, Vec<_>>::new();
        for row in store.lease_messages(LEASED, store.now().plus(LEASE)).await? {
            let alone = row.business_key.is_none().then_some(row.root);
            lanes.entry((row.tenant.clone(), row.business_key.clone(), alone)).or_default().push(row);
        }
        let more = followed.more || !lanes.is_empty();
        let in_order = |lane: Vec<InboxRow>| async move {
            for row in &lane {
                self.try_message(row).instrument(span_of(row)).await?;
            }
            Ok::<_, Error>(())
        };
        join_all(lanes.into_values().map(in_order)).await.into_iter().collect::<Result<(), _>>().map(|()| more)
    }

    /// Drops old records, and empties the queue of nudges in case no inbox runs. Every engine does this each minute.
    pub async fn tidy_inbox(&self) -> Result<(), Error> {
        while self.follow_nudges().await?.more {}
        while self.0.store.expire_messages(ROWS).await? == ROWS {}
        Ok(())
    }

    async fn follow_nudges(&self) -> Result<Followed, Error> {
        let store = &self.0.store;
        let mut nudges = store.select(Query::<NudgeRow>::all().then_by_key().take(ROWS)).await?;
        let Some(last) = nudges.last().map(|nudge| nudge.root) else { return Ok(Followed::default()) };
        let more = nudges.len() as u64 == ROWS;
        if more && nudges[0].root != last {
            // What one command has opened wakes its messages together, so that they keep their order.
            nudges.retain(|nudge| nudge.root != last);
        }
        let awaited = store.awaited(nudges.iter().map(|nudge| nudge.name.clone()).collect()).await?;
        let woke = !awaited.is_empty();
        if woke {
            let heeded = || nudges.iter().filter(|nudge| awaited.contains(&nudge.name));
            let opened = heeded().filter(|nudge| nudge.line.is_none());
            let subscriptions = opened.map(|nudge| nudge.root.with(nudge.n)).collect();
            let lines = heeded().filter_map(|nudge| nudge.line).collect();
            let found = self.execute(&Caller::System, FindAddresses { subscriptions }).await?;
            store.wake_messages(found.hashes, found.names, lines).await?;
        }
        store.drop_nudges(nudges).await?;
        Ok(Followed { woke, more })
    }

    async fn try_message(&self, row: &InboxRow) -> Result<(), Error> {
        let store = &self.0.store;
        let message = Message { wakes_seen: row.wakes, ..row.message()? };
        match store.ahead_of(row).await? {
            Ahead { in_line: true, .. } if store.now() < message.expires_at => {
                Ok(store.put_off(row, message.expires_at, true).await?)
            }
            Ahead { under_way: true, .. } => Ok(store.put_off(row, store.now().plus(POLL), false).await?),
            Ahead { in_line: true, .. } if row.business_key.is_some() => {
                let error = Code::NoSubscriber.because("an earlier message still waits for the same receiver");
                self.fail_message(message, error).await
            }
            _ => self.deliver_message(message).await,
        }
    }

    async fn deliver_message(&self, message: Message) -> Result<(), Error> {
        // It has none if another replica has delivered it meanwhile.
        let Some(payload) = self.known_payload(message.id).await? else { return Ok(()) };
        let delivery = async {
            let deliver = DeliverMessage { message: message.clone(), send: envelope::command(&payload)? };
            self.execute(&message.caller(), deliver).await
        };
        match delivery.await {
            Ok(()) => Ok(()),
            Err(error) if matches!(error.code, Code::Unavailable | Code::CommitUnknown) => Err(error),
            Err(error) => self.fail_message(message, error).await,
        }
    }

    async fn fail_message(&self, message: Message, error: Error) -> Result<(), Error> {
        // The error's words may quote a variable, so they go on the record and not to the log.
        let code = error.code;
        match self.execute(&Caller::System, FailMessage { message, error }).await {
            Ok(Outcome::NoReceiver) => {}
            Ok(Outcome::Failed) => tracing::warn!(%code, "a message failed, and will be tried again"),
            Ok(outcome) => tracing::warn!(%code, ?outcome, "a message has become a dead letter"),
            Err(overtaken) if overtaken.code == Code::LeaseNotHeld => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

#[derive(Default)]
struct Followed {
    woke: bool,
    more: bool,
}
