//! Camunda's figures, with which Paraf's are compared.

use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use paraf_testkit::{Server, sql};

use super::load::{CLIENTS, Load, Workload, median};
use super::process::{peak_megabytes, postgres_bytes, time_start};
use super::rates::Measured;
use super::report::{Table, Unit};
use super::{Bench, Part};
use crate::peer;

/// Camunda's workers contend for the same tasks, so fewer of them can be faster.
const FEW_CLIENTS: u32 = 4;
/// Long enough to give ANALYZE rows to look at.
const PRIMING_SECONDS: u32 = 3;

/// As far as it was measured.
#[derive(Default)]
pub struct Peer {
    workloads: Vec<(Workload, Measured)>,
    pub start_milliseconds: Option<f64>,
}

impl Peer {
    pub fn on(&self, workload: Workload) -> Option<Measured> {
        self.workloads.iter().find(|(measured, _)| *measured == workload).map(|&(_, figures)| figures)
    }

    /// Measures what the chosen parts compare with.
    pub(super) fn measure(&mut self, bench: &Bench, jar: &Path, table: &mut Table) -> Result<()> {
        let (options, database) = (bench.options, bench.postgres.new_database());
        let server = peer::start(jar, &database)?;
        let wanted = |workload: &&Workload| {
            options.has(Part::Rates) && options.workloads.contains(workload)
                || options.has(Part::Orders) && **workload == Workload::Approval
        };
        let workloads: Vec<_> = Workload::value_variants().iter().filter(wanted).collect();
        if options.warm_up > 0 && !workloads.is_empty() {
            let load = Load { driver: &bench.driver, server: &server, name: "Warming up", credentials: None };
            for &workload in Workload::value_variants() {
                load.run(workload, options.warm_up, CLIENTS)?;
            }
        }
        for &workload in workloads {
            let (clients, measured) = at_its_best(bench, &server, &database, workload)?;
            let figures = measured.crowd;
            table.row(format!("`{workload}`: instances, {clients} clients"), figures.instances_per_s, Unit::PerSecond);
            if workload == Workload::Workers {
                table.row("`workers`: failed fetches", measured.failed_fetches as f64, Unit::Count);
            }
            self.workloads.push((workload, measured));
        }
        drop(server);
        if options.has(Part::Start) || options.has(Part::Large) {
            let start = |_| Ok(time_start(None, || peer::start(jar, &database))?.1);
            let time = median((0..options.runs).map(start).collect::<Result<_>>()?);
            table.row("From start to ready", time, Unit::Milliseconds);
            self.start_milliseconds = Some(time);
        }
        bench.postgres.drop_database(&database);
        Ok(())
    }
}

/// With the number of clients.
fn at_its_best(bench: &Bench, server: &Server, database: &str, workload: Workload) -> Result<(u32, Measured)> {
    let load = Load { driver: &bench.driver, server, name: peer::NAME, credentials: None };
    let measure = |clients| -> Result<_> {
        peer::clear_history(database);
        let before = postgres_bytes(database)?;
        let priming = Load { name: "Priming", ..load }.run(workload, PRIMING_SECONDS, clients)?;
        sql(database, "ANALYZE");
        bench.settle();
        let (crowd, alone) = (load.runs(bench.options, workload, clients)?, load.alone(workload)?);
        let bytes = postgres_bytes(database)? - before;
        Ok((clients, Measured::of(crowd, alone, priming.instances, bytes, peak_megabytes(server))))
    };
    let many = measure(CLIENTS)?;
    let few = (workload == Workload::Workers).then(|| measure(FEW_CLIENTS)).transpose()?;
    Ok(few.filter(|few| few.1.crowd.instances_per_s > many.1.crowd.instances_per_s).unwrap_or(many))
}
