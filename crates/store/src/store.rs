//! What the engine calls, whichever database is behind it.

use std::sync::Arc;

use paraf_expr::{Name, Time};
use paraf_kernel::RootId;
use paraf_kernel::process::Sought;

use crate::cell::{Cell, Field};
use crate::migrations::Schema;
use crate::postgres::Postgres;
use crate::query::Sql;
use crate::rows::{CatalogRow, ClaimRow, ExternalTaskRow, RootRow, ShelfRow, ShelvedRow};
use crate::sqlite::Sqlite;
use crate::table::Table;
use crate::{Clock, Commit, Driver, Outcome, Query, Row, Rows, StoreError};

/// In bytes of SQL: room for some 20 conditions. Planning time grows much faster than their number.
const LONGEST_QUERY: usize = 3800;
/// More roots than this are read by a query of their own, which holds up no look-up.
const LOOKED_UP: usize = 32;

#[derive(Clone)]
pub struct Store {
    pub(crate) driver: Arc<dyn Driver>,
    clock: Clock,
    faults: Option<Faults>,
}

/// Asked before and after every store call. An error that it gives becomes that call's result.
pub type Faults = Arc<dyn Fn(Call, Moment) -> Option<StoreError> + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Commit,
    Read,
    /// Leasing, releasing and tidying.
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Before,
    /// The call has taken effect, and its reply is about to be lost.
    After,
}

/// A lease to be given. Its holder is the fencing token: a commit that names another is refused.
#[derive(Clone, Debug)]
pub struct Grant {
    pub holder: Name,
    pub until: Time,
}

#[derive(Debug, Default)]
pub struct WithShelves {
    pub version: u64,
    pub record: Vec<u8>,
    pub shelves: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, Debug)]
pub struct PoolStatus {
    pub size: usize,
    pub in_use: usize,
    /// Calls that wait for a connection.
    pub waiting: usize,
}

