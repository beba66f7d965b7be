//! Opening, migrating and discarding databases.

use futures_util::future::join_all;
use paraf_store::rows::RootRow;
use paraf_store::{Clock, Store, StoreError};
use paraf_testkit::{Backend, Database, on_both_databases, sql};
use rusqlite::Connection;

use crate::fixtures::*;

on_both_databases!(
    async stores_that_open_together_migrate_once,
    a_newer_database_is_refused_and_left_untouched,
    commits_are_set_to_be_durable,
);

async fn refusal(location: &str) -> String {
    match Store::open(location, Clock::real()).await {
        Err(StoreError::Unusable(message)) => message,
        other => panic!("{location} should be unusable, and gave {:?}", other.err()),
    }
}

fn alter_file(database: &Database, statements: &str) {
    Connection::open(database.location()).unwrap().execute_batch(statements).unwrap();
}

/// A file's bytes, or every column and row of a schema.
fn content(database: &Database) -> Vec<u8> {
    let columns = "SELECT table_name, column_name, query_to_xml('TABLE paraf.' || table_name, true, false, '') \
                   FROM information_schema.columns WHERE table_schema = 'paraf' ORDER BY 1, 2";
    match database.backend() {
        Backend::Sqlite => std::fs::read(database.location()).unwrap(),
        Backend::Postgres => sql(database.location(), columns).into(),
    }
}

async fn stores_that_open_together_migrate_once(database: Database) {
    let stores = join_all((0..6).map(|_| open(&database))).await;
    for (id, store) in (10..).zip(&stores) {
        write(store, create(id, &root([]))).await;
    }
    drop(stores);
    assert_eq!(all::<RootRow>(&open(&database).await).await.len(), 6);
}

async fn a_newer_database_is_refused_and_left_untouched(database: Database) {
    write(&open(&database).await, create(10, &root([]))).await;
    match database.backend() {
        Backend::Sqlite => alter_file(&database, "PRAGMA user_version = 999"),
        Backend::Postgres => drop(sql(database.location(), "INSERT INTO paraf.migrations (number) VALUES (999)")),
    }
    let before = content(&database);
    let message = refusal(database.location()).await;
    assert!(message.contains("schema version 999, written by a newer Paraf"), "{message}");
    assert!(content(&database) == before);
}

#[tokio::test]
async fn a_file_that_is_not_parafs_is_refused_and_left_untouched() {
    let [foreign, text] = [Backend::Sqlite; 2].map(Database::new);
    alter_file(&foreign, "CREATE TABLE songs (title); INSERT INTO songs VALUES ('one')");
    std::fs::write(text.location(), "a shopping list\n".repeat(100)).unwrap();
    for (database, cause) in [(foreign, "another program's database"), (text, "not a database")] {
        let before = content(&database);
        let message = refusal(database.location()).await;
        assert!(message.contains(cause) && message.contains(database.location()), "{message}");
        assert!(content(&database) == before);
    }
}

#[tokio::test]
async fn a_location_that_cannot_be_durable_is_refused() {
    let in_memory = ["", ":memory:", "file::memory:?cache=shared", "file:/paraf.db?vfs=memdb"];
    for (location, cause) in
        in_memory.map(|it| (it, "must be a file")).into_iter().chain([("mysql://", "postgres:// URL")])
    {
        assert!(refusal(location).await.contains(cause), "{location}");
    }
}

async fn commits_are_set_to_be_durable(database: Database) {
    let expected = match database.backend() {
        Backend::Sqlite => [("journal_mode", "wal".to_owned()), ("synchronous", "FULL".to_owned())],
        Backend::Postgres => {
            let name = sql(database.location(), "SELECT current_database()");
            sql(database.location(), &format!("ALTER DATABASE {name} SET synchronous_commit = off"));
            [("fsync", sql(database.location(), "SHOW fsync")), ("synchronous_commit", "on".to_owned())]
        }
    };
    assert_eq!(open(&database).await.durability().await.unwrap(), expected);
}

#[tokio::test]
async fn a_scratch_schema_is_separate_and_leaves_nothing() {
    let database = Database::new(Backend::Postgres);
    let lasting = open(&database).await;
    write(&lasting, create(10, &root([]))).await;
    let everything = || sql(database.location(), "SELECT nspname FROM pg_namespace ORDER BY 1");
    let before = everything();

    let scratch = Store::scratch(Some(database.location()), Clock::real()).await.unwrap();
    write(&scratch, create(10, &root([]))).await;
    assert_ne!(everything(), before);
    scratch.discard().await.unwrap();
    lasting.discard().await.unwrap();
    assert_eq!(everything(), before);
    assert_eq!(all::<RootRow>(&lasting).await.len(), 1);
}

/// Linux lists a process's open files, which is how the store's own is found.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_scratch_file_leaves_nothing() {
    let scratch = Store::scratch(None, Clock::real()).await.unwrap();
    write(&scratch, create(10, &root([]))).await;
    let mut open = std::fs::read_dir("/proc/self/fd").unwrap().filter_map(|entry| entry.ok()?.path().read_link().ok());
    let file =
        open.find(|file| file.ends_with("paraf.db") && !file.to_string_lossy().contains("paraf-sqlite-")).unwrap();
    scratch.discard().await.unwrap();
    assert!(!file.parent().unwrap().exists());
}
