//! A service step that is tried again at each timeout, and never answers.

use paraf_engine::approval::{BlockCode, State};
use paraf_engine::commands::{CancelRequest, ReadRequest};
use paraf_engine::{Caller, limits};
use paraf_testkit::{Backend, Database};

use crate::world::{SYSTEM, World};

const PERSISTENT: &str = "
code: EXPENSE
submitters: role('requester')
document: { type: expense }
nodes:
  - key: SCREEN
    type: service
    topic: screen
    executors: role('worker')
    timeout: PT1M
    transitions: [{ event: TIMEOUT, to: SCREEN }]
  - { key: CHECK, candidateRule: role('approver') }
";

#[tokio::test(flavor = "multi_thread")]
async fn a_loop_of_timeouts_ends_in_a_block_and_can_be_cancelled() {
    let (world, requester) = (World::new(Database::new(Backend::Sqlite)).await, Caller::user("requester"));
    world.organise(SYSTEM).await;
    world.deploy_file(SYSTEM, "expense.yaml", PERSISTENT).await.unwrap();
    let request = world.submit(&requester).await.id;
    for _ in 0..limits::OPENINGS_BY_TIMEOUT {
        world.run_after(60).await;
    }
    let block = world.ok(SYSTEM, ReadRequest { request }).await.request.block;
    assert_eq!(block.map(|block| block.code), Some(BlockCode::ServiceTimeout));
    let cancel = CancelRequest { request, duplicate_of: None, reason: Some("no answer".to_owned()) };
    assert_eq!(world.ok(&requester, cancel).await.state, State::Cancelled);
}
