//! Says which messages of the inbox are to be attempted next.
//!
//! A lease only spares replicas the same work; the claim on an attempt's number is the fence. Waking counts `wakes` up,
//! and an attempt records the count that it began with, so one that overlaps a waking is followed by another.

use std::collections::BTreeSet;
use std::sync::Arc;

use paraf_expr::{Name, Time};
use paraf_kernel::RootId;

use crate::query::{Parameter, Sql};
use crate::rows::{InboxAttemptRow, InboxPayloadRow, InboxRow, NudgeRow};
use crate::store::typed;
use crate::table::Action;
use crate::{Call, Cell, Commit, Condition, Field, Order, Query, Row, Store, StoreError};

/// The conditions of the indexes.
const WAITING: &str = "state = 'waiting'";
const WOKEN: &str = "state = 'waiting' AND resting = 1 AND wakes <> wakes_seen";
const RESTLESS: &str = "state = 'waiting' AND (resting = 0 OR wakes <> wakes_seen)";
const ENDED: &str = "state <> 'waiting'";

pub struct InboxWork {
    pub nudges: bool,
    pub messages: bool,
}

/// Why it may not yet be a message's turn.
pub struct Ahead {
    /// An earlier one for the same receivers waits, and will wake it.
    pub in_line: bool,
    /// An earlier one with its business key is about to be attempted.
    pub under_way: bool,
}

impl Store {
    /// The one read that an idle inbox costs.
    pub async fn inbox_work(&self) -> Result<InboxWork, StoreError> {
        let found =
            self.any([Query::<NudgeRow>::all().select("root"), self.due().select("root"), woken().select("root")]);
        let [nudges, due, woken] = found.await?;
        Ok(InboxWork { nudges, messages: due || woken })
    }

    /// In the order of their arrival.
    pub async fn lease_messages(&self, most: u64, until: Time) -> Result<Vec<InboxRow>, StoreError> {
        let mut leased: Vec<InboxRow> = Vec::new();
        for query in [woken(), self.due()] {
            let keys = query.take(most).select("root, n");
            let text = self.driver.lease_statement(InboxRow::TABLE, &keys.text, "resting = 0, due_at = ?");
            leased
                .extend(typed(self.run(Call::Write, Sql { text, ..keys }.then(Sql::new("", [until.cell()]))).await?)?);
        }
        leased.sort_by_key(|row| row.root);
        Ok(leased)
    }

    pub async fn ahead_of(&self, row: &InboxRow) -> Result<Ahead, StoreError> {
        let earlier = |index| Query::of(Condition::literal(index)).and(InboxRow::root().below(row.root));
        // Without a business key no order is promised, so only one that has been tried in vain holds it back.
        let in_line = earlier(WAITING)
            .and(InboxRow::line().is(row.line.unwrap_or_default()))
            .and_some(row.business_key.is_none().then(|| Condition::literal("attempts > 0")));
        let of_its_key = earlier(RESTLESS)
            .and(InboxRow::business_key().is(row.business_key.clone().unwrap_or_default()))
            .and(InboxRow::tenant().is(row.tenant.clone()));
        let [in_line, under_way] = self.any([in_line.select("root"), of_its_key.select("root")]).await?;
        Ok(Ahead { in_line, under_way })
    }

    /// Ends the lease on a message without an attempt.
    pub async fn put_off(&self, row: &InboxRow, until: Time, resting: bool) -> Result<(), StoreError> {
        let update = "UPDATE inbox SET due_at = ?, resting = ?, wakes_seen = ?";
        let unchanged = Query::of(InboxRow::root().is(row.root)).and(InboxRow::attempts().is(row.attempts));
        let sql = Sql::new(update, [until.cell(), resting.cell(), row.wakes.cell()]).then(unchanged.conditions());
        self.run(Call::Write, sql).await.map(drop)
    }

