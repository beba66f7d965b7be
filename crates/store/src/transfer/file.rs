//! A SQLite file as an end of a copy. A new one has another name until it is complete.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, params_from_iter};
use tempfile::TempPath;

use super::{Each, End, Shape, Source, occupied, quoted};
use crate::cell::Kind;
use crate::migrations::{self, Schema};
use crate::sqlite::{APPLICATION_ID, connect, owned, pragma, prepare};
use crate::{Cell, StoreError};

pub(super) struct FileEnd {
    connection: Connection,
    /// For a target: where it is written, and the name that it is to get.
    new: Option<(TempPath, PathBuf)>,
}

impl FileEnd {
    /// In WAL mode a reader keeps its snapshot and holds up no writer.
    pub fn source(path: &Path, access: Source) -> Result<Self, StoreError> {
        let unusable = |why: &str| StoreError::Unusable(format!("cannot read {}: {why}", path.display()));
        if !path.is_file() {
            return Err(unusable("there is no such file"));
        }
        let begin = || {
            let connection = Connection::open(path)?;
            connection.busy_timeout(Duration::from_secs(if access == Source::Live { 5 } else { 0 }))?;
            connection.execute_batch(match access {
                Source::Live => "BEGIN",
                Source::Stopped => "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE",
            })?;
            Ok((pragma(&connection, "application_id")?, pragma(&connection, "user_version")?, connection))
        };
        let (application, version, connection) =
            begin().map_err(|error: rusqlite::Error| match error.sqlite_error_code() {
                Some(ErrorCode::DatabaseBusy) => unusable("a server still has it open; stop that first"),
                _ => unusable(&error.to_string()),
            })?;
        if application != APPLICATION_ID {
            return Err(unusable("it is not a Paraf database"));
        }
        migrations::pending(version, Schema::AsItIs)?;
        Ok(Self { connection, new: None })
    }

    /// With the path at which it is written. Only its owner may read it.
    pub fn target(path: &Path) -> Result<(Self, String), StoreError> {
        let path = std::path::absolute(path).map_err(|error| unwritable(path, error))?;
        // SQLite would take the log of an earlier database for the new one's.
        for taken in [path.clone(), format!("{}-wal", path.display()).into()] {
            if taken.symlink_metadata().is_ok() {
                return Err(occupied(format_args!("{} exists", taken.display())));
            }
        }
        let (folder, name) = (path.parent().unwrap_or(&path), path.file_name().unwrap_or_default().to_string_lossy());
        let partial = tempfile::Builder::new().prefix(&format!("{name}.partial-")).tempfile_in(folder);
        let partial = partial.map_err(|error| unwritable(&path, error))?.into_temp_path();
        let connection = prepare(&partial, Schema::Migrate)?;
        // A log would hold the whole copy a second time.
        connection.execute_batch("PRAGMA journal_mode = DELETE; BEGIN IMMEDIATE")?;
        let location = partial.display().to_string();
        Ok((Self { connection, new: Some((partial, path)) }, location))
    }

    pub fn shapes(&self) -> Result<Vec<Shape>, StoreError> {
        let mut columns = self.connection.prepare("SELECT name, type FROM pragma_table_info(?) ORDER BY cid")?;
        let column = |row: &rusqlite::Row<'_>| {
            let kind = match row.get::<_, String>(1)?.as_str() {
                "TEXT" => Kind::Text,
                "BLOB" => Kind::Bytes,
                _ => Kind::Int,
            };
            Ok((row.get(0)?, kind))
        };
        let shape =
            |name: String| Ok(Shape { columns: columns.query_map([&name], column)?.collect::<Result<_, _>>()?, name });
        self.tables()?.into_iter().map(shape).collect()
    }

    fn counts_itself(&self, table: &str) -> Result<bool, StoreError> {
        let found = "SELECT 1 FROM sqlite_schema WHERE name = ? AND instr(upper(sql), 'AUTOINCREMENT')";
        Ok(self.connection.prepare(found)?.exists([table])?)
    }
}

impl End for FileEnd {
    fn tables(&self) -> Result<Vec<String>, StoreError> {
        let own = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name";
        Ok(self.connection.prepare(own)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    fn count(&self, table: &str) -> Result<u64, StoreError> {
        let count = format!("SELECT count(*) FROM {}", quoted(table));
        Ok(self.connection.query_row(&count, [], |row| row.get::<_, i64>(0))?.cast_unsigned())
    }

    fn scan(&self, table: &Shape, each: Each<'_>) -> Result<(), StoreError> {
        let mut select =
            self.connection.prepare(&format!("SELECT {} FROM {}", table.column_list(), quoted(&table.name)))?;
        let mut rows =
            select.query_map([], |row| (0..table.columns.len()).map(|n| owned(row.get_ref(n)?)).collect())?;
        rows.try_for_each(|row| each(row?))
    }

    fn insert(&self, table: &Shape, rows: &[Vec<Cell>]) -> Result<(), StoreError> {
        let (name, columns, values) =
            (quoted(&table.name), table.column_list(), vec!["?"; table.columns.len()].join(", "));
        let mut insert = self.connection.prepare(&format!("INSERT INTO {name} ({columns}) VALUES ({values})"))?;
        Ok(rows.iter().try_for_each(|row| insert.execute(params_from_iter(row)).map(drop))?)
    }

    fn execute(&self, statement: &str) -> Result<(), StoreError> {
        Ok(self.connection.execute_batch(statement)?)
    }

    fn counter(&self, table: &str) -> Result<i64, StoreError> {
        let last = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = ?";
        Ok(if self.counts_itself(table)? { self.connection.query_row(last, [table], |row| row.get(0))? } else { 0 })
    }

    fn set_counter(&self, table: &str, at_least: i64) -> Result<(), StoreError> {
        if self.counts_itself(table)? && self.counter(table)? < at_least {
            self.connection.execute("DELETE FROM sqlite_sequence WHERE name = ?", [table])?;
            self.connection.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (?, ?)", (table, at_least))?;
        }
        Ok(())
    }

    fn commit(&mut self) -> Result<(), StoreError> {
        self.execute("COMMIT")
    }

    fn publish(self: Box<Self>) -> Result<(), StoreError> {
        let Self { connection, new: Some((partial, path)) } = *self else { return Ok(()) };
        drop(connection);
        // Opening it as a store has put it in WAL mode, in which it could not be read from a read-only disk.
        connect(&partial)?.execute_batch("PRAGMA journal_mode = DELETE")?;
        partial.persist_noclobber(&path).map_err(|failure| unwritable(&path, failure.error))?;
        if cfg!(unix) {
            let folder = File::open(path.parent().unwrap_or(&path));
            folder.and_then(|folder| folder.sync_all()).map_err(|error| unwritable(&path, error))?;
        }
        Ok(())
    }
}

fn unwritable(path: &Path, error: std::io::Error) -> StoreError {
    StoreError::Unusable(format!("cannot write {}: {error}", path.display()))
}
