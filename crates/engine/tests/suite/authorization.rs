//! Who may do what, and what no role may do to an approval.

use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use paraf_engine::commands::*;
use paraf_engine::rows::*;
use paraf_engine::{Caller, Code, Leased, Query, RootId};
use paraf_testkit::{Database, on_both_databases};
use serde_json::json;

use crate::bpmn;
use crate::world::*;

on_both_databases!(
    async each_role_may_do_just_its_own,
    a_plain_task_is_for_its_candidates,
    process_commands_do_not_reach_an_approval,
    a_token_ends_and_cannot_renew_itself,
    secrets_are_not_stored,
);

/// Something that a caller tries. It gives the code of its error.
pub type Attempt<'a> = Box<dyn Fn(Caller) -> LocalBoxFuture<'a, Option<Code>> + 'a>;

/// Each attempt comes with its own text, for the failure's message, and with what is expected of it.
macro_rules! attempts {
    ($caller:ident: $($call:expr => $expected:expr),+ $(,)?) => {
        [$({
            let attempt: $crate::authorization::Attempt<'_> = Box::new(move |caller| {
                Box::pin(async move {
                    let $caller = &caller;
                    code($call.await)
                })
            });
            (stringify!($call), attempt, $expected)
        }),+]
    };
}
pub(crate) use attempts;

/// The ids name nothing, so that a permitted command changes nothing and is refused for that reason instead.
async fn each_role_may_do_just_its_own(database: Database) {
    let world = &World::new(database).await;
    world.organise(SYSTEM).await;
    world
        .ok(
            SYSTEM,
            directory(json!([{ "id": "other" }, { "id": "gone", "active": false, "roles": [{ "role": "admin" }] }])),
        )
        .await;
    let scoped = json!({ "units": [{ "id": "east" }], "users": [{ "id": "scoped", "roles": [{ "role": "admin", "scope": "east" }] }] });
    world.ok(SYSTEM, serde_json::from_value::<MergeDirectory>(scoped).unwrap()).await;
    let (engine, root, id) = (&world.engine, RootId(99), RootId(99).with(1));
    let (admins, operators, runners) = ("admin", "admin operator", "admin operator worker");
    let (auditors, inspectors) = ("admin operator auditor", "admin operator auditor worker");
    let table = attempts![caller:
        engine.execute(caller, Deploy::default()) => admins,
        engine.delete_deployment(caller, root, true) => admins,
        engine.execute(caller, MergeDirectory::default()) => admins,
        engine.execute(caller, CreateTenant { id: "".into(), password_hash: "".into() }) => admins,
        engine.execute(caller, SetPassword { user: "other".into(), password_hash: "".into() }) => admins,
        engine.issue_token(caller, "other", "label", None) => admins,
        engine.execute(caller, start("")) => runners,
        engine.execute(caller, ping()) => runners,
        engine.execute(caller, SendSignal::default()) => runners,
        engine.execute(caller, EvaluateConditions::default()) => runners,
        engine.execute(caller, ThrowFromExternalTask { task: id, worker: "w".into(), error: error(), variables: variables("") }) => runners,
        engine.execute(caller, set(id, "")) => runners,
        engine.execute(caller, Signal { execution: id, variables: variables("") }) => runners,
        engine.fetch_and_lock(caller, &fetch("w", 1)) => runners,
        engine.execute(caller, finish(id, "w")) => runners,
        engine.execute(caller, give_up(id, "w", Retries::Left(0), Duration::ZERO)) => runners,
        engine.execute(caller, ReadWork { tasks: vec![] }) => runners,
        engine.unlock(caller, id) => runners,
        engine.execute(caller, CancelInstance { instance: id, reason: None, skip: Default::default() }) => operators,
        engine.execute_job(caller, id) => operators,
        engine.execute(caller, FailJob { job: id, lease: None, message: String::new(), hopeless: false }) => operators,
        engine.execute(caller, PrepareRequest { job: id, lease: "l".into() }) => operators,
        engine.execute(caller, TakeResponse { job: id, lease: "l".into(), response: variables("") }) => operators,
        engine.execute(caller, AdjustWork::retries(Leased::ExternalTask, id, 1)) => operators,
        engine.execute(caller, read(id)) => inspectors,
        engine.execute(caller, ReadRuntime { roots: vec![] }) => inspectors,
        engine.variable_history(caller, Query::all()) => inspectors,
        engine.list(caller, Query::<JobRow>::all()) => inspectors,
        engine.list(caller, Query::<DefinitionRow>::all()) => inspectors,
        engine.count(caller, Query::<DeploymentRow>::all()) => inspectors,
        engine.catalog_trail(caller, 0, 1) => auditors,
        engine.execute(caller, expense()) => "requester",
        engine.execute(caller, Bootstrap { password_hash: "".into() }) => "",
        engine.execute(caller, EraseInstance { root }) => "",
        engine.execute(caller, DropFiles { deployment: root, definitions: vec![] }) => "",
        engine.execute(caller, Reassess { task: id }) => "",
        engine.execute(caller, ReadConcern { job: id }) => "",
        engine.execute(caller, PrepareDelegate { task: id, lease: "l".into() }) => "",
        engine.execute(caller, ReadValues { stored: vec![] }) => "",
    ];
    for (call, attempt, expected) in table {
        let mut permitted = Vec::new();
        for user in ["admin", "operator", "auditor", "worker", "requester", "approver", "nobody", "gone", "scoped"] {
            permitted.extend((attempt(Caller::user(user)).await != Some(Code::NotPermitted)).then_some(user));
        }
        assert_eq!(words(permitted), expected, "{call}");
        assert_eq!(attempt(Caller::user("stranger")).await, Some(Code::Unauthenticated), "{call}");
    }
}

