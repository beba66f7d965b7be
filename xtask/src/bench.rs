//! The benchmark: each engine alone, on one PostgreSQL, under the same driver. `bench/README.md` gives the method.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use clap::{Args, ValueEnum, value_parser};
use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Database, Postgres, Server, sql};

use crate::load::{CLIENTS, Figures, Load, Workload};
use crate::report::{self, Row};
use crate::{peer, programs};

/// Camunda's workers contend for the same tasks, so fewer of them can be faster.
const FEW_CLIENTS: u32 = 4;
/// Long enough to give ANALYZE rows to look at.
const PRIMING_SECONDS: u32 = 3;

#[derive(Args)]
pub struct Options {
    /// What to measure
    #[arg(default_values_t = Workload::value_variants().to_vec())]
    workloads: Vec<Workload>,
    /// The length of one run
    #[arg(long, default_value_t = 15, value_parser = value_parser!(u32).range(1..))]
    seconds: u32,
    /// Runs of each workload; the median is reported
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    runs: u32,
    /// How long Camunda warms up on each of the five workloads
    #[arg(long, default_value_t = 30, value_name = "SECONDS")]
    warm_up: u32,
    /// Leave Camunda out
    #[arg(long)]
    no_peer: bool,
    /// Measure Paraf on one database only, or leave Paraf out
    #[arg(long)]
    only: Option<Only>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Only {
    Sqlite,
    Postgres,
    Peer,
}

pub fn run(options: &Options) -> Result<()> {
    let backends: &[Backend] = match options.only {
        None => &[Backend::Postgres, Backend::Sqlite],
        Some(Only::Postgres) => &[Backend::Postgres],
        Some(Only::Sqlite) => &[Backend::Sqlite],
        Some(Only::Peer) => &[],
    };
    anyhow::ensure!(!(options.no_peer && backends.is_empty()), "--no-peer with --only peer leaves nothing to measure");

    // Everything is built first, so that a broken build costs no measuring time.
    let driver = programs::release("paraf-load", "load")?;
    let paraf = (!backends.is_empty()).then(|| programs::release("paraf", "paraf")).transpose()?;
    let jar = (!options.no_peer).then(programs::peer).transpose()?;

    let bench = Bench { options, driver, postgres: Postgres::start_with(&[("shared_buffers", "1GB")]) };
    let mut rows = Vec::new();
    if let Some(jar) = jar {
        rows.extend(bench.peer(&jar)?);
    }
    if let Some(paraf) = paraf {
        for &backend in backends {
            for &workload in &options.workloads {
                rows.push(bench.paraf(&paraf, backend, workload)?);
            }
        }
    }
    print!("{}", report::table(&rows));
    println!(
        "\nRuns: {} of {} s each. Cores: {}. PostgreSQL {}.",
        options.runs,
        options.seconds,
        std::thread::available_parallelism()?,
        bench.postgres.administer("SHOW server_version")
    );
    Ok(())
}

struct Bench<'a> {
    options: &'a Options,
    driver: PathBuf,
    postgres: Postgres,
}

impl Bench<'_> {
    fn peer(&self, jar: &Path) -> Result<Vec<Row>> {
        let database = self.postgres.new_database();
        let server = peer::start(jar, &database)?;
        let load = Load { driver: &self.driver, server: &server, name: peer::NAME, credentials: None };
        if self.options.warm_up > 0 {
            let load = Load { name: "Warming up", ..load };
            for &workload in Workload::value_variants() {
                load.run(workload, self.options.warm_up, CLIENTS)?;
            }
        }
        let measure = |workload, clients| {
            peer::clear_history(&database);
            Load { name: "Priming", ..load }.run(workload, PRIMING_SECONDS, clients)?;
            sql(&database, "ANALYZE");
            self.measure(&load, workload, clients)
        };
        let mut rows = Vec::new();
        for &workload in &self.options.workloads {
            let mut best = measure(workload, CLIENTS)?;
            if workload == Workload::Workers {
                let few = measure(workload, FEW_CLIENTS)?;
                if few.figures.instances_per_s > best.figures.instances_per_s {
                    best = few;
                }
            }
            rows.push(best);
        }
        drop(server);
        self.postgres.drop_database(&database);
        Ok(rows)
    }

    fn paraf(&self, binary: &Path, backend: Backend, workload: Workload) -> Result<Row> {
        let credentials = BASE64_STANDARD.encode(format!("{ADMIN_USER}:{ADMIN_PASSWORD}"));
        let measure = |name: &str, database: &str| {
            let server = Server::start(binary, database, &[]);
            let load = Load { driver: &self.driver, server: &server, name, credentials: Some(&credentials) };
            self.measure(&load, workload, CLIENTS)
        };
        match backend {
            Backend::Sqlite => measure("Paraf on SQLite", Database::new(backend).location()),
            Backend::Postgres => {
                let database = self.postgres.new_database();
                let row = measure("Paraf on PostgreSQL", &database)?;
                // Otherwise autovacuum would work on it during the next measurement.
                self.postgres.drop_database(&database);
                Ok(row)
            }
        }
    }

    fn measure(&self, load: &Load, workload: Workload, clients: u32) -> Result<Row> {
        // Nobody pays for writing out what came before.
        self.postgres.administer("CHECKPOINT");
        let runs = (0..self.options.runs).map(|_| load.run(workload, self.options.seconds, clients));
        let figures = Figures::summary(&runs.collect::<Result<Vec<_>>>()?);
        let peak_kib = peak_resident_kib(load.server.pid());
        Ok(Row { workload, engine: load.name.to_owned(), clients, figures, peak_kib })
    }
}

/// Known on Linux only.
fn peak_resident_kib(pid: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}
