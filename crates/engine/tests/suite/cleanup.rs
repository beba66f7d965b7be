//! Cleaning up history: what goes leaves no row behind, and what must stay loses none.

use std::collections::BTreeMap;
use std::time::Duration;

use paraf_engine::access::Tenants;
use paraf_engine::commands::*;
use paraf_engine::rows::*;
use paraf_engine::{Caller, Code, Id, Query};
use paraf_testkit::{Database, on_both_databases};

use crate::bpmn::{self, in_parallel, task};
use crate::governed::{governed, request, world_with};
use crate::world::*;

on_both_databases!(
    async expired_history_leaves_no_row,
    the_record_of_approvals_stays_and_holds_keep_history,
    a_deleted_deployment_goes_with_the_last_of_its_history,
);

/// The time to live of the tests' processes.
const DAY: Duration = Duration::from_hours(24);

async fn counts(world: &World) -> BTreeMap<&'static str, u64> {
    macro_rules! of {
        ($($row:ident)+) => {
            [$((stringify!($row), world.engine.store().count(Query::<$row>::all()).await.unwrap())),+].into()
        };
    }
    of!(RootRow JournalRow AuditRow PartRow UnsealedRow CheckpointRow SealPageRow ClaimRow CatalogRow ResourceRow
        ShelfRow ShelvedRow VariableHashRow CandidateRow ParticipantRow DeploymentRow DefinitionRow InstanceRow
        RequestRow SummaryRow CaseRow CaseKeyRow DispatchRow OperationRow LoneTaskRow BatchRow LogRow ActRow TaskRow
        JobRow ExternalTaskRow SubscriptionRow IncidentRow MarkRow)
}

async fn clean(world: &World) -> u64 {
    world.engine.clean_history(&Tenants::All).await.unwrap()
}

async fn cancel(world: &World, instance: Id) {
    world.ok(SYSTEM, CancelInstance { instance, reason: None, skip: Default::default() }).await;
}

async fn expired_history_leaves_no_row(database: Database) {
    let world = World::new(database).await;
    let callee = bpmn::process("callee", &[bpmn::start(), bpmn::external("work", "0")]);
    world.deploy_file(SYSTEM, "callee.bpmn", &callee).await.unwrap();
    let call = bpmn::element("callActivity id='call' calledElement='callee'", &[]);
    world.deploy(SYSTEM, &[bpmn::start(), in_parallel(&call, 2)]).await;
    let large = || start(&format!("small=1 large={}", "x".repeat(5000)));
    world.ok(SYSTEM, large()).await;
    let with_one_running = counts(&world).await;

    for _ in 0..70 {
        cancel(&world, world.ok(SYSTEM, large()).await.id).await;
    }
    let with_history = counts(&world).await;
    assert_eq!((with_history["InstanceRow"], with_history["PartRow"]), (3 * 71, 71));
    world.advance(DAY - Duration::from_millis(1));
    assert_eq!((clean(&world).await, counts(&world).await), (0, with_history));

    world.advance(Duration::from_millis(1));
    assert_eq!(world.engine.clean_history(&Tenants::Only(vec!["other".into()])).await.unwrap(), 0);
    assert_eq!((clean(&world).await, counts(&world).await), (70, with_one_running));
    world.verify().await;
}

async fn the_record_of_approvals_stays_and_holds_keep_history(database: Database) {
    let world = world_with(database, governed("${execution.processInstanceId}")).await;
    let instance = world.ok(&Caller::user("maker"), start("purpose=train")).await.id;
    let request = request(&world, &world.rows::<RequestRow>().await[0]).await;
    world.ok(&Caller::user("approver"), approve(&request)).await;
    world.ok(&Caller::user("operator"), complete(world.task().await)).await;
    world.advance(DAY);

    let (auditor, reason) = (Caller::user("auditor"), Some("a dispute".to_owned()));
    let people = ["maker", "approver", "operator"].map(|user| DataOf::User(user.into()));
    for on in people.into_iter().chain([DataOf::Document(request.id)]) {
        let hold = world.ok(&auditor, PlaceHold { on, reason: reason.clone() }).await.id;
        assert_eq!(clean(&world).await, 0);
        assert_eq!(world.refusal(SYSTEM, DeleteHistory { instance }).await, Some(Code::LegalHold));
        assert_eq!(world.refusal(SYSTEM, ForgetVariables::OfInstance(instance)).await, Some(Code::LegalHold));
        world.ok(&auditor, LiftHold { hold, reason: reason.clone() }).await;
    }
    world.ok(&auditor, PlaceHold { on: DataOf::User("nobody".into()), reason }).await;
    let document = request.id.root;
    assert_eq!(world.refusal(SYSTEM, DeleteHistory { instance: document.with(0) }).await, Some(Code::NotFound));
    assert!(!world.ok(SYSTEM, ExpireHistory { root: document }).await);
    let annotate = AnnotateOperation { operation: document, text: None };
    assert_eq!(world.refusal(SYSTEM, annotate).await, Some(Code::NotFound));

    let mut expected = counts(&world).await;
    let journal = world.rows::<JournalRow>().await.iter().filter(|row| row.root == instance.root).count() as u64;
    for (table, gone) in [("RootRow", 1), ("InstanceRow", 1), ("JournalRow", journal)] {
        *expected.get_mut(table).unwrap() -= gone;
    }
    assert_eq!((clean(&world).await, counts(&world).await), (1, expected));
    world.verify().await;
}

async fn a_deleted_deployment_goes_with_the_last_of_its_history(database: Database) {
    let world = World::new(database).await;
    world.deploy(SYSTEM, &[bpmn::start(), task("only")]).await;
    for _ in 0..2 {
        cancel(&world, world.ok(SYSTEM, start("")).await.id).await;
        world.advance(DAY / 2);
    }
    let deployment = world.rows::<DeploymentRow>().await[0].id;
    world.engine.delete_deployment(SYSTEM, deployment, false).await.unwrap();
    for left in [1, 0] {
        assert_eq!(clean(&world).await, 1);
        let found = counts(&world).await;
        assert_eq!(["InstanceRow", "DefinitionRow", "ResourceRow"].map(|table| found[table]), [left; 3]);
        world.advance(DAY / 2);
    }
    world.verify().await;
}
