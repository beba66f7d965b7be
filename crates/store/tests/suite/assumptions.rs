//! What each database's own documentation warns of.

use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fs, thread};

use paraf_kernel::{Change, Claim, limits};
use paraf_store::{Commit, Outcome, Store, StoreError};
use paraf_testkit::{Backend, Database, sql};
use rusqlite::Connection;

use crate::fixtures::*;

const MIB: u64 = 1 << 20;

async fn try_write(store: &Store) -> Result<Vec<Outcome>, StoreError> {
    store.commit(&[Arc::new(Commit::of(&create(10, &root([])), &mut |_, _| None).unwrap())]).await
}

async fn write_a_mebibyte(store: &Store, number: i64) {
    let large = Claim { value: vec![1; MIB as usize], ..claim(&number.to_string(), None) };
    write(store, Change { claims: vec![large], ..create(10 + number, &root([])) }).await;
}

fn log_size(database: &Database) -> u64 {
    fs::metadata(format!("{}-wal", database.location())).unwrap().len()
}

fn begin_reading(database: &Database) -> Connection {
    let reader = Connection::open(database.location()).unwrap();
    reader.execute_batch("BEGIN").unwrap();
    reader.query_row("SELECT count(*) FROM roots", [], |_| Ok(())).unwrap();
    reader
}

#[tokio::test]
async fn each_of_postgresqls_errors_says_what_the_caller_may_do() {
    let database = Database::new(Backend::Postgres);
    let store = open(&database).await;
    let fail_with = |code| {
        let body = format!("BEGIN RAISE 'no' USING ERRCODE = '{code}'; END");
        sql(
            database.location(),
            &format!("CREATE OR REPLACE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $${body}$$"),
        )
    };
    fail_with("internal_error");
    sql(database.location(), "CREATE TRIGGER fail BEFORE INSERT ON paraf.roots EXECUTE FUNCTION fail()");
    type Meaning = fn(String) -> StoreError;
    let meanings: [(Meaning, &[&str]); 4] = [
        (
            StoreError::Conflict,
            &["unique_violation", "serialization_failure", "deadlock_detected", "lock_not_available"],
        ),
        (
            StoreError::Unavailable,
            &["disk_full", "out_of_memory", "query_canceled", "io_error", "read_only_sql_transaction"],
        ),
        (
            StoreError::Unknown,
            &["connection_failure", "transaction_resolution_unknown", "statement_completion_unknown"],
        ),
        (StoreError::Refused, &["check_violation", "program_limit_exceeded", "data_corrupted"]),
    ];
    for (meaning, codes) in meanings {
        for code in codes.iter().copied() {
            fail_with(code);
            assert_eq!(try_write(&store).await, Err(meaning("no".to_owned())), "{code}");
        }
    }
}

/// Text that does not compress must fit 2,704 bytes. An amount is short, and a key may join two names.
#[tokio::test]
async fn the_longest_names_fit_each_index_of_postgresql() {
    let database = Database::new(Backend::Postgres);
    open(&database).await;
    let widths = format!(
        "SELECT sum(CASE WHEN atttypid <> 'text'::regtype OR attname = 'amount' THEN 64
                         WHEN attname = 'key' THEN 32 + 2 * {name} ELSE 32 + {name} END) AS bytes, relname
         FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
         WHERE relkind = 'i' AND relnamespace = 'paraf'::regnamespace GROUP BY relname ORDER BY bytes DESC LIMIT 1",
        name = limits::NAME * char::MAX.len_utf8()
    );
    let widest = sql(database.location(), &widths);
    assert!(widest.split('|').next().unwrap().parse::<u32>().unwrap() <= 2704, "{widest}");
}

#[tokio::test]
async fn only_its_owner_can_read_a_new_sqlite_database() {
    let database = Database::new(Backend::Sqlite);
    let store = open(&database).await;
    write(&store, create(10, &root([]))).await;
    for end in ["", "-wal", "-shm"] {
        let permissions = fs::metadata(format!("{}{end}", database.location())).unwrap().permissions();
        assert_eq!(permissions.mode() & 0o777, 0o600, "paraf.db{end}");
    }
}

/// A conflict would be tried again by each half of the batch, for as long as the other program likes.
#[tokio::test]
async fn sqlite_is_unavailable_while_another_program_keeps_it_locked() {
    let database = Database::new(Backend::Sqlite);
    let (store, other) = (open(&database).await, Connection::open(database.location()).unwrap());
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(try_write(&store).await, Err(StoreError::Unavailable("database is locked".to_owned())));
    drop(other);
    assert_eq!(try_write(&store).await, Ok(vec![Outcome::Committed]));
}

#[tokio::test]
async fn sqlites_log_stays_small_although_somebody_is_always_reading() {
    let database = Arc::new(Database::new(Backend::Sqlite));
    let (store, done) = (open(&database).await, Arc::new(AtomicBool::new(false)));
    let (read, is_done, mut reader) = (database.clone(), done.clone(), begin_reading(&database));
    let readers = thread::spawn(move || {
        while !is_done.load(Relaxed) {
            let next = begin_reading(&read);
            thread::sleep(Duration::from_millis(200));
            reader = next;
        }
        drop(reader);
    });
    for number in 0..100 {
        write_a_mebibyte(&store, number).await;
        assert!(log_size(&database) < 70 * MIB, "after {number} MiB");
    }
    done.store(true, Relaxed);
    readers.join().unwrap();
}

#[tokio::test]
async fn sqlites_log_gives_back_the_room_that_it_took_during_a_backup() {
    let database = Database::new(Backend::Sqlite);
    let store = open(&database).await;
    let backup = begin_reading(&database);
    for number in 0..80 {
        write_a_mebibyte(&store, number).await;
    }
    assert!(log_size(&database) > 80 * MIB);
    drop(backup);
    for number in 80..83 {
        write_a_mebibyte(&store, number).await;
    }
    assert!(log_size(&database) <= 64 * MIB);
}
