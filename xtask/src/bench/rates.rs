//! The five workloads and the start, on an empty database.

use anyhow::Result;
use paraf_testkit::Backend;

use super::Bench;
use super::chart::Bar;
use super::load::{CLIENTS, Figures, Workload};
use super::paraf::Paraf;
use super::report::Target::{AtMost, RatioAtLeast, RatioAtMost};
use super::report::{Table, Unit};

pub const PEER: &str = "Camunda";
pub const TIMES_THE_PEER: f64 = 20.0;
pub const MOST_MEGABYTES: f64 = 100.0;

/// One engine on one workload.
#[derive(Clone, Copy)]
pub struct Measured {
    pub crowd: Figures,
    pub failed_fetches: u64,
    lone_median_ms: f64,
    bytes_per_instance: f64,
    peak_megabytes: Option<f64>,
}

impl Measured {
    /// `bytes` hold the instances of these runs, and `earlier` ones.
    pub fn of(crowd: Figures, alone: Figures, earlier: u64, bytes: f64, peak_megabytes: Option<f64>) -> Self {
        Self {
            crowd,
            failed_fetches: crowd.failed_fetches + alone.failed_fetches,
            lone_median_ms: alone.p50_ms,
            bytes_per_instance: bytes / (earlier + crowd.instances + alone.instances) as f64,
            peak_megabytes,
        }
    }
}

pub(super) fn measure(bench: &Bench, backend: Backend, table: &mut Table) -> Result<()> {
    for &workload in &bench.options.workloads {
        let (own, peer) = (on_empty(bench, backend, workload)?, bench.peer.on(workload));
        let mut compare = |measure, figure: fn(Measured) -> f64, unit, target| {
            let row = table.row(format!("`{workload}`: {measure}"), figure(own), unit);
            row.beside(PEER, peer.map(figure)).target(target);
        };
        compare("instances", |it| it.crowd.instances_per_s, Unit::PerSecond, RatioAtLeast(TIMES_THE_PEER));
        compare("p99", |it| it.crowd.p99_ms, Unit::Milliseconds, RatioAtMost(0.1));
        compare("one client's median", |it| it.lone_median_ms, Unit::Milliseconds, RatioAtMost(0.2));
        compare("stored per instance", |it| it.bytes_per_instance, Unit::Bytes, RatioAtMost(0.2));
        if let Some(peak) = own.peak_megabytes {
            let row = table.row(format!("`{workload}`: peak memory"), peak, Unit::Megabytes);
            row.beside(PEER, peer.and_then(|peer| peer.peak_megabytes)).target(AtMost(MOST_MEGABYTES));
        }
        failed_fetches(table, workload, own.failed_fetches);
    }
    Ok(())
}

/// Any other failed request ends its part.
pub fn failed_fetches(table: &mut Table, workload: Workload, count: u64) {
    if workload == Workload::Workers {
        table.row(format!("`{workload}`: failed fetches"), count as f64, Unit::Count).target(AtMost(0.0));
    }
}

/// Measured once, by the first part that needs it.
pub(super) fn on_empty(bench: &Bench, backend: Backend, workload: Workload) -> Result<Measured> {
    if let Some(&(.., known)) = bench.empty.borrow().iter().find(|known| (known.0, known.1) == (backend, workload)) {
        return Ok(known);
    }
    let paraf = Paraf::start(bench, backend);
    bench.settle();
    let (crowd, alone) = (paraf.load().runs(bench.options, workload, CLIENTS)?, paraf.load().alone(workload)?);
    let peak = paraf.peak_megabytes();
    let measured = Measured::of(crowd, alone, 0, paraf.stored_bytes()?, peak);
    bench.empty.borrow_mut().push((backend, workload, measured));
    Ok(measured)
}

pub(super) fn bars(bench: &Bench) -> Vec<Bar> {
    let bar = |&(backend, workload, own): &(Backend, Workload, Measured)| {
        let ratio = own.crowd.instances_per_s / bench.peer.on(workload)?.crowd.instances_per_s;
        Some(Bar { workload, backend, ratio })
    };
    bench.empty.borrow().iter().filter_map(bar).collect()
}

pub(super) fn start(bench: &Bench, backend: Backend, table: &mut Table) -> Result<()> {
    time_to_ready(bench, &mut Paraf::start(bench, backend), table)
}

pub(super) fn time_to_ready(bench: &Bench, paraf: &mut Paraf, table: &mut Table) -> Result<()> {
    let row = table.row("From start to ready", paraf.start_milliseconds()?, Unit::Milliseconds);
    row.beside(PEER, bench.peer.start_milliseconds).target(RatioAtMost(0.05));
    Ok(())
}

pub fn peak_memory(table: &mut Table, measure: &str, peak: Option<f64>, most: f64) {
    if let Some(peak) = peak {
        table.row(measure, peak, Unit::Megabytes).target(AtMost(most));
    }
}
