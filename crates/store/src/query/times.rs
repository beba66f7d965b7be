//! Pages that are sorted by when their rows began, ended or fall due, without an index on all of those times.

use paraf_kernel::RootId;

use super::find::{Finder, distinct};
use super::leads::{ENDED_AT, JOB_DUE_AT, all_definitions, made_beyond, out_of_order, overlap};
use super::{Condition, Sql};
use crate::queue::PLAIN;
use crate::{Call, Cell, Row, Rows, StoreError};

/// The condition of `jobs_out_of_order`.
const UNUSUAL_JOBS: &str =
    "(due_at <> available_at OR retries <= 0 OR suspended <> 0 OR kind = 'connector' OR priority <> 0)";

/// A row's time, root and number, each rising along the list.
type Place = [i64; 3];

impl<R: Row> Finder<'_, R> {
    /// Most rows began in the millisecond of their root's id, so their keys sort them. Only the others are in an index.
    pub async fn by_birth(&mut self, birth: &'static str, wanted: u64) -> Result<Rows, StoreError> {
        let mut best = self.by_key(wanted).await?;
        let Some([_, root, n]) = best.last().map(|row| self.place_of(row, birth)) else { return Ok(best) };
        let Some(worst) = self.keep_best(&mut best, birth, wanted) else { return Ok(best) };

        let others = out_of_order(birth).then_text(" AND ").then(self.not_after(birth, worst));
        best.extend(self.read_indexed(others, (birth, self.descends), wanted).await?);

        // The rows in order that have not been read yet come after this.
        let unread = [self.place(self.place(root) >> RootId::SEQUENCE_BITS), root, n];
        if let Some(worst) = self.keep_best(&mut best, birth, wanted).filter(|&worst| worst > unread) {
            self.span = overlap(self.span, made_beyond(self.place(worst[0]), self.descends));
            self.conditions.push(Condition::of(out_of_order(birth)).negated());
            best.extend(self.by_key(wanted).await?);
            self.keep_best(&mut best, birth, wanted);
        }
        Ok(best)
    }

    /// Most jobs become available as they fall due, so the executor's index sorts them.
    pub async fn by_job_due_time(&self, wanted: u64) -> Result<Rows, StoreError> {
        let usual = Sql::new(format!("{PLAIN} AND due_at + 0 = available_at + 0"), []);
        let mut best = self.read_indexed(usual, ("jobs.available_at", self.descends), wanted).await?;
        best.extend(self.read_indexed(Sql::new(UNUSUAL_JOBS, []), (JOB_DUE_AT, self.descends), wanted).await?);
        let mut best = distinct(best);
        self.keep_best(&mut best, JOB_DUE_AT, wanted);
        Ok(best)
    }

    /// The instances that run come last.
    pub async fn by_end(&mut self, wanted: u64) -> Result<Rows, StoreError> {
        let asked = self.has_ended;
        let mut ended = if asked == Some(false) { Rows::new() } else { self.ended(wanted).await? };
        if asked == Some(true) || ended.len() as u64 == wanted {
            return Ok(ended);
        }
        self.has_ended = Some(false);
        self.conditions.push(Condition::literal("ended_at IS NULL"));
        let running = self.by_key(wanted).await?;
        self.conditions.pop();
        self.has_ended = asked;
        if asked.is_none() {
            // One that has ended meanwhile would be in neither part.
            ended = self.ended(wanted).await?;
        }
        Ok(distinct([ended, running].concat()).into_iter().take(wanted as usize).collect())
    }

    /// Each definition's instances are in an index by their ends. They are merged, until no other definition can add one.
    async fn ended(&self, wanted: u64) -> Result<Rows, StoreError> {
        let has_ended = || Condition::literal("ended_at IS NOT NULL");
        let others: Vec<_> = self.leads.iter().filter(|lead| lead.definitions.is_none()).cloned().collect();
        if let Some(roots) = self.few(&others).await? {
            return self.read(vec![roots, has_ended().unindexed()], Some((ENDED_AT, self.descends)), wanted).await;
        }
        let (mut best, mut worst) = (Rows::new(), None::<Place>);
        for (first, definition) in self.first_ends().await? {
            if worst.is_some_and(|[time, ..]| time < first) {
                break;
            }
            let own = Condition::of(Sql::new("definition = ?", [Cell::Int(definition)]));
            let bound = worst.map_or_else(has_ended, |worst| Condition::of(self.not_after(ENDED_AT, worst)));
            best.extend(self.read(vec![own, bound], Some((ENDED_AT, self.descends)), wanted).await?);
            worst = self.keep_best(&mut best, ENDED_AT, wanted);
        }
        Ok(best)
    }

    /// The place of the first end of each definition that is asked for, with that definition, in order.
    async fn first_ends(&self) -> Result<Vec<(i64, i64)>, StoreError> {
        let asked = self.leads.iter().find_map(|lead| lead.definitions.clone());
        let text = format!(
            "SELECT (SELECT ended_at FROM instances WHERE definition = definitions.id AND ended_at IS NOT NULL \
             ORDER BY ended_at{} LIMIT 1), definitions.id",
            if self.descends { " DESC" } else { "" }
        );
        let sql = Sql::new(text, []).then(asked.unwrap_or_else(all_definitions));
        let rows = self.store.run(Call::Read, sql).await?;
        let mut firsts: Vec<_> =
            rows.iter().filter_map(|row| Some((self.place(row[0].int()?), row[1].int()?))).collect();
        firsts.sort_unstable();
        Ok(firsts)
    }

    /// Sorts the rows and cuts them to a page. Where that is full, it gives the place of the last.
    fn keep_best(&self, rows: &mut Rows, time: &str, wanted: u64) -> Option<Place> {
        rows.sort_by_cached_key(|row| self.place_of(row, time));
        rows.dedup_by(|one, other| one[..2] == other[..2]);
        rows.truncate(wanted.try_into().unwrap_or(usize::MAX));
        rows.last().filter(|_| rows.len() as u64 == wanted).map(|row| self.place_of(row, time))
    }

    fn place_of(&self, row: &[Cell], time: &str) -> Place {
        let column = R::TABLE.columns.iter().position(|(name, _)| time.rsplit('.').next() == Some(name));
        [column.expect("it is a column of this table"), 0, 1].map(|at| self.place(row[at].int().unwrap_or_default()))
    }

    fn not_after(&self, column: &str, [time, ..]: Place) -> Sql {
        Sql::new([column, if self.descends { " >= ?" } else { " <= ?" }].concat(), [Cell::Int(self.place(time))])
    }
}
