//! The SQLite driver: one connection that writes, and a few that read beside it in WAL mode.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use async_trait::async_trait;
use paraf_expr::Time;
use parking_lot::Mutex;
use rusqlite::types::{Assign, Value, ValueRef};
use rusqlite::{Connection, ErrorCode, OptionalExtension, ToSql, TransactionBehavior, ffi, params_from_iter};
use tempfile::TempDir;
use tokio::sync::Semaphore;

use crate::commit::leased_table;
use crate::migrations::Schema;
use crate::outbox::{NUMBER_COPIED, Numbering, Parcel, row_numbers};
use crate::query::{Parameter, Sql};
use crate::rows::RootRow;
use crate::table::{Action, Row, Table};
use crate::{Cell, Commit, Driver, Durability, Outcome, PoolStatus, Query, Rows, StoreError, migrations};

const READERS: usize = 4;
/// "Para", which marks a file as Paraf's.
pub(crate) const APPLICATION_ID: i64 = 0x5061_7261;

pub(crate) struct Sqlite {
    path: PathBuf,
    writer: Arc<tokio::sync::Mutex<Writer>>,
    readers: Arc<Mutex<Vec<Connection>>>,
    reader_turns: Arc<Semaphore>,
    reader_count: AtomicUsize,
    /// Each read holds a clone while it waits or runs.
    reads: Arc<()>,
    scratch: Mutex<Option<TempDir>>,
}

struct Writer {
    connection: Connection,
    statements: HashMap<(&'static str, Action), String>,
}

impl Sqlite {
    pub async fn open(path: PathBuf, schema: Schema) -> Result<Self, StoreError> {
        if path.as_os_str().is_empty() || path == Path::new(":memory:") {
            return Err(StoreError::Unusable("the database must be a file, so that commits are durable".to_owned()));
        }
        let opened = path.clone();
        let connection = blocking(move || prepare(&opened, schema)).await.map_err(|error| match error {
            StoreError::Unusable(_) => error,
            other => StoreError::Unusable(format!("cannot open {}: {other}", path.display())),
        })?;
        Ok(Self {
            path,
            writer: Arc::new(Writer { connection, statements: HashMap::new() }.into()),
            readers: Arc::default(),
            reader_turns: Arc::new(Semaphore::new(READERS)),
            reader_count: READERS.into(),
            reads: Arc::default(),
            scratch: None.into(),
        })
    }

    pub async fn scratch() -> Result<Self, StoreError> {
        let folder = TempDir::with_prefix("paraf-").map_err(|error| StoreError::Unusable(error.to_string()))?;
        let opened = Self::open(folder.path().join("paraf.db"), Schema::Migrate).await?;
        Ok(Self { scratch: Some(folder).into(), ..opened })
    }

    async fn on_writer<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let mut writer = self.writer.clone().lock_owned().await;
        blocking(move || work(&mut writer)).await
    }
}

#[async_trait]
impl Driver for Sqlite {
    async fn commit(&self, batch: &[Arc<Commit>]) -> Result<Vec<Outcome>, StoreError> {
        let batch = batch.to_vec();
        self.on_writer(move |writer| writer.commit(&batch)).await
    }

    async fn read(&self, sql: Sql) -> Result<Rows, StoreError> {
        let _counted = self.reads.clone();
        let turn = self.reader_turns.clone().acquire_owned().await.expect("the semaphore is never closed");
        let (readers, path) = (self.readers.clone(), self.path.clone());
        blocking(move || {
            let idle = readers.lock().pop();
            let connection = idle.map_or_else(|| connect(&path), Ok)?;
            let rows = query(&connection, &sql);
            readers.lock().push(connection);
            drop(turn);
            Ok(rows?)
        })
        .await
    }

    async fn write(&self, sql: Sql) -> Result<Rows, StoreError> {
        self.on_writer(move |writer| Ok(query(&writer.connection, &sql)?)).await
    }

    fn lease_statement(&self, table: &Table, selection: &str, assignments: &str) -> String {
        let (name, columns) = (table.name, table.column_list(""));
        format!(
            "WITH picked AS MATERIALIZED ({selection}) UPDATE {name} SET {assignments} \
             WHERE (root, n) IN (SELECT root, n FROM picked) RETURNING {columns}"
        )
    }

    fn numbering(&self) -> Option<Numbering> {
        None
    }

    async fn time(&self) -> Result<Option<Time>, StoreError> {
        Ok(None)
    }

    async fn durability(&self) -> Result<Durability, StoreError> {
        self.on_writer(|Writer { connection, .. }| {
            let level: usize = pragma(connection, "synchronous")?.try_into().unwrap_or(usize::MAX);
            let synchronous = ["OFF", "NORMAL", "FULL", "EXTRA"].get(level).copied().unwrap_or_default().to_owned();
            let journal_mode = connection.pragma_query_value(None, "journal_mode", |row| row.get(0))?;
            Ok(vec![("journal_mode", journal_mode), ("synchronous", synchronous)])
        })
        .await
    }

