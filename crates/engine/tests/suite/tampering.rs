//! The database refuses changes to the audit record, and verification reports those that are forced on it.

use paraf_engine::chain::Head;
use paraf_engine::rows::{AuditRow, RootRow};
use paraf_engine::{Caller, Query, RootId, Verification};
use paraf_kernel::{Root, decode, encode};
use paraf_testkit::{Backend, Database, on_both_databases, sql};

use crate::sealing::Vault;
use crate::world::*;

on_both_databases!(async the_database_refuses_changes, tampering_is_reported, seals_show_what_hashes_cannot);

/// Runs SQL on the database directly.
pub fn alter(world: &World, statements: &str) {
    let location = world.database.location();
    match world.database.backend() {
        Backend::Sqlite => rusqlite::Connection::open(location).unwrap().execute_batch(statements).unwrap(),
        Backend::Postgres => drop(sql(location, &format!("SET search_path = paraf; {statements}"))),
    }
}

/// Takes the triggers away, as the database's owner can.
pub fn disarm(world: &World) {
    let drop = |table| ["update", "delete", "replace"].map(|verb| format!("DROP TRIGGER {table}_no_{verb};")).concat();
    match world.database.backend() {
        Backend::Sqlite => alter(world, &["audit", "checkpoints", "parts"].map(drop).concat()),
        Backend::Postgres => alter(world, "DROP FUNCTION refuse_change, require_erasure CASCADE"),
    }
}

const TABLES: &str = "roots journal audit unsealed checkpoints seal_pages parts claims catalog resources definitions \
                      requests participants tasks candidates";

pub fn back_up(world: &World) {
    alter(world, &words(TABLES.split(' ').map(|table| format!("CREATE TABLE kept_{table} AS SELECT * FROM {table};"))));
}

pub fn restore(world: &World) {
    let restore = |table| format!("DELETE FROM {table}; INSERT INTO {table} SELECT * FROM kept_{table};");
    alter(world, &words(TABLES.split(' ').map(restore)));
}

/// Edits a chain as somebody would who knows the format: every hash and the root's record are made to fit.
pub async fn rewrite(world: &World, id: RootId, edit: impl FnOnce(&mut Vec<String>, &mut Root)) {
    let store = world.engine.store();
    let rows = store.select(Query::of(AuditRow::root().is(id)).then_by_key()).await.unwrap();
    let mut bodies = rows.iter().map(|row| row.body.to_string()).collect();
    let mut root: Root = decode(&store.select(Query::of(RootRow::root().is(id))).await.unwrap()[0].state).unwrap();
    edit(&mut bodies, &mut root);
    let bytes = |bytes: &[u8]| match world.database.backend() {
        Backend::Sqlite => format!("x'{}'", hex::encode(bytes)),
        Backend::Postgres => format!("'\\x{}'", hex::encode(bytes)),
    };
    let (mut head, number) = (Head::default(), id.0);
    let mut statements = format!("DELETE FROM audit WHERE root = {number};");
    for body in bodies {
        let (link, body) = (head.append(id, body.clone().into()), body.replace('\'', "''"));
        statements += &format!("INSERT INTO audit VALUES ({number}, {}, {}, '{body}');", link.seq, bytes(&link.hash.0));
    }
    root.audit = Some(head);
    alter(world, &format!("{statements} UPDATE roots SET state = {} WHERE root = {number}", bytes(&encode(&root))));
}

/// A sealed database with an instance that has three journal entries and a document that has three audit entries,
/// the second a refusal. Each of the document's has a checkpoint of its own.
async fn history(database: Database) -> (World, Vault, RootId, RootId) {
    let world = World::new(database).await;
    let vault = Vault::of(&world).await;
    world.organise(SYSTEM).await;
    world.engine.set_password(SYSTEM, "nobody", "a long enough password").await.unwrap();
    world.deploy_two_tasks().await;
    let instance = world.ok(SYSTEM, start("")).await.id;
    world.ok(SYSTEM, set(instance, "n=1")).await;
    world.ok(SYSTEM, complete(world.task().await)).await;
    let request = world.submit(&Caller::user("requester")).await;
    world.engine.seal().await.unwrap();
    world.refusal(&Caller::user("nobody"), approve(&request)).await.unwrap();
    world.engine.seal().await.unwrap();
    world.ok(&Caller::user("approver"), approve(&request)).await;
    world.engine.seal().await.unwrap();
    (world, vault, instance.root, request.id.root)
}

