//! Each receiver's leased cursor into the outbox, and the events that are parked for it.
//!
//! Only the cursor is fenced. Whatever else a holder writes after its lease has ended can at worst repeat an event.

use paraf_expr::{Name, Time};

use crate::cell::Field;
use crate::query::Sql;
use crate::table::{Row, table};
use crate::{Call, Condition, Grant, Query, Store, StoreError};

table!(
    /// All events up to `position` are delivered or parked. `failure` is empty while it works.
    ReceiverRow in "receivers", key 1 { name: Name, position: u64, held_until: Time, holder: Name, failure: Name }
);

table!(
    /// Of those in one `lane`, only the first is tried. `failure` is empty until it has been.
    ParkedRow in "parked", key 2 {
        receiver: Name, position: u64, lane: i64, attempts: u32, retry_at: Time, tenant: Name, failure: Name,
        body: Vec<u8>,
    }
);

impl ParkedRow {
    pub fn is_first_in_lane() -> Condition<Self> {
        Condition::literal(
            "parked.position = (SELECT min(position) FROM parked p WHERE p.receiver = parked.receiver AND p.lane = parked.lane)",
        )
    }
}

impl Store {
    /// Does nothing if it is known.
    pub async fn add_receiver(&self, name: &Name, position: u64) -> Result<(), StoreError> {
        let insert = "INSERT INTO receivers (name, position, held_until, holder, failure) VALUES (?, ?, 0, '', '') \
                      ON CONFLICT DO NOTHING";
        self.run(Call::Write, Sql::new(insert, [name.clone().cell(), position.cell()])).await.map(drop)
    }

    pub async fn receiver(&self, name: &Name) -> Result<Option<ReceiverRow>, StoreError> {
        Ok(self.select(Query::of(ReceiverRow::name().is(name.clone()))).await?.pop())
    }

    /// Takes, renews or ends the lease, unless another holds it.
    pub async fn hold_receiver(&self, name: &Name, Grant { holder, until }: Grant) -> Result<bool, StoreError> {
        let free = ReceiverRow::holder().is(holder.clone()).or(ReceiverRow::held_until().at_most(self.now()));
        let update = Sql::new("UPDATE receivers SET holder = ?, held_until = ?", [holder.cell(), until.cell()]);
        self.alter(update, Query::of(ReceiverRow::name().is(name.clone())).and(free)).await
    }

    /// Only if its holder and its position are still those of `seen`.
    pub async fn advance_receiver(&self, seen: ReceiverRow, position: u64, failure: Name) -> Result<bool, StoreError> {
        let update = Sql::new("UPDATE receivers SET position = ?, failure = ?", [position.cell(), failure.cell()]);
        let unchanged = ReceiverRow::holder().is(seen.holder).and(ReceiverRow::position().is(seen.position));
        self.alter(update, Query::of(ReceiverRow::name().is(seen.name)).and(unchanged)).await
    }

    /// Ends the lease too, so that its holder starts over.
    pub async fn rewind_receiver(&self, name: &Name, position: u64) -> Result<bool, StoreError> {
        let update = Sql::new("UPDATE receivers SET position = ?, holder = '', held_until = 0", [position.cell()]);
        self.alter(update, Query::of(ReceiverRow::name().is(name.clone()))).await
    }

    pub async fn remove_receiver(&self, name: &Name) -> Result<bool, StoreError> {
        self.unpark(Query::of(ParkedRow::receiver().is(name.clone()))).await?;
        self.alter(Sql::new("DELETE FROM receivers", []), Query::of(ReceiverRow::name().is(name.clone()))).await
    }

    /// Replaces those that are parked already.
    pub async fn park(&self, rows: Vec<ParkedRow>) -> Result<(), StoreError> {
        for rows in rows.chunks(100) {
            let text = format!(
                "INSERT INTO parked ({}) VALUES {} ON CONFLICT (receiver, position) DO UPDATE SET \
                 attempts = excluded.attempts, retry_at = excluded.retry_at, failure = excluded.failure, body = excluded.body",
                ParkedRow::TABLE.column_list(""),
                vec!["(?, ?, ?, ?, ?, ?, ?, ?)"; rows.len()].join(", ")
            );
            self.run(Call::Write, Sql::new(text, rows.iter().cloned().flat_map(Row::cells))).await?;
        }
        Ok(())
    }

    pub async fn unpark(&self, rows: Query<ParkedRow>) -> Result<bool, StoreError> {
        self.alter(Sql::new("DELETE FROM parked", []), rows).await
    }

    pub async fn retry_parked(&self, rows: Query<ParkedRow>) -> Result<bool, StoreError> {
        self.alter(Sql::new("UPDATE parked SET retry_at = ?", [self.now().cell()]), rows).await
    }

    /// Says whether there was a row.
    async fn alter<R: Row>(&self, head: Sql, rows: Query<R>) -> Result<bool, StoreError> {
        Ok(!self.run(Call::Write, head.then(rows.conditions()).then_text(" RETURNING position")).await?.is_empty())
    }
}
