//! A large database, filled once through the API. Its lists are timed at a tenth of the size too.

use std::sync::Mutex;
use std::time::Instant;

use anyhow::Result;
use paraf_testkit::Backend;

use super::callers::{Caller, for_all, scatter, text};
use super::lists::{self, Sample};
use super::load::CLIENTS;
use super::orders::{self, Order};
use super::organisation::Organisation;
use super::paraf::{Paraf, admin};
use super::rates::{failed_fetches, on_empty, peak_memory, time_to_ready};
use super::report::{Table, Target, Unit, number};
use super::{Bench, instances};

/// That many wait, and as many have finished.
const INSTANCES: u64 = 1_000_000;
const MOST_MEGABYTES: f64 = 250.0;
/// The database grows in rounds that are all alike. Each adds this many instances of both kinds.
const ROUND: u64 = 100;
/// The numbers of finished instances begin here.
const FINISHED: u64 = 1 << 31;

pub(super) fn measure(bench: &Bench, backend: Backend, table: &mut Table) -> Result<()> {
    let options = bench.options;
    let empty = options.workloads.iter().map(|&workload| Ok((workload, on_empty(bench, backend, workload)?)));
    let empty = empty.collect::<Result<Vec<_>>>()?;

    let mut paraf = Paraf::start(bench, backend);
    let mut stock = Stock { organisation: orders::prepare(bench, &paraf)?, rounds: 0, samples: Vec::new() };
    paraf.deploy(&["waiting.bpmn", "carrier.dmn", "straight.bpmn"])?;
    let rounds = INSTANCES / options.shrink / ROUND;
    stock.grow(&paraf, rounds / 10)?;
    bench.settle();
    let small = lists::time_all(&mut paraf, &stock.organisation, &stock.samples)?;

    // A new process for each phase, so that each has a peak of its own.
    paraf.restart()?;
    stock.grow(&paraf, rounds)?;
    let size = number((rounds * ROUND) as f64);
    let filling = format!("Peak memory while filling to {size} waiting and {size} finished instances");
    peak_memory(table, &filling, paraf.peak_megabytes(), MOST_MEGABYTES);
    bench.settle();
    time_to_ready(bench, &mut paraf, table)?;

    let full = lists::time_all(&mut paraf, &stock.organisation, &stock.samples)?;
    lists::compare(&small, &full, table);
    peak_memory(table, "Peak memory while listing", full.peak_megabytes, MOST_MEGABYTES);

    paraf.restart()?;
    for (workload, empty) in empty {
        bench.settle();
        let figures = paraf.load().runs(options, workload, CLIENTS)?;
        let row = table.row(format!("`{workload}`: instances"), figures.instances_per_s, Unit::PerSecond);
        row.beside("empty", Some(empty.crowd.instances_per_s)).target(Target::RatioAtLeast(0.75));
        failed_fetches(table, workload, figures.failed_fetches);
    }
    peak_memory(table, "Peak memory under the workloads", paraf.peak_megabytes(), MOST_MEGABYTES);
    Ok(())
}

struct Stock {
    organisation: Organisation,
    rounds: u64,
    samples: Vec<Sample>,
}

impl Stock {
    /// Up to that number of rounds.
    fn grow(&mut self, paraf: &Paraf, rounds: u64) -> Result<()> {
        let (began, samples) = (Instant::now(), Mutex::new(Vec::new()));
        for_all(&paraf.server, self.rounds..rounds, |caller, round| {
            let sample = self.add_round(caller, round)?;
            samples.lock().expect("no client panics").extend(sample);
            Ok(())
        })?;
        self.rounds = rounds;
        self.samples.extend(samples.into_inner()?);
        eprintln!("Filled to {} waiting and finished instances in {:.1?}", rounds * ROUND, began.elapsed());
        paraf.expect_count("process-instance/count", rounds * ROUND)?;
        paraf.expect_count("history/process-instance/count?finished=true", rounds * ROUND)
    }

    /// Besides the instances, it adds a message to the inbox and a purchase order.
    fn add_round(&self, caller: &mut Caller, round: u64) -> Result<Option<Sample>> {
        let start = |caller: &mut Caller, process, number| {
            let parties = self.organisation.parties(scatter(number), 0);
            instances::start(caller, process, number, (&parties.centre, &parties.buyer))
        };
        let first = round * ROUND;
        let instance = start(caller, "review", first)?;
        let reviewed = start(caller, "review", FINISHED + first)?;
        let tasks = caller.get(admin(), &format!("/engine-rest/task?processInstanceId={reviewed}"))?;
        caller.post(admin(), &format!("/engine-rest/task/{}/complete", text(&tasks, "id")?), "{}")?;
        let cancelled = start(caller, "payment", FINISHED + first + 1)?;
        caller.post(admin(), &format!("/api/v1/instances/{cancelled}/cancel"), r#"{"reason":"Withdrawn"}"#)?;
        for place in 2..ROUND {
            start(caller, "straight", FINISHED + first + place)?;
        }
        for place in 1..ROUND {
            let process = match place {
                1..40 => "review",
                40..50 => "receipt",
                50..80 => "payment",
                80..99 => "shipping",
                _ => "faulty",
            };
            start(caller, process, first + place)?;
        }
        let message = format!(r#"{{"id":"M-{round}","name":"returned","businessKey":"RMA-{}"}}"#, scatter(round));
        caller.post(admin(), "/api/v1/inbox", &message)?;
        // A third each waits for its manager, waits for finance, and is approved.
        let (order, decisions) = (Order::numbered(&self.organisation, round), (round % 3) as usize);
        order.pass(caller, decisions, &format!("/api/v1/tasks?documentId={}", order.id))?;
        let (assigned, finished) = (first + 40, FINISHED + first + 2);
        Ok((decisions == 1).then_some(Sample { waiting: first, instance, assigned, finished, order: round }))
    }
}
