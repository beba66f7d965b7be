//! What scenario files cannot show of governed user tasks: tenants, deletion, shelves and a single commit.

use paraf_engine::access::Proof;
use paraf_engine::approval::RequestView;
use paraf_engine::commands::*;
use paraf_engine::rows::{RequestRow, ShelfRow};
use paraf_engine::{Caller, Code};
use paraf_testkit::{Database, on_both_databases};
use serde_json::json;

use crate::bpmn::{self, extended, in_parallel, task};
use crate::world::*;

on_both_databases!(
    async the_process_moves_on_in_the_deciding_command,
    an_instance_that_goes_takes_its_request,
    a_write_reaches_the_items_on_shelves,
    a_visitor_is_not_taken_for_the_tenants_own_user,
);

pub fn governed(document_id: &str) -> String {
    let approval = format!(
        "<approval xmlns='urn:paraf:bpmn' definition='EXPENSE' documentId='{document_id}' variables='purpose'/>"
    );
    extended("userTask id='approve'", &approval)
}

async fn organise(world: &World, admin: &Caller, activity: String) {
    world.organise(admin).await;
    let maker = json!([{ "id": "maker", "roles": [{ "role": "requester" }, { "role": "admin" }] }]);
    world.ok(admin, directory(maker)).await;
    world.deploy(admin, &[bpmn::start(), activity, task("next")]).await;
}

pub async fn world_with(database: Database, activity: String) -> World {
    let world = World::new(database).await;
    organise(&world, SYSTEM, activity).await;
    world
}

pub async fn request(world: &World, row: &RequestRow) -> RequestView {
    world.ok(SYSTEM, ReadRequest { request: row.root.with(row.n) }).await.request
}

async fn count(world: &World, state: &str) -> usize {
    world.rows::<RequestRow>().await.iter().filter(|row| row.state == state).count()
}

async fn the_process_moves_on_in_the_deciding_command(database: Database) {
    let world = world_with(database, governed("${execution.processInstanceId}")).await;
    let instance = world.ok(&Caller::user("maker"), start("purpose=train")).await.id;
    let signal = Signal { execution: instance, variables: variables("") };
    assert_eq!(world.refusal(SYSTEM, signal).await, Some(Code::InvalidRequest));
    let request = request(&world, &world.rows::<RequestRow>().await[0]).await;
    assert_eq!(request.submission.correlation_id, instance.to_string());
    assert_eq!(world.refusal(SYSTEM, complete(request.submission.process_task.unwrap())).await, Some(Code::NotFound));

    world.ok(&Caller::user("approver"), approve(&request)).await;
    assert_eq!(world.waiting().await, "next");
    let shown = world.shown_variables().await;
    assert!(shown.contains("approvalOutcome=approved") && shown.contains(&format!("approvalRequest={}", request.id)));
    world.verify().await;
}

async fn an_instance_that_goes_takes_its_request(database: Database) {
    let world = world_with(database, governed("E-1")).await;
    let instance = world.ok(&Caller::user("maker"), start("purpose=train")).await.id;
    world.ok(&Caller::user("operator"), CancelInstance { instance, reason: None, skip: Default::default() }).await;
    assert_eq!(count(&world, "cancelled").await, 1);

    let instance = world.ok(&Caller::user("maker"), start("purpose=train")).await.id;
    assert_eq!(count(&world, "pending").await, 1);
    world.ok(SYSTEM, EraseInstance { root: instance.root }).await;
    assert_eq!(count(&world, "cancelled").await, 2);
    world.verify().await;
}

async fn a_write_reaches_the_items_on_shelves(database: Database) {
    let world = world_with(database, in_parallel(&governed("E-${loopCounter}"), 40)).await;
    let instance = world.ok(&Caller::user("maker"), start("purpose=train")).await.id;
    assert_eq!(world.rows::<ShelfRow>().await.len(), 40);
    let first = request(&world, &world.rows::<RequestRow>().await[0]).await;
    world.ok(&Caller::user("approver"), approve(&first)).await;
    assert_eq!(world.rows::<ShelfRow>().await.len(), 39);

    world.ok(&Caller::user("worker"), set(instance, "purpose=plane")).await;
    assert_eq!((count(&world, "superseded").await, count(&world, "pending").await), (39, 39));
    let revised = request(&world, world.rows::<RequestRow>().await.last().unwrap()).await;
    assert_eq!(revised.submission.editors, ["worker"]);
    world.ok(SYSTEM, CancelInstance { instance, reason: None, skip: Default::default() }).await;
    assert_eq!((count(&world, "cancelled").await, count(&world, "approved").await), (39, 1));
    world.verify().await;
}

async fn a_visitor_is_not_taken_for_the_tenants_own_user(database: Database) {
    let world = world_with(database, task("plain")).await;
    let of_acme = |id: &str| Caller::User { tenant: "acme".into(), id: id.into(), proof: Proof::Vouched };
    world.ok(SYSTEM, CreateTenant { id: "acme".into(), password_hash: "unused".into() }).await;
    organise(&world, &of_acme("admin"), governed("E-1")).await;
    let definition = DefinitionRef::Key { key: "p".into(), tenant: Some("acme".into()) };
    let (start, visitor) = (StartProcess { definition, ..start("purpose=train") }, Caller::user("maker"));
    let refusal = world.engine.execute(&visitor, start.clone()).await.unwrap_err();
    assert!(refusal.message.contains("needs a maker"), "{refusal}");

    let instance = world.ok(&of_acme("maker"), start).await.id;
    world.ok(&visitor, set(instance, "purpose=plane")).await;
    world.ok(&visitor, CancelInstance { instance, reason: None, skip: Default::default() }).await;
    let requests = world.rows::<RequestRow>().await;
    let requests = requests.iter().map(|row| format!("{}:{}", row.tenant, row.state));
    assert_eq!(words(requests), "acme:superseded acme:cancelled");
    world.verify().await;
}
