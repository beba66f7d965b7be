//! Databases are real, fresh, and gone afterwards.

use std::io::{ErrorKind, Read};
use std::net::TcpStream;
use std::path::Path;
use std::time::Duration;

use paraf_testkit::{Backend, Database, Postgres, on_both_databases, sql};

on_both_databases!(starts_empty);
on_both_databases!(async starts_empty_on_a_runtime);

fn starts_empty(database: Database) {
    match database.backend() {
        Backend::Sqlite => drop(std::fs::File::create_new(database.location()).unwrap()),
        // Both tests create this table, so it fails if they share a database.
        Backend::Postgres => assert_eq!(sql(database.location(), "CREATE TABLE t AS SELECT 1, 'é' b; TABLE t"), "1|é"),
    }
}

async fn starts_empty_on_a_runtime(database: Database) {
    tokio::task::block_in_place(|| starts_empty(database));
}

#[test]
fn postgres_takes_settings_and_leaves_nothing_behind() {
    let postgres = Postgres::start_with(&[("authentication_timeout", "1s"), ("work_mem", "7MB")]);
    let show = |name| postgres.administer(&format!("SHOW {name}"));
    assert_eq!([show("work_mem"), show("fsync"), show("synchronous_commit")], ["7MB", "on", "on"]);
    let data = show("data_directory");
    let mut connection = TcpStream::connect(format!("127.0.0.1:{}", show("port"))).unwrap();
    drop(postgres);
    assert!(!Path::new(&data).parent().unwrap().exists());
    connection.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
    let closed = connection.read_to_end(&mut Vec::new()).map_err(|error| error.kind());
    assert!(matches!(closed, Ok(_) | Err(ErrorKind::ConnectionReset)), "{closed:?}");
}
