//! Reads a page of instances or of their waits at a cost that follows the page and not the table.
//!
//! Each [lead](super::leads) is asked for its next few roots, and the one that gets furthest with them says which rows
//! are tested. All conditions are hidden from the planner, so each statement has one plan, whatever the statistics.

use std::collections::BTreeSet;
use std::marker::PhantomData;

use paraf_kernel::RootId;

use super::bands::{BY_DUE_TIME, by_priority};
use super::leads::{
    ALL_ROOTS, DUE_AT, ENDED_AT, IS_RUNNING, JOB_DUE_AT, Lead, PRIORITY, Rank, Shape, Span, Stretch, Way, is_birth,
    is_of_process, overlap,
};
use super::{Condition, Query, Sorting, Sql};
use crate::rows::InstanceRow;
use crate::store::typed;
use crate::{Call, Cell, Row, Rows, Store, StoreError};

/// So many roots' rows are looked up and sorted in a few milliseconds.
pub(super) const FEW: u64 = 2048;
const FEWEST: u64 = 16;
/// The rows before a page are held in memory. Beyond so many, the database skips them.
const DEEPEST: u64 = 20_000;

pub(super) struct Finder<'s, R> {
    pub store: &'s Store,
    pub conditions: Vec<Condition<R>>,
    /// The best first.
    pub leads: Vec<Lead>,
    pub span: Span,
    pub has_ended: Option<bool>,
    pub descends: bool,
}

