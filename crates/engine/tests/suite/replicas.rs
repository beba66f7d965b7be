//! Two engines on one database. Each test warms one's caches and then changes the truth through the other.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use futures_util::future::join_all;
use paraf_engine::commands::{Deploy, Duplicates, MergeDirectory, ReadRequest, RevokeToken, Selection, Signal, Submit};
use paraf_engine::rows::{ExternalTaskRow, RequestRow};
use paraf_engine::store::{Call, Moment};
use paraf_engine::{Caller, Code, FetchAndLock, File, Permission, Query, Topic};
use paraf_testkit::{Database, on_both_databases};
use serde_json::json;

use crate::bpmn;
use crate::tampering::{alter, disarm};
use crate::world::*;

on_both_databases!(
    async state_is_never_stale,
    racing_commands_are_all_applied,
    the_latest_definition_is_never_stale,
    a_file_that_all_deploy_at_once_gets_one_version,
    a_start_message_is_not_lost_to_a_deployment,
    a_revoked_token_fails_at_once,
    a_revoked_token_lists_and_locks_nothing,
    a_changed_password_fails_at_once,
    a_removed_role_fails_at_once,
    a_decision_goes_by_the_directory_as_it_is_now,
    replicas_that_start_together_create_one_admin,
    jobs_are_shared_and_run_once,
    recorded_rates_are_read_back_from_the_store,
    a_restored_directory_replaces_the_newer_one,
);

async fn pair(database: Database) -> (World, World) {
    let here = World::new(database).await;
    here.organise(SYSTEM).await;
    here.deploy_two_tasks().await;
    (here.replica().await, here)
}

async fn state_is_never_stale(database: Database) {
    let (here, there) = pair(database).await;
    let instance = here.ok(SYSTEM, start("n=1")).await.id;
    there.ok(SYSTEM, set(instance, "n=2")).await;
    assert_eq!(here.ok(SYSTEM, read(instance)).await, variables("n=2"));

    let first = here.task().await;
    there.ok(SYSTEM, complete(first)).await;
    assert_eq!(here.refusal(SYSTEM, complete(first)).await, Some(Code::NotFound));

    let instance = here.ok(SYSTEM, start("")).await.id;
    there.ok(SYSTEM, complete(there.task().await)).await;
    there.ok(SYSTEM, complete(there.task().await)).await;
    here.ok(SYSTEM, complete(here.task().await)).await;
    assert_eq!(there.refusal(SYSTEM, read(instance)).await, Some(Code::NotFound));
    here.verify().await;
}

async fn racing_commands_are_all_applied(database: Database) {
    let (here, there) = pair(database).await;
    let elements =
        [bpmn::start(), "<receiveTask id='wait'/>".into(), bpmn::compute("n", "n + 1"), bpmn::flow("n", "wait")];
    here.deploy(SYSTEM, &elements).await;
    let execution = here.ok(SYSTEM, start("n=0")).await.id;
    let signal = Signal { execution, variables: variables("") };
    join_all([&here, &there].iter().cycle().take(60).map(|world| world.ok(SYSTEM, signal.clone()))).await;
    assert_eq!(here.ok(SYSTEM, read(execution)).await, variables("n=60"));
    here.verify().await;
}

async fn a_file_that_all_deploy_at_once_gets_one_version(database: Database) {
    let (here, there) = pair(database).await;
    let file = File::new("q.bpmn", bpmn::process("q", &[bpmn::start()]).as_bytes());
    let deploy = Deploy { name: Some("start-up".into()), duplicates: Duplicates::Skip, ..Deploy::default() };
    let worlds = [&here, &there].into_iter().cycle().take(8);
    let replies =
        join_all(worlds.map(|world| world.engine.deploy(SYSTEM, None, deploy.clone(), vec![file.clone()]))).await;
    let replies: Vec<_> = replies.into_iter().map(|replied| replied.unwrap().reply).collect();
    assert_eq!(replies.iter().flat_map(|reply| &reply.definitions).count(), 1);
    assert!(replies.iter().all(|reply| reply.deployment == replies[0].deployment));
    here.verify().await;
}

async fn the_latest_definition_is_never_stale(database: Database) {
    let (here, there) = pair(database).await;
    let version = async || here.ok(SYSTEM, start("")).await.definition.version;
    assert_eq!(version().await, 1);
    let second = there.deploy_two_tasks().await;
    assert_eq!(version().await, 2);
    there.engine.delete_deployment(SYSTEM, second.deployment.id, true).await.unwrap();
    assert_eq!(version().await, 1);

    let deployed = join_all([&here, &there].iter().cycle().take(6).map(|world| world.deploy_two_tasks())).await;
    let mut versions: Vec<_> = deployed.iter().map(|deployed| deployed.definitions[0].version).collect();
    versions.sort_unstable();
    assert_eq!(versions, [2, 3, 4, 5, 6, 7]);
    here.verify().await;
}

