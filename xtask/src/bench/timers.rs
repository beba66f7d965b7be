//! Timers that are all due when a paused executor resumes, while a client goes on sending commands.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use paraf_testkit::Backend;

use super::Bench;
use super::callers::{Caller, for_all};
use super::instances::{self, NOBODY};
use super::load::Workload;
use super::paraf::{Paraf, admin};
use super::rates::{MOST_MEGABYTES, on_empty, peak_memory};
use super::report::{Table, Target, Unit, number};

const TIMERS: u64 = 100_000;
/// Between two commands.
const PAUSE: Duration = Duration::from_millis(5);
const COMMANDS_BETWEEN_LOOKS: u64 = 5;
const PATIENCE: Duration = Duration::from_secs(300);

pub(super) fn measure(bench: &Bench, backend: Backend, table: &mut Table) -> Result<()> {
    let (jobs, timers) = (on_empty(bench, backend, Workload::Jobs)?, TIMERS / bench.options.shrink);
    let mut paraf = Paraf::start(bench, backend);
    paraf.deploy(&["timer.bpmn", "straight.bpmn"])?;
    Caller::of(&paraf.server)?.post(admin(), "/api/v1/executor/pause", "{}")?;
    for_all(&paraf.server, 0..timers, |caller, number| instances::start(caller, "timer", number, NOBODY).map(drop))?;
    // Instances that have waited for a timer are in no cache.
    paraf.restart()?;
    paraf.expect_count("job/count", timers)?;
    bench.settle();

    let (mut operator, mut client) = (Caller::of(&paraf.server)?, Caller::of(&paraf.server)?);
    let began = Instant::now();
    operator.post(admin(), "/api/v1/executor/resume", "{}")?;
    for command in 0_u64.. {
        instances::start(&mut client, "straight", timers + command, NOBODY)?;
        if command.is_multiple_of(COMMANDS_BETWEEN_LOOKS)
            && operator.get(admin(), "/engine-rest/job?maxResults=1")? == "[]"
        {
            break;
        }
        ensure!(began.elapsed() < PATIENCE, "not every timer has fired after {PATIENCE:?}");
        thread::sleep(PAUSE);
    }
    let rate = timers as f64 / began.elapsed().as_secs_f64();
    let peak = paraf.peak_megabytes();
    paraf.expect_count("history/process-instance/count?processDefinitionKey=timer&completed=true", timers)?;

    table
        .row(format!("{} timers fired", number(timers as f64)), rate, Unit::PerSecond)
        .beside("`jobs`", Some(jobs.crowd.instances_per_s))
        .target(Target::RatioAtLeast(1.0));
    let served = number(client.latencies.count() as f64);
    for (name, percent) in [("median", 50), ("p99", 99), ("longest", 100)] {
        let latency = client.latencies.percentile(percent);
        table.row(format!("{served} commands served meanwhile: {name}"), latency, Unit::Milliseconds);
    }
    peak_memory(table, "Peak memory", peak, MOST_MEGABYTES);
    Ok(())
}
