//! Runs a query: in the database where that can answer it, and otherwise page by page.

use std::cmp::Ordering;
use std::collections::HashSet;

use paraf_engine::store::{Field, Order, Row};
use paraf_engine::{Code, Condition, Error, Id, MAX_ROWS, Query, Time, limits};
use serde_json::{Map, Value};

use super::asked::Sorting;
use super::operand::compare;
use super::sieve::{Check, Filter, Sieve, invalid};
use super::sort::Front;
use super::variable_filters::{Held, Holder};
use super::{Asked, Item, Page, Resource};
use crate::engine_rest::error::unsupported;
use crate::request::Session;

/// Pages of rows grow from what a reply needs to this.
const PAGE: u64 = 500;
/// How many rows are tried in the order of an index, before all are read and sorted.
const LONGEST_FRONT: u64 = 8192;
/// After so many rows it is worth asking which others can have items at all.
const SPARSE: u64 = 256;
const MOST_FILTERS: usize = 200;
/// Checks that also narrow the rows in the database. More would make a statement too long.
const NARROWINGS: usize = 3;

pub(in crate::engine_rest) struct Search<'s, R: Resource> {
    session: &'s Session,
    asked: &'s Asked,
    query: Query<R::Row>,
    /// An item must pass each of these.
    rest: Vec<AnyOf<R::Row>>,
    /// Each with whether it descends.
    keys: Vec<(Key, bool)>,
    /// None where some key has no column.
    orders: Option<Vec<Order<R::Row>>>,
    /// That of the first key.
    front: Option<Front<R::Row>>,
}

struct AnyOf<R> {
    columns: Option<Condition<R>>,
    checks: Vec<Check>,
}

enum Key {
    Field(&'static str),
    Variable(Holder, String),
}

/// How far the rows have been read in the order of their keys.
struct Pages<R> {
    size: u64,
    last: Option<R>,
    read: u64,
    /// Once they have been asked for.
    sources: Option<Option<Condition<R>>>,
}

impl<R> From<u64> for Pages<R> {
    fn from(size: u64) -> Self {
        Self { size, last: None, read: 0, sources: None }
    }
}

/// An item with what it is sorted by.
type Ranked = (Vec<Value>, Item);

impl<'s, R: Resource> Search<'s, R> {
    pub fn new(session: &'s Session, asked: &'s Asked) -> Result<Self, Error> {
        let (mut query, mut rest) = (Query::all().and_some(R::base()), Vec::new());
        let now = session.engine.store().now();
        let alternatives = match asked.filters.get("orQueries").unwrap_or(&Value::Null) {
            Value::Null => Some(Vec::new()),
            other => other.as_array().and_then(|all| all.iter().map(Value::as_object).collect()),
        };
        let mut groups: Vec<_> =
            read::<R>(asked, now, &asked.filters)?.into_iter().map(|filter| vec![filter]).collect();
        for alternative in alternatives.ok_or_else(|| invalid("orQueries", "is a list of queries"))? {
            if alternative.get("orQueries").and_then(Value::as_array).is_some_and(|inner| !inner.is_empty()) {
                return Err(unsupported("orQueries within orQueries"));
            }
            groups.push(read::<R>(asked, now, alternative)?);
        }
        if groups.iter().map(Vec::len).sum::<usize>() > MOST_FILTERS {
            return Err(
                Code::InvalidRequest.because(format!("the query has too many filters; it may have {MOST_FILTERS}"))
            );
        }
        for group in groups.into_iter().filter(|group| !group.is_empty()) {
            let (mut columns, mut checks, mut near) = (Vec::new(), Vec::new(), Vec::new());
            for filter in group {
                match filter {
                    Filter::Column(condition) => columns.push(condition),
                    Filter::Check(check, condition) => {
                        checks.push(check);
                        near.push(condition);
                    }
                }
            }
            let near: Option<Vec<_>> = near.into_iter().chain(columns.iter().cloned().map(Some)).collect();
            query = query.and_some(near.filter(|_| checks.is_empty() || rest.len() < NARROWINGS).map(Condition::any));
            if !checks.is_empty() {
                rest.push(AnyOf { columns: (!columns.is_empty()).then(|| Condition::any(columns)), checks });
            }
        }
        let (keys, orders, fronts): (_, Vec<_>, Vec<_>) =
            asked.sorting.iter().map(sort::<R>).collect::<Result<_, _>>()?;
        let (orders, front) = (orders.into_iter().collect(), fronts.into_iter().next().flatten());
        Ok(Self { session, asked, query, rest, keys, orders, front })
    }

