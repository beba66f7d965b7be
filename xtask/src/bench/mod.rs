//! The benchmark: each engine alone, on one PostgreSQL, under the same driver. `bench/README.md` gives the method.

mod callers;
mod camunda;
mod chart;
mod instances;
mod large;
mod lists;
mod load;
mod orders;
mod organisation;
mod overload;
mod paraf;
mod process;
mod rates;
mod report;
mod timers;

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum, value_parser};
use paraf_testkit::{Backend, Postgres};

use self::camunda::Peer;
use self::load::Workload;
use self::rates::Measured;
use self::report::Table;
use crate::programs;

#[derive(Args)]
pub struct Options {
    /// What to measure [default: all]
    parts: Vec<Part>,
    /// The workloads of `rates` and `large`
    #[arg(long, value_delimiter = ',', default_values_t = Workload::value_variants().to_vec())]
    workloads: Vec<Workload>,
    /// The length of one run
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..))]
    seconds: u32,
    /// Runs of each workload; the median is reported
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    runs: u32,
    /// How long Camunda warms up on each of the five workloads
    #[arg(long, default_value_t = 30, value_name = "SECONDS")]
    warm_up: u32,
    /// How long `overload` floods the server
    #[arg(long, default_value_t = 30, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    soak: u32,
    /// Divide the numbers of users, timers and stored instances by this
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = value_parser!(u64).range(1..=100))]
    shrink: u64,
    /// Leave Camunda out
    #[arg(long)]
    no_peer: bool,
    /// Measure Paraf on one database only, or leave Paraf out
    #[arg(long)]
    only: Option<Only>,
    /// Measure this binary, and build none
    #[arg(long, value_name = "FILE")]
    paraf: Option<PathBuf>,
    /// Draw the ratios of `rates` into this SVG file
    #[arg(long, value_name = "FILE", conflicts_with = "no_peer")]
    chart: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// The five workloads: rate, latency, stored bytes and memory
    Rates,
    /// From start to ready
    Start,
    /// Governed purchase orders
    Orders,
    /// Timers that are due at once
    Timers,
    /// Ten times what the server can take
    Overload,
    /// Lists, look-ups, rates, memory and start on a large database
    Large,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Only {
    Sqlite,
    Postgres,
    Peer,
}

impl Options {
    fn has(&self, part: Part) -> bool {
        self.parts.is_empty() || self.parts.contains(&part)
    }

    fn backends(&self) -> &[Backend] {
        match self.only {
            None => &[Backend::Postgres, Backend::Sqlite],
            Some(Only::Postgres) => &[Backend::Postgres],
            Some(Only::Sqlite) => &[Backend::Sqlite],
            Some(Only::Peer) => &[],
        }
    }
}

struct Bench<'a> {
    options: &'a Options,
    driver: PathBuf,
    /// Empty where Paraf is left out.
    paraf: PathBuf,
    postgres: Postgres,
    peer: Peer,
    /// Paraf on an empty database, with which later parts compare.
    empty: RefCell<Vec<(Backend, Workload, Measured)>>,
}

pub fn run(options: &Options) -> Result<()> {
    let backends = options.backends();
    ensure!(!(options.no_peer && backends.is_empty()), "--no-peer with --only peer leaves nothing to measure");
    ensure!(options.chart.is_none() || options.has(Part::Rates), "--chart needs the part `rates`");

    // Everything is built first, so that a broken build costs no measuring time.
    let driver = programs::release("paraf-load", "load")?;
    let paraf = match &options.paraf {
        Some(file) => file.canonicalize().with_context(|| format!("cannot find {}", file.display()))?,
        None if backends.is_empty() => PathBuf::new(),
        None => programs::release("paraf", "paraf")?,
    };
    let jar = (!options.no_peer).then(programs::peer).transpose()?;

    let (began, postgres) = (Instant::now(), Postgres::start_with(&[("shared_buffers", "1GB")]));
    let (cores, version) = (std::thread::available_parallelism()?, postgres.administer("SHOW server_version"));
    println!("Runs: {} of {} s each. Cores: {cores}. PostgreSQL {version}.\n", options.runs, options.seconds);
    let mut bench = Bench { options, driver, paraf, postgres, peer: Peer::default(), empty: RefCell::default() };
    let mut completed = true;
    if let Some(jar) = jar {
        let mut peer = Peer::default();
        completed &= Table::print(crate::peer::NAME, |table| peer.measure(&bench, &jar, table));
        bench.peer = peer;
    }
    for &part in Part::value_variants().iter().filter(|&&part| options.has(part)) {
        for &backend in backends {
            completed &= bench.part(part, backend);
        }
        if let Some(file) = options.chart.as_ref().filter(|_| part == Part::Rates) {
            let written = fs::write(file, chart::draw(&rates::bars(&bench)));
            completed &= written.inspect_err(|error| eprintln!("cannot write {}: {error}", file.display())).is_ok();
        }
    }
    println!("It took {:.1} minutes.", began.elapsed().as_secs_f64() / 60.0);
    ensure!(completed, "something failed, as the tables say");
    Ok(())
}

type Measure = fn(&Bench<'_>, Backend, &mut Table) -> Result<()>;

impl Bench<'_> {
    /// Says whether nothing failed.
    fn part(&self, part: Part, backend: Backend) -> bool {
        let (title, measure): (_, Measure) = match part {
            Part::Rates => ("Workloads", rates::measure),
            Part::Start => ("Start", rates::start),
            Part::Orders => ("Governed purchase orders", orders::measure),
            Part::Timers => ("Timers", timers::measure),
            Part::Overload => ("Overload", overload::measure),
            Part::Large => ("A large database", large::measure),
        };
        Table::print(&format!("{title}: Paraf on {}", paraf::name(backend)), |table| measure(self, backend, table))
    }

    /// So that nobody pays for writing out what came before.
    fn settle(&self) {
        self.postgres.administer("CHECKPOINT");
    }
}
