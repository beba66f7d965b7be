//! A server that fails to start says why.

use std::process::Command;

use paraf_testkit::Server;

#[test]
#[should_panic(expected = "the disk is full")]
fn a_failed_start_shows_stderr() {
    Server::spawn("Paraf", Command::new("sh").args(["-c", "echo the disk is full >&2; exit 1"]));
}
