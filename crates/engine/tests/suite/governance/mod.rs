//! Random definitions, directories and commands, against a checker that is written from the rules of approval alone.
//!
//! `definition`, `directory`, `sitting` and `ledger` are that checker, and use nothing of Paraf's. `game`, `moves` and
//! `detours` send the commands, and tell it which were accepted. `PARAF_SEEDS=100..200` runs other seeds.

mod definition;
mod detours;
mod directory;
mod game;
mod ledger;
mod moves;
mod sitting;
mod written;

use std::ops::Range;

use paraf_testkit::{Backend, Database};

use crate::world::World;
use game::{Game, Score};

const DEFINITIONS_PER_SEED: usize = 8;

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_approved_without_the_right_people_on_sqlite() {
    play(Backend::Sqlite, 0..4).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_approved_without_the_right_people_on_postgres() {
    play(Backend::Postgres, 4..6).await;
}

async fn play(backend: Backend, usual: Range<u64>) {
    let seeds = std::env::var("PARAF_SEEDS").map_or(usual, |range| {
        let (from, to) = range.split_once("..").expect("PARAF_SEEDS is a range such as 100..200");
        from.parse().unwrap()..to.parse().unwrap()
    });
    let mut score = Score::default();
    for seed in seeds {
        let mut game = Game::new(World::new(Database::new(backend)).await, seed, &mut score).await;
        for round in 0..DEFINITIONS_PER_SEED {
            game.play_round(round).await;
        }
        game.world.verify().await;
    }
    println!("{score:#?}");
    assert!(score.approved_by_people * 5 >= score.requests.max(1), "people approved under a fifth of the requests");
}
