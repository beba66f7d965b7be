//! Processes and approvals go on while the server is killed, its disk is full, or its commits are cut off.

mod cuts;
#[cfg(target_os = "linux")]
mod full_disk;
mod kills;

use paraf_testkit::Server;

use crate::load::Acknowledged;
use crate::office::{admin, assert_verified};
use crate::outbox::feed;
use crate::program::binary;

/// The jobs of a lease that was lost are not waited for long.
fn launch(database: &str) -> Server {
    Server::start(binary(), database, &["--job-lease=2"])
}

fn assert_sound(acknowledged: &Acknowledged, server: &Server, database: &str) {
    acknowledged.assert_kept(&admin(server));
    acknowledged.assert_told_once(&feed(&admin(server), 1000));
    assert_verified(database);
}