/// The settings that make a commit durable, by the database's own names.
pub type Durability = Vec<(&'static str, String)>;

impl Store {
    /// Opens a SQLite file or a `postgres://` URL, and brings its schema up to date.
    pub async fn open(location: &str, clock: Clock) -> Result<Self, StoreError> {
        Self::open_with(location, clock, Schema::Migrate).await
    }

    /// Opens a database only if its schema is this version's already, and so writes nothing to it.
    pub async fn open_existing(location: &str, clock: Clock) -> Result<Self, StoreError> {
        Self::open_with(location, clock, Schema::AsItIs).await
    }

    async fn open_with(location: &str, clock: Clock, schema: Schema) -> Result<Self, StoreError> {
        match location.split_once("://") {
            Some(("postgres" | "postgresql", _)) => {
                Self::on(Postgres::open(location, "paraf", schema).await?, clock).await
            }
            Some((scheme, _)) => {
                Err(StoreError::Unusable(format!("expected a file's path or a postgres:// URL, not a {scheme}:// URL")))
            }
            None => Self::on(Sqlite::open(location.into(), schema).await?, clock).await,
        }
    }

    /// An empty store for throwaway work: a schema of its own at a PostgreSQL URL, or else a temporary SQLite file.
    /// End it with [`Self::discard`].
    pub async fn scratch(postgres: Option<&str>, clock: Clock) -> Result<Self, StoreError> {
        match postgres {
            Some(url) => Self::on(Postgres::scratch(url).await?, clock).await,
            None => Self::on(Sqlite::scratch().await?, clock).await,
        }
    }

    async fn on(driver: impl Driver + 'static, clock: Clock) -> Result<Self, StoreError> {
        let store = Self { driver: Arc::new(driver), clock, faults: None };
        store.align_clock().await.map(|()| store)
    }

    /// Drops a scratch store's data. It does nothing to any other store.
    pub async fn discard(&self) -> Result<(), StoreError> {
        self.driver.discard().await
    }

    /// For as long as it is polled, passes `rung` on to the other replicas and calls `heard` when they ring.
    pub async fn keep_in_touch(&self, rung: &tokio::sync::Notify, heard: impl Fn()) -> std::convert::Infallible {
        match self.driver.bell() {
            Some(bell) => bell.run(rung, heard).await,
            None => std::future::pending().await,
        }
    }

    /// Fails where the database is away, or takes no writes.
    pub async fn probe(&self) -> Result<(), StoreError> {
        self.call(Call::Read, self.driver.probe()).await
    }

    /// The connections for all but commits, which have one of their own.
    pub fn pool(&self) -> PoolStatus {
        self.driver.pool()
    }

    /// Call it before the store is in use.
    pub fn resize_pool(&self, size: std::num::NonZeroU16) {
        self.driver.resize_pool(size.get().into());
    }

    pub fn with_faults(self, faults: Faults) -> Self {
        Self { faults: Some(faults), ..self }
    }

    pub fn now(&self) -> Time {
        self.clock.now()
    }

    /// Sets a real clock by the database server's.
    pub async fn align_clock(&self) -> Result<(), StoreError> {
        if !self.clock.is_stopped()
            && let Some(time) = self.call(Call::Read, self.driver.time()).await?
        {
            self.clock.set(time);
        }
        Ok(())
    }

    pub async fn durability(&self) -> Result<Durability, StoreError> {
        self.call(Call::Read, self.driver.durability()).await
    }

    /// Writes, in one durable transaction, every commit whose conditions hold. On an error other than
    /// [`StoreError::Unknown`] none was written. No two commits of a batch may write the same root.
    pub async fn commit(&self, batch: &[Arc<Commit>]) -> Result<Vec<Outcome>, StoreError> {
        self.call(Call::Commit, self.driver.commit(batch)).await
    }

    /// How many batches had best be under way.
    pub fn batches_at_once(&self) -> usize {
        self.driver.batches_at_once()
    }

    pub async fn select<R: Row>(&self, query: Query<R>) -> Result<Vec<R>, StoreError> {
        let (is_narrow, sql) = (query.is_narrow(), query.select(&R::TABLE.column_list("")));
        typed(if is_narrow { self.look_up(vec![sql]).await? } else { self.run(Call::Read, sql).await? })
    }

    pub async fn count<R: Row>(&self, query: Query<R>) -> Result<u64, StoreError> {
        let rows = self.run(Call::Read, query.count()).await?;
        rows.into_iter().flatten().next().and_then(u64::read).ok_or_else(|| misshapen("count"))
    }

    /// A row for each distinct value of the columns `by`, with those and then the aggregates.
    pub async fn group<R: Row>(
        &self,
        query: Query<R>,
        by: &'static str,
        aggregates: &'static str,
    ) -> Result<Vec<Vec<Cell>>, StoreError> {
        self.run(Call::Read, query.grouped(by, aggregates)).await
    }

    /// The current versions of those of the roots that exist.
    pub async fn versions(&self, roots: Vec<RootId>) -> Result<Vec<(RootId, u64)>, StoreError> {
        let rows = self.of_roots("root, version", roots).await?;
        rows.into_iter().map(|row| pair(row).ok_or_else(|| misshapen("roots"))).collect()
    }

    /// Those of the roots that exist.
    pub async fn roots(&self, roots: Vec<RootId>) -> Result<Vec<RootRow>, StoreError> {
        typed(self.of_roots(&RootRow::TABLE.column_list(""), roots).await?)
    }

    async fn of_roots(&self, columns: &str, roots: Vec<RootId>) -> Result<Rows, StoreError> {
        if roots.len() > LOOKED_UP {
            return self.run(Call::Read, Query::of(RootRow::root().among(roots)).select(columns)).await;
        }
        let text = ["SELECT ", columns, " FROM roots WHERE root = ?"].concat();
        self.look_up(roots.into_iter().map(|root| Sql::new(&text, [root.cell()])).collect()).await
    }

    /// A catalog's version and its entries that are newer than `known`, as of one moment.
    pub async fn catalog_since(&self, root: RootId, known: u64) -> Result<(u64, Vec<CatalogRow>), StoreError> {
        let newer = Query::of(CatalogRow::root().is(root)).and(CatalogRow::version().above(known));
        let version = Query::of(RootRow::root().is(root)).select("root, '', version, ''");
        let sql = newer.select(&CatalogRow::TABLE.column_list("")).then_text(" UNION ALL ").then(version);
        let mut rows: Vec<CatalogRow> = typed(self.run(Call::Read, sql).await?)?;
        let version = rows.iter().map(|row| row.version).max().unwrap_or(0);
        rows.retain(|row| !row.key.is_empty());
        Ok((version, rows))
    }

    /// A root's version and record and the shelves that are sought, as of one moment. None if it does not exist.
    pub async fn root_with_shelves(&self, root: RootId, sought: &Sought) -> Result<Option<WithShelves>, StoreError> {
        let shelves = match sought {
            Sought::All => Query::of(ShelfRow::root().is(root)).select("0, state"),
            // The bounds and the subquery leave the planner no way to read all of the root's rows.
            Sought::Holding(numbers) => Query::of(ShelvedRow::root().is(root))
                .and_some(numbers.first().map(|&least| ShelvedRow::n().at_least(least)))
                .and_some(numbers.last().map(|&most| ShelvedRow::n().at_most(most)))
                .and(ShelvedRow::n().among(numbers.iter().copied()))
                .select("0, (SELECT state FROM shelves s WHERE s.root = shelved.root AND s.item = shelved.item)"),
        };
        let sql = Query::of(RootRow::root().is(root)).select("version, state").then_text(" UNION ALL ").then(shelves);
        let mut read = WithShelves::default();
        for row in self.run(Call::Read, sql).await? {
            match pair(row).ok_or_else(|| misshapen("shelves"))? {
                (0, shelf) => read.shelves.push(shelf),
                record => (read.version, read.record) = record,
            }
        }
        Ok((read.version > 0).then_some(read))
    }

    /// Leases the jobs or external tasks that a query gives. Competing callers get different rows and no error.
    pub async fn lease<R: Row>(&self, query: Query<R>, grant: Grant) -> Result<Vec<R>, StoreError> {
        typed(self.lease_selected(R::TABLE, query.select("root, n"), &grant).await?)
    }

    pub(crate) async fn lease_selected(&self, table: &Table, keys: Sql, grant: &Grant) -> Result<Rows, StoreError> {
        let text = self.driver.lease_statement(table, &keys.text, "holder = ?, available_at = ?");
        let sql = Sql { text, ..keys }.then(Sql::new("", [grant.holder.clone().cell(), grant.until.cell()]));
        self.run(Call::Write, sql).await
    }

    /// Leases the external tasks that a query gives, waiting for other writers, and says how many there were.
    pub async fn lock(&self, query: Query<ExternalTaskRow>, grant: Grant) -> Result<usize, StoreError> {
        let sql = Sql::new(
            "UPDATE external_tasks SET holder = ?, available_at = ?",
            [grant.holder.cell(), grant.until.cell()],
        );
        Ok(self.run(Call::Write, sql.then(query.conditions()).then_text(" RETURNING n")).await?.len())
    }

    /// Ends the leases on the external tasks that a query gives, and says how many tasks there were.
    pub async fn unlock(&self, query: Query<ExternalTaskRow>) -> Result<usize, StoreError> {
        let now = self.now().cell();
        let update = "UPDATE external_tasks SET holder = NULL, \
                      available_at = CASE WHEN available_at < ? THEN available_at ELSE ? END";
        let sql = Sql::new(update, [now.clone(), now]).then(query.conditions()).then_text(" RETURNING n");
        Ok(self.run(Call::Write, sql).await?.len())
    }

    /// Deletes up to `limit` claims that have expired, and says how many.
    pub async fn expire_claims(&self, limit: u64) -> Result<u64, StoreError> {
        let expired = Query::of(ClaimRow::expires_at().at_most(self.now())).take(limit).select("key");
        let sql = Sql::new("DELETE FROM claims WHERE key IN (", []).then(expired).then_text(") RETURNING expires_at");
        Ok(self.run(Call::Write, sql).await?.len() as u64)
    }

    /// Clears away what has passed through the tables that are queues, where there is much of it. Call it often.
    pub async fn clear_queues(&self) -> Result<(), StoreError> {
        self.driver.clear_queues().await
    }

    pub(crate) async fn run(&self, call: Call, sql: Sql) -> Result<Rows, StoreError> {
        check(&sql)?;
        self.call(call, if call == Call::Read { self.driver.read(sql) } else { self.driver.write(sql) }).await
    }

    async fn look_up(&self, queries: Vec<Sql>) -> Result<Rows, StoreError> {
        queries.iter().try_for_each(check)?;
        self.call(Call::Read, self.driver.look_up(queries)).await
    }

    async fn call<T>(&self, call: Call, work: impl Future<Output = Result<T, StoreError>>) -> Result<T, StoreError> {
        let fault = |moment| self.faults.as_ref().and_then(|faults| faults(call, moment)).map_or(Ok(()), Err);
        fault(Moment::Before)?;
        let result = work.await?;
        fault(Moment::After).map(|()| result)
    }
}

fn check(sql: &Sql) -> Result<(), StoreError> {
    if sql.text.len() > LONGEST_QUERY {
        return Err(StoreError::TooManyConditions);
    }
    if sql.has_nul() { Err(StoreError::Nul) } else { Ok(()) }
}

fn pair<A: Field, B: Field>(row: Vec<Cell>) -> Option<(A, B)> {
    <[_; 2]>::try_from(row).ok().and_then(|[first, second]| A::read(first).zip(B::read(second)))
}

pub(crate) fn typed<R: Row>(rows: Rows) -> Result<Vec<R>, StoreError> {
    rows.into_iter().map(|cells| R::read(cells).ok_or_else(|| misshapen(R::TABLE.name))).collect()
}

pub(crate) fn misshapen(table: &str) -> StoreError {
    StoreError::Unusable(format!("a row of {table} does not have the shape that Paraf wrote"))
}
