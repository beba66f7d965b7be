//! The SQLite driver: one connection that writes, and a few that read beside it in WAL mode.

mod commit;
mod log;
mod writer;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use async_trait::async_trait;
use paraf_expr::Time;
use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, Value, ValueRef};
use rusqlite::{Connection, ErrorCode, ToSql, TransactionBehavior, ffi};
use tempfile::TempDir;
use tokio::sync::Semaphore;

use crate::migrations::Schema;
use crate::outbox::{NUMBER_COPIED, Numbering};
use crate::query::{Parameter, Sql};
use crate::table::Table;
use crate::{Cell, Commit, Driver, Durability, Outcome, PoolStatus, Rows, StoreError, migrations};
use writer::{Work, Writer};

const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const READERS: usize = 4;
const BATCHES: usize = 16;
/// "Para", which marks a file as Paraf's.
pub(crate) const APPLICATION_ID: i64 = 0x5061_7261;

pub(crate) struct Sqlite {
    path: PathBuf,
    /// For look-ups: at most one for each thread of the runtime.
    lookers: Mutex<Vec<Connection>>,
    readers: Arc<Mutex<Vec<Connection>>>,
    reader_turns: Arc<Semaphore>,
    reader_count: AtomicUsize,
    /// Each read holds a clone while it waits or runs.
    reads: Arc<()>,
    writer: Writer,
    scratch: Mutex<Option<TempDir>>,
}

impl Sqlite {
    pub async fn open(path: PathBuf, schema: Schema) -> Result<Self, StoreError> {
        // SQLite reads `file:` as a URI, whose options can keep the database in memory or turn its locks off.
        if path.as_os_str().is_empty() || path == Path::new(":memory:") || path.to_string_lossy().starts_with("file:") {
            return Err(StoreError::Unusable(
                "the database must be a file's path, so that commits are durable".to_owned(),
            ));
        }
        let opened = path.clone();
        let connection = blocking(move || prepare(&opened, schema)).await.map_err(|error| match error {
            StoreError::Unusable(_) => error,
            other => StoreError::Unusable(format!("cannot open {}: {other}", path.display())),
        })?;
        Ok(Self {
            path,
            writer: Writer::start(connection)?,
            lookers: Mutex::default(),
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
}

#[async_trait]
impl Driver for Sqlite {
    async fn commit(&self, batch: &[Arc<Commit>]) -> Result<Vec<Outcome>, StoreError> {
        Ok(self.writer.run(Work::Commits(batch.to_vec())).await?.0)
    }

    fn batches_at_once(&self) -> usize {
        BATCHES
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
        Ok(self.writer.run(Work::Statement(sql)).await?.1)
    }

    /// On the caller's thread, because waking another takes longer than the look-up.
    async fn look_up(&self, queries: Vec<Sql>) -> Result<Rows, StoreError> {
        tokio::task::coop::consume_budget().await;
        let idle = self.lookers.lock().pop();
        let connection = idle.map_or_else(|| connect(&self.path).and_then(keeping_plans), Ok)?;
        let rows = queries.iter().map(|sql| query(&connection, sql)).collect::<Result<Vec<_>, _>>();
        self.lookers.lock().push(connection);
        Ok(rows?.into_iter().flatten().collect())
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
        let both = Sql::new("SELECT * FROM pragma_journal_mode, pragma_synchronous", []);
        let [Cell::Text(mode), Cell::Int(level)] = &self.write(both).await?.concat()[..] else {
            return Err(crate::store::misshapen("the settings"));
        };
        let level = ["OFF", "NORMAL", "FULL", "EXTRA"].get(*level as usize).copied().unwrap_or_default();
        Ok(vec![("journal_mode", mode.to_string()), ("synchronous", level.to_owned())])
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
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(128);
    connection.execute_batch("PRAGMA case_sensitive_like = ON")?;
    rusqlite::vtab::array::load_module(&connection)?;
    Ok(connection)
}

/// Otherwise a statement is planned anew whenever its limit or a value that an index is partial to is bound.
fn keeping_plans(connection: Connection) -> rusqlite::Result<Connection> {
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true).map(|_| connection)
}

/// Opens the writer and migrates. Nothing is written to a file that is not this version's to write.
pub(crate) fn prepare(path: &Path, schema: Schema) -> Result<Connection, StoreError> {
    if schema == Schema::AsItIs && !path.exists() {
        return Err(StoreError::Unusable(format!(
            "cannot open the database {}: there is no such file",
            path.display()
        )));
    }
    // SQLite would let everybody read it. Its other files get the same permissions, and it reports any failure itself.
    #[cfg(unix)]
    drop(
        std::os::unix::fs::OpenOptionsExt::mode(std::fs::File::options().write(true).create_new(true), 0o600)
            .open(path),
    );
    let mut connection = keeping_plans(connect(path)?)?;

    // fullfsync is what makes macOS flush the disk's own cache.
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -8000")?;
    // Always on, because a row also leaves a copy behind when it moves, long before it is erased.
    connection.execute_batch("PRAGMA secure_delete = ON")?;
    connection.pragma_update(None, "journal_size_limit", log::LIMIT.cast_signed())?;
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
        use ErrorCode::{
            CannotOpen, DatabaseBusy, DiskFull, FileLockingProtocolFailed, OutOfMemory, ReadOnly, SystemIoFailure,
        };
        let cause = error.to_string();
        match error.sqlite_error() {
            Some(failure) if failure.extended_code.get() == ffi::SQLITE_CONSTRAINT_PRIMARYKEY => Self::Conflict(cause),
            // It has been waited for already, and only another program holds a lock for so long.
            Some(ffi::Error { code: DatabaseBusy | FileLockingProtocolFailed, .. }) => Self::Unavailable(cause),
            Some(ffi::Error { code: DiskFull | SystemIoFailure | CannotOpen | ReadOnly | OutOfMemory, .. }) => {
                Self::Unavailable(cause)
            }
            _ => Self::Refused(cause),
        }
    }
}
