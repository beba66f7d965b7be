//! A tenant reaches nothing of another's, although their users and definitions have the same names.

use std::time::Duration;

use paraf_engine::access::Proof;
use paraf_engine::commands::*;
use paraf_engine::rows::*;
use paraf_engine::{Caller, Code, Leased, Paging, Query};
use paraf_testkit::{Database, on_both_databases};
use serde_json::json;

use crate::authorization::attempts;
use crate::bpmn;
use crate::world::*;

on_both_databases!(
    async processes_stay_within_their_tenant,
    requests_stay_within_their_tenant,
    a_shared_definition_gives_each_tenant_its_own_instances,
    an_inbox_cursor_names_nothing_of_another_tenant,
    a_visiting_admin_is_told_from_the_tenants_own,
    users_who_meet_in_a_tenant_have_different_ids,
);

const PAGE: Paging = Paging { after: None, limit: 10 };

fn user(tenant: &str, id: &str) -> Caller {
    Caller::User { tenant: tenant.into(), id: id.into(), proof: Proof::Vouched }
}

async fn two_tenants(database: Database) -> World {
    let world = World::new(database).await;
    world.organise(SYSTEM).await;
    for tenant in ["acme", "zeta"] {
        world.ok(SYSTEM, CreateTenant { id: tenant.into(), password_hash: "unused".into() }).await;
        world.organise(&user(tenant, "admin")).await;
    }
    world.engine.run_due_jobs().await.unwrap();
    world
}

async fn processes_stay_within_their_tenant(database: Database) {
    let world = two_tenants(database).await;
    let (owner, engine) = (user("acme", "admin"), &world.engine);
    let deployed = world
        .deploy(
            &owner,
            &[
                bpmn::start_on(&bpmn::message("pong")),
                "<userTask id='a' camunda:assignee='operator'/>".into(),
                bpmn::boundary("a", false, &bpmn::message("ping")),
                bpmn::external("work", "0"),
                bpmn::boundary("work", true, &bpmn::timer("Duration", "PT1M")).replace("edge", "late"),
            ],
        )
        .await;
    let (deployment, definition) = (deployed.deployment.id, deployed.definitions[0].id);
    let instance = world.ok(&owner, start("n=1")).await.id;
    world.ok(&owner, ping()).await;
    let work = engine.fetch_and_lock(&owner, &fetch("w", 1)).await.unwrap()[0].row.id();
    let (task, job) = (world.task().await, world.rows::<JobRow>().await[0].id());
    let before =
        (world.rows::<RootRow>().await, world.rows::<ExternalTaskRow>().await, world.rows::<DeploymentRow>().await);
    world.advance(Duration::from_secs(60));

    let by = |definition| StartProcess { definition, ..start("") };
    let table = attempts![caller:
        engine.execute(caller, start("")) => Code::NotFound,
        engine.execute(caller, by(DefinitionRef::Id(definition))) => Code::NotFound,
        engine.execute(caller, by(DefinitionRef::Key { key: "p".into(), tenant: Some("acme".into()) })) => Code::NotFound,
        engine.execute(caller, read(instance)) => Code::NotFound,
        engine.execute(caller, read(task)) => Code::NotFound,
        engine.execute(caller, set(instance, "n=2")) => Code::NotFound,
        engine.execute(caller, CancelInstance { instance, reason: None, skip: Default::default() }) => Code::NotFound,
        engine.execute(caller, complete(task)) => Code::NotFound,
        engine.execute(caller, ClaimTask { task, user: None }) => Code::NotFound,
        engine.execute(caller, ReleaseTask { task }) => Code::NotFound,
        engine.execute(caller, finish(work, "w")) => Code::NotFound,
        engine.unlock(caller, work) => Code::NotFound,
        engine.execute_job(caller, job) => Code::NotFound,
        engine.execute(caller, AdjustWork::retries(Leased::Job, job, 0)) => Code::NotFound,
        engine.execute(caller, SendMessage { tenant: Some("acme".into()), ..ping() }) => Code::NotFound,
        engine.execute(caller, SendMessage { instance: Some(instance), ..ping() }) => Code::NoSubscriber,
        engine.execute(caller, SendMessage { name: "pong".into(), ..ping() }) => Code::NoSubscriber,
        engine.execute(caller, ping()) => Code::NoSubscriber,
    ];
    for outsider in [user("zeta", "admin"), user("zeta", "operator"), Caller::user("operator")] {
        for (call, attempt, expected) in &table {
            assert_eq!(attempt(outsider.clone()).await, Some(*expected), "{outsider:?}: {call}");
        }
        macro_rules! assert_only_the_owner_lists {
            ($($query:expr),+) => {$(
                let counts = (engine.count(&owner, $query).await.unwrap() > 0, engine.count(&outsider, $query).await.unwrap());
                assert_eq!(counts, (true, 0), stringify!($query));
            )+};
        }
        assert_only_the_owner_lists!(
            Query::<InstanceRow>::all(),
            Query::<TaskRow>::all(),
            Query::<JobRow>::all(),
            Query::<ExternalTaskRow>::all(),
            Query::<SubscriptionRow>::all(),
            Query::of(DefinitionRow::tenant().is("acme")),
            Query::of(DeploymentRow::tenant().is("acme"))
        );
        assert!(engine.fetch_and_lock(&outsider, &fetch("other", 1)).await.unwrap().is_empty());
        assert!(engine.inbox(&outsider, PAGE).await.unwrap().items.is_empty());
        assert!(world.ok(&outsider, ReadRuntime { roots: vec![instance.root] }).await.is_empty());
    }
    let rival = user("zeta", "admin");
    assert_eq!(code(engine.delete_deployment(&rival, deployment, true).await), Some(Code::NotFound));
    let tenant = CreateTenant { id: "new".into(), password_hash: "unused".into() };
    assert_eq!(world.refusal(&rival, tenant).await, Some(Code::NotPermitted));
    assert_eq!((world.rows().await, world.rows().await, world.rows().await), before);
    world.verify().await;
}