    fn pool(&self) -> PoolStatus {
        let (size, reads) = (self.reader_count.load(Relaxed), Arc::strong_count(&self.reads) - 1);
        PoolStatus { size, in_use: reads.min(size), waiting: reads.saturating_sub(size) }
    }

    fn resize_pool(&self, size: usize) {
        self.reader_turns.forget_permits(self.reader_count.swap(size, Relaxed));
        self.reader_turns.add_permits(size);
    }

    async fn discard(&self) -> Result<(), StoreError> {
        let folder = self.scratch.lock().take();
        folder.map_or(Ok(()), TempDir::close).map_err(|error| StoreError::Unusable(error.to_string()))
    }
}

impl Writer {
    fn commit(&mut self, batch: &[Arc<Commit>]) -> Result<Vec<Outcome>, StoreError> {
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut outcomes = Vec::with_capacity(batch.len());
        for commit in batch {
            let outcome = judge(&transaction, commit)?;
            if outcome == Outcome::Committed {
                for alike in commit.writes.chunk_by(|a, b| (a.table.name, a.action) == (b.table.name, b.action)) {
                    let (table, action) = (alike[0].table, alike[0].action);
                    let text = self.statements.entry((table.name, action)).or_insert_with(|| statement(table, action));
                    let mut prepared = transaction.prepare_cached(text)?;
                    alike.iter().try_for_each(|write| prepared.execute(params_from_iter(&write.cells)).map(drop))?;
                }
            }
            outcomes.push(outcome);
        }
        let committed = batch.iter().zip(&outcomes).filter(|(_, outcome)| **outcome == Outcome::Committed);
        publish(&transaction, committed.flat_map(|(commit, _)| &commit.parcels))?;
        transaction.commit().map_err(|error| StoreError::Unknown(error.to_string()))?;
        if batch.iter().any(|commit| commit.erases()) {
            // The log has earlier states of the pages. If a reader keeps it from being emptied, it is overwritten later.
            drop(self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)"));
        }
        Ok(outcomes)
    }
}

/// With one writer, the order of commits is known at once.
fn publish<'c>(connection: &Connection, parcels: impl Iterator<Item = &'c Parcel>) -> rusqlite::Result<()> {
    let mut row_of = row_numbers();
    let parcels: Vec<_> = parcels.map(|parcel| (row_of(parcel), parcel)).collect();
    for row in parcels.chunk_by(|a, b| a.0 == b.0) {
        let events: u64 = row.iter().map(|(_, parcel)| parcel.events).sum();
        let body = row.iter().map(|(_, parcel)| &parcel.body[..]).collect::<Vec<_>>().concat();
        let insert = "INSERT INTO outbox (position, events, at, body) \
                      VALUES (coalesce((SELECT max(position) FROM outbox), 0) + ?1, ?1, ?2, ?3)";
        connection.prepare_cached(insert)?.execute((events.cast_signed(), row[0].1.at.millis(), body))?;
    }
    Ok(())
}

fn judge(connection: &Connection, commit: &Commit) -> Result<Outcome, StoreError> {
    let mut stale = Vec::new();
    let mut version_of = connection.prepare_cached("SELECT version FROM roots WHERE root = ?")?;
    for &(root, seen) in &commit.seen {
        if version_of.query_row([root.0], |row| row.get(0)).optional()?.unwrap_or(0) != seen.cast_signed() {
            let current = Query::of(RootRow::root().is(root)).select(&RootRow::TABLE.column_list(""));
            stale.push((root, query(connection, &current)?.pop().and_then(RootRow::read)));
        }
    }
    if !stale.is_empty() {
        return Ok(Outcome::Stale(stale));
    }
    for key in &commit.claims {
        if connection.prepare_cached("SELECT 1 FROM claims WHERE key = ?")?.exists([key.0])? {
            return Ok(Outcome::ClaimTaken);
        }
    }
    for lease in &commit.leases {
        let held = format!("SELECT 1 FROM {} WHERE root = ? AND n = ? AND holder = ?", leased_table(lease.on).name);
        if !connection.prepare_cached(&held)?.exists((lease.id.root.0, lease.id.n, lease.holder.as_str()))? {
            return Ok(Outcome::LeaseLost);
        }
    }
    Ok(Outcome::Committed)
}

fn statement(table: &Table, action: Action) -> String {
    let value = |column: &str| format!("?{}", 1 + table.columns.iter().take_while(|(name, _)| *name != column).count());
    let matched = table.matched(action).iter().map(|(column, _)| format!("{column} = {}", value(column)));
    let (name, matched) = (table.name, matched.collect::<Vec<_>>().join(" AND "));
    match action {
        Action::Insert => {
            format!(
                "INSERT INTO {name} ({}) VALUES ({})",
                table.column_list(""),
                vec!["?"; table.columns.len()].join(", ")
            )
        }
        Action::Update => format!("UPDATE {name} AS t SET {} WHERE {matched}", table.assignments(value)),
        Action::Forget => format!("UPDATE {name} SET value = key WHERE about = ?"),
        Action::Delete | Action::Purge => format!("DELETE FROM {name} WHERE {matched}"),
    }
}

