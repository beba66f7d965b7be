//! The queue of jobs: highest priority first, and then by time.
//!
//! No index gives that order without passing over the timers that are not due yet. So jobs of priority 0 have an index
//! by time, and any other job is marked as ripe once it is due, which moves it to an index by priority. A lease or a
//! new due time undoes the mark.

use std::cmp::Reverse;

use paraf_expr::Time;

use crate::query::Sql;
use crate::rows::JobRow;
use crate::{Call, Cell, Condition, Field, Grant, Order, Query, Row, Store, StoreError};

/// The conditions of the three indexes.
pub(crate) const PLAIN: &str = "retries > 0 AND suspended = 0 AND kind <> 'connector' AND priority = 0";
const UNRIPE: &str =
    "retries > 0 AND suspended = 0 AND kind <> 'connector' AND priority <> 0 AND ripe_at <> available_at";
const RIPE: &str = "retries > 0 AND suspended = 0 AND kind <> 'connector' AND priority <> 0 AND ripe_at = available_at";

/// Jobs that one statement marks, so that commits get their turn in between.
const RIPENED: u64 = 2000;

impl Store {
    /// Leases the due jobs that should run next, in that order. Those of connectors are among the [`Calls`](crate::Calls).
    pub async fn lease_jobs(&self, most: usize, grant: &Grant) -> Result<Vec<JobRow>, StoreError> {
        let now = self.now();
        let ripe = |sign| by_priority().and(Condition::literal(sign)).and(JobRow::available_at().at_most(now));
        let bands = match self.ripen(now).await? {
            true => vec![ripe("priority > 0"), due(PLAIN, now), ripe("priority < 0")],
            false => vec![due(PLAIN, now)],
        };
        let mut jobs = Vec::new();
        for band in bands {
            if jobs.len() < most {
                jobs.extend(self.lease(band.take((most - jobs.len()) as u64), grant.clone()).await?);
            }
        }
        jobs.sort_by_key(|job| (Reverse(job.priority), job.due_at, job.id()));
        Ok(jobs)
    }

    /// When the next of those jobs falls due, or its lease ends.
    pub async fn next_job_time(&self) -> Result<Option<Time>, StoreError> {
        let times = self.firsts([PLAIN, UNRIPE, RIPE].map(by_time)).await?;
        Ok(times.into_iter().filter_map(Time::read).min())
    }

    /// Marks all that are due, and says whether any job is ripe. Where none has a priority, this is one read.
    async fn ripen(&self, now: Time) -> Result<bool, StoreError> {
        let firsts = self.firsts([due(UNRIPE, now), by_priority()]).await?;
        let mut more = firsts.first().and_then(Cell::int).is_some();
        while more {
            let selection = due(UNRIPE, now).take(RIPENED).select("root, n");
            let text = self.driver.lease_statement(JobRow::TABLE, &selection.text, "ripe_at = available_at");
            more = self.run(Call::Write, Sql { text, ..selection }).await?.len() as u64 == RIPENED;
        }
        Ok(firsts.iter().any(|time| time.int().is_some()))
    }

    /// The time of each query's first job, or null.
    async fn firsts<const N: usize>(&self, queries: [Query<JobRow>; N]) -> Result<Vec<Cell>, StoreError> {
        let mut sql = Sql::default();
        for query in queries {
            let opening = if sql.text.is_empty() { "SELECT (" } else { ", (" };
            sql = sql.then_text(opening).then(query.select("available_at")).then_text(" LIMIT 1)");
        }
        Ok(self.run(Call::Read, sql).await?.concat())
    }
}

/// The jobs that are due and that nobody holds, as one query for each index.
pub fn due_jobs(now: Time) -> [Query<JobRow>; 4] {
    [PLAIN, UNRIPE, RIPE, "retries > 0 AND suspended = 0 AND kind = 'connector'"].map(|index| due(index, now))
}

fn by_time(index: &'static str) -> Query<JobRow> {
    Query::of(Condition::literal(index)).order_by(Order::literal("available_at"))
}

fn due(index: &'static str, now: Time) -> Query<JobRow> {
    by_time(index).and(JobRow::available_at().at_most(now))
}

fn by_priority() -> Query<JobRow> {
    Query::of(Condition::literal(RIPE)).order_by(Order::literal("priority DESC, available_at"))
}
