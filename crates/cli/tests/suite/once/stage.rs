//! Starts all the parties, and routes their calls. Workers and Paraf's targets know only this one address.

use std::net::TcpListener;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use paraf_testkit::Database;

use super::bank::Bank;
use super::crew::Crew;
use super::http::{self, Answer, Call};
use super::plan::{self, Action, Process};
use super::relay::Relay;
use super::servers::Servers;

pub struct Stage {
    pub plan: Vec<Action>,
    pub servers: Servers,
    pub crew: Crew,
    pub bank: Bank,
    pub relay: Relay,
    dice: Mutex<Rng>,
}

/// Ends the processes when it is dropped, even while calls still hold the stage.
pub struct OpenStage(Arc<Stage>);

impl Stage {
    pub fn open(database: &Database, seed: u64) -> OpenStage {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, mut rng) = (listener.local_addr().unwrap(), Rng::with_seed(seed));
        let (plan, servers) = (plan::draw(&mut rng), Servers::start(database, address));
        let (bank, crew) = (Bank::new(&plan), Crew::hire(address));
        let stage = Arc::new(Self { plan, servers, crew, bank, relay: Relay::default(), dice: Mutex::new(rng) });
        let shared = stage.clone();
        http::serve(listener, move |call| shared.answer(call));
        OpenStage(stage)
    }

    fn answer(&self, call: &Call) -> Answer {
        match call.path.as_str() {
            "/tips" => Some((200, self.crew.next_tip())),
            path if path.starts_with("/api/") => self.relay.forward(self, call),
            _ => self.bank.answer(self, call),
        }
    }

    /// With SIGKILL. Another takes its place.
    pub fn kill(&self, process: Process) {
        match process {
            Process::Server(number) => self.servers.replace(number),
            Process::Worker(number) => self.crew.replace(number),
        }
    }

    pub fn roll(&self, sides: usize) -> usize {
        self.dice.lock().unwrap().usize(..sides)
    }
}

pub fn caller(call: &Call) -> Process {
    let number = |header| call.header(header).parse().ok();
    number("worker").map(Process::Worker).or(number("server").map(Process::Server)).expect("callers name themselves")
}

impl Deref for OpenStage {
    type Target = Stage;

    fn deref(&self) -> &Stage {
        &self.0
    }
}

impl Drop for OpenStage {
    fn drop(&mut self) {
        self.servers.stop();
        self.crew.dismiss();
    }
}
