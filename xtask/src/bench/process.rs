//! What is measured in the same way for both engines: memory, stored bytes and the time to be ready.

use std::fs;
use std::time::Instant;

use anyhow::{Context, Result};
use paraf_testkit::{Server, sql};

use super::callers::{Caller, milliseconds};

/// The highest resident size since it started. Known on Linux only.
pub fn peak_megabytes(server: &Server) -> Option<f64> {
    megabytes(server, "VmHWM:")
}

pub fn resident_megabytes(server: &Server) -> Option<f64> {
    megabytes(server, "VmRSS:")
}

fn megabytes(server: &Server, label: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{}/status", server.pid())).ok()?;
    let kibibytes: f64 = status.split_once(label)?.1.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024.0 / 1e6)
}

/// All tables with their indexes, once dead rows are gone.
pub fn postgres_bytes(database: &str) -> Result<f64> {
    let tables = sql(database, "SELECT string_agg(relid::regclass::text, ', ') FROM pg_stat_user_tables");
    sql(database, &format!("VACUUM FULL {tables}"));
    let total = sql(database, "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables");
    total.parse().context("cannot read the size of the database")
}

/// The same, of a file that no server has open.
pub fn sqlite_bytes(file: &str) -> Result<f64> {
    let connection = rusqlite::Connection::open(file)?;
    connection.execute_batch("VACUUM")?;
    Ok(connection
        .query_row("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", [], |row| row.get(0))?)
}

/// A server is ready once it has answered a query. Gives the milliseconds that this took.
pub fn time_start(authorization: Option<&str>, start: impl FnOnce() -> Result<Server>) -> Result<(Server, f64)> {
    let began = Instant::now();
    let server = start()?;
    Caller::of(&server)?.get(authorization, "/engine-rest/process-definition/count")?;
    Ok((server, milliseconds(began.elapsed())))
}
