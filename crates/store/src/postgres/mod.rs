//! The PostgreSQL driver. Every call is one statement in one round trip, so a paused replica holds no lock.

mod address;
mod batch;
mod bell;
mod connections;
mod errors;
mod lookups;
mod queues;
mod schema;
mod tls;
mod transfer;

use std::sync::Arc;

use async_trait::async_trait;
use paraf_expr::Time;

use crate::cell::Kind;
use crate::migrations::Schema;
use crate::query::{Parameter, Sql};
use crate::table::Table;
use crate::{Batcher, Cell, Commit, Driver, Durability, Outcome, PoolStatus, Rows, StoreError};
use address::{PATIENCE, Pooling};
use connections::{Argument, Connections, Server, Statement};

pub use address::postgres_name;
pub use bell::Bell;
pub(crate) use transfer::PostgresEnd;

const READERS: usize = 8;

pub(crate) struct Postgres {
    /// One connection, which so keeps the plans of all batch statements.
    writer: Connections,
    readers: Connections,
    lookups: Batcher<Vec<Sql>, Result<Rows, StoreError>>,
    /// One of its own, so that a busy replica does not look like one without a database.
    prober: Connections,
    /// The schema, where it is to be dropped afterwards.
    scratch: Option<String>,
    /// Listening needs a session.
    bell: Option<Bell>,
}

impl Postgres {
    pub async fn open(url: &str, schema: &str, wanted: Schema) -> Result<Self, StoreError> {
        let server = Server::find(url, schema).await?;
        let [writer, readers, mut prober] = [1, READERS, 1].map(|size| server.connections(size));
        prober.patience = PATIENCE / 2;
        schema::migrate(&writer, schema, wanted).await?;
        let bell = (server.pooling == Pooling::Session).then(|| Bell { server, channel: schema.to_owned() });
        let pool = readers.clone();
        let lookups = Batcher::start(1, move |asked| lookups::serve(pool.clone(), asked));
        Ok(Self { writer, readers, lookups, prober, scratch: None, bell })
    }

    pub async fn scratch(url: &str) -> Result<Self, StoreError> {
        let unique = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::process::id());
        let schema = format!("paraf_scratch_{unique:x}");
        Ok(Self { scratch: Some(schema.clone()), ..Self::open(url, &schema, Schema::Migrate).await? })
    }

    async fn query(pool: &Connections, sql: Sql, if_cut_off: fn(String) -> StoreError) -> Result<Rows, StoreError> {
        pool.run(statement(&sql), if_cut_off).await
    }
}

#[async_trait]
impl Driver for Postgres {
    async fn commit(&self, commits: &[Arc<Commit>]) -> Result<Vec<Outcome>, StoreError> {
        batch::outcomes(commits, self.writer.run(batch::statement(commits), StoreError::Unknown).await?)
    }

    async fn read(&self, sql: Sql) -> Result<Rows, StoreError> {
        Self::query(&self.readers, sql, StoreError::Unavailable).await
    }

    async fn look_up(&self, queries: Vec<Sql>) -> Result<Rows, StoreError> {
        self.lookups
            .ask(queries)
            .await
            .unwrap_or_else(|| Err(StoreError::Unavailable("the store has stopped".to_owned())))
    }

    async fn clear_queues(&self) -> Result<(), StoreError> {
        queues::clear(&self.readers).await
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

    fn numbering(&self) -> Option<crate::outbox::Numbering> {
        Some(crate::outbox::ON_POSTGRES)
    }

    fn bell(&self) -> Option<&Bell> {
        self.bell.as_ref()
    }

    async fn probe(&self) -> Result<(), StoreError> {
        let sql = Sql::new("SELECT 1::bigint WHERE current_setting('transaction_read_only') = 'off'", []);
        // Callers leave early, which would put a silent connection back into the pool for good.
        let prober = self.prober.clone();
        let asked = tokio::spawn(async move { Self::query(&prober, sql, StoreError::Unavailable).await });
        if asked.await.map_err(|error| StoreError::Unavailable(error.to_string()))??.is_empty() {
            self.prober.close_idle();
            return Err(StoreError::Unavailable("it is a standby".to_owned()));
        }
        Ok(())
    }

    fn resize_pool(&self, size: usize) {
        self.readers.resize(size);
    }

    fn pool(&self) -> PoolStatus {
        self.readers.status()
    }

    async fn discard(&self) -> Result<(), StoreError> {
        let Some(schema) = &self.scratch else { return Ok(()) };
        Ok(self.writer.get().await?.batch_execute(&format!("DROP SCHEMA {schema} CASCADE")).await?)
    }
}

fn statement(sql: &Sql) -> Statement<'_> {
    let arguments = sql.parameters.iter().map(|parameter| match parameter {
        Parameter::One(Cell::Bytes(bytes)) => Box::new(bytes) as Argument<'_>,
        Parameter::One(Cell::Text(text)) => Box::new(text.as_str()),
        Parameter::One(other) => Box::new(other.int()),
        Parameter::List(kind, cells) => array(*kind, cells.iter()),
        Parameter::Table(cells) => array(Kind::Text, cells.iter()),
    });
    Statement { text: sql.render(placeholder), arguments: arguments.collect() }
}

fn placeholder(number: usize, parameter: &Parameter) -> String {
    match parameter {
        Parameter::One(_) => format!("${number}"),
        Parameter::List(..) => format!("= ANY(${number})"),
        Parameter::Table(_) => format!("unnest(${number}::text[]) AS list (value)"),
    }
}

fn type_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Int => "bigint",
        Kind::Text => "text",
        Kind::Bytes => "bytea",
    }
}

fn array<'a>(kind: Kind, cells: impl Iterator<Item = &'a Cell>) -> Argument<'a> {
    match kind {
        Kind::Int => Box::new(cells.map(Cell::int).collect::<Vec<_>>()),
        Kind::Text => Box::new(cells.map(Cell::text).collect::<Vec<_>>()),
        Kind::Bytes => Box::new(cells.map(Cell::bytes).collect::<Vec<_>>()),
    }
}
