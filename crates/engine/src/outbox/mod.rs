//! Events on their way out: the feed, and receivers that each follow the outbox with a cursor of their own.

mod cloud_event;
mod courier;
mod cursor;
mod feed;
mod health;
mod receiver;
mod repair;
mod round;
mod types;
mod webhook;

use std::ops::Range;
use std::time::Duration;

use paraf_expr::Time;
use paraf_kernel::Error;
use paraf_store::StoreError;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::JoinHandle;

pub use cloud_event::{CloudEvent, EventData};
pub use cursor::Cursor;
pub use feed::{FeedPage, FeedQuery, Since};
pub use paraf_kernel::commands::Repair;
pub use paraf_kernel::outbox::{Event, Kind};
pub use receiver::{Delivery, Fate, Receiver, root_by_root};
pub use repair::{OutboxBacklog, Parked, ReceiverState};
pub use types::Types;
pub use webhook::{Webhook, WebhookSettings};

use crate::Engine;

pub const DEFAULT_RETENTION: Duration = Duration::from_hours(7 * 24);

pub(crate) struct Outbox {
    retention: Mutex<Duration>,
    stopping: watch::Sender<bool>,
    couriers: Mutex<Vec<JoinHandle<()>>>,
}

impl Default for Outbox {
    fn default() -> Self {
        Self { retention: DEFAULT_RETENTION.into(), stopping: watch::Sender::new(false), couriers: Mutex::default() }
    }
}

impl Engine {
    /// Events that a receiver has yet to get are kept longer.
    pub fn keep_events_for(&self, retention: Duration) {
        *self.0.outbox.retention.lock() = retention;
    }

    /// Deletes the events that have been kept long enough. The engine does this by itself each minute.
    pub async fn expire_events(&self) -> Result<(), StoreError> {
        let (store, retention) = (&self.0.store, *self.0.outbox.retention.lock());
        let before = store.now().millis().saturating_sub(retention.as_millis().try_into().unwrap_or(i64::MAX));
        // Events that nobody reads have no position yet.
        store.outbox_span().await?;
        while store.expire_events(Time::from_millis(before.max(0))).await? {}
        Ok(())
    }

    /// With their positions: those after `wanted.start` up to `wanted.end` that are still kept.
    async fn events_in(&self, wanted: Range<u64>) -> Result<Vec<(u64, Event)>, Error> {
        let mut events = Vec::new();
        if !wanted.is_empty() {
            for row in self.0.store.outbox_rows(wanted.clone()).await?.iter().filter(|row| row.start() < wanted.end) {
                events.extend((row.start() + 1..).zip(Event::read_all(&row.body)?));
            }
        }
        events.retain(|(position, _)| wanted.contains(&(position - 1)));
        Ok(events)
    }
}