    pub async fn list(mut self) -> Result<Vec<Value>, Error> {
        let Asked { first, most, .. } = *self.asked;
        if let Some(orders) = self.orders.take().filter(|_| self.is_all_sql()) {
            let query = orders.into_iter().fold(self.query.clone(), Query::order_by);
            let ids_descend = self.keys.iter().any(|key| matches!(key, (Key::Field("id"), true)));
            let query = if ids_descend { query.then_by_key_descending() } else { query.then_by_key() }.skip(first);
            let page = self.page(most.into_iter().fold(query, Query::take)).await?;
            return Ok(R::items(&page).await?.into_iter().map(|item| item.shown).collect());
        }
        let ranked = self.best().await?;
        self.window(ranked)
    }

    /// One list from the items of two resources that have the same filters and sorts.
    pub async fn list_with<Other: Resource>(self, other: Search<'_, Other>) -> Result<Vec<Value>, Error> {
        let mut ranked = self.best().await?;
        ranked.extend(other.best().await?);
        self.window(ranked)
    }

    pub async fn count(self) -> Result<u64, Error> {
        if self.is_all_sql() {
            return self.session.engine.count(&self.session.caller, self.query).await;
        }
        let (mut count, mut pages) = (0, Pages::from(PAGE));
        while let Some(page) = self.next_page(&mut pages).await? {
            count += if self.rest.is_empty() { R::count(&page).await? } else { self.passing(&page).await?.len() };
        }
        Ok(count as u64)
    }

    /// Of all that match, up to what a batch can hold.
    pub async fn ids(self) -> Result<Vec<Id>, Error> {
        let (mut ids, mut pages) = (Vec::new(), Pages::from(PAGE));
        while ids.len() <= limits::BATCH
            && let Some(page) = self.next_page(&mut pages).await?
        {
            ids.extend(self.passing(&page).await?.iter().filter_map(|(_, item)| item.id("id")));
        }
        let too_many = || Code::TooLarge.because(format!("more than {} match; narrow the query", limits::BATCH));
        (ids.len() <= limits::BATCH).then_some(ids).ok_or_else(too_many)
    }

    fn is_all_sql(&self) -> bool {
        R::ONE_PER_ROW && self.rest.is_empty()
    }

    /// Enough of the first items to fill the window.
    async fn best(&self) -> Result<Vec<Ranked>, Error> {
        let most = self.asked.most.unwrap_or(u64::MAX).min(MAX_ROWS + 1);
        let wanted = self.asked.first.saturating_add(most);
        if let Some(ranked) = self.best_in_front(wanted).await? {
            return Ok(ranked);
        }
        let reads_all = !(self.keys.is_empty() || most > MAX_ROWS);
        let mut pages = Pages::from(if reads_all { PAGE } else { wanted.clamp(1, PAGE) });
        let (wanted, mut ranked) = (wanted as usize, Vec::new());
        while (reads_all || ranked.len() < wanted)
            && let Some(page) = self.next_page(&mut pages).await?
        {
            self.keep_best(&mut ranked, &page, wanted).await?;
        }
        Ok(ranked)
    }

