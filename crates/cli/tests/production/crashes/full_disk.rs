//! The disk that holds the database and the server's log fills up under load.

use paraf_testkit::{Backend, Client, Database, Postgres, SmallDisk, eventually};

use super::*;
use crate::load::Load;
use crate::office::{Office, token};

#[test]
fn sqlite() {
    SmallDisk::with(|disk| {
        let database = Database::new(Backend::Sqlite);
        it_goes_on_once_there_is_room(disk, database.location(), |server, load| {
            server.kill();
            load.aim_at(Vec::new());
            disk.make_room();
            *server = launch(database.location());
            load.aim_at(vec![server.url().to_owned()]);
        });
    });
}

/// With no room for a table it refuses a statement, and with none for its log it goes down.
#[test]
fn postgres() {
    SmallDisk::with(|disk| {
        let postgres = Postgres::start();
        it_goes_on_once_there_is_room(disk, &postgres.new_database(), |server, _| {
            eventually("PostgreSQL is down", || {
                postgres.switch_log();
                (Client::anonymous(server.url()).get("/internal/ready").status == 503).then_some(())
            });
            disk.make_room();
            postgres.restart();
        });
    });
}

/// The disk fills twice. The first time nothing is restarted, and the second time ends with `crash_and_make_room`.
fn it_goes_on_once_there_is_room(
    disk: &SmallDisk,
    database: &str,
    crash_and_make_room: impl FnOnce(&mut Server, &Load<'_>),
) {
    let mut server = launch(database);
    let office = Office::set_up(&server);
    let load = Load::new(&office, &server, vec![server.url().to_owned()]);
    let reader = Client::bearer(server.url(), &token(&admin(&server), "admin"));
    let acknowledged = load.during(|| {
        disk.fill();
        load.await_refusals();
        assert_ne!(reader.get("/engine-rest/history/process-instance/count").ok()["count"], 0);
        disk.make_room();
        load.progress();

        disk.fill();
        load.await_refusals();
        crash_and_make_room(&mut server, &load);
    });
    assert_sound(&acknowledged, &server, database);
    assert_eq!(admin(&server).get("/engine-rest/history/incident/count").ok()["count"], 0);
}
