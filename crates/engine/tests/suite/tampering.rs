//! Verification reports rows that were changed behind the engine's back.

use paraf_engine::{Caller, Verification};
use paraf_testkit::{Backend, Database, on_both_databases, sql};

use crate::world::*;

on_both_databases!(async tampering_is_reported);

/// Runs SQL on the database directly.
pub fn alter(world: &World, statements: &str) {
    let location = world.database.location();
    match world.database.backend() {
        Backend::Sqlite => rusqlite::Connection::open(location).unwrap().execute_batch(statements).unwrap(),
        Backend::Postgres => drop(sql(location, &format!("SET search_path = paraf; {statements}"))),
    }
}

/// The table, the change and the fault. `$I` is an instance with three journal entries and `$D` a
/// document with three audit entries.
const CASES: &[(&str, &str, &str)] = &[
    ("journal", "UPDATE journal SET body = hash WHERE root = $I AND seq = 2", "journal, entry 2 was altered"),
    ("journal", "DELETE FROM journal WHERE root = $I AND seq = 2", "journal, entry 2 is missing"),
    ("journal", "DELETE FROM journal WHERE root = $I AND seq = 3", "journal, it has 2 entries and should have 3"),
    ("journal", "DELETE FROM journal WHERE root = $I", "journal, it has 0 entries and should have 3"),
    (
        "audit",
        "UPDATE audit SET body = replace(body, 'approver', 'admin') WHERE root = $D AND seq = 3",
        "entry 3 was altered",
    ),
    ("audit", "DELETE FROM audit WHERE root = $D AND seq = 2", "audit chain, entry 2 is missing"),
    ("audit", "DELETE FROM audit WHERE root = $D AND seq = 3", "audit chain, it has 2 entries and should have 3"),
    (
        "audit",
        "INSERT INTO audit SELECT root, 4, hash, body FROM audit WHERE root = $D AND seq = 3",
        "entry 4 was altered",
    ),
    ("audit", "DELETE FROM audit WHERE root = 1 AND seq = 1", "audit chain, entry 1 is missing"),
    ("parts", "UPDATE parts SET data = (SELECT state FROM roots WHERE root = $I)", "was altered or removed"),
    ("parts", "DELETE FROM parts", "was altered or removed"),
    ("roots", "DELETE FROM roots WHERE root = $D", "should have 0"),
    (
        "catalog",
        "UPDATE catalog SET entry = replace(entry, 'approver\"}', 'admin\"}') WHERE key = 'user/approver'",
        "its directory is not what",
    ),
    ("catalog", "DELETE FROM catalog WHERE key = 'user/nobody'", "its directory is not what"),
    ("requests", "UPDATE requests SET state = 'rejected'", "its requests are not what"),
    ("tasks", "DELETE FROM tasks", "are not those of its state"),
];

async fn tampering_is_reported(database: Database) {
    let world = World::new(database).await;
    world.organise(SYSTEM).await;
    world.deploy_two_tasks().await;
    let instance = world.ok(SYSTEM, start("")).await.id;
    world.ok(SYSTEM, set(instance, "n=1")).await;
    world.ok(SYSTEM, complete(world.task().await)).await;
    let request = world.submit(&Caller::user("requester")).await;
    world.refusal(&Caller::user("nobody"), approve(&request)).await.unwrap();
    world.ok(&Caller::user("approver"), approve(&request)).await;
    // The catalog, two definitions, the instance and the document.
    assert_eq!(Verification::of(world.engine.store()).await.unwrap().roots, 5);

    for (table, statement, expected) in CASES {
        let statement =
            statement.replace("$I", &instance.root.0.to_string()).replace("$D", &request.id.root.0.to_string());
        alter(&world, &format!("CREATE TABLE kept AS SELECT * FROM {table}; {statement}"));
        let faults = world.faults().await;
        assert!(matches!(&faults[..], [fault] if fault.contains(expected)), "{statement}: {faults:?}");
        alter(&world, &format!("DELETE FROM {table}; INSERT INTO {table} SELECT * FROM kept; DROP TABLE kept"));
        world.verify().await;
    }
}
