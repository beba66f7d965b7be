//! Calls that arrive at ten times the server's capacity, whether or not earlier ones have been answered.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use paraf_load::{Connection, Request};
use paraf_testkit::{Backend, Server};

use super::Bench;
use super::callers::{Caller, crowd, milliseconds};
use super::paraf::{Paraf, admin};
use super::process::resident_megabytes;
use super::report::{Table, Target, Unit};

const TIMES_CAPACITY: f64 = 10.0;
/// More than the server's slots and its queue hold.
const CONNECTIONS: usize = 3000;
const START: &str = "/engine-rest/process-definition/key/costly/start";
const PATIENCE: Duration = Duration::from_secs(60);
const BETWEEN_PROBES: Duration = Duration::from_millis(200);

#[derive(Default)]
struct Tally {
    served: u64,
    refused: u64,
    longest: Duration,
}

pub(super) fn measure(bench: &Bench, backend: Backend, table: &mut Table) -> Result<()> {
    let paraf = Paraf::start(bench, backend);
    paraf.deploy(&["costly.bpmn"])?;
    let (server, run) = (&paraf.server, Duration::from_secs(bench.options.seconds.into()));
    let calm = || crowd(server, 0..u64::MAX, run, |caller, _| caller.post(admin(), START, "{}").map(drop));
    let rate = |count: u64, time: Duration| count as f64 / time.as_secs_f64();
    let (before, soak) = (calm()?.0, Duration::from_secs(bench.options.soak.into()));
    let capacity = rate(before, run);

    let (mut prober, mut memory) = (Caller::of(server)?, Vec::new());
    let flood = Flood { server, began: Instant::now(), soak, per_second: TIMES_CAPACITY * capacity, sent: 0.into() };
    let tally = thread::scope(|scope| {
        let callers: Vec<_> = (0..CONNECTIONS).map(|_| scope.spawn(|| flood.call())).collect();
        while flood.began.elapsed() < soak {
            prober.get(None, "/internal/ready")?;
            memory.extend(resident_megabytes(server));
            thread::sleep(BETWEEN_PROBES);
        }
        callers.into_iter().try_fold(Tally::default(), |sum, caller| {
            let Tally { served, refused, longest } = caller.join().expect("a caller ends")?;
            let (served, refused) = (sum.served + served, sum.refused + refused);
            anyhow::Ok(Tally { served, refused, longest: longest.max(sum.longest) })
        })
    })?;
    let (flooded, after) = (flood.began.elapsed(), calm()?.0);
    paraf.expect_count("process-instance/count", before + tally.served + after)?;

    for (name, rate, least) in [
        ("Offered", rate(tally.served + tally.refused, soak), 0.95 * TIMES_CAPACITY),
        ("Served", rate(tally.served, flooded), 0.5),
        ("Served right afterwards", rate(after, run), 0.75),
    ] {
        table.row(name, rate, Unit::PerSecond).beside("capacity", Some(capacity)).target(Target::RatioAtLeast(least));
    }
    table.row("The longest wait for a reply", milliseconds(tally.longest), Unit::Milliseconds);
    table.row("The slowest probe", prober.latencies.percentile(100), Unit::Milliseconds).target(Target::AtMost(1000.0));
    for (quarter, readings) in (1..).zip(memory.chunks(memory.len().div_ceil(4).max(1))) {
        let most = readings.iter().copied().fold(0.0, f64::max);
        table.row(format!("Most memory in quarter {quarter}"), most, Unit::Megabytes);
    }
    Ok(())
}

struct Flood<'a> {
    server: &'a Server,
    began: Instant,
    soak: Duration,
    per_second: f64,
    sent: AtomicU64,
}

impl Flood<'_> {
    /// Takes the next moment of the common schedule, whenever it has its last reply.
    fn call(&self) -> Result<Tally> {
        let (mut connection, mut tally) = (Connection::open(self.server.address(), PATIENCE)?, Tally::default());
        let start =
            Request { method: "POST", path: START, authorization: admin(), media: "application/json", body: "{}" };
        loop {
            let moment = Duration::from_secs_f64(self.sent.fetch_add(1, Relaxed) as f64 / self.per_second);
            if moment.max(self.began.elapsed()) >= self.soak {
                return Ok(tally);
            }
            thread::sleep(moment.saturating_sub(self.began.elapsed()));
            let (sent, reply) = (Instant::now(), connection.send(start)?);
            tally.longest = tally.longest.max(sent.elapsed());
            match reply.status {
                200 => tally.served += 1,
                503 => tally.refused += 1,
                status => bail!("{status} {}", reply.text),
            }
        }
    }
}