async fn the_database_refuses_changes(database: Database) {
    let (world, vault, ..) = history(database).await;
    for (table, column) in [("audit", "body"), ("checkpoints", "body"), ("parts", "data")] {
        for statement in [format!("UPDATE {table} SET {column} = {column}"), format!("DELETE FROM {table}")] {
            assert_refused(&world, &statement);
        }
        match world.database.backend() {
            Backend::Sqlite => assert_refused(&world, &format!("REPLACE INTO {table} SELECT * FROM {table}")),
            Backend::Postgres => assert_refused(&world, &format!("TRUNCATE {table}")),
        }
    }
    assert_refused(&world, "UPDATE parts SET audited = 0");
    assert_eq!(vault.faults(&world).await, [""; 0]);
}

#[track_caller]
pub fn assert_refused(world: &World, statement: &str) {
    let refusal =
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| alter(world, statement))).expect_err(statement);
    assert!(refusal.downcast_ref::<String>().unwrap().contains("the audit record is append-only"), "{statement}");
}

/// The change and a fault that it causes. `$I` is the instance and `$D` the document.
const CASES: &[(&str, &str)] = &[
    ("UPDATE journal SET body = hash WHERE root = $I AND seq = 2", "journal, entry 2 was altered"),
    ("DELETE FROM journal WHERE root = $I AND seq = 2", "journal, entry 2 is missing"),
    ("DELETE FROM journal WHERE root = $I AND seq = 3", "journal, it has 2 entries and should have 3"),
    ("DELETE FROM journal WHERE root = $I", "journal, it has 0 entries and should have 3"),
    ("UPDATE audit SET body = replace(body, 'approver', 'admin') WHERE root = $D AND seq = 3", "entry 3 was altered"),
    ("DELETE FROM audit WHERE root = $D AND seq = 2", "audit chain, entry 2 is missing"),
    ("DELETE FROM audit WHERE root = $D AND seq = 3", "audit chain, it has 2 entries and should have 3"),
    (
        "UPDATE audit SET seq = seq + 10 WHERE root = $D AND seq > 1; UPDATE audit SET seq = 15 - seq WHERE seq > 11",
        "audit chain, entry 2 was altered",
    ),
    ("INSERT INTO audit SELECT root, 4, hash, body FROM audit WHERE root = $D AND seq = 3", "entry 4 was altered"),
    ("DELETE FROM audit WHERE root = 1 AND seq = 1", "audit chain, entry 1 is missing"),
    ("UPDATE parts SET data = (SELECT state FROM roots WHERE root = $I)", "was altered or removed"),
    ("DELETE FROM parts", "was altered or removed"),
    ("DELETE FROM roots WHERE root = $D", "should have 0"),
    ("UPDATE roots SET tenant = 'other' WHERE root = $D", "names another tenant"),
    (
        "DELETE FROM roots WHERE root = $D; DELETE FROM audit WHERE root = $D; DELETE FROM journal WHERE root = $D; \
         DELETE FROM parts; DELETE FROM requests; DELETE FROM participants",
        "its audit chain was removed; 3 entries were sealed",
    ),
    (
        "UPDATE catalog SET entry = replace(entry, 'approver\"}', 'admin\"}') WHERE key = 'user/approver'",
        "at user/approver",
    ),
    ("DELETE FROM catalog WHERE key = 'user/nobody'", "at user/nobody"),
    (
        "UPDATE catalog SET entry = replace(entry, '\"nobody\"', '\"admin\"') WHERE key = 'password/nobody'",
        "at password/nobody",
    ),
    (
        "INSERT INTO catalog SELECT root, 'token/mine', version, entry FROM catalog WHERE key = 'user/admin'",
        "at token/mine",
    ),
    ("DELETE FROM catalog WHERE key = 'approval/EXPENSE'", "at approval/EXPENSE"),
    (
        "UPDATE resources SET content = (SELECT content FROM resources WHERE name = 'p.bpmn')",
        "version 1 of the definition EXPENSE is not what was published",
    ),
    ("DELETE FROM resources WHERE name = 'expense.yaml'", "EXPENSE is not what was published"),
    ("UPDATE definitions SET resource = 'p.bpmn'", "EXPENSE is not what was published"),
    ("UPDATE requests SET state = 'rejected'", "its requests are not what"),
    ("UPDATE requests SET unit = 'elsewhere'", "its requests are not what"),
    ("DELETE FROM tasks", "are not those of its state"),
    ("DELETE FROM checkpoints WHERE number = 1", "checkpoint 1 was removed"),
    ("DELETE FROM checkpoints WHERE number = 2", "checkpoint 2 was removed"),
    (
        "DELETE FROM checkpoints WHERE number = 3",
        "checkpoint 3 is kept outside, but the database's checkpoints end at 2",
    ),
    ("DELETE FROM checkpoints; DELETE FROM seal_pages", "the database has no checkpoints"),
    ("UPDATE checkpoints SET body = replace(body, '2030', '2029') WHERE number = 2", "checkpoint 2 is forged"),
    ("INSERT INTO checkpoints SELECT 4, body, signature FROM checkpoints WHERE number = 1", "checkpoint 4 is forged"),
    ("UPDATE seal_pages SET content = digest", "the seals of the audit chains were altered or removed"),
    ("DELETE FROM seal_pages", "the seals of the audit chains were altered or removed"),
];