async fn a_plain_task_is_for_its_candidates(database: Database) {
    let world = World::new(database).await;
    world.organise(SYSTEM).await;
    world
        .ok(SYSTEM, directory(json!([{ "id": "ann", "groups": ["sales"] }, { "id": "bob", "groups": ["sales"] }])))
        .await;
    world.deploy(SYSTEM, &[bpmn::start(), "<userTask id='a' camunda:candidateGroups='sales'/>".into()]).await;
    world.ok(SYSTEM, start("")).await;
    let (engine, task) = (&world.engine, world.task().await);
    let claim = |user: Option<&str>| ClaimTask { task, user: user.map(Into::into) };
    let listed = async |user| engine.count(&Caller::user(user), Query::<TaskRow>::all()).await.unwrap();
    assert_eq!([listed("ann").await, listed("nobody").await], [1, 0]);
    let steps = attempts![caller:
        engine.execute(caller, read(task)) => ("nobody", Some(Code::NotPermitted)),
        engine.execute(caller, claim(None)) => ("nobody", Some(Code::NotPermitted)),
        engine.execute(caller, complete(task)) => ("worker", Some(Code::NotPermitted)),
        engine.execute(caller, complete(task)) => ("auditor", Some(Code::NotPermitted)),
        engine.execute(caller, claim(Some("bob"))) => ("ann", Some(Code::NotPermitted)),
        engine.execute(caller, read(task)) => ("ann", None),
        engine.execute(caller, claim(None)) => ("ann", None),
        engine.execute(caller, claim(None)) => ("bob", Some(Code::TaskClaimed)),
        engine.execute(caller, complete(task)) => ("bob", Some(Code::TaskClaimed)),
        engine.execute(caller, ReleaseTask { task }) => ("bob", Some(Code::TaskClaimed)),
        engine.execute(caller, ReleaseTask { task }) => ("operator", None),
        engine.execute(caller, complete(task)) => ("bob", None),
    ];
    for (call, attempt, (user, expected)) in steps {
        assert_eq!(attempt(Caller::user(user)).await, expected, "{user}: {call}");
    }
}

