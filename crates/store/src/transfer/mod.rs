//! Copies a whole database from one snapshot into an empty one, table by table, and proves the copy.
//!
//! At least one end is a SQLite file, whose schema says what tables there are. Everything here blocks.

mod file;

use std::path::Path;

use paraf_kernel::chain::Digest;

use crate::cell::Kind;
use crate::postgres::PostgresEnd;
use crate::{Cell, StoreError, postgres_name};
use file::FileEnd;

/// What is held in memory between two writes, besides one row.
const CHUNK_BYTES: usize = 2 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// Servers may go on writing to it.
    Live,
    /// A SQLite file that no server has open, or can open until the copy is published.
    Stopped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Copying,
    Comparing,
}

/// In rows of all tables.
pub struct Progress<'a> {
    pub stage: Stage,
    pub table: &'a str,
    pub done: u64,
    pub total: u64,
}

/// A copy whose every table has the rows of its original. A file is removed again unless it is published.
pub struct Copied {
    pub tables: usize,
    pub rows: u64,
    /// Where it can be opened meanwhile.
    pub location: String,
    target: Box<dyn End>,
    _source: Box<dyn End>,
}

pub(crate) struct Shape {
    pub name: String,
    pub columns: Vec<(String, Kind)>,
}

pub(crate) type Each<'a> = &'a mut dyn FnMut(Vec<Cell>) -> Result<(), StoreError>;

