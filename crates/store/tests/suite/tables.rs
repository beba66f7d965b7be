//! What a change writes to each table, read back.

use paraf_expr::{Candidate, Name, Value};
use paraf_kernel::catalog::{DefinitionInfo, Deployment, Entry, Family};
use paraf_kernel::chain::{Digest, Head};
use paraf_kernel::process::*;
use paraf_kernel::{Change, Record, Root, RootId, encode};
use paraf_store::rows::*;
use paraf_testkit::{Database, on_both_databases};

use crate::fixtures::*;

on_both_databases!(async an_instance_is_written_and_erased, a_deployment_is_written_and_dropped, a_catalog_is_read_from_a_version_on);

const ROOT: RootId = RootId(10);
const DEFINITION: RootId = RootId(i64::MAX);

fn text(text: &str) -> Option<Name> {
    Some(text.into())
}

/// An instance with a variable and one wait of each kind, numbered from 3.
fn events() -> Vec<Event> {
    let task = Task {
        details: Default::default(),
        name: text("Prüfen"),
        description: text("line\nline"),
        assignee: text("ann"),
        candidates: vec![Candidate::Group("sales".into())],
        priority: -5,
        due: Some(at(-1)),
        follow_up: Some(at(7)),
        form_key: text("form"),
        governed: true,
    };
    let error = Some("down".to_owned());
    let external = ExternalTask {
        suspended: false,
        exclusive: true,
        topic: "ship".into(),
        priority: 6,
        retries: Some(0),
        due: at(8),
        failures: 2,
        error,
        error_details: None,
    };
    let waits = [
        WaitKind::Task(task.into()),
        WaitKind::ExternalTask(external.into()),
        job(1, at(9)),
        WaitKind::Message("paid".into()),
        WaitKind::Incident(failure().into()),
    ];
    let instance = Instance {
        history: Default::default(),
        restart_of: None,
        caller: None,
        parent: None,
        definition: DEFINITION,
        business_key: text("key"),
        starter: text("bob"),
        by_outsider: false,
        started: at(5),
        start_node: "start".into(),
    };
    let mut events = vec![
        Event::InstanceStarted { n: 0, instance },
        Event::TokenPlaced { n: 1, token: Token { scope: 0, node: "node".into(), phase: Phase::Active } },
        Event::VariableSet { n: 2, scope: 0, name: "x".into(), value: Stored::Inline(Value::Long(1)) },
    ];
    let wait = |kind| Wait { token: Some(1), node: "node".into(), created: at(6), kind };
    events.extend((3..).zip(waits).map(|(n, kind)| Event::WaitOpened { n, wait: wait(kind) }));
    events
}

macro_rules! wait_row {
    ($row:ident, $n:literal, $($column:ident: $value:expr),+) => {
        [$row {
            root: ROOT, n: $n, instance: Some(0), token: Some(1), definition: Some(DEFINITION), created_at: at(6),
            tenant: "acme".into(), node: "node".into(), $($column: $value),+
        }]
    };
}

async fn an_instance_is_written_and_erased(database: Database) {
    let store = open(&database).await;
    let mut running = root([]);
    events().iter().for_each(|event| running.runtime.apply(event));
    let mut change = create(10, &running);
    let audit = Head::default().append(ROOT, "{\"é\":1}".into());
    (change.roots[0].events, change.roots[0].audit) = (events(), Some(audit.clone()));
    change.records.push(Record::Part { id: ROOT.with(8), audited: false, data: [0, 1, 255].into() });
    change.claims.push(claim("key", Some(at(3))));
    let (state, hash) =
        (encode(change.roots[0].after.as_ref().unwrap()), change.roots[0].journal.as_ref().unwrap().hash);
    write(&store, change).await;

    let (root, tenant) = (ROOT, Name::from("acme"));
    assert_eq!(all::<RootRow>(&store).await, [RootRow { root, version: 1, tenant: tenant.clone(), state }]);
    assert_eq!(all::<JournalRow>(&store).await, [JournalRow { root, seq: 1, hash, body: vec![0, 255] }]);
    let audit = [AuditRow { root, seq: 1, hash: audit.hash, body: "{\"é\":1}".into() }];
    assert_eq!(all::<AuditRow>(&store).await, audit);
    assert_eq!(all::<PartRow>(&store).await, [PartRow { root, n: 8, audited: false, data: vec![0, 1, 255] }]);
    let claim = ClaimRow {
        key: claim("key", None).key,
        expires_at: Some(at(3)),
        tenant: tenant.clone(),
        value: "key".into(),
        about: None,
    };
    assert_eq!(all::<ClaimRow>(&store).await, [claim]);
    let hash = variable_hash("x", &Value::Long(1)).unwrap();
    assert_eq!(all::<VariableHashRow>(&store).await, [VariableHashRow { hash, root, scope: 0 }]);
    assert_eq!(
        all::<CandidateRow>(&store).await,
        [CandidateRow { candidate: "group:sales".into(), tenant: "acme".into(), root, n: 3 }]
    );
    let instance = InstanceRow {
        restart_of: None,
        parent: None,
        root,
        n: 0,
        definition: DEFINITION,
        started_at: at(5),
        ended_at: None,
        tenant,
        state: InstanceRow::ACTIVE.into(),
        business_key: text("key"),
        starter: text("bob"),
        start_node: "start".into(),
        end_reason: None,
    };
    assert_eq!(all::<InstanceRow>(&store).await, [instance]);
    let task = wait_row!(TaskRow, 3, governed: true, escalated: false, priority: -5, due_at: Some(at(-1)),
        follow_up_at: Some(at(7)),
        name: text("Prüfen"), assignee: text("ann"), description: text("line\nline"), form_key: text("form"),
        suspended: false, details: None);
    assert_eq!(all::<TaskRow>(&store).await, task);
    let external = wait_row!(ExternalTaskRow, 4, priority: 6, retries: Some(0), failures: 2, available_at: at(8),
        topic: "ship".into(), business_key: text("key"), holder: None, error: text("down"), in_turn: true,
        suspended: false);
    assert_eq!(all::<ExternalTaskRow>(&store).await, external);
    let job = wait_row!(JobRow, 5, priority: 0, retries: 3, failures: 1, due_at: at(9), available_at: at(9),
        kind: Job::BEFORE.into(), holder: None, error: None, in_turn: false, suspended: false);
    assert_eq!(all::<JobRow>(&store).await, job);
    let subscription = wait_row!(SubscriptionRow, 6, kind: "message".into(), name: "paid".into(), business_key: text("key"), suspended: false);
    assert_eq!(all::<SubscriptionRow>(&store).await, subscription);
    let incident = wait_row!(IncidentRow, 7, cause: 4, message: text("why"), signature: IncidentRow::signature_of("why"),
        is_first: true, kind: Incident::OF_EXTERNAL_TASK.into(), details: paraf_kernel::encode(&failure()));
    assert_eq!(all::<IncidentRow>(&store).await, incident);

    let mut erasure = update(10, 1, &running, &Root::default());
    (erasure.roots[0].after, erasure.roots[0].record) = (None, None);
    write(&store, erasure).await;
    macro_rules! assert_empty {
        ($($row:ident),+) => {$(assert_eq!(all::<$row>(&store).await, []);)+};
    }
    assert_empty!(RootRow, JournalRow, PartRow, VariableHashRow, CandidateRow, InstanceRow);
    assert_empty!(TaskRow, ExternalTaskRow, JobRow, SubscriptionRow, IncidentRow);
    assert_eq!(all::<AuditRow>(&store).await, audit);
}

