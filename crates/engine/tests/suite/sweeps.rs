//! A change to the directory brings up to date all the approvals that it concerns, and reads no others.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use paraf_engine::commands::{Delegate, MergeDirectory, Submit};
use paraf_engine::{Caller, store};
use paraf_testkit::{Database, on_both_databases};
use serde_json::json;

use crate::world::*;

on_both_databases!(async a_sweep_misses_nothing_and_reads_only_what_is_concerned);

const BYSTANDERS: usize = 60;
const DAY: Duration = Duration::from_hours(24);

/// Each is the one step of a definition, with one request by `ann`.
const STEPS: &[&str] = &[
    "candidateRule: manager(requester)",
    "candidateRule: manager(manager(requester))",
    "candidateRule: manager(document.who)",
    "candidateRule: 'authorizedManager(requester, \"signer\")'",
    "candidateRule: 'authorizedManager(document.who, \"signer\")'",
    "candidateRule: role('signer')",
    "candidateRule: group('team'), fallback: user('top')",
    "candidateRule: user('newcomer')",
    "candidateRule: user('top'), separation: [{ code: APART, exclude: manager(requester) }]",
];

/// Each changes some request.
const CHANGES: &[&str] = &[
    r#"{ "id": "newcomer" }"#,
    r#"{ "id": "guest", "manager": "boss" }"#,
    r#"{ "id": "deputy", "groups": ["team"] }"#,
    r#"{ "id": "deputy", "groups": [] }"#,
    r#"{ "id": "top", "roles": [{ "role": "signer" }] }"#,
    r#"{ "id": "boss", "roles": [{ "role": "signer" }] }"#,
    r#"{ "id": "boss", "manager": "deputy" }"#,
    r#"{ "id": "ann", "manager": "top" }"#,
    r#"{ "id": "ann", "manager": "boss" }"#,
    r#"{ "id": "boss", "absent": { "from": "2030-01-07", "until": "2030-01-08" } }"#,
    r#"{ "id": "boss", "absent": { "from": "2030-01-07", "until": "2030-01-08", "substitute": "newcomer" } }"#,
    r#"{ "id": "newcomer", "active": false }"#,
];

async fn a_sweep_misses_nothing_and_reads_only_what_is_concerned(database: Database) {
    let world = World::new(database).await;
    world.organise(SYSTEM).await;
    let ann = json!({ "id": "ann", "manager": "boss", "roles": [{ "role": "requester" }] });
    let users = json!([ann, { "id": "boss", "manager": "top" }, { "id": "top" }, { "id": "deputy" }]);
    world.ok(SYSTEM, directory(users)).await;
    for (n, step) in STEPS.iter().enumerate() {
        let head = format!("code: D{n}\nsubmitters: role('requester')\ndocument: {{ type: d{n} }}");
        world.deploy_file(SYSTEM, "d.yaml", &format!("{head}\nnodes: [{{ key: S, {step} }}]")).await.unwrap();
        let (definition, document) = (format!("D{n}").into(), json!({ "who": "guest" }));
        world.ok(&Caller::user("ann"), Submit { definition, document, ..expense() }).await;
    }
    for n in 0..BYSTANDERS {
        world.ok(&Caller::user("requester"), Submit { document_id: n.to_string().into(), ..expense() }).await;
    }
    world.run_after(0).await;
    for change in CHANGES {
        let change: MergeDirectory = serde_json::from_str(&format!(r#"{{ "users": [{change}] }}"#)).unwrap();
        world.ok(SYSTEM, change.clone()).await;
        // A later change takes the job's place, and must not lose what it was for.
        world
            .ok(SYSTEM, directory(json!([{ "id": "nobody", "name": format!("{:?}", world.audit_entries().await) }])))
            .await;
        sweep(&world, &format!("{change:?}")).await;
    }
    let (from, until) = (Some(world.clock.now().plus(DAY / 2)), Some(world.clock.now().plus(DAY)));
    world.ok(&Caller::user("boss"), Delegate { to: "top".into(), from, until, ..Delegate::default() }).await;
    world.run_after(0).await;
    for turn in ["the delegation begins", "it ends"] {
        world.advance(DAY / 2);
        sweep(&world, turn).await;
    }
    world.advance(DAY);
    sweep(&world, "the absence ends").await;
    world.verify().await;
}

/// On an engine with empty caches, which reads each approval that it looks at.
async fn sweep(world: &World, cause: &str) {
    let reads = Arc::new(AtomicUsize::new(0));
    let counter = reads.clone();
    let cold = world.faulty(Arc::new(move |call, moment| {
        counter.fetch_add(((call, moment) == (store::Call::Read, store::Moment::After)).into(), Relaxed);
        None
    }));
    let before = world.audit_entries().await;
    cold.await.run_after(0).await;
    assert!(world.audit_entries().await > before, "nothing followed from {cause}");
    assert!(reads.load(Relaxed) < 2 * BYSTANDERS, "{reads:?} reads followed from {cause}");
    world.assert_nothing_was_missed(cause).await;
}
