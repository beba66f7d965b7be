//! Pools of connections, and running one statement on them: directly, or through a pooler that keeps no sessions.

use std::sync::Arc;
use std::time::Duration;

use deadpool_postgres::{Hook, HookError, Manager, Object, Pool, PoolError, QueueMode, Runtime};
use tokio::time::timeout;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Config, Error, Row, SimpleQueryMessage};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::{Address, PATIENCE, Pooling};
use super::errors::{describe, is_rolled_back};
use crate::{Cell, PoolStatus, Rows, StoreError};

/// Prepared statements that a connection keeps.
const STATEMENTS: usize = 256;
/// A little over `statement_timeout`. A proxy can lose its server and still keep the client's connection alive.
const LONGEST_SILENCE: Duration = Duration::from_secs(130);

/// Queue tables swing between empty and large faster than statistics follow, and a plan that was made for an empty
/// table scans all of a large one. Every statement here is written for an index, so other plans are ruled out.
const SETTINGS: [(&str, &str); 9] = [
    ("enable_seqscan", "off"),
    ("enable_bitmapscan", "off"),
    ("enable_hashjoin", "off"),
    ("enable_mergejoin", "off"),
    ("jit", "off"),
    ("plan_cache_mode", "force_generic_plan"),
    ("lock_timeout", "5s"),
    ("statement_timeout", "2min"),
    // A replica that freezes inside a transaction holds its locks this long.
    ("idle_in_transaction_session_timeout", "10s"),
];

pub(super) type Argument<'a> = Box<dyn Typed + Send + Sync + 'a>;

/// A statement that is not prepared must be told the types of its arguments.
pub(super) trait Typed: ToSql {
    fn sql_type(&self) -> Type;
}

impl<T: ToSql> Typed for T {
    fn sql_type(&self) -> Type {
        let types = [Type::INT8, Type::TEXT, Type::BYTEA, Type::INT8_ARRAY, Type::TEXT_ARRAY, Type::BYTEA_ARRAY];
        types.into_iter().find(T::accepts).expect("a cell is a number, text or bytes")
    }
}

/// How to reach one schema of a server.
#[derive(Clone)]
pub(super) struct Server {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    pub pooling: Pooling,
    settings: Arc<str>,
}

pub(super) struct Statement<'a> {
    pub text: String,
    pub arguments: Vec<Argument<'a>>,
}

#[derive(Clone)]
pub(super) struct Connections {
    pool: Pool,
    pooling: Pooling,
    /// Begins a transaction that has Paraf's settings.
    pub begin: String,
    /// A connection that gives no reply for so long is closed.
    pub patience: Duration,
}

impl Server {
    pub async fn find(url: &str, schema: &str) -> Result<Self, StoreError> {
        let Address { config, tls, pooling } = Address::parse(url)?;
        let tls = tls.connector()?;
        let pooling = match pooling {
            Some(pooling) => pooling,
            None => pooling_of(&config, &tls).await.map_err(|error| unreachable(&error))?,
        };
        let is_local = pooling == Pooling::Transaction;
        let settings = SETTINGS.into_iter().chain([("search_path", schema)]);
        let settings: String =
            settings.map(|(name, value)| format!("set_config('{name}', '{value}', {is_local}), ")).collect();
        let durable =
            "CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END";
        let settings = format!("SELECT {settings}set_config('synchronous_commit', {durable}, {is_local})").into();
        Ok(Self { config, tls, pooling, settings })
    }

    pub fn connections(&self, size: usize) -> Connections {
        let mut pool = Pool::builder(Manager::new(self.config.clone(), self.tls.clone()))
            .max_size(size)
            .queue_mode(QueueMode::Lifo)
            .runtime(Runtime::Tokio1)
            .create_timeout(Some(PATIENCE))
            .wait_timeout(Some(PATIENCE));
        let mut begin = "BEGIN ISOLATION LEVEL READ COMMITTED; ".to_owned();
        if self.pooling == Pooling::Session {
            let session = format!("SET default_transaction_isolation = 'read committed'; {}", self.settings);
            pool = pool.post_create(Hook::async_fn(move |client, _| {
                let session = session.clone();
                Box::pin(async move { client.batch_execute(&session).await.map_err(HookError::Backend) })
            }));
        } else {
            begin += &self.settings;
        }
        let pool = pool.build().expect("it has a runtime for its timeouts");
        Connections { pool, pooling: self.pooling, begin, patience: LONGEST_SILENCE }
    }
}

