//! The PostgreSQL driver. Every call is one statement in one round trip, so a paused replica holds no lock.

mod batch;
mod bell;
mod schema;
mod transfer;

use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use deadpool_postgres::{Hook, HookError, Manager, Object, Pool, QueueMode, Runtime};
use paraf_expr::Time;
use tokio_postgres::config::Host;
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Config, NoTls};

use crate::cell::Kind;
use crate::migrations::Schema;
use crate::query::{Parameter, Sql};
use crate::table::Table;
use crate::{Cell, Commit, Driver, Durability, Outcome, Rows, StoreError};

pub use bell::Bell;
pub(crate) use transfer::PostgresEnd;

const READERS: usize = 8;
/// Prepared statements that a connection keeps.
const STATEMENTS: usize = 256;
const PATIENCE: Duration = Duration::from_secs(10);

/// Queue tables swing between empty and large faster than statistics follow, and a plan that was made for an empty
/// table scans all of a large one. Every statement here is written for an index, so other plans are ruled out.
const SESSION: &str = "
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET jit = off; SET plan_cache_mode = force_generic_plan;
    SET default_transaction_isolation = 'read committed';
    SET lock_timeout = '5s'; SET statement_timeout = '2min'; SET idle_in_transaction_session_timeout = '30s';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') <> 'remote_apply';";

type Argument<'a> = Box<dyn ToSql + Send + Sync + 'a>;

pub(crate) struct Postgres {
    /// One connection, which so keeps the plans of all batch statements.
    writer: Pool,
    readers: Pool,
    /// The schema, where it is to be dropped afterwards.
    scratch: Option<String>,
    bell: Bell,
}

impl Postgres {
    pub async fn open(url: &str, schema: &str, wanted: Schema) -> Result<Self, StoreError> {
        let unusable = |error| StoreError::Unusable(format!("the PostgreSQL URL is not valid: {}", describe(&error)));
        let mut config: Config = url.parse().map_err(unusable)?;
        config.application_name("paraf").keepalives_idle(PATIENCE).tcp_user_timeout(3 * PATIENCE);
        let session: Arc<str> = format!("SET search_path = {schema}; {SESSION}").into();
        let opened = Self {
            writer: pool(&config, &session, 1),
            readers: pool(&config, &session, READERS),
            scratch: None,
            bell: Bell { config: config.clone(), channel: schema.to_owned() },
        };
        schema::migrate(&mut connection(&opened.writer).await?, schema, wanted).await?;
        Ok(opened)
    }

    pub async fn scratch(url: &str) -> Result<Self, StoreError> {
        let unique = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::process::id());
        let schema = format!("paraf_scratch_{unique:x}");
        Ok(Self { scratch: Some(schema.clone()), ..Self::open(url, &schema, Schema::Migrate).await? })
    }

    async fn query(pool: &Pool, sql: Sql, if_cut_off: fn(String) -> StoreError) -> Result<Rows, StoreError> {
        let text = sql.render(|number, parameter| match parameter {
            Parameter::One(_) => format!("${number}"),
            Parameter::List(..) => format!("= ANY(${number})"),
            Parameter::Table(_) => format!("unnest(${number}::text[]) AS list (value)"),
        });
        let arguments = sql.parameters.iter().map(|parameter| match parameter {
            Parameter::One(Cell::Bytes(bytes)) => Box::new(bytes) as Argument<'_>,
            Parameter::One(Cell::Text(text)) => Box::new(text.as_str()),
            Parameter::One(other) => Box::new(other.int()),
            Parameter::List(kind, cells) => array(*kind, cells.iter()),
            Parameter::Table(cells) => array(Kind::Text, cells.iter()),
        });
        run(pool, &text, arguments.collect(), if_cut_off).await
    }
}

#[async_trait]
impl Driver for Postgres {
    async fn commit(&self, commits: &[Arc<Commit>]) -> Result<Vec<Outcome>, StoreError> {
        let (text, arguments) = batch::statement(commits);
        batch::outcomes(commits, run(&self.writer, &text, arguments, StoreError::Unknown).await?)
    }

    async fn read(&self, sql: Sql) -> Result<Rows, StoreError> {
        Self::query(&self.readers, sql, StoreError::Unavailable).await
    }

    async fn write(&self, sql: Sql) -> Result<Rows, StoreError> {
        Self::query(&self.readers, sql, StoreError::Unknown).await
    }

    fn lease_statement(&self, table: &Table, selection: &str, assignments: &str) -> String {
        let (name, columns) = (table.name, table.column_list("t."));
        format!(
            "WITH u AS MATERIALIZED ({selection} FOR UPDATE SKIP LOCKED) \
             UPDATE {name} t SET {assignments} FROM u WHERE {} RETURNING {columns}",
            batch::by_index(&table.columns[..table.key_length])
        )
    }

    async fn time(&self) -> Result<Option<Time>, StoreError> {
        let rows = self.read(Sql::new("SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint", [])).await?;
        Ok(rows.concat().first().and_then(Cell::int).map(Time::from_millis))
    }

