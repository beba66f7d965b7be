//! The game of approvals: random definitions, directories and commands, against a checker that is written from the
//! rules of approval alone.
//!
//! `definition`, `directory`, `sitting` and `ledger` are that checker, and use nothing of Paraf's. `game`, `moves` and
//! `detours` send the commands, and tell it which were accepted. It counts in hours, so the seconds that mishaps take
//! do not show.

mod definition;
mod detours;
mod directory;
mod game;
mod ledger;
mod moves;
mod sitting;
mod written;

use crate::cluster::Cluster;
use game::Game;

const DEFINITIONS: usize = 3;

pub async fn play(cluster: Cluster<'_>) {
    let mut game = Game::new(cluster).await;
    for round in 0..DEFINITIONS {
        game.play_round(round).await;
    }
    game.cluster.calm.verify().await;
}