/// The deployment lands after each of the message's reads in turn.
async fn a_start_message_is_not_lost_to_a_deployment(database: Database) {
    let there = World::new(database).await;
    let elements = [bpmn::start_on(&bpmn::message("ping")), bpmn::task("a")];
    there.deploy(SYSTEM, &elements).await;
    for number in 0.. {
        let (reads, other, elements) = (Arc::new(AtomicUsize::new(0)), there.clone(), elements.clone());
        let counter = reads.clone();
        let deploy_meanwhile = Arc::new(move |call, moment| {
            if (call, moment) == (Call::Read, Moment::After) && counter.fetch_add(1, SeqCst) == number {
                let runtime = tokio::runtime::Handle::current();
                tokio::task::block_in_place(|| runtime.block_on(other.deploy(SYSTEM, &elements)));
            }
            None
        });
        assert_eq!(there.faulty(deploy_meanwhile).await.refusal(SYSTEM, ping()).await, None, "after read {number}");
        if reads.load(SeqCst) <= number {
            break;
        }
    }
}

async fn a_revoked_token_fails_at_once(database: Database) {
    let (here, there) = pair(database).await;
    here.ok(SYSTEM, start("")).await;
    for writes in [true, false] {
        let issued = there.engine.issue_token(SYSTEM, "worker", "label", None).await.unwrap();
        let caller = here.engine.sign_in_with_token(&issued.secret).await.unwrap();
        let instance = here.ok(&caller, start("")).await.id;
        there.ok(SYSTEM, RevokeToken { id: issued.token.id }).await;
        let refusal =
            if writes { here.refusal(&caller, start("")).await } else { here.refusal(&caller, read(instance)).await };
        assert_eq!(refusal, Some(Code::Unauthenticated));
    }
    assert_eq!(here.waiting().await, "first | first | first");
}

async fn a_revoked_token_lists_and_locks_nothing(database: Database) {
    let (here, there) = pair(database).await;
    here.deploy(SYSTEM, &[bpmn::start(), bpmn::external("a", "0")]).await;
    here.ok(SYSTEM, start("")).await;
    let (lock_for, filter, variables) = (Duration::from_secs(60), Query::all(), Selection::default());
    let topics = vec![Topic { name: "work".into(), lock_for, filter, variables }];
    let fetch = FetchAndLock {
        worker: "w".into(),
        max_tasks: 1,
        use_priority: false,
        by_age: None,
        topics,
        wait: Duration::ZERO,
    };
    let tasks = async |caller| here.engine.list(caller, Query::<ExternalTaskRow>::all()).await;
    for locks in [true, false] {
        let issued = there.engine.issue_token(SYSTEM, "worker", "label", None).await.unwrap();
        let caller = here.engine.sign_in_with_token(&issued.secret).await.unwrap();
        there.ok(SYSTEM, RevokeToken { id: issued.token.id }).await;
        let refusal = match locks {
            true => code(here.engine.fetch_and_lock(&caller, &fetch).await),
            false => code(here.engine.list(&caller, Query::<ExternalTaskRow>::all()).await),
        };
        assert_eq!(refusal, Some(Code::Unauthenticated));
        assert_eq!(tasks(SYSTEM).await.unwrap()[0].0.holder, None);
    }
    there.ok(SYSTEM, directory(json!([{ "id": "newcomer" }]))).await;
    assert_eq!(here.engine.fetch_and_lock(SYSTEM, &fetch).await.unwrap().len(), 1);
}

async fn a_changed_password_fails_at_once(database: Database) {
    let (here, there) = pair(database).await;
    let run_with = async |password| {
        code(
            async { here.engine.authorize(&here.engine.sign_in("worker", password).await?, Permission::Run).await }
                .await,
        )
    };
    there.engine.set_password(SYSTEM, "worker", "the old one").await.unwrap();
    assert_eq!(run_with("the old one").await, None);
    there.engine.set_password(SYSTEM, "worker", "the new one").await.unwrap();
    assert_eq!(run_with("the old one").await, Some(Code::Unauthenticated));
    assert_eq!(run_with("the new one").await, None);
}

async fn a_removed_role_fails_at_once(database: Database) {
    let (here, there) = pair(database).await;
    let worker = Caller::user("worker");
    let give = async |roles| there.ok(SYSTEM, directory(json!([{ "id": "worker", "roles": roles }]))).await;
    here.ok(&worker, start("")).await;
    give(json!([])).await;
    assert_eq!(here.refusal(&worker, start("")).await, Some(Code::NotPermitted));
    give(json!([{ "role": "worker" }])).await;
    let instance = here.ok(&worker, start("")).await.id;
    give(json!([])).await;
    assert_eq!(here.refusal(&worker, read(instance)).await, Some(Code::NotPermitted));
}