fn query(connection: &Connection, sql: &Sql) -> rusqlite::Result<Rows> {
    let mut statement = connection.prepare_cached(&sql.render(|number, parameter| match parameter {
        Parameter::One(_) => format!("?{number}"),
        Parameter::List(..) => format!("IN rarray(?{number})"),
        Parameter::Table(_) => format!("rarray(?{number}) AS list"),
    }))?;
    for (index, parameter) in sql.parameters.iter().enumerate() {
        match parameter {
            Parameter::One(cell) => statement.raw_bind_parameter(index + 1, cell)?,
            Parameter::List(_, cells) | Parameter::Table(cells) => {
                let values = cells.iter().map(|cell| Value::try_from(borrowed(cell))).collect::<Result<Vec<_>, _>>()?;
                statement.raw_bind_parameter(index + 1, Rc::new(values))?;
            }
        }
    }
    let width = statement.column_count();
    statement.raw_query().mapped(|row| (0..width).map(|index| owned(row.get_ref(index)?)).collect()).collect()
}

fn borrowed(cell: &Cell) -> ValueRef<'_> {
    match cell {
        Cell::Null => ValueRef::Null,
        Cell::Int(value) => ValueRef::Integer(*value),
        Cell::Text(text) => ValueRef::Text(text.as_bytes()),
        Cell::Bytes(bytes) => ValueRef::Blob(bytes),
    }
}

pub(crate) fn owned(value: ValueRef<'_>) -> rusqlite::Result<Cell> {
    Ok(match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Text(_) => Cell::Text(value.as_str()?.into()),
        ValueRef::Blob(bytes) => Cell::Bytes(bytes.to_vec()),
        number => Cell::Int(number.as_i64()?),
    })
}

impl ToSql for Cell {
    fn to_sql(&self, target: Assign<'_>) -> rusqlite::Result<()> {
        borrowed(self).to_sql(target)
    }
}

pub(crate) fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(5))?;
    connection.set_prepared_statement_cache_capacity(128);
    connection.execute_batch("PRAGMA case_sensitive_like = ON")?;
    rusqlite::vtab::array::load_module(&connection)?;
    Ok(connection)
}

/// Opens the writer and migrates. Nothing is written to a file that is not this version's to write.
pub(crate) fn prepare(path: &Path, schema: Schema) -> Result<Connection, StoreError> {
    if schema == Schema::AsItIs && !path.exists() {
        return Err(StoreError::Unusable(format!(
            "cannot open the database {}: there is no such file",
            path.display()
        )));
    }
    let mut connection = connect(path)?;
    // fullfsync is what makes macOS flush the disk's own cache.
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -16000")?;
    // Always on, because a row also leaves a copy behind when it moves, long before it is erased.
    connection.execute_batch("PRAGMA secure_delete = ON")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    if pragma(&transaction, "application_id")? != APPLICATION_ID && pragma(&transaction, "schema_version")? != 0 {
        return Err(StoreError::Unusable(format!("{} is another program's database", path.display())));
    }
    for migration in migrations::pending(pragma(&transaction, "user_version")?, schema)? {
        transaction.execute_batch(migration.sqlite)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", migration.number)?;
    }
    if schema == Schema::Migrate {
        transaction.execute_batch(NUMBER_COPIED)?;
    }
    transaction.commit()?;
    // Unlike other statements, a change of the journal mode does not wait for a busy database.
    let mut attempts = 0..100;
    while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 4000") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || attempts.next().is_none() {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(connection)
}

pub(crate) fn pragma(connection: &Connection, name: &str) -> rusqlite::Result<i64> {
    connection.pragma_query_value(None, name, |row| row.get(0))
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, StoreError> + Send + 'static,
) -> Result<T, StoreError> {
    tokio::task::spawn_blocking(work).await.map_err(|error| StoreError::Unknown(error.to_string()))?
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::{CannotOpen, DatabaseBusy, DatabaseLocked, DiskFull, SystemIoFailure};
        let cause = error.to_string();
        match error.sqlite_error() {
            Some(failure) if failure.extended_code.get() == ffi::SQLITE_CONSTRAINT_PRIMARYKEY => Self::Conflict(cause),
            Some(ffi::Error { code: DatabaseBusy | DatabaseLocked, .. }) => Self::Conflict(cause),
            Some(ffi::Error { code: DiskFull | SystemIoFailure | CannotOpen, .. }) => Self::Unavailable(cause),
            _ => Self::Refused(cause),
        }
    }
}
