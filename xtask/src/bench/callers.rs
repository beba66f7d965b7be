//! Clients that time their requests, for the loads that only Paraf gets.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use paraf_load::{Connection, Request, texts};
use paraf_testkit::Server;

use super::load::CLIENTS;

const PATIENCE: Duration = Duration::from_secs(60);

/// A connection on which any status but a success is an error.
pub struct Caller {
    connection: Connection,
    pub latencies: Latencies,
}

#[derive(Default)]
pub struct Latencies(Vec<Duration>);

impl Caller {
    pub fn of(server: &Server) -> Result<Self> {
        Self::with_patience(server, PATIENCE)
    }

    pub fn with_patience(server: &Server, patience: Duration) -> Result<Self> {
        Ok(Self { connection: Connection::open(server.address(), patience)?, latencies: Latencies::default() })
    }

    pub fn get(&mut self, authorization: Option<&str>, path: &str) -> Result<String> {
        self.send("GET", authorization, path, "")
    }

    pub fn post(&mut self, authorization: Option<&str>, path: &str, body: &str) -> Result<String> {
        self.send("POST", authorization, path, body)
    }

    fn send(&mut self, method: &str, authorization: Option<&str>, path: &str, body: &str) -> Result<String> {
        let began = Instant::now();
        let reply = self.connection.send(Request { method, path, authorization, media: "application/json", body });
        let reply = reply.with_context(|| format!("no reply to {method} {path}"))?;
        self.latencies.0.push(began.elapsed());
        ensure!(reply.is_success(), "{method} {path}: {} {}", reply.status, reply.text);
        Ok(reply.text)
    }
}

impl Latencies {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn drop_first_of_many(&mut self) {
        if self.0.len() > 1 {
            self.0.remove(0);
        }
    }

    /// In milliseconds. At 100 it is the longest.
    pub fn percentile(&mut self, percent: usize) -> f64 {
        let place = (self.0.len() * percent / 100).min(self.0.len() - 1);
        milliseconds(*self.0.select_nth_unstable(place).1)
    }
}

/// Has all clients take numbers in a closed loop, until the numbers or the time run out. Gives the first one not taken.
pub fn crowd(
    server: &Server,
    numbers: Range<u64>,
    time: Duration,
    work: impl Fn(&mut Caller, u64) -> Result<()> + Sync,
) -> Result<(u64, Latencies)> {
    let (began, next) = (Instant::now(), AtomicU64::new(numbers.start));
    let take = || (began.elapsed() < time).then(|| next.fetch_add(1, Relaxed)).filter(|&number| number < numbers.end);
    let client = || -> Result<_> {
        let mut caller = Caller::of(server)?;
        while let Some(number) = take() {
            work(&mut caller, number).inspect_err(|_| next.store(numbers.end, Relaxed))?;
        }
        Ok(caller.latencies.0)
    };
    let latencies = thread::scope(|scope| {
        let clients: Vec<_> = (0..CLIENTS).map(|_| scope.spawn(client)).collect();
        clients.into_iter().map(|client| client.join().expect("a client ends")).collect::<Result<Vec<_>>>()
    })?;
    Ok((next.into_inner().min(numbers.end), Latencies(latencies.concat())))
}

/// The same, for all of the numbers.
pub fn for_all(
    server: &Server,
    numbers: Range<u64>,
    work: impl Fn(&mut Caller, u64) -> Result<()> + Sync,
) -> Result<()> {
    crowd(server, numbers, Duration::MAX, work).map(drop)
}

/// The first text of that name in a reply.
pub fn text<'a>(reply: &'a str, name: &str) -> Result<&'a str> {
    texts(reply, name).first().copied().with_context(|| format!("expected `{name}` in {reply}"))
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

/// A different number for each, in no order, so that indexes do not get their keys sorted.
pub fn scatter(number: u64) -> u64 {
    let mixed = (number as u32).wrapping_mul(0x9E37_79B1);
    (mixed ^ (mixed >> 15)).into()
}