async fn a_decision_goes_by_the_directory_as_it_is_now(database: Database) {
    let (here, there) = pair(database).await;
    let (approver, nobody) = (Caller::user("approver"), Caller::user("nobody"));
    let request = here.submit(&Caller::user("requester")).await;
    here.ok(&approver, ReadRequest { request: request.id }).await;
    let swap = json!([{ "id": "approver", "roles": [] }, { "id": "nobody", "roles": [{ "role": "approver" }] }]);
    there.ok(SYSTEM, directory(swap)).await;

    assert_eq!(here.refusal(&approver, approve(&request)).await, Some(Code::NotACandidate));
    assert_eq!(here.rows::<RequestRow>().await[0].state, "pending");
    here.ok(&nobody, approve(&request)).await;
    assert_eq!(there.refusal(&nobody, approve(&request)).await, Some(Code::TaskNotOpen));
    assert_eq!(here.rows::<RequestRow>().await[0].state, "approved");
    here.verify().await;
}

async fn replicas_that_start_together_create_one_admin(database: Database) {
    let here = World::new(database).await;
    let there = here.replica().await;
    let shown = join_all([&here, &there].map(|world| world.engine.ensure_admin(None))).await;
    let shown: Vec<_> = shown.into_iter().filter_map(Result::unwrap).collect();
    assert_eq!(shown.len(), 1);
    there.engine.sign_in("admin", &shown[0]).await.unwrap();
    here.verify().await;
}

async fn jobs_are_shared_and_run_once(database: Database) {
    let here = World::new(database).await;
    let there = here.replica().await;
    here.deploy(SYSTEM, &[bpmn::start(), bpmn::failing_job(None), bpmn::task("after")]).await;
    join_all((0..40).map(|_| here.ok(SYSTEM, start("fixed=1")))).await;
    let counts = join_all([&here, &there, &here, &there].map(|world| world.engine.run_due_jobs())).await;
    assert_eq!(counts.into_iter().map(Result::unwrap).sum::<usize>(), 40);
    assert_eq!(there.waiting().await, vec!["after"; 40].join(" | "));
    here.verify().await;
}

async fn a_restored_directory_replaces_the_newer_one(database: Database) {
    let (here, there) = pair(database).await;
    let on_each_table = |statements: &str| {
        let tables = ["roots", "journal", "audit", "unsealed", "catalog", "jobs", "instances", "tasks"];
        alter(&here, &tables.map(|table| statements.replace('$', table)).concat());
    };
    let (nobody, promotion) = (Caller::user("nobody"), json!([{ "id": "nobody", "roles": [{ "role": "worker" }] }]));
    on_each_table("CREATE TABLE kept_$ AS SELECT * FROM $;");
    here.ok(SYSTEM, directory(promotion.clone())).await;
    for world in [&here, &there] {
        world.ok(&nobody, start("")).await;
    }
    disarm(&here);
    on_each_table("DELETE FROM $; INSERT INTO $ SELECT * FROM kept_$;");

    // One engine finds out by a write, and the other by a read.
    assert_eq!(here.refusal(&nobody, start("")).await, Some(Code::NotPermitted));
    assert_eq!(code(there.engine.authorize(&nobody, Permission::Run).await), Some(Code::NotPermitted));
    here.ok(SYSTEM, directory(promotion)).await;
    there.ok(&nobody, start("")).await;
    here.verify().await;
}

async fn recorded_rates_are_read_back_from_the_store(database: Database) {
    let (here, there) = pair(database).await;
    let definition = "{ code: PAY, submitters: role('requester'), \
        document: { type: pay, amount: total, currency: currency }, nodes: [{ key: SIGN, candidateRule: role('approver') }] }";
    here.deploy_file(SYSTEM, "pay.yaml", definition).await.unwrap();
    let with_rate = |rate| -> MergeDirectory {
        let users = json!([{ "id": "approver", "roles": [{ "role": "approver", "limit": "80 EUR" }] }]);
        let rates = json!([{ "from": "USD", "to": "EUR", "rate": rate, "since": "2030-01-01" }]);
        serde_json::from_value(json!({ "users": users, "rates": rates })).unwrap()
    };
    here.ok(SYSTEM, with_rate("0.8")).await;
    let payment =
        Submit { definition: "PAY".into(), document: json!({ "total": 100, "currency": "USD" }), ..expense() };
    let request = here.ok(&Caller::user("requester"), payment).await.request;
    here.ok(SYSTEM, with_rate("0.9")).await;
    there.ok(&Caller::user("approver"), approve(&request)).await;
    there.verify().await;
}