async fn requests_stay_within_their_tenant(database: Database) {
    let world = two_tenants(database).await;
    let engine = &world.engine;
    let submitted = &world.submit(&user("acme", "requester")).await;
    let (request, task) = (submitted.id, submitted.steps[0].task);
    let find = || FindRequest { document_type: "expense".into(), document_id: "E-1".into(), revision: None };
    let table = attempts![caller:
        engine.execute(caller, ReadRequest { request }) => Code::NotFound,
        engine.execute(caller, find()) => Code::NotFound,
        engine.document_trail(caller, request, 0, 10) => Code::NotFound,
        engine.execute(caller, approve(submitted)) => Code::NotFound,
        engine.execute(caller, ClaimTask { task, user: None }) => Code::NotFound,
        engine.execute(caller, CancelRequest { duplicate_of: None, request, reason: Some("no".into()) }) => Code::NotFound,
    ];
    for tenant in ["zeta", ""] {
        for outsider in ["admin", "operator", "requester", "approver"].map(|id| user(tenant, id)) {
            for (call, attempt, expected) in &table {
                assert_eq!(attempt(outsider.clone()).await, Some(*expected), "{outsider:?}: {call}");
            }
            assert!(engine.requests(&outsider, Default::default(), PAGE).await.unwrap().items.is_empty());
            assert!(engine.inbox(&outsider, PAGE).await.unwrap().items.is_empty());
        }
    }
    assert_eq!(engine.inbox(&user("acme", "approver"), PAGE).await.unwrap().items.len(), 1);
    assert_eq!(engine.requests(&user("acme", "requester"), Default::default(), PAGE).await.unwrap().items.len(), 1);
    assert_ne!(world.submit(&user("zeta", "requester")).await.id.root, request.root);
    world.verify().await;
}

async fn a_shared_definition_gives_each_tenant_its_own_instances(database: Database) {
    let world = two_tenants(database).await;
    let shared = world.deploy(SYSTEM, &[bpmn::start_on(&bpmn::message("ping")), bpmn::task("a")]).await;
    let (acme, zeta) = (user("acme", "admin"), user("zeta", "admin"));
    world.ok(&acme, start("")).await;
    world.ok(&zeta, ping()).await;
    assert_eq!(words(world.rows::<InstanceRow>().await.iter().map(|row| &row.tenant)), "acme zeta");
    assert_eq!(code(world.engine.delete_deployment(&acme, shared.deployment.id, true).await), Some(Code::NotFound));

    world.deploy(&acme, &[bpmn::start_on(&bpmn::message("ping")), bpmn::task("own")]).await;
    world.ok(&acme, start("")).await;
    world.ok(&acme, ping()).await;
    world.ok(&zeta, start("")).await;
    assert_eq!(world.waiting().await, "a | a | own | own | a");
}

async fn an_inbox_cursor_names_nothing_of_another_tenant(database: Database) {
    let world = two_tenants(database).await;
    let tasks = ["assignee", "candidateUsers"].map(|way| format!("<userTask id='a' camunda:{way}='nobody'/>"));
    let owner = user("acme", "admin");
    for task in tasks {
        world.deploy(SYSTEM, &[bpmn::start(), task]).await;
        let own = world.ok(&user("zeta", "admin"), start("")).await.id;
        // More than one call examines before it gives a short page.
        futures_util::future::join_all((0..2050).map(|_| world.ok(&owner, start("")))).await;
        let page = world.engine.inbox(&user("zeta", "nobody"), Paging { after: Some(own), limit: 2 }).await.unwrap();
        assert_eq!(page.items[0].instance, own);
        assert_eq!((page.items.len(), page.next), (1, None));
    }
}

async fn a_visiting_admin_is_told_from_the_tenants_own(database: Database) {
    let world = World::new(database).await;
    world.organise(SYSTEM).await;
    let own = user("acme", "admin");
    world.ok(&Caller::user("admin"), CreateTenant { id: "acme".into(), password_hash: "unused".into() }).await;
    world.ok(&own, directory(json!([{ "id": "clerk" }]))).await;
    let actors = async |caller| {
        let trail = world.engine.catalog_trail(caller, 0, 10).await.unwrap();
        words(trail.into_iter().filter_map(|entry| entry.entry.actor))
    };
    assert_eq!(actors(&own).await, "/admin admin");
    assert_eq!(actors(SYSTEM).await, "admin");
}

async fn users_who_meet_in_a_tenant_have_different_ids(database: Database) {
    let world = two_tenants(database).await;
    let refused = Some(Code::InvalidDirectory);
    for (tenant, entry, expected) in [
        ("", json!({ "id": "visitor", "tenants": ["acme"] }), None),
        ("acme", json!({ "id": "visitor" }), refused),
        ("zeta", json!({ "id": "visitor" }), None),
        ("acme", json!({ "id": "local" }), None),
        ("", json!({ "id": "local", "tenants": ["acme"] }), refused),
        ("", json!({ "id": "local", "tenants": ["zeta"] }), None),
    ] {
        assert_eq!(
            world.refusal(&user(tenant, "admin"), directory(json!([entry]))).await,
            expected,
            "{tenant}: {entry}"
        );
    }
}
