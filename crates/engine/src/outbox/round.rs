//! One round of a receiver: the parked events that are due, then a page of the outbox.

use std::collections::BTreeSet;
use std::time::Duration;

use paraf_expr::Name;
use paraf_kernel::outbox::Event;
use paraf_kernel::{Error, decode, encode};
use paraf_store::{Field, ParkedRow, Query};
use tracing::Span;

use super::courier::{Courier, doubling};
use super::{CloudEvent, Delivery, Fate, Receiver};
use crate::trace;

const WHEN_REFUSED: [Duration; 2] = [Duration::from_secs(1), Duration::from_hours(1)];
/// A receiver that refuses so many in a round, and takes none, is taken to be failing.
const SUSPICIOUS: usize = 8;
const LONGEST_REASON: usize = 500;

/// What the row of a parked event holds: the event, and what is left to do.
pub(super) type ParkedBody = (Event, Vec<Name>);

pub(super) enum Progress {
    Behind,
    CaughtUp {
        worked: bool,
    },
    Failed(Name),
    /// The lease or the cursor is no longer what it was.
    Ousted,
}

pub(super) struct Rounds<'c, R> {
    courier: &'c Courier<R>,
    /// The positions beyond the cursor that are delivered or parked, so that a retry does not repeat them.
    settled: BTreeSet<u64>,
}

#[derive(Default)]
struct Tally {
    delivered: usize,
    refused: Vec<Name>,
    down: Option<Name>,
}

impl<'c, R: Receiver> Rounds<'c, R> {
    pub fn new(courier: &'c Courier<R>) -> Self {
        Self { courier, settled: BTreeSet::new() }
    }

    pub async fn next(&mut self) -> Result<Progress, Error> {
        let Courier { engine, name, holder, .. } = self.courier;
        let store = &engine.0.store;
        let Some(row) = store.receiver(name).await?.filter(|row| row.holder == *holder) else {
            return Ok(Progress::Ousted);
        };
        let retried = self.retry_parked().await?;
        let span = store.outbox_span().await?;
        let start = row.position.max(span.start);
        let (position, mut fresh) = match retried.down {
            Some(_) => (row.position, Tally::default()),
            None => self.follow(start, span.end.min(start + R::PAGE).max(start)).await?,
        };
        let refuses_all = fresh.delivered + retried.delivered == 0 && fresh.refused.len() >= SUSPICIOUS;
        let failure = retried.down.or(fresh.down).or(fresh.refused.pop().filter(|_| refuses_all));
        let shown = failure.clone().unwrap_or_default();
        let worked = position != row.position;
        if (worked || shown != row.failure) && !store.advance_receiver(row, position, shown).await? {
            return Ok(Progress::Ousted);
        }
        self.settled.retain(|&settled| settled > position);
        Ok(match failure {
            Some(failure) => Progress::Failed(failure),
            None if position < span.end || retried.delivered > 0 => Progress::Behind,
            None => Progress::CaughtUp { worked },
        })
    }

    async fn retry_parked(&self) -> Result<Tally, Error> {
        let store = &self.courier.engine.0.store;
        let due = self.parked().and(ParkedRow::retry_at().at_most(store.now())).and(ParkedRow::is_first_in_lane());
        let mut rows = store.select(due.take(R::PAGE)).await?;
        rows.sort_by_key(|row| row.position);
        let events = rows.iter().map(|row| Ok((row.position, decode(&row.body)?))).collect::<Result<_, Error>>()?;
        let (mut tally, mut delivered, mut parked) = (Tally::default(), Vec::new(), Vec::new());
        for ((delivery, fate), row) in self.deliver(events).await?.into_iter().zip(rows) {
            tally.count(&fate);
            match fate {
                Fate::Delivered => delivered.push(delivery.position),
                Fate::Refused { reason, left } => {
                    parked.push(self.refusal(delivery.position, (delivery.event, left), row.attempts, &reason));
                }
                Fate::Down(_) | Fate::Untried => {}
            }
        }
        if !delivered.is_empty() {
            store.unpark(self.parked().and(ParkedRow::position().among(delivered))).await?;
        }
        store.park(parked).await?;
        Ok(tally)
    }

