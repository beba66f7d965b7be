//! A PostgreSQL schema as an end of a copy: one transaction, with rows in binary `COPY`.

use std::pin::pin;

use deadpool_postgres::Object;
use futures_util::TryStreamExt;
use tokio::runtime::Handle;
use tokio_postgres::binary_copy::{BinaryCopyInWriter, BinaryCopyOutStream};
use tokio_postgres::types::{ToSql, Type};

use super::Postgres;
use crate::cell::Kind;
use crate::migrations::Schema;
use crate::transfer::{Each, End, Shape, occupied, quoted};
use crate::{Cell, StoreError};

/// Lifts what is set for short statements that an index serves.
const SETTINGS: &str = "SET LOCAL search_path = paraf; SET LOCAL enable_seqscan = on; SET LOCAL statement_timeout = 0; \
                        SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL synchronous_commit = on";

pub(crate) struct PostgresEnd {
    client: Object,
    runtime: Handle,
}

impl PostgresEnd {
    pub fn source(url: &str) -> Result<Self, StoreError> {
        Self::begin(url, Schema::AsItIs, "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")
    }

    /// Nobody else can use it until it is committed.
    pub fn target(url: &str) -> Result<Self, StoreError> {
        let end = Self::begin(url, Schema::Migrate, "BEGIN")?;
        let require_empty = || match end.count("roots")? {
            0 => Ok(()),
            _ => Err(occupied("the PostgreSQL database holds data")),
        };
        // First without the locks, which would hold up a server that uses it.
        require_empty()?;
        let tables: Vec<_> = end.tables()?.iter().map(|table| quoted(table)).collect();
        end.execute(&format!("LOCK TABLE {}", tables.join(", ")))?;
        require_empty().map(|()| end)
    }

    fn begin(url: &str, schema: Schema, begin: &str) -> Result<Self, StoreError> {
        let runtime = Handle::current();
        let client = runtime.block_on(async { Postgres::open(url, "paraf", schema).await?.writer.get().await })?;
        let end = Self { client, runtime };
        end.execute(&format!("{begin}; {SETTINGS}")).map(|()| end)
    }

    fn rows(&self, query: &str) -> Result<Vec<tokio_postgres::Row>, StoreError> {
        Ok(self.runtime.block_on(self.client.query_typed(query, &[]))?)
    }

    fn number(&self, query: &str) -> Result<i64, StoreError> {
        Ok(self.rows(query)?.first().and_then(|row| row.get(0)).unwrap_or_default())
    }

    /// The table's columns that a sequence numbers, each with that sequence.
    fn sequences(&self, table: &str) -> Result<Vec<(String, String)>, StoreError> {
        let query = "SELECT attname::text, pg_get_serial_sequence($1, attname) FROM pg_attribute \
                     WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped";
        let rows = self.runtime.block_on(self.client.query_typed(query, &[(&quoted(table), Type::TEXT)]))?;
        Ok(rows.iter().filter_map(|row| Some((row.get(0), row.get::<_, Option<_>>(1)?))).collect())
    }
}

impl End for PostgresEnd {
    fn tables(&self) -> Result<Vec<String>, StoreError> {
        let own = "SELECT tablename::text FROM pg_tables WHERE schemaname = 'paraf' AND tablename <> 'migrations' \
                   ORDER BY tablename";
        Ok(self.rows(own)?.iter().map(|row| row.get(0)).collect())
    }

    fn count(&self, table: &str) -> Result<u64, StoreError> {
        self.number(&format!("SELECT count(*) FROM {}", quoted(table))).map(i64::cast_unsigned)
    }

    fn scan(&self, table: &Shape, each: Each<'_>) -> Result<(), StoreError> {
        let copy = format!("COPY {} ({}) TO STDOUT (FORMAT binary)", quoted(&table.name), table.column_list());
        let mut rows =
            pin!(BinaryCopyOutStream::new(self.runtime.block_on(self.client.copy_out(&copy))?, &types(table)));
        while let Some(row) = self.runtime.block_on(rows.try_next())? {
            let cell = |(index, (_, kind)): (usize, &(String, Kind))| {
                let cell = match kind {
                    Kind::Int => row.try_get::<Option<_>>(index)?.map(Cell::Int),
                    Kind::Text => row.try_get::<Option<&str>>(index)?.map(|text| Cell::Text(text.into())),
                    Kind::Bytes => row.try_get::<Option<_>>(index)?.map(Cell::Bytes),
                };
                Ok(cell.unwrap_or(Cell::Null))
            };
            each(table.columns.iter().enumerate().map(cell).collect::<Result<_, StoreError>>()?)?;
        }
        Ok(())
    }

    fn insert(&self, table: &Shape, rows: &[Vec<Cell>]) -> Result<(), StoreError> {
        let copy = format!("COPY {} ({}) FROM STDIN (FORMAT binary)", quoted(&table.name), table.column_list());
        self.runtime.block_on(async {
            let mut writer = pin!(BinaryCopyInWriter::new(self.client.copy_in(&copy).await?, &types(table)));
            for row in rows {
                let values = row.iter().zip(&table.columns).map(|(cell, (_, kind))| match kind {
                    Kind::Int => Box::new(cell.int()) as Box<dyn ToSql + Sync>,
                    Kind::Text => Box::new(cell.text()),
                    Kind::Bytes => Box::new(cell.bytes()),
                });
                writer.as_mut().write_raw(values).await?;
            }
            Ok(writer.finish().await.map(drop)?)
        })
    }

    fn execute(&self, statement: &str) -> Result<(), StoreError> {
        Ok(self.runtime.block_on(self.client.batch_execute(statement))?)
    }

    fn counter(&self, table: &str) -> Result<i64, StoreError> {
        let last = |(_, sequence): (_, String)| {
            self.number(&format!("SELECT last_value - (NOT is_called)::int FROM {sequence}"))
        };
        self.sequences(table)?.into_iter().map(last).try_fold(0, |highest, last| Ok(last?.max(highest)))
    }

    fn set_counter(&self, table: &str, at_least: i64) -> Result<(), StoreError> {
        self.sequences(table)?.into_iter().try_for_each(|(column, sequence)| {
            let highest = self.number(&format!("SELECT max({})::bigint FROM {}", quoted(&column), quoted(table)))?;
            self.execute(&format!("ALTER SEQUENCE {sequence} RESTART WITH {}", highest.max(at_least) + 1))
        })
    }

    fn commit(&mut self) -> Result<(), StoreError> {
        self.execute("COMMIT")
    }

    fn publish(self: Box<Self>) -> Result<(), StoreError> {
        Ok(())
    }
}

fn types(table: &Shape) -> Vec<Type> {
    let of = |(_, kind): &(_, Kind)| match kind {
        Kind::Int => Type::INT8,
        Kind::Text => Type::TEXT,
        Kind::Bytes => Type::BYTEA,
    };
    table.columns.iter().map(of).collect()
}
