//! Paraf on a database of its own.

use std::fs;

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Client, Database, Server, sql, workspace_root};

use super::Bench;
use super::load::{Load, median};
use super::process::{peak_megabytes, postgres_bytes, sqlite_bytes, time_start};

static CREDENTIALS: LazyLock<String> =
    LazyLock::new(|| BASE64_STANDARD.encode(format!("{ADMIN_USER}:{ADMIN_PASSWORD}")));
static AUTHORIZATION: LazyLock<String> = LazyLock::new(|| format!("Basic {}", *CREDENTIALS));

pub struct Paraf<'a> {
    pub server: Server,
    bench: &'a Bench<'a>,
    name: String,
    database: String,
    /// The folder of a SQLite database.
    file: Option<Database>,
}

pub fn name(backend: Backend) -> &'static str {
    match backend {
        Backend::Postgres => "PostgreSQL",
        Backend::Sqlite => "SQLite",
    }
}

/// The administrator's `Authorization` header.
pub fn admin() -> Option<&'static str> {
    Some(&AUTHORIZATION)
}

impl<'a> Paraf<'a> {
    pub fn start(bench: &'a Bench, backend: Backend) -> Self {
        let file = (backend == Backend::Sqlite).then(|| Database::new(backend));
        let database = file.as_ref().map_or_else(|| bench.postgres.new_database(), |file| file.location().to_owned());
        let server = Server::start(&bench.paraf, &database, &[]);
        Self { server, bench, name: format!("Paraf on {}", name(backend)), database, file }
    }

    pub fn load(&self) -> Load<'_> {
        Load { driver: &self.bench.driver, server: &self.server, name: &self.name, credentials: Some(&CREDENTIALS) }
    }

    /// The administrator, for what is not timed.
    pub fn client(&self) -> Client {
        Client::basic(self.server.url(), ADMIN_USER, ADMIN_PASSWORD)
    }

    /// Deploys files of `bench/`.
    pub fn deploy(&self, names: &[&str]) -> Result<()> {
        let read = |&name| Ok((name, fs::read(workspace_root().join("bench").join(name))?));
        self.client().upload("/api/v1/deployments", &names.iter().map(read).collect::<Result<Vec<_>>>()?).ok();
        Ok(())
    }

    /// Fails unless one of Camunda's counts, such as `job/count`, is as expected.
    pub fn expect_count(&self, query: &str, expected: u64) -> Result<()> {
        let found = &self.client().get(&format!("/engine-rest/{query}")).ok()["count"];
        ensure!(found.as_u64() == Some(expected), "expected {expected} from {query}, got {found}");
        Ok(())
    }

    pub fn peak_megabytes(&self) -> Option<f64> {
        peak_megabytes(&self.server)
    }

    /// Kills it with whatever it was doing, and gives the milliseconds until a new process is ready.
    pub fn restart(&mut self) -> Result<f64> {
        self.server.kill();
        if self.file.is_none() {
            let others = "FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'";
            sql(&self.database, &format!("SELECT pg_terminate_backend(pid) {others} AND pid <> pg_backend_pid()"));
        }
        let (server, time) = time_start(admin(), || Ok(Server::start(&self.bench.paraf, &self.database, &[])))?;
        self.server = server;
        Ok(time)
    }

    pub fn start_milliseconds(&mut self) -> Result<f64> {
        Ok(median((0..self.bench.options.runs).map(|_| self.restart()).collect::<Result<_>>()?))
    }

    pub fn stored_bytes(mut self) -> Result<f64> {
        self.server.kill();
        if self.file.is_some() { sqlite_bytes(&self.database) } else { postgres_bytes(&self.database) }
    }
}

impl Drop for Paraf<'_> {
    fn drop(&mut self) {
        self.server.kill();
        // Otherwise autovacuum would work on it during the next measurement.
        if self.file.is_none() {
            self.bench.postgres.drop_database(&self.database);
        }
    }
}
