//! Leases on work that the engine does outside any transaction: connectors' requests, and delegates' tasks.
//!
//! An exclusive call also needs its instance's turn, which is a lease of its own. So the exclusive calls of one instance
//! never overlap, whichever replicas make them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use paraf_expr::{Name, Time};
use paraf_kernel::{Id, RootId};

use crate::query::{Parameter, Sql};
use crate::rows::{ExternalTaskRow, JobRow};
use crate::store::typed;
use crate::table::Table;
use crate::{Call, Cell, Field, Grant, Row, Store, StoreError};

const MOST_URGENT: &str = " ORDER BY priority DESC, available_at LIMIT ";

#[derive(Clone, Debug)]
pub enum Calls {
    /// The jobs of connectors.
    Requests,
    /// The external tasks on these topics.
    Delegates(Vec<Name>),
}

#[derive(Clone, Copy, Debug)]
pub struct LeasedCall {
    pub id: Id,
    /// The instance whose turn it holds, if it is exclusive.
    pub turn: Option<Id>,
    priority: i64,
    failures: u32,
}

impl Store {
    /// Leases some of the most urgent calls. None where there was nothing to take; an empty list is a race that was lost.
    pub async fn lease_calls(
        &self,
        calls: &Calls,
        most: usize,
        grant: &Grant,
    ) -> Result<Option<Vec<LeasedCall>>, StoreError> {
        let mut wanted = self.free(calls);
        if let Calls::Delegates(topics) = calls {
            // The index orders one topic, so each round takes from the best one what no other can beat.
            let mut heads = self.heads(calls, topics).await?.into_iter();
            let Some((topic, _)) = heads.next() else { return Ok(None) };
            let floor = heads.next().map_or(i64::MIN, |(_, priority)| priority);
            wanted = wanted.then(Sql::new(" AND topic = ? AND priority >= ?", [topic.cell(), floor.cell()]));
        }
        let wanted = wanted.then_text(MOST_URGENT).then(Sql::new("?", [(most as u64).cell()]));
        let leased = self.lease_where(calls, wanted, grant).await?;
        if leased.is_empty() { Ok(None) } else { self.keep_in_turn(calls, leased, grant).await.map(Some) }
    }

    /// Leases a connector's job whether or not it is due, unless it is running or it is another's turn.
    pub async fn lease_request(&self, job: Id, grant: &Grant) -> Result<Option<LeasedCall>, StoreError> {
        let idle = "root = ? AND n = ? AND (holder IS NULL OR available_at <= ?) AND ";
        let wanted = Sql::new(idle, [job.root.cell(), job.n.cell(), self.now().cell()]);
        let leased = self.lease_where(&Calls::Requests, wanted.then(self.unblocked(&Calls::Requests)), grant).await?;
        Ok(self.keep_in_turn(&Calls::Requests, leased, grant).await?.pop())
    }

    /// Leases the next exclusive call of an instance whose turn the holder has.
    pub async fn lease_in_turn(
        &self,
        calls: &Calls,
        turn: Id,
        grant: &Grant,
    ) -> Result<Option<LeasedCall>, StoreError> {
        let (root, instance, now) = (turn.root.cell(), turn.n.cell(), self.now().cell());
        let own = " AND in_turn = 1 AND root = ? AND instance = ? AND available_at <= ? AND EXISTS (SELECT 1 FROM turns \
                   WHERE turns.root = ? AND turns.instance = ? AND held_until > ? AND turns.holder = ?) \
                   ORDER BY priority DESC, n LIMIT 1";
        let cells = [root.clone(), instance.clone(), now.clone(), root, instance, now, grant.holder.clone().cell()];
        // Said so that it matches no other index's condition: only the one by instance may serve.
        let alive = calls.kind().then_text(" AND coalesce(retries, 1) > 0 AND suspended + 0 = 0");
        Ok(self.lease_where(calls, alive.then(Sql::new(own, cells)), grant).await?.pop())
    }

