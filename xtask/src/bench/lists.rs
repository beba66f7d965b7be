//! Times the pages in `bench/lists.txt`, with one client.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};

use super::callers::{Caller, milliseconds, scatter};
use super::instances::{business_key, invoice};
use super::orders::Order;
use super::organisation::Organisation;
use super::paraf::{Paraf, admin};
use super::report::{Table, Target, Unit};

const LISTS: &str = include_str!("../../../bench/lists.txt");
const MOST_REQUESTS: usize = 1000;
const MOST_TIME: Duration = Duration::from_millis(500);
/// Far beyond the target, and short enough that a list which reads everything does not hold up the run.
const PATIENCE: Duration = Duration::from_secs(2);

/// Things that are known to be stored.
pub struct Sample {
    /// The number of an instance that waits at a task, and its id.
    pub waiting: u64,
    pub instance: String,
    /// The number of one whose task is assigned to its buyer.
    pub assigned: u64,
    pub finished: u64,
    /// The number of an order that waits for finance, so that all who take part in it have something on their lists.
    pub order: u64,
}

pub struct Timings {
    lists: Vec<Result<Timing>>,
    pub peak_megabytes: Option<f64>,
}

enum Timing {
    Answered { p99_ms: f64, requests: usize },
    GivenUp,
}

fn lists() -> impl Iterator<Item = (&'static str, &'static str)> {
    LISTS.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(' '))
}

pub fn time_all(paraf: &mut Paraf, organisation: &Organisation, samples: &[Sample]) -> Result<Timings> {
    let mut timings = Timings { lists: Vec::new(), peak_megabytes: None };
    for (list, (who, path)) in (0..).zip(lists()) {
        let timing = time(paraf, |caller, request| {
            let sample = &samples[scatter((list * MOST_REQUESTS + request) as u64) as usize % samples.len()];
            ask(caller, organisation, who, path, sample)
        });
        let peaks = timings.peak_megabytes.into_iter().chain(paraf.peak_megabytes());
        timings.peak_megabytes = peaks.reduce(f64::max);
        if matches!(timing, Ok(Timing::GivenUp)) {
            // It would go on working, at the cost of the next list.
            paraf.restart()?;
        }
        timings.lists.push(timing);
    }
    Ok(timings)
}

/// A list that failed gets a failure in place of its row.
pub fn compare(small: &Timings, full: &Timings, table: &mut Table) {
    for ((who, path), timings) in lists().zip(small.lists.iter().zip(&full.lists)) {
        let (small, full) = match timings {
            (Ok(small), Ok(full)) => (small, full),
            (Err(error), _) | (_, Err(error)) => {
                table.fail(error);
                continue;
            }
        };
        let (figure, requests) = match *full {
            Timing::Answered { p99_ms, requests } => (p99_ms, requests),
            Timing::GivenUp => (milliseconds(PATIENCE), 1),
        };
        let who = if who == "admin" { String::new() } else { format!(" as `{who}`") };
        table
            .row(format!("`{path}`{who}: p99 of {requests}"), figure, Unit::Milliseconds)
            .cut_short(matches!(full, Timing::GivenUp))
            .beside("a tenth", if let Timing::Answered { p99_ms, .. } = *small { Some(p99_ms) } else { None })
            .target(Target::AtMost(50.0))
            .target(Target::RatioAtMost(2.0));
    }
}

fn time(paraf: &Paraf, ask: impl Fn(&mut Caller, usize) -> Result<()>) -> Result<Timing> {
    let (began, mut caller) = (Instant::now(), Caller::with_patience(&paraf.server, PATIENCE)?);
    let timed_out = |error: &io::Error| matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut);
    for request in (0..=MOST_REQUESTS).take_while(|_| began.elapsed() < MOST_TIME) {
        match ask(&mut caller, request) {
            Err(error) if error.downcast_ref().is_some_and(timed_out) => return Ok(Timing::GivenUp),
            result => result?,
        }
    }
    // The first request prepares its statements, and counts only where there is no other.
    caller.latencies.drop_first_of_many();
    Ok(Timing::Answered { p99_ms: caller.latencies.percentile(99), requests: caller.latencies.count() })
}

fn ask(caller: &mut Caller, organisation: &Organisation, who: &str, path: &str, sample: &Sample) -> Result<()> {
    let (order, about) = (Order::numbered(organisation, sample.order), |n| organisation.parties(scatter(n), 0));
    let authorization = match who {
        "admin" => admin(),
        "buyer" => organisation.token(&order.parties.buyer),
        "manager" => organisation.token(&order.parties.manager),
        "finance" => organisation.token(&order.parties.finance),
        _ => bail!("nobody is called {who}"),
    };
    let words = [
        ("WAITING_KEY", business_key(sample.waiting)),
        ("WAITING_VALUE", invoice(sample.waiting)),
        ("FINISHED_KEY", business_key(sample.finished)),
        ("FINISHED_VALUE", invoice(sample.finished)),
        ("INSTANCE", sample.instance.clone()),
        ("DOCUMENT", order.id.clone()),
        ("GROUP", about(sample.waiting).centre),
        ("BUYER", about(sample.assigned).buyer),
    ];
    let mut path = words.iter().fold(path.to_owned(), |path, (word, value)| path.replace(word, value));
    if path.starts_with("/engine-rest") {
        path += if path.contains('?') { "&maxResults=50" } else { "?maxResults=50" };
    }
    let page = caller.get(authorization, &path)?;
    ensure!(page.starts_with("[{") || page.starts_with(r#"{"items":[{"#), "GET {path} as {who} finds nothing: {page}");
    Ok(())
}