    async fn durability(&self) -> Result<Durability, StoreError> {
        let mut settings = Vec::new();
        for name in ["fsync", "synchronous_commit"] {
            let sql = Sql::new("SELECT current_setting(?)", [Cell::Text(name.into())]);
            let value = Self::query(&self.writer, sql, StoreError::Unavailable).await?.concat();
            settings.push((name, value.first().and_then(Cell::text).unwrap_or_default().to_owned()));
        }
        Ok(settings)
    }

    fn bell(&self) -> Option<&Bell> {
        Some(&self.bell)
    }

    async fn discard(&self) -> Result<(), StoreError> {
        let Some(schema) = &self.scratch else { return Ok(()) };
        Ok(connection(&self.writer).await?.batch_execute(&format!("DROP SCHEMA {schema} CASCADE")).await?)
    }
}

/// Such as `db.example.com-5432-paraf`: a file name that is the same whoever signs in. None for what is no such URL.
pub fn postgres_name(url: &str) -> Option<String> {
    let config: Config = Some(url).filter(|url| url.contains("://"))?.parse().ok()?;
    let host = config.get_hosts().first().map(|host| match host {
        Host::Tcp(name) => name.clone(),
        #[cfg(unix)]
        Host::Unix(folder) => folder.display().to_string(),
    });
    let (port, database) = (config.get_ports().first().unwrap_or(&5432), config.get_dbname().or(config.get_user()));
    let name = format!("{}-{port}-{}", host.unwrap_or_default(), database.unwrap_or_default());
    Some(name.replace(|character: char| !character.is_alphanumeric() && !"-.".contains(character), "_"))
}

fn pool(config: &Config, session: &Arc<str>, size: usize) -> Pool {
    let session = session.clone();
    let configure = Hook::async_fn(move |client, _| {
        let session = session.clone();
        Box::pin(async move { client.batch_execute(&session).await.map_err(HookError::Backend) })
    });
    Pool::builder(Manager::new(config.clone(), NoTls))
        .max_size(size)
        .queue_mode(QueueMode::Lifo)
        .runtime(Runtime::Tokio1)
        .create_timeout(Some(PATIENCE))
        .wait_timeout(Some(PATIENCE))
        .post_create(configure)
        .build()
        .expect("the pool has a runtime for its timeouts")
}

async fn connection(pool: &Pool) -> Result<Object, StoreError> {
    pool.get().await.map_err(|error| match error {
        deadpool_postgres::PoolError::Backend(error) => StoreError::Unavailable(describe(&error)),
        other => StoreError::Unavailable(other.to_string()),
    })
}

async fn run(
    pool: &Pool,
    text: &str,
    arguments: Vec<Argument<'_>>,
    if_cut_off: fn(String) -> StoreError,
) -> Result<Rows, StoreError> {
    let client = connection(pool).await?;
    if client.statement_cache.size() > STATEMENTS {
        client.statement_cache.clear();
    }
    let statement = client.prepare_cached(text).await?;
    let arguments: Vec<&(dyn ToSql + Sync)> = arguments.iter().map(|argument| &**argument as _).collect();
    let rows = client.query(&statement, &arguments).await.map_err(|error| match is_rolled_back(&error) {
        true => error.into(),
        false => if_cut_off(describe(&error)),
    })?;
    let cell = |row: &tokio_postgres::Row, index: usize| {
        Ok::<_, tokio_postgres::Error>(match *row.columns()[index].type_() {
            Type::INT8 => row.try_get::<_, Option<_>>(index)?.map(Cell::Int),
            Type::BYTEA => row.try_get::<_, Option<_>>(index)?.map(Cell::Bytes),
            _ => row.try_get::<_, Option<&str>>(index)?.map(|text| Cell::Text(text.into())),
        })
    };
    rows.iter().map(|row| (0..row.len()).map(|index| Ok(cell(row, index)?.unwrap_or(Cell::Null))).collect()).collect()
}

fn array<'a>(kind: Kind, cells: impl Iterator<Item = &'a Cell>) -> Argument<'a> {
    match kind {
        Kind::Int => Box::new(cells.map(Cell::int).collect::<Vec<_>>()),
        Kind::Text => Box::new(cells.map(Cell::text).collect::<Vec<_>>()),
        Kind::Bytes => Box::new(cells.map(Cell::bytes).collect::<Vec<_>>()),
    }
}

/// A fatal error, like a lost connection, can come after the commit.
fn is_rolled_back(error: &tokio_postgres::Error) -> bool {
    error.as_db_error().is_some_and(|error| error.parsed_severity() == Some(Severity::Error))
}

/// Leaves out a server error's detail, which quotes the values of rows.
fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(server), _) => server.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        let conflicts = [SqlState::UNIQUE_VIOLATION, SqlState::T_R_DEADLOCK_DETECTED, SqlState::LOCK_NOT_AVAILABLE];
        let cause = describe(&error);
        match error.code().filter(|_| is_rolled_back(&error)) {
            Some(code) if conflicts.contains(code) => Self::Conflict(cause),
            // Out of resources, interrupted by an operator, or a standby.
            Some(code) if ["53", "57", "25006"].iter().any(|class| code.code().starts_with(class)) => {
                Self::Unavailable(cause)
            }
            Some(_) => Self::Refused(cause),
            None => Self::Unavailable(cause),
        }
    }
}
