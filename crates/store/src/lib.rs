//! Paraf's storage. SQLite and PostgreSQL implement one small driver contract: commit a batch, run a query,
//! lease work. Tables, queries and the rows that a change writes are defined once, for both.

mod batcher;
mod calls;
mod case_rows;
mod cell;
mod clock;
mod commit;
mod error;
mod inbox;
mod inbox_rows;
mod index_room;
mod migrations;
mod operation_rows;
mod outbox;
mod postgres;
mod projection;
mod query;
mod queue;
mod receivers;
mod request_rows;
pub mod rows;
mod sealing;
mod sqlite;
mod store;
mod table;
pub mod transfer;

pub use batcher::Batcher;
pub use calls::{Calls, LeasedCall};
pub use cell::{Cell, Field};
pub use clock::Clock;
pub use commit::{Commit, Outcome};
pub use error::StoreError;
pub use inbox::{Ahead, InboxWork};
pub use outbox::OutboxRow;
pub use postgres::postgres_name;
pub use query::{Column, Condition, Order, Query};
pub use queue::due_jobs;
pub use receivers::{ParkedRow, ReceiverRow};
pub use sealing::Sealing;
pub use store::{Call, Durability, Faults, Grant, Moment, PoolStatus, Store, WithShelves};
pub use table::Row;

use async_trait::async_trait;
use paraf_expr::Time;

use query::Sql;
use table::Table;

type Rows = Vec<Vec<Cell>>;

#[async_trait]
trait Driver: Send + Sync {
    /// See [`Store::commit`].
    async fn commit(&self, batch: &[std::sync::Arc<Commit>]) -> Result<Vec<Outcome>, StoreError>;

    /// More than one where the driver joins the batches that wait for it, and so never idles between two.
    fn batches_at_once(&self) -> usize {
        1
    }

    /// Sees every commit that has returned.
    async fn read(&self, sql: Sql) -> Result<Rows, StoreError>;

    /// The same for queries that an index answers in microseconds, where the way to the database is the main cost.
    /// It gives the rows of all, in their order.
    async fn look_up(&self, queries: Vec<Sql>) -> Result<Rows, StoreError>;

    /// Durably runs a statement that touches no root.
    async fn write(&self, sql: Sql) -> Result<Rows, StoreError>;

    /// A statement that applies `assignments` to the rows whose keys `selection` gives, and returns them. It passes
    /// over rows that others are writing, where the database has concurrent writers.
    fn lease_statement(&self, table: &Table, selection: &str, assignments: &str) -> String;

    /// The database server's clock, if there is a server.
    async fn time(&self) -> Result<Option<Time>, StoreError>;

    /// As the connection that commits reports them.
    async fn durability(&self) -> Result<Durability, StoreError>;

    /// Whether commits can be expected to succeed.
    async fn probe(&self) -> Result<(), StoreError> {
        Ok(())
    }

    /// The connections for all but commits.
    fn pool(&self) -> PoolStatus;

    fn resize_pool(&self, size: usize);

    /// None where no other replica can be told.
    fn bell(&self) -> Option<&postgres::Bell> {
        None
    }

    /// None where events get their positions as they commit.
    fn numbering(&self) -> Option<outbox::Numbering>;

    /// See [`Store::clear_queues`].
    async fn clear_queues(&self) -> Result<(), StoreError> {
        Ok(())
    }

    /// Drops a scratch store's data.
    async fn discard(&self) -> Result<(), StoreError>;
}
