//! Seeded worlds of random models, people and commands, on two real engines whose one database fails at random.
//!
//! `cluster` sends each command and brings the mishaps, and `inspector` checks what each step has touched. `processes`
//! and `approvals` are the two games, each with its own account of what must have happened. See docs/simulation.md.

mod approvals;
#[expect(dead_code, reason = "the suite uses the rest")]
#[path = "../suite/bpmn.rs"]
mod bpmn;
mod chance;
mod cluster;
mod inspector;
mod letter;
mod plan;
mod processes;
mod rows;
mod runner;
mod traps;
#[expect(dead_code, reason = "the suite uses the rest")]
#[path = "../suite/world.rs"]
mod world;

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use paraf_testkit::Backend;
use parking_lot::Mutex;

use runner::{Game, Tally, setting};

/// What every quick run must have come across, or else it has shown little.
const MISHAPS: &[&str] = &["mishap: Unavailable", "mishap: CommitUnknown", "mishap: twin", "mishap: restart", "repeat"];

#[test]
fn processes_on_sqlite() {
    let met = ["mishap: race", "mishap: stall", "instance completed", "incident", "payment", "CompleteTask accepted"];
    quick_run(Game::Processes, Backend::Sqlite, 0..6, &met);
}

#[test]
fn processes_on_postgres() {
    quick_run(Game::Processes, Backend::Postgres, 6..8, &["mishap: race", "instance completed"]);
}

#[test]
fn approvals_on_sqlite() {
    quick_run(Game::Approvals, Backend::Sqlite, 0..4, &["approved by people", "Decide refused"]);
}

#[test]
fn approvals_on_postgres() {
    quick_run(Game::Approvals, Backend::Postgres, 4..5, &["approved by people", "Decide refused"]);
}

fn quick_run(game: Game, backend: Backend, usual: Range<u64>, expected: &[&str]) {
    let (chosen, mut tally) = (chosen_seeds(), Tally::default());
    for seed in chosen.clone().unwrap_or(usual) {
        tally.add(runner::run(game, backend, seed));
    }
    println!("{tally}");
    if chosen.is_none() {
        MISHAPS.iter().chain(expected).for_each(|what| assert!(tally.of(what) > 0, "no seed came to '{what}'"));
    }
}

/// On all cores, until so many commands have been answered or a world has failed.
#[test]
#[ignore = "it takes long"]
fn long_run() {
    let (wanted, began) = (setting("PARAF_COMMANDS").unwrap_or(1_000_000), Instant::now());
    let seeds = chosen_seeds().unwrap_or(1000..u64::MAX);
    let (next, tally) = (AtomicU64::new(seeds.start), Mutex::new(Tally::default()));
    let failed = Mutex::new(None);
    let work = || {
        while tally.lock().of("command") < wanted && failed.lock().is_none() {
            let Some(seed) = Some(next.fetch_add(1, Relaxed)).filter(|seed| seeds.contains(seed)) else { return };
            let game = if seed % 3 == 0 { Game::Approvals } else { Game::Processes };
            match std::panic::catch_unwind(|| runner::run(game, Backend::Sqlite, seed)) {
                Ok(counted) => tally.lock().add(counted),
                Err(_) => *failed.lock() = Some(seed),
            }
        }
    };
    std::thread::scope(|threads| {
        (0..std::thread::available_parallelism().unwrap().get()).for_each(|_| drop(threads.spawn(work)));
    });
    println!("{}from seed {}, in {:.0?}", tally.lock(), seeds.start, began.elapsed());
    assert_eq!(failed.into_inner(), None, "a seed has failed");
}

fn chosen_seeds() -> Option<Range<u64>> {
    let range: String = setting("PARAF_SEEDS")?;
    let (from, to) = range.split_once("..").expect("PARAF_SEEDS is a range such as 100..200");
    Some(from.parse().unwrap()..to.parse().unwrap())
}