    /// Extends a call's lease and its turn, as far as they are still the holder's.
    pub async fn renew_call(&self, calls: &Calls, call: &LeasedCall, grant: &Grant) -> Result<(), StoreError> {
        let cells = |id: Id| [grant.until.cell(), id.root.cell(), id.n.cell(), grant.holder.clone().cell()];
        if let Some(turn) = call.turn {
            let renew = "UPDATE turns SET held_until = ? WHERE root = ? AND instance = ? AND holder = ?";
            self.run(Call::Write, Sql::new(renew, cells(turn))).await?;
        }
        // A task that has just failed still names its holder, but its time is that of the next attempt.
        let table = calls.table().name;
        let renew =
            format!("UPDATE {table} SET available_at = ? WHERE root = ? AND n = ? AND holder = ? AND failures = ?");
        self.run(Call::Write, Sql::new(renew, cells(call.id).into_iter().chain([call.failures.cell()]))).await.map(drop)
    }

    /// Extends a job's lease, if it is still the holder's. A job that has failed has no holder.
    pub async fn renew_job(&self, job: Id, grant: &Grant) -> Result<(), StoreError> {
        let renew = "UPDATE jobs SET available_at = ? WHERE root = ? AND n = ? AND holder = ?";
        let cells = [grant.until.cell(), job.root.cell(), job.n.cell(), grant.holder.clone().cell()];
        self.run(Call::Write, Sql::new(renew, cells)).await.map(drop)
    }

    pub async fn end_turn(&self, turn: Id, holder: &Name) -> Result<(), StoreError> {
        let end = "DELETE FROM turns WHERE root = ? AND instance = ? AND holder = ?";
        self.run(Call::Write, Sql::new(end, [turn.root.cell(), turn.n.cell(), holder.clone().cell()])).await.map(drop)
    }

    /// Drops the turns that crashed holders have left behind.
    pub async fn expire_turns(&self) -> Result<(), StoreError> {
        self.run(Call::Write, Sql::new("DELETE FROM turns WHERE held_until <= ?", [self.now().cell()])).await.map(drop)
    }

    /// When the next call falls due, or its lease ends.
    pub async fn next_call_time(&self, calls: &Calls) -> Result<Option<Time>, StoreError> {
        let first = format!("SELECT min(available_at) FROM {} WHERE {} AND ", calls.table().name, calls.alive());
        let rows = self.run(Call::Read, Sql::new(first, []).then(calls.kind())).await?;
        Ok(rows.concat().pop().and_then(Time::read))
    }

    /// Each topic that has a free task, with the priority of its best. The best topic comes first.
    async fn heads(&self, calls: &Calls, topics: &[Name]) -> Result<Vec<(Name, i64)>, StoreError> {
        let best = |column| {
            let head = Sql::new(format!(", (SELECT {column} FROM external_tasks WHERE topic = list.value AND "), []);
            head.then(self.free(calls)).then_text(MOST_URGENT).then_text("1)")
        };
        let list = Parameter::Table(topics.iter().cloned().map(Name::cell).collect());
        let sql = Sql::new("SELECT list.value", []).then(best("priority")).then(best("available_at"));
        let rows = self.run(Call::Read, sql.then(Sql { text: " FROM ?".to_owned(), parameters: vec![list] })).await?;
        let head = |row: &Vec<Cell>| Some((Reverse(row[1].int()?), row[2].int()?, Name::from(row[0].text()?)));
        let heads: BTreeSet<_> = rows.iter().filter_map(head).collect();
        Ok(heads.into_iter().map(|(Reverse(priority), _, topic)| (topic, priority)).collect())
    }

    /// Takes the turns that the calls need, and gives back the calls that got none.
    async fn keep_in_turn(
        &self,
        calls: &Calls,
        leased: Vec<LeasedCall>,
        grant: &Grant,
    ) -> Result<Vec<LeasedCall>, StoreError> {
        let mut turns = self.take_turns(calls, &leased, grant).await?;
        let (kept, others): (Vec<_>, Vec<_>) =
            leased.into_iter().partition(|call| call.turn.is_none_or(|turn| turns.remove(&turn)));
        let mut by_root = BTreeMap::<RootId, Vec<u32>>::new();
        others.iter().for_each(|call| by_root.entry(call.id.root).or_default().push(call.id.n));
        for (root, numbers) in by_root {
            let table = calls.table().name;
            let free =
                format!("UPDATE {table} SET holder = NULL, available_at = ? WHERE root = ? AND holder = ? AND n");
            let free = Sql::new(free, [self.now().cell(), root.cell(), grant.holder.clone().cell()]);
            self.run(Call::Write, free.then_among(numbers)).await?;
        }
        Ok(kept)
    }