/// A column, and whether it descends.
pub(super) type By = (&'static str, bool);

/// The next roots of a lead.
struct Reach {
    roots: Vec<i64>,
    /// Up to which root it has no others. None where it has no others at all.
    last: Option<i64>,
}

impl Store {
    /// The rows of [`Self::select`], which may take several statements. Where a list of instances or waits is sorted
    /// by its roots, or by a start, an end or a job's due time, ties follow their keys in that same direction.
    pub async fn find<R: Row>(&self, mut query: Query<R>) -> Result<Vec<R>, StoreError> {
        if !is_of_process(R::TABLE.name) {
            return self.select(self.narrowed(query).await?).await;
        }
        let sorting = query.settle_order();
        let keys_descend = query.order.last().is_some_and(|last| last.descends);
        let wanted = query.limit.unwrap_or(u64::MAX).saturating_add(query.offset);
        let is_named = query.conditions.iter().any(|condition| condition.hints.names_roots());
        let Some(Sorting { column, descends, .. }) = sorting.filter(|_| query.offset <= DEEPEST && !is_named) else {
            return self.select(self.narrowed(query).await?).await;
        };
        let mut finder = Finder::of(self, query.conditions, keys_descend);
        let mut rows = match column {
            _ if wanted == 0 => Vec::new(),
            ENDED_AT => finder.by_end(wanted).await?,
            JOB_DUE_AT => finder.by_job_due_time(wanted).await?,
            DUE_AT => finder.by_bands((DUE_AT, descends), &BY_DUE_TIME, wanted).await?,
            PRIORITY => finder.by_bands((PRIORITY, descends), &by_priority(descends), wanted).await?,
            birth if is_birth(birth) => finder.with_ended().by_birth(birth, wanted).await?,
            _ => finder.with_ended().by_key(wanted).await?,
        };
        typed(rows.split_off(rows.len().min(query.offset as usize)))
    }

    /// The same query, for a count or a sort that reads all of its rows. It names their roots if they are few.
    pub async fn narrowed<R: Row>(&self, mut query: Query<R>) -> Result<Query<R>, StoreError> {
        if !is_of_process(R::TABLE.name) {
            // These tables are the smaller, so what links them to another is tested row by row.
            let tested = |it: Condition<R>| if it.hints.test.is_some() { it.unindexed() } else { it };
            return Ok(Query { conditions: query.conditions.into_iter().map(tested).collect(), ..query });
        }
        if !query.conditions.iter().any(|condition| condition.hints.names_roots()) {
            let finder = Finder::of(self, query.conditions.clone(), false);
            let Some(roots) = finder.few(&finder.leads).await? else {
                let Some(running) = finder.running().filter(|_| finder.leads.is_empty()) else { return Ok(query) };
                // Without this test, which says the same, a count reads only the index.
                query.conditions.retain(|condition| condition.sql.text != InstanceRow::ended_at().is_null().sql.text);
                return Ok(query.and(running));
            };
            query.conditions.push(roots);
        }
        Ok(Query { conditions: query.conditions.into_iter().map(Condition::tested).collect(), ..query })
    }
}

impl<R: Row> Query<R> {
    /// What it is sorted by, if an index gives that order. The rest of the order is then its key.
    fn settle_order(&mut self) -> Option<Sorting> {
        let is_key = |sorting: &Sorting| matches!(sorting.column.rsplit('.').next(), Some("root" | "n"));
        let first = self.order.first().cloned().unwrap_or_else(|| Sorting::by_key(R::TABLE.name, "root", false));
        let is_banded = matches!(first.column, DUE_AT | PRIORITY);
        let by_column = is_banded || is_birth(first.column) || matches!(first.column, ENDED_AT | JOB_DUE_AT);
        if !(by_column || first.column.ends_with("root")) || !self.order.iter().skip(1).all(is_key) {
            return None;
        }
        // A key that the caller chose has its table's name, and one that only breaks ties has none.
        let is_opposed = |key: &Sorting| key.column.contains('.') && key.descends != first.descends;
        if !is_banded && self.order.get(1).is_some_and(is_opposed) {
            return None;
        }
        let keys_descend = if is_banded { self.order.get(1).is_some_and(|key| key.descends) } else { first.descends };
        self.order = Vec::from_iter(by_column.then(|| first.clone()));
        self.order.extend(["root", "n"].map(|column| Sorting::by_key(R::TABLE.name, column, keys_descend)));
        Some(first)
    }
}

impl<R: Row> Condition<R> {
    /// Hidden from the planner, unless it says where the rows are.
    fn tested(self) -> Self {
        match self.hints.is_shown || self.hints.names_roots() {
            true if self.hints.is_narrow => Self::of(self.into_test()).narrow(),
            true => Self::of(self.into_test()),
            false => self.unindexed(),
        }
    }
}

impl<'s, R: Row> Finder<'s, R> {
    fn of(store: &'s Store, mut conditions: Vec<Condition<R>>, descends: bool) -> Self {
        let has_ended = conditions.iter().find_map(|condition| condition.hints.has_ended);
        let span = conditions.iter().filter_map(|condition| condition.hints.span).fold(ALL_ROOTS, overlap);
        let mut leads: Vec<_> = conditions.iter_mut().flat_map(|it| std::mem::take(&mut it.hints.leads)).collect();
        leads.sort_by_key(|lead| lead.rank);
        Self { store, conditions, leads, span, has_ended, descends }
    }

    /// Ended instances have no index in common, so all definitions lead to them.
    fn with_ended(&mut self) -> &mut Self {
        if self.has_ended == Some(true) && self.leads.iter().all(|lead| lead.rank > Rank::Definition) {
            self.leads.push(Lead::of(Rank::Scan, [Stretch::ended()]));
        }
        self
    }

    /// What lets the index of running instances be used, if only those are wanted.
    fn running(&self) -> Option<Condition<R>> {
        (self.has_ended == Some(false)).then(|| Condition::literal(IS_RUNNING))
    }

    /// The first rows in the order of their keys.
    pub async fn by_key(&self, wanted: u64) -> Result<Rows, StoreError> {
        let (mut rows, mut span, mut most) = (Rows::new(), self.span, wanted.clamp(FEWEST, FEW));
        loop {
            let Some(Reach { roots, last }) = self.furthest(span, most).await? else {
                let bounds = Sql::new("root >= ? AND root <= ?", [span.0, span.1].map(Cell::Int));
                let shown = self.running().into_iter().chain((span != ALL_ROOTS).then(|| Condition::of(bounds)));
                rows.extend(self.read(shown.collect(), None, wanted - rows.len() as u64).await?);
                return Ok(rows);
            };
            // A cursor lies within the first root, and is of use only where that is read alone.
            let start = if self.descends { self.span.1 } else { self.span.0 };
            let (first, others) = roots.split_at((roots.first() == Some(&start)).into());
            for roots in [first, others] {
                rows.extend(self.read(vec![among(roots)], None, wanted - rows.len() as u64).await?);
            }
            let Some(last) = last.filter(|_| (rows.len() as u64) < wanted) else { return Ok(rows) };
            span = if self.descends { (span.0, last - 1) } else { (last + 1, span.1) };
            most = (most * 4).min(FEW);
        }
    }

    /// The rows that meet all conditions, sorted by a column without nulls and then by key. Only `shown` and bounds on
    /// that column can choose an index.
    pub async fn read(&self, shown: Vec<Condition<R>>, by: Option<By>, most: u64) -> Result<Rows, StoreError> {
        let named = shown.iter().find_map(|condition| condition.hints.named_roots());
        if most == 0 || named == Some(0) {
            return Ok(Rows::new());
        }
        let is_bound = |condition: &Condition<R>| by.is_some_and(|(column, _)| condition.hints.bounds == Some(column));
        let tests = self.conditions.iter().cloned().map(|it| match it.hints.span {
            // SQLite would follow a cursor to the end of the table rather than look up several roots.
            Some(_) if named > Some(1) => it.unindexed(),
            _ if is_bound(&it) => it,
            _ => it.tested(),
        });
        let columns = by.into_iter().chain(["root", "n"].map(|key| (key, self.descends)));
        let sorting = |(column, descends): By| {
            Sorting::by_key(R::TABLE.name, column.rsplit('.').next().unwrap_or(column), descends)
        };
        let order = columns.map(sorting).collect();
        let conditions = shown.into_iter().chain(tests).collect();
        let query = Query { conditions, order, offset: 0, limit: Some(most), on: PhantomData };
        self.store.run(Call::Read, query.select(&R::TABLE.column_list(""))).await
    }

    /// The first rows of a part of an index that sorts them. That is passed over only if neither it nor a lead is short.
    pub async fn read_indexed(&self, part: Sql, by: By, most: u64) -> Result<Rows, StoreError> {
        let own = Stretch { key: part.clone(), ..Stretch::of(R::TABLE.name, "", Shape::Unordered) };
        let leads = [&[Lead::of(Rank::Time, [own])], &self.leads[..]].concat();
        match self.few(&leads).await? {
            Some(roots) => self.read(vec![roots, Condition::of(part).unindexed()], Some(by), most).await,
            None => self.read(vec![Condition::of(part)], Some(by), most).await,
        }
    }

    /// The roots of the first of the leads that has only a few.
    pub async fn few(&self, leads: &[Lead]) -> Result<Option<Condition<R>>, StoreError> {
        for lead in leads {
            if let Some(Reach { roots, last: None }) = self.reach(lead, self.span, FEW).await? {
                return Ok(Some(among(&roots)));
            }
        }
        Ok(None)
    }

    /// None where no lead is of use.
    async fn furthest(&self, span: Span, most: u64) -> Result<Option<Reach>, StoreError> {
        let (own, mut best) = (Lead::of(Rank::Scan, [Stretch::all(R::TABLE.name)]), None::<Reach>);
        for (place, lead) in self.leads.iter().chain([&own]).enumerate() {
            // Once a lead has failed to fill the page, the table itself may be the sparser.
            if place == self.leads.len() && (best.is_none() || span == self.span) {
                break;
            }
            let Some(reach) = self.reach(lead, span, most).await? else { continue };
            let Some(last) = reach.last else { return Ok(Some(reach)) };
            if best.as_ref().and_then(|best| best.last).is_none_or(|best| self.place(last) > self.place(best)) {
                best = Some(reach);
            }
        }
        Ok(best)
    }

    /// None where a way has no order and too many roots.
    async fn reach(&self, lead: &Lead, mut span: Span, most: u64) -> Result<Option<Reach>, StoreError> {
        let (mut roots, mut last) = (Vec::new(), None);
        for way in &lead.ways {
            let way = match way {
                Way::Index(way) => way,
                Way::Roots(named) => {
                    roots.extend(named);
                    continue;
                }
            };
            let (least, greatest) = overlap(span, way.span);
            if least > greatest || way.has_ended.zip(self.has_ended).is_some_and(|(one, other)| one != other) {
                continue;
            }
            let is_unordered = matches!(way.shape, Shape::Unordered);
            let limit = if is_unordered { FEW } else { most };
            let found = self.store.run(Call::Read, way.firsts((least, greatest), self.descends, limit)).await?;
            for text in found.iter().flatten().filter_map(Cell::text) {
                let firsts: Vec<i64> = text.split(',').filter_map(|root| root.parse().ok()).collect();
                let end = firsts.iter().copied().max_by_key(|&root| self.place(root));
                match end.filter(|_| firsts.len() as u64 == limit) {
                    Some(_) if is_unordered => return Ok(None),
                    // What the other ways have beyond it must wait for the next round.
                    Some(end) if self.descends => (span.0, last) = (span.0.max(end), Some(span.0.max(end))),
                    Some(end) => (span.1, last) = (span.1.min(end), Some(span.1.min(end))),
                    None => {}
                }
                roots.extend(firsts);
            }
        }
        roots.retain(|root| (span.0..=span.1).contains(root));
        roots.sort_unstable_by_key(|&root| self.place(root));
        roots.dedup();
        if roots.len() as u64 > most {
            roots.truncate(most as usize);
            last = roots.last().copied();
        }
        Ok(Some(Reach { roots, last }))
    }

    /// Rises along the list.
    pub fn place(&self, value: i64) -> i64 {
        if self.descends { value.saturating_neg() } else { value }
    }
}

/// Keeps the first of each row that has moved between two statements, and so was read twice.
pub(super) fn distinct(mut rows: Rows) -> Rows {
    let mut seen = BTreeSet::new();
    rows.retain(|row| seen.insert((row[0].int(), row[1].int())));
    rows
}

fn among<R: Row>(roots: &[i64]) -> Condition<R> {
    Condition::root_among(roots.iter().copied().map(RootId))
}
