//! The outbox: events in rows of one transaction each, numbered without gaps in the order in which they became visible.

use std::ops::Range;

use paraf_expr::Time;
use paraf_kernel::Change;
use paraf_kernel::outbox::for_each_event;

use crate::cell::{Cell, Field};
use crate::query::Sql;
use crate::store::misshapen;
use crate::table::table;
use crate::{Call, Commit, Query, Store, StoreError};

/// The most events in a row.
const ROW_EVENTS: u64 = 512;
/// The rows that one statement numbers or deletes.
const STEP: u64 = 500;

table!(
    /// `position` is that of its last event. The first event of all has 1.
    OutboxRow in "outbox", key 1 { position: u64, events: u64, at: Time, body: Vec<u8> }
);

/// Some of one command's events.
#[derive(Debug)]
pub(crate) struct Parcel {
    pub events: u64,
    pub at: Time,
    pub body: Vec<u8>,
}

impl Commit {
    /// Adds the events of the change that it was made of.
    pub fn publish(&mut self, change: &Change, trace: Option<&str>) {
        for_each_event(change, trace, &mut |event| {
            if self.parcels.last().is_none_or(|parcel| parcel.events == ROW_EVENTS) {
                self.parcels.push(Parcel { events: 0, at: change.at, body: Vec::with_capacity(256) });
            }
            let parcel = self.parcels.last_mut().expect("there is one now");
            event.append_to(&mut parcel.body);
            parcel.events += 1;
        });
    }
}

/// Gives each parcel in turn the number of the row that it shares with its neighbours.
pub(crate) fn row_numbers() -> impl FnMut(&Parcel) -> i64 {
    let (mut row, mut filled) = (0, 0);
    move |parcel| {
        if filled + parcel.events > ROW_EVENTS {
            (row, filled) = (row + 1, 0);
        }
        filled += parcel.events;
        row
    }
}

impl OutboxRow {
    /// The position before its first event.
    pub fn start(&self) -> u64 {
        self.position - self.events
    }
}

impl Store {
    /// The position before the oldest event that is kept, and that of the newest. First it numbers what has none.
    pub async fn outbox_span(&self) -> Result<Range<u64>, StoreError> {
        let numbering = self.driver.numbering();
        let text = format!(
            "SELECT coalesce((SELECT position - events FROM outbox ORDER BY position LIMIT 1), 0), \
             coalesce((SELECT max(position) FROM outbox), 0), {}",
            numbering.as_ref().map_or("NULL", |numbering| numbering.waiting)
        );
        let read = || async {
            match &self.run(Call::Read, Sql::new(&text, [])).await?.concat()[..] {
                [Cell::Int(start), Cell::Int(end), waiting] => {
                    Ok((start.cast_unsigned()..end.cast_unsigned(), *waiting != Cell::Null))
                }
                _ => Err(misshapen("outbox")),
            }
        };
        let (span, some_wait) = read().await?;
        let Some(numbering) = numbering.filter(|_| some_wait) else { return Ok(span) };
        while self.run(Call::Write, Sql::new(numbering.step, [STEP.cell()])).await?.concat() == [STEP.cell()] {}
        Ok(read().await?.0)
    }

    /// The rows that hold the events after `wanted.start`, up to `wanted.end`.
    pub async fn outbox_rows(&self, wanted: Range<u64>) -> Result<Vec<OutboxRow>, StoreError> {
        let rows = OutboxRow::position().above(wanted.start).and(OutboxRow::position().below(wanted.end + ROW_EVENTS));
        self.select(Query::of(rows).then_by_key()).await
    }

    /// Deletes some of the oldest rows from before `time` that every receiver has passed, and says whether to go on.
    /// The newest row stays, to count on from.
    pub async fn expire_events(&self, time: Time) -> Result<bool, StoreError> {
        let oldest = Query::<OutboxRow>::all().then_by_key().take(STEP).select("position, at");
        let oldest = self.run(Call::Read, oldest).await?;
        let expired = oldest.iter().take_while(|row| row[1].int() < Some(time.millis()));
        let Some(last) = expired.last().map(|row| row[0].clone()) else { return Ok(false) };
        let delete = "DELETE FROM outbox WHERE position <= ? AND position < (SELECT max(position) FROM outbox) \
                      AND position <= coalesce((SELECT min(position) FROM receivers), position) RETURNING position";
        Ok(self.run(Call::Write, Sql::new(delete, [last])).await?.len() as u64 == STEP)
    }
}

/// How a database with concurrent writers gives events their positions after they have committed.
pub(crate) struct Numbering {
    /// An expression that is null unless some wait for it.
    pub waiting: &'static str,
    /// Numbers up to so many rows, and gives how many it saw.
    pub step: &'static str,
}

/// `outbox_new` is in the order of a sequence, which is commit order for each root but not overall. Rows move from there
/// under the counter's lock, so a slow transaction's events get later positions and no reader has passed them. The
/// counter is behind the outbox where that was copied from another database.
pub(crate) const ON_POSTGRES: Numbering = Numbering {
    waiting: "(SELECT min(id) FROM outbox_new)",
    step: "WITH counter AS MATERIALIZED (
            SELECT greatest(position, (SELECT max(position) FROM outbox)) AS position
            FROM outbox_counter WHERE id = 1 FOR UPDATE
        ), seen AS MATERIALIZED (
            SELECT id FROM outbox_new WHERE EXISTS (SELECT FROM counter) ORDER BY id LIMIT ?
        ), taken AS (
            DELETE FROM outbox_new WHERE id = ANY(ARRAY(SELECT id FROM seen)) RETURNING id, events, at, body
        ), placed AS (
            INSERT INTO outbox (position, events, at, body)
            SELECT (SELECT position FROM counter) + sum(events) OVER (ORDER BY id), events, at, body FROM taken
            RETURNING position
        ), counted AS (
            UPDATE outbox_counter SET position = (SELECT max(position) FROM placed)
            WHERE id = 1 AND EXISTS (SELECT FROM placed)
        ) SELECT count(*) FROM seen",
};

/// For SQLite, before it takes commands: a copy of a PostgreSQL database can hold events that have no position yet.
pub(crate) const NUMBER_COPIED: &str = "
    INSERT INTO outbox (position, events, at, body)
    SELECT (SELECT coalesce(max(position), 0) FROM outbox) + sum(events) OVER (ORDER BY id), events, at, body
    FROM outbox_new;
    DELETE FROM outbox_new WHERE id > 0";
