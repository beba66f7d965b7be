//! Times each feature at two sizes, ten times apart, to find what grows faster than its input.

mod approvals;
mod delivery;
mod http;
mod instances;
mod models;
mod processes;
mod stage;
mod xml;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use paraf_testkit::Backend;

use crate::programs;
use stage::{Measure, Stage};

const TIMES: usize = 10;

/// A name, the large size, what the size counts, and the steps to take at a size.
type Case = (&'static str, usize, &'static str, fn(&mut Stage, usize) -> Result<()>);

const CASES: &[Case] = &[
    ("model", 1_000, "elements", models::large),
    ("table", 10_000, "rules", models::table),
    ("nesting", 100, "levels", models::nesting),
    ("variables", 1_000_000, "bytes", processes::variables),
    ("scripts", 2_000, "instances", processes::scripts),
    ("loops", 5_000, "items", processes::loops),
    ("signal", 100_000, "instances", instances::signal),
    ("migration", 20_000, "instances", instances::migration),
    ("cleanup", 20_000, "instances", instances::cleanup),
    ("import", 50_000, "users", approvals::import),
    ("directory", 100_000, "open tasks", approvals::directory),
    ("audit", 10_000, "requests", approvals::audit),
    ("document", 10_000, "lines", approvals::document),
    ("webhook", 30_000, "events", delivery::webhook),
    ("kafka", 60_000, "events", delivery::kafka),
];
/// It needs Java and Maven for its broker.
const OPTIONAL: &str = "kafka";

#[derive(Args)]
pub struct Options {
    /// The features to time [default: all but kafka]
    #[arg(value_parser = CASES.iter().map(|case| case.0).collect::<Vec<_>>())]
    features: Vec<String>,

    /// A paraf binary that is already built [default: a release build of this workspace]
    #[arg(long, value_name = "FILE")]
    paraf: Option<PathBuf>,

    /// Divide all sizes by this
    #[arg(long, default_value_t = 1, value_name = "FACTOR", value_parser = clap::value_parser!(u16).range(1..))]
    shrink: u16,

    /// Only this database [default: both]
    #[arg(long)]
    database: Option<Kind>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Sqlite,
    Postgres,
}

pub fn run(options: &Options) -> Result<()> {
    let binary = options.paraf.clone().map_or_else(|| programs::release("paraf", "paraf"), Ok)?;
    let backends: &[_] = match options.database {
        Some(Kind::Sqlite) => &[Backend::Sqlite],
        Some(Kind::Postgres) => &[Backend::Postgres],
        None => &[Backend::Sqlite, Backend::Postgres],
    };
    let chosen = |name: &str| match &options.features[..] {
        [] => name != OPTIONAL,
        named => named.iter().any(|it| it == name),
    };
    println!("| Feature | Step | Database | Size | At a tenth | At that size | Growth per unit | CPU | Peak memory |");
    println!("|---|---|---|--:|--:|--:|--:|--:|--:|");
    for &(name, size, unit, steps) in CASES.iter().filter(|case| chosen(case.0)) {
        let small = (size / TIMES / usize::from(options.shrink)).max(1);
        for &backend in backends {
            let measure = |size| {
                let mut stage = Stage::new(&binary, backend)?;
                steps(&mut stage, size).with_context(|| format!("{name} with {size} {unit} on {backend:?}"))?;
                anyhow::Ok(stage.measures)
            };
            let (few, many) = (measure(small)?, measure(small * TIMES)?);
            ensure!(few.len() == many.len(), "{name} took other steps at the two sizes");
            for (few, many) in few.iter().zip(&many) {
                println!(
                    "| {name} | {} | {backend:?} | {} {unit} | {} |",
                    many.step,
                    small * TIMES,
                    figures(few, many)
                );
            }
        }
    }
    println!("\nA growth of 1 is linear. CPU and memory are Paraf's at the full size, without PostgreSQL's.");
    Ok(())
}

fn figures(few: &Measure, many: &Measure) -> String {
    let [few, time, cpu] = [few.time, many.time, many.cpu].map(|time| time.as_secs_f64() * 1000.0);
    let growth = time / few / TIMES as f64;
    format!("{few:.1} ms | {time:.1} ms | {growth:.2} | {cpu:.0} ms | {} MB", many.peak_bytes / 1_000_000)
}
