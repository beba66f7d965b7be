//! The worker processes. Some fetch; the others begin whatever they are tipped off about.

use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::plan::Terms;

pub const WORKERS: usize = 12;
const FETCHERS: usize = 7;
/// Workers that get the same tip.
const RIVALS: usize = 3;

pub struct Crew {
    address: SocketAddr,
    workers: Mutex<Vec<Child>>,
    /// Each with the time from which it is given out.
    tips: Mutex<Vec<(Instant, Value)>>,
    tipped: Condvar,
}

impl Crew {
    pub fn hire(address: SocketAddr) -> Self {
        let workers = Mutex::new((0..WORKERS).map(|number| spawn(number, address)).collect());
        Self { address, workers, tips: Mutex::default(), tipped: Condvar::new() }
    }

    pub fn replace(&self, number: usize) {
        let number = number % WORKERS;
        if let Some(worker) = self.workers.lock().unwrap().get_mut(number) {
            assert!(kill(worker), "worker {number} had ended by itself");
            *worker = spawn(number, self.address);
        }
    }

    pub fn dismiss(&self) {
        let mut workers = self.workers.lock().unwrap_or_else(PoisonError::into_inner);
        let ended = workers.drain(..).map(|mut worker| kill(&mut worker)).filter(|was_running| !was_running).count();
        let is_sound = ended == 0 && !self.workers.is_poisoned();
        assert!(is_sound || thread::panicking(), "a worker ended by itself");
    }

    pub fn tip_off(&self, request: &Value, after: Duration) {
        self.tips.lock().unwrap().extend(vec![(Instant::now() + after, request.clone()); RIVALS]);
        self.tipped.notify_all();
    }

    pub fn has_tips(&self) -> bool {
        !self.tips.lock().unwrap().is_empty()
    }

    /// In the shape of a fetch's reply.
    pub fn next_tip(&self) -> Value {
        let due = |tips: &[(Instant, Value)]| tips.iter().position(|(from, _)| *from <= Instant::now());
        let (tips, patience) = (self.tips.lock().unwrap(), Duration::from_millis(200));
        let mut tips = self.tipped.wait_timeout_while(tips, patience, |tips| due(tips).is_none()).unwrap().0;
        json!({ "items": Vec::from_iter(due(&tips).map(|place| tips.remove(place).1)) })
    }
}

fn spawn(number: usize, address: SocketAddr) -> Child {
    let fetched = Terms::all().filter(|terms| number < FETCHERS && !terms.pushed).map(Terms::code);
    let mut command = Command::new("python3");
    command.args(["-I", "-S", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/once/worker.py")]);
    command.args([address.to_string(), number.to_string()]).args(fetched).stdin(Stdio::null());
    command.spawn().expect("the workers need Python 3.10 or later: install python3")
}

/// Says whether it was still running.
fn kill(worker: &mut Child) -> bool {
    let _ = worker.kill();
    worker.wait().is_ok_and(|status| status.code().is_none())
}
