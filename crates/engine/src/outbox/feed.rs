//! Reading events by cursor.

use std::time::Duration;

use paraf_kernel::Error;
use paraf_kernel::access::{Access, Caller, Permission, Tenants};
use paraf_kernel::outbox::Event;
use tokio::time::{Instant, sleep_until};

use super::cursor::expired;
use super::{CloudEvent, Cursor, Types};
use crate::Engine;

const POLL: Duration = Duration::from_millis(250);
/// How many events are looked at in one go.
const EXAMINED: u64 = 2000;

#[derive(Clone, Copy, Debug, Default)]
pub enum Since {
    #[default]
    Oldest,
    Now,
    /// The `next` of an earlier page.
    After(Cursor),
}

pub struct FeedQuery {
    pub since: Since,
    pub types: Types,
    pub limit: usize,
    /// How long to wait for a first event.
    pub wait: Duration,
}

pub struct FeedPage {
    pub events: Vec<CloudEvent>,
    pub next: Cursor,
    /// Whether there are events after `next` already.
    pub more: bool,
}

/// What a caller may read.
struct Sight {
    processes: Tenants,
    /// Requests and cases stay within the caller's own tenant.
    governed: Tenants,
}

impl Engine {
    pub async fn events(&self, caller: &Caller, query: FeedQuery) -> Result<FeedPage, Error> {
        let (deadline, mut since) = (Instant::now() + query.wait, query.since);
        self.authorize(caller, Permission::Inspect).await?;
        loop {
            let page = self.feed_page(caller, since, &query).await?;
            if !page.events.is_empty() || self.is_wait_over(deadline) {
                return Ok(page);
            }
            since = Since::After(page.next);
            let mut idle = !page.more;
            while idle && !self.is_wait_over(deadline) {
                self.step_aside()?;
                sleep_until(deadline.min(Instant::now() + POLL)).await;
                idle = self.0.store.outbox_span().await?.end == page.next.position;
            }
        }
    }

    async fn feed_page(&self, caller: &Caller, since: Since, query: &FeedQuery) -> Result<FeedPage, Error> {
        let span = self.0.store.outbox_span().await?;
        let after = match since {
            Since::Oldest => span.start,
            Since::Now => span.end,
            Since::After(cursor) if (span.start..=span.end).contains(&cursor.position) => cursor.position,
            Since::After(_) => return Err(expired()),
        };
        let end = span.end.min(after + EXAMINED);
        // With the event that the cursor follows.
        let read = self.events_in(after.saturating_sub(1)..end).await?;
        let mut events: Vec<_> = read.iter().filter(|(position, _)| *position > after).collect();
        if let Since::After(cursor) = since {
            cursor.check(Cursor::among(after, &read), &span)?;
            if events.len() as u64 != end - after {
                return Err(expired());
            }
        }
        if !events.is_empty() {
            // Asked for each page, because roles can be taken away during a wait.
            let sight = self.with_access(caller, Sight::of).await?;
            events.retain(|(_, event)| query.types.contains(event.kind) && sight.covers(event));
        }
        let next = events.get(query.limit).map_or(end, |(first_left, _)| first_left - 1);
        events.truncate(query.limit);
        let definitions =
            self.definitions_of(events.iter().filter_map(|(_, event)| event.definition).collect()).await?;
        let events = events.iter().map(|(_, event)| CloudEvent::of(event, &definitions)).collect();
        Ok(FeedPage { events, next: Cursor::among(next, &read), more: next < span.end })
    }
}

impl Sight {
    fn of(access: &Access<'_>) -> Result<Self, Error> {
        access.require(Permission::Inspect)?;
        let own = access.may(Permission::Audit).then(|| access.home.tenant.clone());
        let governed = if access.is_system() { Tenants::All } else { Tenants::Only(own.into_iter().collect()) };
        Ok(Self { processes: access.tenants(), governed })
    }

    fn covers(&self, event: &Event) -> bool {
        if event.governed { &self.governed } else { &self.processes }.contains(&event.tenant)
    }
}
