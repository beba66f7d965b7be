//! SIGKILL under load. `PARAF_KILLS` says how often.

use std::time::Duration;
use std::{env, thread};

use paraf_testkit::{Backend, Database, Postgres, on_both_databases, sql};
use serde_json::json;

use super::*;
use crate::load::Load;
use crate::office::Office;

/// Every so many kills, the database is verified as the kill has left it, or crashes too.
const EVERY: usize = 20;

on_both_databases!(commits_wait_for_the_disk);

#[test]
fn sqlite() {
    let database = Database::new(Backend::Sqlite);
    nothing_acknowledged_is_lost_or_repeated(database.location(), || assert_verified(database.location()));
}

#[test]
fn postgres() {
    let postgres = Postgres::start();
    nothing_acknowledged_is_lost_or_repeated(&postgres.new_database(), || postgres.restart());
}

fn nothing_acknowledged_is_lost_or_repeated(database: &str, now_and_then: impl Fn()) {
    let kills = env::var("PARAF_KILLS").map_or(6, |kills| kills.parse().expect("PARAF_KILLS is a number"));
    let (mut server, mut random) = (launch(database), fastrand::Rng::with_seed(1));
    let office = Office::set_up(&server);
    let load = Load::new(&office, &server, vec![server.url().to_owned()]);
    let acknowledged = load.during(|| {
        for kill in 0..kills {
            load.progress_by(1);
            thread::sleep(Duration::from_micros(random.u64(..100_000)));
            server.kill();
            load.aim_at(Vec::new());
            if kill % EVERY == 1 {
                now_and_then();
            }
            server = launch(database);
            load.aim_at(vec![server.url().to_owned()]);
        }
    });
    assert!(acknowledged.repeats >= kills, "the kills have cut off only {} calls", acknowledged.repeats);
    assert_sound(&acknowledged, &server, database);
}

/// A kill leaves the operating system's cache alone, so it says nothing about these settings.
fn commits_wait_for_the_disk(database: Database) {
    let expected = match database.backend() {
        Backend::Sqlite => json!({ "journal_mode": "wal", "synchronous": "FULL" }),
        Backend::Postgres => {
            let name = sql(database.location(), "SELECT current_database()");
            sql(database.location(), &format!("ALTER DATABASE {name} SET synchronous_commit = off"));
            json!({ "fsync": "on", "synchronous_commit": "on" })
        }
    };
    assert_eq!(admin(&launch(database.location())).get("/api/v1/status").ok()["durability"], expected);
}
