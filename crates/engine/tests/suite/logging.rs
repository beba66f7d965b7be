//! What the log says about a request.

use std::sync::Arc;

use paraf_engine::commands::Submit;
use paraf_engine::store::{Call, StoreError};
use paraf_engine::{Caller, Code};
use paraf_testkit::{Backend, Database};
use tempfile::NamedTempFile;

use crate::world::*;

/// On one database only, because a process has one subscriber.
#[tokio::test(flavor = "multi_thread")]
async fn a_failed_commit_is_logged_with_the_correlation_id() {
    let log = NamedTempFile::new().unwrap();
    tracing_subscriber::fmt().with_ansi(false).with_writer(Arc::new(log.reopen().unwrap())).init();
    let world = World::new(Database::new(Backend::Sqlite)).await;
    world.organise(SYSTEM).await;
    let full = |call, _| (call == Call::Commit).then(|| StoreError::Unavailable("the disk is full".into()));
    let submit = Submit { correlation_id: Some("erp-17".into()), ..expense() };
    let refusal = world.faulty(Arc::new(full)).await.refusal(&Caller::user("requester"), submit).await;
    assert_eq!(refusal, Some(Code::Unavailable));
    let text = std::fs::read_to_string(log.path()).unwrap();
    let line = text.lines().find(|line| line.contains("the disk is full")).unwrap();
    assert!(line.contains(r#"correlation_id="erp-17""#), "{line}");
}