/// A pooler refuses or drops a setting that comes with the connection, where the server itself keeps it.
async fn pooling_of(config: &Config, tls: &MakeRustlsConnect) -> Result<Pooling, Error> {
    let mut marked = config.clone();
    marked.options(format!("{} -c paraf.direct=yes", config.get_options().unwrap_or_default()));
    let (client, connection) = match marked.connect(tls.clone()).await {
        Err(error) if error.code() == Some(&SqlState::PROTOCOL_VIOLATION) => return Ok(Pooling::Transaction),
        connected => connected?,
    };
    tokio::spawn(connection);
    let reply = client.simple_query("SELECT current_setting('paraf.direct', true)").await?;
    let is_kept = reply.iter().any(|it| matches!(it, SimpleQueryMessage::Row(row) if row.get(0) == Some("yes")));
    Ok(if is_kept { Pooling::Session } else { Pooling::Transaction })
}

fn unreachable(error: &Error) -> StoreError {
    let cause = describe(error);
    let advice = match cause.contains("TLS") {
        true => "; the URL's sslrootcert names the authority to trust, and sslmode=disable does without TLS",
        false => "",
    };
    StoreError::Unavailable(cause + advice)
}

impl Connections {
    pub async fn get(&self) -> Result<Object, StoreError> {
        self.pool.get().await.map_err(|error| match error {
            PoolError::Backend(error) => unreachable(&error),
            other => StoreError::Unavailable(other.to_string()),
        })
    }

    pub fn resize(&self, size: usize) {
        self.pool.resize(size);
    }

    pub fn close_idle(&self) {
        self.pool.retain(|_, _| false);
    }

    pub fn status(&self) -> PoolStatus {
        let status = self.pool.status();
        PoolStatus { size: status.max_size, in_use: status.size - status.available, waiting: status.waiting }
    }

    pub async fn run(
        &self,
        statement: Statement<'_>,
        if_cut_off: fn(String) -> StoreError,
    ) -> Result<Rows, StoreError> {
        let client = self.get().await?;
        let Ok(rows) = timeout(self.patience, self.send(&client, statement)).await else {
            return Err(if_cut_off(self.give_up(client)));
        };
        // After a failover these connections lead to a standby, and new ones to the primary.
        if rows.as_ref().is_err_and(|error| error.code() == Some(&SqlState::READ_ONLY_SQL_TRANSACTION)) {
            drop(Object::take(client));
            self.close_idle();
        }
        read(rows, if_cut_off)
    }

    /// Closes a silent connection, and the idle ones, which lead the same way. Says what has happened.
    pub fn give_up(&self, client: Object) -> String {
        drop(Object::take(client));
        self.close_idle();
        format!("no reply came for {:?}", self.patience)
    }

    /// Statements that run on one client at once share a round trip.
    pub async fn run_on(
        &self,
        client: &Object,
        statement: Statement<'_>,
        if_cut_off: fn(String) -> StoreError,
    ) -> Result<Rows, StoreError> {
        read(self.send(client, statement).await, if_cut_off)
    }

    async fn send(&self, client: &Object, Statement { text, arguments }: Statement<'_>) -> Result<Vec<Row>, Error> {
        let values = arguments.iter().map(|argument| &**argument as &(dyn ToSql + Sync));
        if self.pooling == Pooling::Session {
            if client.statement_cache.size() > STATEMENTS {
                client.statement_cache.clear();
            }
            let statement = client.prepare_cached(&text).await?;
            client.query(&statement, &values.collect::<Vec<_>>()).await
        } else {
            let typed: Vec<_> = values.zip(arguments.iter().map(|argument| (**argument).sql_type())).collect();
            // All three are sent before any reply is read, so it is still one round trip.
            let (began, rows, committed) = tokio::join!(
                biased;
                client.batch_execute(&self.begin),
                client.query_typed(&text, &typed),
                client.batch_execute("COMMIT")
            );
            began.and(rows).and_then(|rows| committed.map(|()| rows))
        }
    }
}

fn read(rows: Result<Vec<Row>, Error>, if_cut_off: fn(String) -> StoreError) -> Result<Rows, StoreError> {
    match rows {
        Ok(rows) => Ok(rows.iter().map(cells).collect::<Result<_, _>>()?),
        Err(error) if !is_rolled_back(&error) => Err(if_cut_off(describe(&error))),
        Err(error) => Err(error.into()),
    }
}

fn cells(row: &Row) -> Result<Vec<Cell>, Error> {
    let cell = |index: usize| {
        Ok::<_, Error>(match *row.columns()[index].type_() {
            Type::INT8 => row.try_get::<_, Option<_>>(index)?.map(Cell::Int),
            Type::BYTEA => row.try_get::<_, Option<_>>(index)?.map(Cell::Bytes),
            _ => row.try_get::<_, Option<&str>>(index)?.map(|text| Cell::Text(text.into())),
        })
    };
    (0..row.len()).map(|index| Ok(cell(index)?.unwrap_or(Cell::Null))).collect()
}