    /// None unless the first rows in an index's order are sure to have the first items.
    async fn best_in_front(&self, wanted: u64) -> Result<Option<Vec<Ranked>>, Error> {
        let (Some(Front { order, bound }), Some(last)) = (&self.front, wanted.checked_sub(1)) else { return Ok(None) };
        let (mut query, mut size) =
            (self.query.clone().order_by(order.clone()).then_by_key(), wanted.saturating_add(16));
        let mut has_sources = false;
        while size <= LONGEST_FRONT {
            let Page { session, asked, mut rows } = self.page(query.clone().take(size)).await?;
            let Some(bound) = rows.get(size as usize - 1).map(|(row, _)| bound(row)) else { break };
            // Ties are then in the same order as when all rows are read.
            rows.sort_by_cached_key(|(row, _)| Vec::from_iter(row.key().into_iter().map(i64::read)));
            let mut ranked = Vec::new();
            for rows in rows.chunks(PAGE as usize) {
                self.keep_best(&mut ranked, &Page { session, asked, rows: rows.to_vec() }, wanted as usize).await?;
            }
            self.arrange(&mut ranked);
            if ranked.get(last as usize).is_some_and(|(keys, _)| self.order(keys, std::slice::from_ref(&bound)).is_lt())
            {
                return Ok(Some(ranked));
            }
            if bound.is_null() {
                break;
            }
            if size >= SPARSE && !std::mem::replace(&mut has_sources, true) {
                query = query.and_some(R::sources(&session.engine).await?);
            }
            size *= 3;
        }
        Ok(None)
    }

    async fn keep_best(&self, ranked: &mut Vec<Ranked>, page: &Page<'_, R::Row>, wanted: usize) -> Result<(), Error> {
        ranked.extend(self.passing(page).await?);
        if ranked.len() / 2 > wanted {
            self.arrange(ranked);
            ranked.truncate(wanted);
        }
        Ok(())
    }

    fn window(&self, mut ranked: Vec<Ranked>) -> Result<Vec<Value>, Error> {
        self.arrange(&mut ranked);
        let most = self.asked.most.map_or(usize::MAX, |most| most as usize);
        let items: Vec<_> =
            ranked.into_iter().skip(self.asked.first as usize).take(most).map(|(_, item)| item.shown).collect();
        (items.len() as u64 <= MAX_ROWS).then_some(items).ok_or_else(paraf_engine::too_many_rows)
    }

    /// Ties stay in the order of their rows.
    fn arrange(&self, ranked: &mut [Ranked]) {
        ranked.sort_by(|(a, _), (b, _)| self.order(a, b));
    }

    /// By as many keys as both have. Nulls come last in both directions.
    fn order(&self, a: &[Value], b: &[Value]) -> Ordering {
        let kind = |value: &Value| (value.is_string(), value.is_number());
        let by_key = |((a, b), (_, descends)): ((&Value, &Value), &(Key, bool))| {
            let order = compare(a, b).unwrap_or_else(|| kind(a).cmp(&kind(b)));
            a.is_null().cmp(&b.is_null()).then(if *descends { order.reverse() } else { order })
        };
        a.iter().zip(b).zip(&self.keys).map(by_key).fold(Ordering::Equal, Ordering::then)
    }

    /// Rows whose definition has just been deleted are missing, so only an empty page is surely the last.
    async fn next_page(&self, pages: &mut Pages<R::Row>) -> Result<Option<Page<'s, R::Row>>, Error> {
        if pages.read >= SPARSE && pages.sources.is_none() {
            pages.sources = Some(R::sources(&self.session.engine).await?);
        }
        let query = self.query.clone().and_some(pages.sources.clone().flatten()).then_by_key().take(pages.size);
        let page = self.page(pages.last.take().into_iter().fold(query, Query::after)).await?;
        pages.last = page.rows.last().map(|(row, _)| row.clone());
        pages.read += page.rows.len() as u64;
        pages.size = (pages.size * 2).min(PAGE);
        Ok(pages.last.is_some().then_some(page))
    }