    /// Gives the position up to which all is delivered or parked.
    async fn follow(&mut self, start: u64, end: u64) -> Result<(u64, Tally), Error> {
        let Courier { engine, receiver, .. } = self.courier;
        let mut events = engine.events_in(start..end).await?;
        events.retain(|(position, event)| !self.settled.contains(position) && receiver.wants(event));
        let mut held_up = self.held_up(&events).await?;
        let (mut tally, mut reached, mut parked, mut free) = (Tally::default(), end, Vec::new(), Vec::new());
        for (position, event) in events {
            match held_up.contains(&event.root.0) {
                true => parked.push(self.waiting(position, (event, Vec::new()))),
                false => free.push((position, (event, Vec::new()))),
            }
        }
        let mut delivered = Vec::new();
        for (Delivery { position, event, .. }, fate) in self.deliver(free).await? {
            tally.count(&fate);
            match fate {
                Fate::Delivered => delivered.push(position),
                Fate::Refused { reason, left } => {
                    held_up.insert(event.root.0);
                    parked.push(self.refusal(position, (event, left), 0, &reason));
                }
                _ if R::ORDERED && held_up.contains(&event.root.0) => {
                    parked.push(self.waiting(position, (event, Vec::new())));
                }
                _ => reached = reached.min(position - 1),
            }
        }
        self.settled.extend(parked.iter().map(|row| row.position).chain(delivered));
        engine.0.store.park(parked).await?;
        Ok((reached, tally))
    }

    /// Those of the events' roots that have parked events.
    async fn held_up(&self, events: &[(u64, Event)]) -> Result<BTreeSet<i64>, Error> {
        if !R::ORDERED || events.is_empty() {
            return Ok(BTreeSet::new());
        }
        let roots: BTreeSet<_> = events.iter().map(|(_, event)| event.root.0).collect();
        let lanes = self.courier.engine.0.store.group(self.parked().and(ParkedRow::lane().among(roots)), "lane", "");
        Ok(lanes.await?.concat().into_iter().filter_map(<i64 as Field>::read).collect())
    }

    async fn deliver(&self, events: Vec<(u64, ParkedBody)>) -> Result<Vec<(Delivery, Fate)>, Error> {
        let Courier { engine, name, receiver, .. } = self.courier;
        if events.is_empty() {
            return Ok(Vec::new());
        }
        let named = events.iter().filter_map(|(_, (event, _))| event.definition).collect();
        let definitions = engine.definitions_of(named).await?;
        let mut deliveries = Vec::with_capacity(events.len());
        for (position, (event, left)) in events {
            let mut shown = CloudEvent::of(&event, &definitions);
            let span = event.trace.as_deref().map_or_else(Span::none, |parent| {
                let (id, kind) = (shown.id.as_str(), shown.r#type);
                let span = tracing::info_span!(target: trace::TARGET, parent: None, "deliver", receiver = %name, event = id, "type" = kind);
                trace::continuing(Some(parent), span)
            });
            shown.traceparent = trace::parent_of(&span).or(shown.traceparent);
            deliveries.push(Delivery { position, event, shown, left, span });
        }
        let mut fates = receiver.deliver(engine, &deliveries).await;
        fates.resize(deliveries.len(), Fate::Untried);
        Ok(deliveries.into_iter().zip(fates).collect())
    }

    fn parked(&self) -> Query<ParkedRow> {
        Query::of(ParkedRow::receiver().is(self.courier.name.clone()))
    }

    fn waiting(&self, position: u64, body: ParkedBody) -> ParkedRow {
        ParkedRow {
            receiver: self.courier.name.clone(),
            position,
            lane: if R::ORDERED { body.0.root.0 } else { position.cast_signed() },
            attempts: 0,
            retry_at: self.courier.engine.0.store.now(),
            tenant: body.0.tenant.clone(),
            failure: Name::default(),
            body: encode(&body),
        }
    }

    fn refusal(&self, position: u64, body: ParkedBody, earlier: u32, reason: &str) -> ParkedRow {
        let failure = storable(reason);
        if earlier == 0 {
            tracing::warn!(receiver = %self.courier.name, event = body.0.id(), "an event is parked: {failure}");
        }
        let row = self.waiting(position, body);
        ParkedRow {
            attempts: earlier + 1,
            retry_at: row.retry_at.plus(doubling(WHEN_REFUSED, earlier)),
            failure,
            ..row
        }
    }
}

impl Tally {
    fn count(&mut self, fate: &Fate) {
        match fate {
            Fate::Delivered => self.delivered += 1,
            Fate::Refused { reason, .. } => self.refused.push(storable(reason)),
            Fate::Down(reason) => self.down = Some(storable(reason)),
            Fate::Untried => {}
        }
    }
}

/// Reasons quote other servers.
fn storable(reason: &str) -> Name {
    reason.chars().take(LONGEST_REASON).map(|it| if it.is_control() { ' ' } else { it }).collect()
}
