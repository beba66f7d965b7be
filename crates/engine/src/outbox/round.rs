//! One round of a receiver: the parked events that are due, then a page of the outbox.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use paraf_expr::Name;
use paraf_kernel::outbox::Event;
use paraf_kernel::{Error, RootId, decode, encode};
use paraf_store::{Field, ParkedRow, Query};
use tracing::Span;

use super::courier::{Courier, doubling};
use super::health::{Streak, Tally, storable};
use super::{CloudEvent, Delivery, Fate, Receiver};
use crate::trace;

const WHEN_REFUSED: [Duration; 2] = [Duration::from_secs(1), Duration::from_hours(1)];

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
    /// How often each root of the page has found the receiver down.
    strikes: BTreeMap<RootId, u32>,
    streak: Streak,
}

impl<'c, R: Receiver> Rounds<'c, R> {
    pub fn new(courier: &'c Courier<R>) -> Self {
        Self { courier, settled: BTreeSet::new(), strikes: BTreeMap::new(), streak: Streak::default() }
    }

    pub async fn next(&mut self) -> Result<Progress, Error> {
        let Courier { engine, name, holder, .. } = self.courier;
        let store = &engine.0.store;
        let Some(row) = store.receiver(name).await?.filter(|row| row.holder == *holder) else {
            return Ok(Progress::Ousted);
        };
        let mut tally = Tally::default();
        let unparked = self.retry_parked(&mut tally).await?;
        let span = store.outbox_span().await?;
        let position = self.follow(row.position.max(span.start), span.end, &mut tally).await?;
        let works = tally.works;
        let failure = self.streak.judge(tally);
        let shown = match &failure {
            Some(failure) => failure.clone(),
            None if row.failure.is_empty() => Name::default(),
            None if works => {
                store.retry_parked(self.parked()).await?;
                Name::default()
            }
            None if position >= span.end && store.select(self.parked().take(1)).await?.is_empty() => Name::default(),
            None => row.failure.clone(),
        };
        let worked = position != row.position;
        if (worked || shown != row.failure) && !store.advance_receiver(row, position, shown).await? {
            return Ok(Progress::Ousted);
        }
        self.settled.retain(|&settled| settled > position);
        Ok(match failure {
            Some(failure) => Progress::Failed(failure),
            None if position < span.end || unparked => Progress::Behind,
            None => Progress::CaughtUp { worked },
        })
    }

    /// Says whether any is no longer parked.
    async fn retry_parked(&self, tally: &mut Tally) -> Result<bool, Error> {
        let store = &self.courier.engine.0.store;
        let due = self.parked().and(ParkedRow::retry_at().at_most(store.now())).and(ParkedRow::is_first_in_lane());
        let mut rows = store.select(due.take(R::PAGE)).await?;
        rows.sort_by_key(|row| row.position);
        let events = rows.iter().map(|row| Ok((row.position, decode(&row.body)?))).collect::<Result<_, Error>>()?;
        let (mut delivered, mut parked) = (Vec::new(), Vec::new());
        for ((delivery, fate), row) in self.deliver(events).await?.into_iter().zip(rows) {
            tally.count(&delivery, &fate, row.attempts);
            let Delivery { position, event, left, .. } = delivery;
            match fate {
                Fate::Delivered | Fate::Moot => delivered.push(position),
                Fate::Refused { reason, left, .. } => {
                    parked.push(self.refusal(position, (event, left), row.attempts, &reason))
                }
                Fate::Down(reason) => parked.push(self.refusal(position, (event, left), row.attempts, &reason)),
                Fate::Untried => {}
            }
        }
        let unparked =
            !delivered.is_empty() && store.unpark(self.parked().and(ParkedRow::position().among(delivered))).await?;
        store.park(parked).await?;
        Ok(unparked)
    }

    /// Tries the page after `start`, and gives the position up to which all is delivered or parked.
    async fn follow(&mut self, start: u64, newest: u64, tally: &mut Tally) -> Result<u64, Error> {
        let Courier { engine, receiver, .. } = self.courier;
        let end = newest.min(start + R::PAGE).max(start);
        let mut events = engine.events_in(start..end).await?;
        events.retain(|(position, event)| !self.settled.contains(position) && receiver.wants(event));
        let mut held_up = self.held_up(&events).await?;
        let (mut reached, mut parked, mut free) = (end, Vec::new(), Vec::new());
        for (position, event) in events {
            match held_up.contains(&event.root.0) {
                true => parked.push(self.waiting(position, (event, Vec::new()))),
                false => free.push((position, (event, Vec::new()))),
            }
        }
        // A receiver stops at the first sign of being down, so the roots that may be to blame go last.
        free.sort_by_key(|(_, (event, _))| self.strikes.get(&event.root));
        let fates = self.deliver(free).await?;
        fates.iter().for_each(|(delivery, fate)| tally.count(delivery, fate, 0));
        let all_struck = self.strike(&fates);
        // Where the page has no other root to try, only those behind it can show whether the receiver works.
        let blames_events = tally.works || (all_struck && end < newest);
        let mut delivered = Vec::new();
        for (Delivery { position, event, .. }, fate) in fates {
            if let Fate::Down(reason) = &fate {
                tally.down = Some(storable(reason));
            }
            let (reason, left) = match fate {
                Fate::Delivered | Fate::Moot => {
                    delivered.push(position);
                    continue;
                }
                Fate::Refused { reason, left, .. } => (reason, left),
                Fate::Down(reason) if blames_events => (reason, Vec::new()),
                _ if R::ORDERED && held_up.contains(&event.root.0) => {
                    parked.push(self.waiting(position, (event, Vec::new())));
                    continue;
                }
                _ => {
                    reached = reached.min(position - 1);
                    continue;
                }
            };
            held_up.insert(event.root.0);
            parked.push(self.refusal(position, (event, left), 0, &reason));
        }
        self.settled.extend(parked.iter().map(|row| row.position).chain(delivered));
        engine.0.store.park(parked).await?;
        Ok(reached)
    }

    /// Notes the roots that have found the receiver down, and says whether no other is left untried.
    fn strike(&mut self, fates: &[(Delivery, Fate)]) -> bool {
        let roots = |wanted: fn(&Fate) -> bool| -> BTreeSet<_> {
            fates.iter().filter(|(_, fate)| wanted(fate)).map(|(delivery, _)| delivery.event.root).collect()
        };
        let (down, untried) = (roots(|fate| matches!(fate, Fate::Down(_))), roots(|fate| *fate == Fate::Untried));
        self.strikes.retain(|root, _| down.contains(root) || untried.contains(root));
        down.iter().for_each(|root| *self.strikes.entry(*root).or_default() += 1);
        untried.is_subset(&down)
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