async fn tampering_is_reported(database: Database) {
    let (world, vault, instance, document) = history(database).await;
    // The catalog, two definitions, the instance and the document.
    assert_eq!(Verification::of(world.engine.store()).await.unwrap().roots, 5);
    disarm(&world);
    back_up(&world);
    for (statement, expected) in CASES {
        alter(&world, &statement.replace("$I", &instance.0.to_string()).replace("$D", &document.0.to_string()));
        let faults = vault.faults(&world).await;
        assert!(faults.iter().any(|fault| fault.contains(expected)), "{statement}: {faults:?}");
        restore(&world);
        assert_eq!(vault.faults(&world).await, [""; 0]);
    }
}

async fn seals_show_what_hashes_cannot(database: Database) {
    let (world, vault, _, document) = history(database).await;
    disarm(&world);
    back_up(&world);
    type Edit = fn(&mut Vec<String>, &mut Root);
    let cases: [(Edit, &str); 4] = [
        (
            |bodies, _| bodies[1] = bodies[1].replace("nobody", "admin"),
            "the entries up to 3 are not those that were sealed",
        ),
        (|bodies, _| bodies.swap(1, 2), "the entries up to 3 are not those that were sealed"),
        (|bodies, _| drop(bodies.pop()), "the tail was cut off after entry 2; 3 were sealed"),
        (|bodies, _| bodies.push(bodies[1].clone()), "entry 4 is neither sealed nor waiting to be"),
    ];
    for (edit, expected) in cases {
        rewrite(&world, document, edit).await;
        assert_eq!(vault.faults(&world).await, [format!("{document}: in its audit chain, {expected}")]);
        restore(&world);
    }

    // All of it sealed anew, with the forger's own key.
    rewrite(&world, document, cases[0].0).await;
    alter(&world, "DELETE FROM checkpoints; DELETE FROM seal_pages; INSERT INTO unsealed SELECT root, seq FROM audit");
    let forger = world.replica().await;
    let _own = Vault::of(&forger).await;
    forger.engine.seal().await.unwrap();
    let blind = Verification::of(world.engine.store()).await.unwrap();
    assert_eq!((blind.faults.count, blind.unchecked.len()), (0, 2));
    assert!(vault.faults(&world).await[0].starts_with("checkpoint 1 is forged"));
}