    async fn page(&self, query: Query<R::Row>) -> Result<Page<'s, R::Row>, Error> {
        let Self { session, asked, .. } = *self;
        Ok(Page { session, asked, rows: session.engine.list(&session.caller, query).await? })
    }

    async fn passing(&self, page: &Page<'_, R::Row>) -> Result<Vec<Ranked>, Error> {
        let mut items = R::items(page).await?;
        let filters_variables = self.rest.iter().flat_map(|any| &any.checks).any(|it| matches!(it, Check::Variable(_)));
        let held = match filters_variables || self.keys.iter().any(|(key, _)| matches!(key, Key::Variable(..))) {
            true => Held::around(&self.session.engine, &items, R::HISTORIC).await?,
            false => Held::default(),
        };
        for AnyOf { columns, checks } in &self.rest {
            let mut matched = HashSet::new();
            if let Some(columns) = columns {
                let rows: Vec<_> = page.rows.iter().map(|(row, _)| row.clone()).collect();
                let found = self.session.engine.store().select(Query::of(columns.clone()).near(&rows)).await?;
                matched.extend(found.iter().map(Row::key));
            }
            let by_columns = |item: &Item| !matched.is_empty() && matched.contains(&page.rows[item.row].0.key());
            items.retain(|item| by_columns(item) || checks.iter().any(|check| check.passes(item, &held)));
        }
        let value = |item: &Item, key: &Key| match key {
            Key::Field(field) => item.field(field).clone(),
            Key::Variable(holder, name) => held.value(item, *holder, name),
        };
        Ok(items.into_iter().map(|item| (self.keys.iter().map(|(key, _)| value(&item, key)).collect(), item)).collect())
    }
}

fn read<R: Resource>(asked: &Asked, now: Time, siblings: &Map<String, Value>) -> Result<Vec<Filter<R::Row>>, Error> {
    let mut filters = Vec::new();
    for (name, given) in siblings.iter().filter(|(name, given)| !given.is_null() && *name != "orQueries") {
        let is_empty = given.as_array().is_some_and(Vec::is_empty);
        if is_empty && !asked.for_change && !name.ends_with("Ids") {
            continue;
        }
        let mut sieve = Sieve { name, original: name, given, siblings, historic: R::HISTORIC, now, found: None };
        R::filters(&mut sieve);
        let folded = name.to_ascii_lowercase();
        let is_cmmn =
            ["caseinstance", "casedefinition", "caseexecution", "caseactivity"].iter().any(|it| folded.contains(it));
        match sieve.found {
            Some(found) => filters.extend(found?),
            None if is_empty || *given == false => {}
            None if is_cmmn => return Err(unsupported(&format!("CMMN, and so the filter '{name}',"))),
            None if asked.strict || name.ends_with("Expression") => {
                return Err(unsupported(&format!("the filter '{name}'")));
            }
            None => {}
        }
    }
    Ok(filters)
}

type Sorted<R> = ((Key, bool), Option<Order<R>>, Option<Front<R>>);

fn sort<R: Resource>(Sorting { sort_by, sort_order, parameters }: &Sorting) -> Result<Sorted<R::Row>, Error> {
    let (Some(by), Some(direction @ ("asc" | "desc"))) = (sort_by.as_deref(), sort_order.as_deref()) else {
        return Err(invalid("sortBy", "goes with sortOrder, which is asc or desc"));
    };
    let (descends, sort) = (direction == "desc", R::sorts().into_iter().find(|sort| sort.name == by));
    let sort = sort.ok_or_else(|| unsupported(&format!("sorting by '{by}'")))?;
    let holder = match by {
        "processVariable" => Holder::Instance,
        "executionVariable" => Holder::Execution,
        "taskVariable" => Holder::Own,
        _ => {
            let order = sort.orders.map(|[up, down]| if descends { down } else { up });
            let front = sort.fronts.into_iter().nth(descends.into()).flatten();
            return Ok(((Key::Field(sort.field), descends), order, front));
        }
    };
    let name = parameters.as_ref().and_then(|parameters| parameters.variable.clone());
    Ok(((Key::Variable(holder, name.ok_or_else(|| invalid(by, "needs parameters.variable"))?), descends), None, None))
}
