//! Camunda 7, the engine that Paraf is compared with.

use std::path::Path;
use std::process::Command;
use std::thread;

use anyhow::{Context, Result};
use paraf_testkit::{Postgres, Server, sql};

use crate::programs;

pub const NAME: &str = "Camunda 7.23";

/// Serves until this process is stopped.
pub fn serve() -> Result<()> {
    let jar = programs::peer()?;
    let database = Postgres::shared().new_database();
    let server = start(&jar, &database)?;
    println!("{NAME} is at {}/engine-rest, with no authentication.", server.url());
    println!("Its database is {database}. Ctrl-C stops both.");
    loop {
        thread::park();
    }
}

pub fn start(jar: &Path, database: &str) -> Result<Server> {
    let parts = database.strip_prefix("postgres://").and_then(|rest| rest.split_once('@'));
    let (user, location) = parts.context("expected a URL like postgres://USER@HOST/DATABASE")?;
    let mut java = Command::new("java");
    java.arg("-jar").arg(jar);
    java.arg(format!("--spring.datasource.url=jdbc:postgresql://{location}"));
    java.arg(format!("--spring.datasource.username={user}"));
    Ok(Server::spawn("Camunda", &mut java))
}

/// Empties the history tables. A fresh database would need a restart, and that would lose the JVM's warm-up.
pub fn clear_history(database: &str) {
    let tables = sql(database, "SELECT string_agg(tablename, ', ') FROM pg_tables WHERE tablename ~ '^act_hi_'");
    sql(database, &format!("TRUNCATE {tables}"));
}