fn records(records: impl Into<Vec<Record>>) -> Change {
    Change { records: records.into(), ..Change::default() }
}

async fn a_deployment_is_written_and_dropped(database: Database) {
    let store = open(&database).await;
    let (id, tenant, name, source, author) = (ROOT, Name::from("acme"), text("name"), None, text("ann"));
    let deployment =
        Deployment { id, tenant: tenant.clone(), name: name.clone(), source, author: author.clone(), at: at(5) };
    let info = DefinitionInfo {
        id: DEFINITION,
        tenant: tenant.clone(),
        family: Family::Approval,
        key: "PO".into(),
        version: u32::MAX,
        name: text("Order"),
        deployment: id,
        resource: "po.yaml".into(),
        checksum: Digest::of(b""),
    };
    let resource = Record::Resource { deployment: id, name: "po.yaml".into(), content: [].into() };
    write(&store, records([Record::Deployment(deployment), Record::Definition(info.clone()), resource])).await;
    assert_eq!(
        all::<DeploymentRow>(&store).await,
        [DeploymentRow { id, deployed_at: at(5), tenant, name, source: None, author }]
    );

    write(&store, records([Record::DeploymentRetired(id)])).await;
    assert_eq!(all::<DeploymentRow>(&store).await, []);
    assert_eq!(all::<DefinitionRow>(&store).await.pop().map(DefinitionInfo::from), Some(info));
    assert_eq!(
        all::<ResourceRow>(&store).await,
        [ResourceRow { deployment: id, name: "po.yaml".into(), content: vec![] }]
    );

    write(&store, records([Record::FilesDropped { deployment: id, definitions: vec![DEFINITION] }])).await;
    assert_eq!((all::<DefinitionRow>(&store).await, all::<ResourceRow>(&store).await), (vec![], vec![]));
}

async fn a_catalog_is_read_from_a_version_on(database: Database) {
    let store = open(&database).await;
    assert_eq!(store.catalog_since(ROOT, 0).await.unwrap(), (0, vec![]));
    let password = |user: &str, hash: &str| Entry::Password { user: user.into(), hash: hash.into() };
    let put = |entry, version, new| Record::Entry { catalog: ROOT, version, entry, new };
    let state = root([]);
    let first = vec![put(password("ann", "1"), 1, true), put(password("bob", "1"), 1, true)];
    write(&store, Change { records: first, ..create(10, &state) }).await;
    write(&store, Change { records: vec![put(password("ann", "2"), 2, false)], ..update(10, 1, &state, &state) }).await;
    write(&store, update(10, 2, &state, &state)).await;

    let entry = serde_json::to_string(&password("ann", "2")).unwrap().into();
    let newer = CatalogRow { root: ROOT, key: "password/ann".into(), version: 2, entry };
    assert_eq!(store.catalog_since(ROOT, 0).await.unwrap().1.len(), 2);
    assert_eq!(store.catalog_since(ROOT, 1).await.unwrap(), (3, vec![newer]));
    assert_eq!(store.catalog_since(ROOT, 2).await.unwrap(), (3, vec![]));
}

fn failure() -> Incident {
    Incident { cause: 4, kind: Incident::OF_EXTERNAL_TASK.into(), message: Some("why".into()), ..Incident::default() }
}