/// A database within one transaction, which is rolled back if it is dropped.
pub(crate) trait End: Send {
    fn tables(&self) -> Result<Vec<String>, StoreError>;
    fn count(&self, table: &str) -> Result<u64, StoreError>;
    fn scan(&self, table: &Shape, each: Each<'_>) -> Result<(), StoreError>;
    fn insert(&self, table: &Shape, rows: &[Vec<Cell>]) -> Result<(), StoreError>;
    fn execute(&self, statement: &str) -> Result<(), StoreError>;
    /// The highest number that the database has given a row of the table by itself, or 0.
    fn counter(&self, table: &str) -> Result<i64, StoreError>;
    /// Has it go on after that number, and after every row's.
    fn set_counter(&self, table: &str, at_least: i64) -> Result<(), StoreError>;
    fn commit(&mut self) -> Result<(), StoreError>;
    fn publish(self: Box<Self>) -> Result<(), StoreError>;
}

/// How many rows, and the sum of their digests, which no order changes.
#[derive(Default, PartialEq)]
struct Tally(u64, u128);

/// Call it on a blocking thread of a Tokio runtime.
pub fn copy(from: &str, access: Source, to: &str, report: &mut dyn FnMut(Progress<'_>)) -> Result<Copied, StoreError> {
    let (source, mut target, shapes, location) = open(from, access, to)?;
    if source.count("roots")? == 0 {
        return Err(StoreError::Unusable("the source holds no Paraf data".to_owned()));
    }
    if source.tables()? != target.tables()? {
        return Err(StoreError::Unusable("the two databases do not have the same tables".to_owned()));
    }
    let total = shapes.iter().map(|table| source.count(&table.name)).sum::<Result<u64, _>>()?;
    let mut done = [0; 2];
    let mut advance = |stage: Stage, table: &Shape| {
        done[stage as usize] += 1;
        report(Progress { stage, table: &table.name, done: done[stage as usize], total });
    };
    let mut tallies = Vec::new();
    for table in &shapes {
        tallies.push(copy_table(&*source, &*target, table, &mut || advance(Stage::Copying, table))?);
    }
    for (table, original) in shapes.iter().zip(tallies) {
        let mut found = Tally::default();
        target.scan(table, &mut |row| {
            found.add(&row);
            advance(Stage::Comparing, table);
            Ok(())
        })?;
        if found != original {
            let (name, read, written) = (&table.name, original.0, found.0);
            let differs =
                format!("the copy of {name} differs from the original ({written} rows for {read}); none was kept");
            return Err(StoreError::Unusable(differs));
        }
    }
    target.commit()?;
    Ok(Copied { tables: shapes.len(), rows: total, location, target, _source: source })
}

impl Copied {
    /// Gives a file its name. Close all that was opened at [`Self::location`] first.
    pub fn publish(self) -> Result<(), StoreError> {
        self.target.publish()
    }
}

type Opened = (Box<dyn End>, Box<dyn End>, Vec<Shape>, String);

fn open(from: &str, access: Source, to: &str) -> Result<Opened, StoreError> {
    if [from, to].iter().any(|location| location.contains("://") && postgres_name(location).is_none()) {
        return Err(StoreError::Unusable("expected a file's path or a valid postgres:// URL".to_owned()));
    }
    let (is_from_server, is_to_server) = (from.contains("://"), to.contains("://"));
    if is_from_server && (is_to_server || access == Source::Stopped) {
        return Err(StoreError::Unusable("the source must be a SQLite file".to_owned()));
    }
    let file = (!is_from_server).then(|| FileEnd::source(Path::new(from), access)).transpose()?;
    match file {
        Some(file) if is_to_server => {
            let shapes = file.shapes()?;
            Ok((Box::new(file), Box::new(PostgresEnd::target(to)?), shapes, to.to_owned()))
        }
        _ => {
            let source: Box<dyn End> = match file {
                Some(file) => Box::new(file),
                None => Box::new(PostgresEnd::source(from)?),
            };
            let (target, location) = FileEnd::target(Path::new(to))?;
            let shapes = target.shapes()?;
            Ok((source, Box::new(target), shapes, location))
        }
    }
}

fn copy_table(
    source: &dyn End,
    target: &dyn End,
    table: &Shape,
    advance: &mut dyn FnMut(),
) -> Result<Tally, StoreError> {
    // Rows that a migration has put there come with the source's.
    if target.count(&table.name)? > 0 {
        target.execute(&format!("DELETE FROM {}", quoted(&table.name)))?;
    }
    let (mut tally, mut chunk, mut bytes) = (Tally::default(), Vec::new(), 0);
    source.scan(table, &mut |row| {
        tally.add(&row);
        advance();
        bytes += row.iter().map(|cell| size_of::<Cell>() + cell.size()).sum::<usize>();
        chunk.push(row);
        if bytes < CHUNK_BYTES {
            return Ok(());
        }
        bytes = 0;
        target.insert(table, &std::mem::take(&mut chunk))
    })?;
    target.insert(table, &chunk)?;
    target.set_counter(&table.name, source.counter(&table.name)?).map(|()| tally)
}

impl Tally {
    fn add(&mut self, row: &[Cell]) {
        let numbers: Vec<_> = row.iter().map(|cell| cell.int().unwrap_or_default().to_be_bytes()).collect();
        let fields = row.iter().zip(&numbers).flat_map(|(cell, number)| -> [&[u8]; 2] {
            match cell {
                Cell::Null => [b"null", b""],
                Cell::Int(_) => [b"int", number],
                Cell::Text(text) => [b"text", text.as_bytes()],
                Cell::Bytes(bytes) => [b"bytes", bytes],
            }
        });
        let Digest(digest) = Digest::of_fields(&fields.collect::<Vec<_>>());
        let half = u128::from_be_bytes(*digest.first_chunk().expect("a digest has 32 bytes"));
        *self = Self(self.0 + 1, self.1.wrapping_add(half));
    }
}

impl Shape {
    pub fn column_list(&self) -> String {
        self.columns.iter().map(|(name, _)| quoted(name)).collect::<Vec<_>>().join(", ")
    }
}

pub(crate) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(crate) fn occupied(target: impl std::fmt::Display) -> StoreError {
    StoreError::Unusable(format!("{target}, and is never overwritten; nothing was changed"))
}
