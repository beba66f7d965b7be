//! Plays one seed, and where it fails, shrinks it and says how to play it again.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::str::FromStr;
use std::sync::Once;

use paraf_testkit::{Backend, Database};

use crate::cluster::Cluster;
use crate::plan::{Parts, Plan, shrink};
use crate::{approvals, processes};

/// The worlds that shrinking may play.
const TRIES: u32 = 400;
/// Unoptimised, a world's nested futures outgrow a test's thread.
const STACK: usize = 32 << 20;

#[derive(Clone, Copy, Debug)]
pub enum Game {
    Processes,
    Approvals,
}

/// What has happened in a world. It outlives a failure.
#[derive(Default)]
pub struct Diary {
    pub lines: Vec<String>,
    pub tally: Tally,
}

#[derive(Default)]
pub struct Tally(BTreeMap<String, u64>);

struct Failure {
    /// The assertion's place in the source, by which two failures are the same.
    place: String,
    message: String,
    parts: Parts,
    lines: Vec<String>,
}

thread_local! {
    static IS_PLAYING: Cell<bool> = const { Cell::new(false) };
    static PANIC: Cell<(String, String)> = Cell::default();
}

pub fn run(game: Game, backend: Backend, seed: u64) -> Tally {
    let only = setting::<String>("PARAF_ONLY").map(|parts| parts.split(',').map(String::from).collect());
    let mut smallest = match play(game, backend, Plan::new(seed, only)) {
        Ok(tally) => return tally,
        Err(failure) => failure,
    };
    let (name, first) = (format!("{game:?}_on_{backend:?}").to_lowercase(), smallest.parts.clone());
    println!("Seed {seed} of {name} fails at {}", smallest.place);
    let (count, tries) = (first.len(), setting("PARAF_SHRINK").unwrap_or(TRIES));
    let parts = shrink(first, tries, |parts| {
        smallest = play(game, backend, Plan::new(seed, Some(parts))).err().filter(|it| it.place == smallest.place)?;
        Some(smallest.parts.clone())
    });
    println!("{}\nShrunk from {count} parts to {}. Play it again with:", smallest.lines.join("\n"), parts.len());
    let (seeds, parts) = (format!("{seed}..{}", seed + 1), Vec::from_iter(parts).join(","));
    println!("PARAF_SEEDS={seeds} PARAF_ONLY={parts} cargo test --workspace --test simulation {name}");
    panic!("seed {seed} of {name}: {}", smallest.message)
}

fn play(game: Game, backend: Backend, plan: Plan) -> Result<Tally, Failure> {
    keep_panics();
    let thread = std::thread::Builder::new().stack_size(STACK);
    thread.spawn(move || play_here(game, backend, plan)).unwrap().join().unwrap()
}

/// On a runtime of its own, so that no task of one world lives on into the next.
fn play_here(game: Game, backend: Backend, plan: Plan) -> Result<Tally, Failure> {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let (database, mut diary) = (Database::new(backend), Diary::default());
    let world = async {
        let cluster = Cluster::new(database, &plan, &mut diary).await;
        match game {
            Game::Processes => processes::play(cluster).await,
            Game::Approvals => approvals::play(cluster).await,
        }
    };
    IS_PLAYING.set(true);
    let played = panic::catch_unwind(AssertUnwindSafe(|| runtime.block_on(Box::pin(world))));
    IS_PLAYING.set(false);
    if played.is_ok() {
        diary.tally.count("world");
        return Ok(diary.tally);
    }
    let (place, message) = PANIC.take();
    Err(Failure { place, message, parts: plan.used(), lines: diary.lines })
}

/// A world's panic is kept and not printed, because shrinking repeats it many times.
fn keep_panics() {
    static HOOKED: Once = Once::new();
    HOOKED.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match panic.location().filter(|_| IS_PLAYING.get()) {
            Some(place) => PANIC.set((place.to_string(), panic.payload_as_str().unwrap_or_default().to_owned())),
            None => print(panic),
        }));
    });
}

pub fn setting<T: FromStr<Err: fmt::Debug>>(name: &str) -> Option<T> {
    std::env::var(name).ok().map(|text| text.parse().expect(name))
}

impl Tally {
    pub fn count(&mut self, what: &str) {
        *self.0.entry(what.to_owned()).or_default() += 1;
    }

    pub fn of(&self, what: &str) -> u64 {
        self.0.get(what).copied().unwrap_or(0)
    }

    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(what, count)| *self.0.entry(what).or_default() += count);
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(what, count)| writeln!(f, "{count:>9} {what}"))
    }
}