    async fn take_turns(
        &self,
        calls: &Calls,
        leased: &[LeasedCall],
        grant: &Grant,
    ) -> Result<BTreeSet<Id>, StoreError> {
        let roots: BTreeSet<_> = leased.iter().filter_map(|call| Some(call.turn?.root)).collect();
        if roots.is_empty() {
            return Ok(BTreeSet::new());
        }
        let take = format!(
            "INSERT INTO turns (root, instance, held_until, holder) SELECT DISTINCT root, instance, available_at, holder \
             FROM {} WHERE in_turn = 1 AND holder = ? AND root",
            calls.table().name
        );
        let unless_held = " ORDER BY root, instance ON CONFLICT (root, instance) DO UPDATE \
                           SET held_until = excluded.held_until, holder = excluded.holder WHERE turns.held_until <= ? \
                           RETURNING root, instance";
        let take = Sql::new(take, [grant.holder.clone().cell()]).then_among(roots);
        let rows = self.run(Call::Write, take.then(Sql::new(unless_held, [self.now().cell()]))).await?;
        Ok(rows.iter().filter_map(|row| Some(RootId(row[0].int()?).with(u32::read(row[1].clone())?))).collect())
    }

    async fn lease_where(&self, calls: &Calls, wanted: Sql, grant: &Grant) -> Result<Vec<LeasedCall>, StoreError> {
        let selection = Sql::new(format!("SELECT root, n FROM {} WHERE ", calls.table().name), []).then(wanted);
        let rows = self.lease_selected(calls.table(), selection, grant).await?;
        macro_rules! read {
            ($row:ty) => {
                Vec::from_iter(typed::<$row>(rows)?.into_iter().map(|row| LeasedCall {
                    id: row.id(),
                    turn: row.instance_id().filter(|_| row.in_turn),
                    priority: row.priority,
                    failures: row.failures,
                }))
            };
        }
        let mut leased = if let Calls::Requests = calls { read!(JobRow) } else { read!(ExternalTaskRow) };
        leased.sort_by_key(|call| (Reverse(call.priority), call.id));
        Ok(leased)
    }

    /// It is due, has retries, and nothing stands in its way. The `+ 0` keeps SQLite off the index by time, from which
    /// it would sort the whole backlog.
    fn free(&self, calls: &Calls) -> Sql {
        Sql::new(format!("{} AND available_at + 0 <= ? AND ", calls.alive()), [self.now().cell()])
            .then(self.unblocked(calls))
    }

    fn unblocked(&self, calls: &Calls) -> Sql {
        let table = calls.table().name;
        let held = format!("turns.root = {table}.root AND turns.instance = {table}.instance AND held_until > ?");
        Sql::new(format!("(in_turn = 0 OR NOT EXISTS (SELECT 1 FROM turns WHERE {held}))"), [self.now().cell()])
    }
}

impl Calls {
    fn table(&self) -> &'static Table {
        if let Self::Requests = self { JobRow::TABLE } else { ExternalTaskRow::TABLE }
    }

    /// The condition of the index by priority.
    fn alive(&self) -> &'static str {
        if let Self::Requests = self {
            "retries > 0 AND suspended = 0 AND kind = 'connector'"
        } else {
            ExternalTaskRow::HAS_RETRIES
        }
    }

    fn kind(&self) -> Sql {
        match self {
            Self::Requests => Sql::new("kind = 'connector'", []),
            Self::Delegates(topics) => Sql::new("topic", []).then_among(topics.iter().cloned()),
        }
    }
}
