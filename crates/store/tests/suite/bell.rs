//! Replicas ring each other.

use std::time::Duration;

use paraf_testkit::{Backend, Database};
use tokio::sync::Notify;

use crate::fixtures::open;

#[tokio::test(flavor = "multi_thread")]
async fn a_ring_reaches_the_other_replica_and_not_the_ringer() {
    let database = Database::new(Backend::Postgres);
    let (one, other) = (open(&database).await, open(&database).await);
    let (rung, silent, heard) = (Notify::new(), Notify::new(), Notify::new());
    rung.notify_one();
    tokio::select! {
        never = one.keep_in_touch(&rung, || panic!("it heard itself")) => match never {},
        never = other.keep_in_touch(&silent, || heard.notify_one()) => match never {},
        outcome = tokio::time::timeout(Duration::from_secs(60), heard.notified()) => outcome.unwrap(),
    }
}