    /// Those of the names under which any message waits.
    pub async fn awaited(&self, names: BTreeSet<Name>) -> Result<BTreeSet<Name>, StoreError> {
        // Asked for in order, which only the index by name can give, whatever the statistics say.
        let next = format!("SELECT name FROM inbox WHERE {WAITING} AND name >= list.value ORDER BY name LIMIT 1");
        let text = format!("SELECT value FROM ? WHERE ({next}) = list.value");
        let sql = Sql { text, parameters: vec![Parameter::Table(names.into_iter().map(Cell::Text).collect())] };
        Ok(self.run(Call::Read, sql).await?.into_iter().flatten().filter_map(Name::read).collect())
    }

    /// Wakes the first message of each line that has one of the addresses or names, or is one of the lines.
    pub async fn wake_messages(
        &self,
        addresses: Vec<i64>,
        names: Vec<Name>,
        lines: Vec<i64>,
    ) -> Result<(), StoreError> {
        let firsts = |among, by| Query::of(Condition::literal(WAITING)).and(among).select("min(root)").then_text(by);
        let sql = Sql::new("UPDATE inbox SET wakes = wakes + 1 WHERE root IN (", [])
            .then(firsts(InboxRow::address().among(addresses), " GROUP BY address, line UNION "))
            .then(firsts(InboxRow::name().among(names), " GROUP BY name, line UNION "))
            .then(firsts(InboxRow::line().among(lines), " GROUP BY line)"));
        self.run(Call::Write, sql).await.map(drop)
    }

    pub async fn first_waiting(&self) -> Result<Option<InboxRow>, StoreError> {
        // The sum keeps the planner from walking the table's own order, past all that are delivered.
        let first = Query::<InboxRow>::of(Condition::literal(WAITING)).select("min(root + 0)");
        let sql = Query::<InboxRow>::all().select(&InboxRow::TABLE.column_list(""));
        Ok(typed(self.run(Call::Read, sql.then_text(" WHERE root = (").then(first).then_text(")")).await?)?.pop())
    }

    pub async fn drop_nudges(&self, nudges: Vec<NudgeRow>) -> Result<(), StoreError> {
        let mut commit = Commit::default();
        nudges.into_iter().for_each(|nudge| commit.write(Action::Delete, nudge));
        self.commit(&[Arc::new(commit)]).await.map(drop)
    }

    /// Deletes up to `limit` messages that ended long enough ago, and says how many.
    pub async fn expire_messages(&self, limit: u64) -> Result<u64, StoreError> {
        let old = Query::of(Condition::literal(ENDED)).and(InboxRow::due_at().at_most(self.now())).take(limit);
        let roots: Vec<_> = self.run(Call::Read, old.select("root")).await?.concat();
        let mut commit = Commit::default();
        for root in roots.iter().cloned().filter_map(RootId::read) {
            commit.purge::<InboxRow>(root);
            commit.purge::<InboxPayloadRow>(root);
            commit.purge::<InboxAttemptRow>(root);
        }
        if !commit.is_empty() {
            self.commit(&[Arc::new(commit)]).await?;
        }
        Ok(roots.len() as u64)
    }

    fn due(&self) -> Query<InboxRow> {
        let due = Query::of(Condition::literal(WAITING)).and(InboxRow::due_at().at_most(self.now()));
        due.order_by(Order::literal("due_at, root"))
    }

    /// Whether each query has a row.
    async fn any<const N: usize>(&self, queries: [Sql; N]) -> Result<[bool; N], StoreError> {
        let mut sql = Sql::default();
        for query in queries {
            let opening = if sql.text.is_empty() { "SELECT (" } else { ", (" };
            sql = sql.then_text(opening).then(query).then_text(" LIMIT 1)");
        }
        let firsts = self.run(Call::Read, sql).await?.concat();
        Ok(std::array::from_fn(|index| firsts.get(index).and_then(Cell::int).is_some()))
    }
}

fn woken() -> Query<InboxRow> {
    Query::of(Condition::literal(WOKEN)).order_by(Order::literal("root"))
}