async fn process_commands_do_not_reach_an_approval(database: Database) {
    let world = World::new(database).await;
    world.organise(SYSTEM).await;
    let request = world.submit(&Caller::user("requester")).await;
    let row = world.rows::<TaskRow>().await.remove(0);
    let (engine, task, submitted) = (&world.engine, row.id(), world.rows::<RootRow>().await);
    let (definition, deployment) = (request.submission.definition, world.rows::<DeploymentRow>().await[0].id);
    let by = |definition| StartProcess { definition, ..start("") };

    for caller in [Caller::System, Caller::user("admin")] {
        for id in [request.id, task] {
            let table = attempts![caller:
                engine.execute(caller, complete(task)) => Code::Governed,
                engine.execute(caller, ThrowFromTask { task, thrown: Thrown::Error(error()), variables: variables("") }) => Code::Governed,
                engine.execute(caller, ClaimTask { task, user: Some("approver".into()) }) => Code::Governed,
                engine.delete_deployment(caller, deployment, true) => Code::Governed,
                engine.execute(caller, Signal { execution: id, variables: variables("") }) => Code::NotFound,
                engine.execute(caller, CancelInstance { instance: id, reason: None, skip: Default::default() }) => Code::NotFound,
                engine.execute(caller, set(id, "n=1")) => Code::NotFound,
                engine.execute(caller, read(id)) => Code::NotFound,
                engine.execute(caller, finish(id, "w")) => Code::NotFound,
                engine.execute_job(caller, id) => Code::NotFound,
                engine.execute(caller, by(DefinitionRef::Id(definition))) => Code::NotFound,
                engine.execute(caller, by(DefinitionRef::Key { key: "EXPENSE".into(), tenant: None })) => Code::NotFound,
            ];
            for (call, attempt, expected) in table {
                assert_eq!(attempt(caller.clone()).await, Some(expected), "{call}");
            }
        }
        assert!(world.ok(&caller, ReadRuntime { roots: vec![task.root] }).await.is_empty());
        assert!(engine.list(&caller, Query::<TaskRow>::all()).await.unwrap().is_empty());
        assert!(engine.activity_history(&caller, Query::all()).await.unwrap().is_empty());
    }
    assert_eq!(world.refusal(&Caller::user("approver"), complete(task)).await, Some(Code::Governed));
    assert_eq!(world.refusal(SYSTEM, EraseInstance { root: task.root }).await, Some(Code::Governed));
    assert_eq!(world.refusal(SYSTEM, approve(&request)).await, Some(Code::NotPermitted));
    assert_eq!(world.rows::<RootRow>().await, submitted);
    assert_eq!(world.refusal(&Caller::user("admin"), approve(&request)).await, Some(Code::NotACandidate));
}

async fn a_token_ends_and_cannot_renew_itself(database: Database) {
    let world = World::new(database).await;
    world.organise(SYSTEM).await;
    let (engine, end) = (&world.engine, world.clock.now().plus(Duration::from_secs(60)));
    let secret = engine.issue_token(&Caller::user("worker"), "worker", "label", Some(end)).await.unwrap().secret;
    assert_eq!(code(engine.sign_in_with_token(&format!("{secret}0")).await), Some(Code::Unauthenticated));
    let caller = engine.sign_in_with_token(&secret).await.unwrap();
    assert_eq!(code(engine.issue_token(&caller, "worker", "label", None).await), Some(Code::NotPermitted));
    world.advance(Duration::from_millis(59_999));
    assert_eq!(world.refusal(&caller, ping()).await, Some(Code::NoSubscriber));
    world.advance(Duration::from_millis(1));
    assert_eq!(world.refusal(&caller, ping()).await, Some(Code::Unauthenticated));
}

async fn secrets_are_not_stored(database: Database) {
    let world = World::new(database).await;
    let generated = world.engine.ensure_admin(None).await.unwrap().unwrap();
    world.engine.create_tenant(SYSTEM, "acme", "tenant's password").await.unwrap();
    let token = world.engine.issue_token(SYSTEM, "admin", "a plain label", None).await.unwrap().secret;

    let mut stored = Vec::new();
    stored.extend(world.rows::<RootRow>().await.into_iter().flat_map(|row| row.state));
    stored.extend(world.rows::<JournalRow>().await.into_iter().flat_map(|row| row.body));
    stored.extend(world.rows::<PartRow>().await.into_iter().flat_map(|row| row.data));
    stored.extend(world.rows::<ClaimRow>().await.into_iter().flat_map(|row| row.value));
    let audit = format!("{:?}", world.rows::<AuditRow>().await);
    let stored = format!("{}{audit}{:?}", String::from_utf8_lossy(&stored), world.rows::<CatalogRow>().await);
    assert!(stored.contains("a plain label") && stored.contains("$argon2id$") && !audit.contains("$argon2id$"));
    for secret in [&generated, "tenant's password", token.rsplit('.').next().unwrap()] {
        assert!(!stored.contains(secret), "{secret}");
    }
}

fn error() -> BpmnError {
    BpmnError { code: "code".into(), message: None }
}
