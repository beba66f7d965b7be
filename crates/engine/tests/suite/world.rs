//! An engine on a test database, with a small organisation and short ways to do common things.

use std::sync::Arc;
use std::time::Duration;

use paraf_engine::approval::{RequestView, Verdict};
use paraf_engine::commands::*;
use paraf_engine::process::Variables;
use paraf_engine::rows::{AuditRow, IncidentRow, InstanceRow, TaskRow};
use paraf_engine::store::{Faults, Row};
use paraf_engine::*;
use paraf_testkit::Database;
use serde_json::json;

use crate::bpmn;

pub const SYSTEM: &Caller = &Caller::System;

const EXPENSE: &str = "
code: EXPENSE
name: Expense
submitters: role('requester')
document:
  type: expense
  approvalRelevant: [purpose]
  schema: { type: object, properties: { purpose: { type: string } } }
nodes:
  - { key: CHECK, type: approval, candidateRule: role('approver') }
";

#[derive(Clone)]
pub struct World {
    pub engine: Engine,
    pub clock: Clock,
    pub database: Arc<Database>,
}

impl World {
    pub async fn new(database: Database) -> Self {
        let clock = Clock::stopped_at("2030-01-07T09:00:00Z".parse().unwrap());
        Self::open(database.into(), clock, Arc::new(|_, _| None)).await
    }

    /// Another engine on the same database, with empty caches.
    pub async fn replica(&self) -> Self {
        self.faulty(Arc::new(|_, _| None)).await
    }

    pub async fn faulty(&self, faults: Faults) -> Self {
        Self::open(self.database.clone(), self.clock.clone(), faults).await
    }

    async fn open(database: Arc<Database>, clock: Clock, faults: Faults) -> Self {
        let store = Store::open(database.location(), clock.clone()).await.unwrap().with_faults(faults);
        Self { engine: Engine::new(store, TimeZone::UTC), clock, database }
    }

    pub fn advance(&self, by: Duration) {
        self.clock.set(self.clock.now().plus(by));
    }

    pub async fn ok<C: Command>(&self, caller: &Caller, command: C) -> C::Reply {
        self.engine.execute(caller, command).await.unwrap()
    }

    /// The code of the command's error, if it has one.
    pub async fn refusal<C: Command>(&self, caller: &Caller, command: C) -> Option<Code> {
        code(self.engine.execute(caller, command).await)
    }

    pub async fn deploy_file(&self, caller: &Caller, name: &str, text: &str) -> Result<Deployed, Error> {
        Ok(self.engine.deploy(caller, None, Deploy::default(), vec![File::new(name, text.as_bytes())]).await?.reply)
    }

    /// As the process `p`.
    pub async fn deploy(&self, caller: &Caller, elements: &[String]) -> Deployed {
        self.deploy_file(caller, "p.bpmn", &bpmn::process("p", elements)).await.unwrap()
    }

    /// The process `p`, with the tasks `first` and `second`.
    pub async fn deploy_two_tasks(&self) -> Deployed {
        self.deploy(SYSTEM, &[bpmn::start(), bpmn::task("first"), bpmn::task("second")]).await
    }

    /// Gives the tenant the approval `EXPENSE`, a user named after each role, and `nobody`.
    pub async fn organise(&self, admin: &Caller) {
        let roles = ["admin", "operator", "auditor", "worker", "requester", "approver"];
        let mut users: Vec<_> = roles.iter().map(|role| json!({ "id": role, "roles": [{ "role": role }] })).collect();
        users[0]["kind"] = json!("service");
        users.push(json!({ "id": "nobody" }));
        self.ok(admin, directory(json!(users))).await;
        self.deploy_file(admin, "expense.yaml", EXPENSE).await.unwrap();
    }

    pub async fn submit(&self, requester: &Caller) -> RequestView {
        self.ok(requester, expense()).await.request
    }

    pub async fn rows<R: Row>(&self) -> Vec<R> {
        self.engine.store().select(Query::all().then_by_key()).await.unwrap()
    }

    /// The oldest open task.
    pub async fn task(&self) -> Id {
        self.rows::<TaskRow>().await[0].id()
    }

    /// Where tokens wait, instance by instance: `a b | a`.
    pub async fn waiting(&self) -> String {
        let tokens = self.engine.tokens(SYSTEM, Query::<InstanceRow>::all()).await.unwrap();
        let instances = tokens.chunk_by(|a, b| a.id.root == b.id.root);
        let nodes = instances.map(|tokens| words(tokens.iter().map(|token| &token.item.node)));
        nodes.collect::<Vec<_>>().join(" | ")
    }

    /// Moves the clock, and says how many jobs and calls then ran.
    pub async fn run_after(&self, seconds: u64) -> usize {
        self.advance(Duration::from_secs(seconds));
        self.engine.run_due_jobs().await.unwrap()
    }

    /// Those of running instances: `a=1 b=text`.
    pub async fn shown_variables(&self) -> String {
        let found = self.engine.variables(SYSTEM, Query::all()).await.unwrap();
        words(found.iter().map(|variable| format!("{}={}", variable.item.name, variable.item.value)))
    }

    pub async fn incident_messages(&self) -> String {
        words(self.rows::<IncidentRow>().await.into_iter().filter_map(|incident| incident.message))
    }

    pub async fn audit_entries(&self) -> u64 {
        self.engine.store().count(Query::<AuditRow>::all()).await.unwrap()
    }

    /// That no open approval is behind the directory.
    pub async fn assert_nothing_was_missed(&self, cause: &str) {
        let swept = self.audit_entries().await;
        for task in self.rows::<TaskRow>().await {
            self.ok(SYSTEM, Reassess { task: task.id() }).await;
        }
        assert_eq!(self.audit_entries().await, swept, "an approval was missed after {cause}");
    }

    pub async fn faults(&self) -> Vec<String> {
        Verification::of(self.engine.store()).await.unwrap().faults.listed
    }

    pub async fn verify(&self) {
        assert_eq!(self.faults().await, [""; 0]);
    }
}

pub fn code<T>(result: Result<T, Error>) -> Option<Code> {
    result.err().map(|error| error.code)
}

pub fn words(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

/// From `a=1 b=text`. A name that begins with `~` is transient.
pub fn variables(text: &str) -> Variables {
    let pairs = text.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    let typed = pairs.map(|(name, value)| (name, value.parse().map_or_else(|_| value.into(), Value::Long)));
    typed
        .map(|(name, value)| match name.strip_prefix('~') {
            Some(name) => (name.into(), value.transient()),
            None => (name.into(), value),
        })
        .collect()
}

pub fn start(values: &str) -> StartProcess {
    let definition = DefinitionRef::Key { key: "p".into(), tenant: None };
    StartProcess { definition, business_key: None, variables: variables(values), return_variables: false }
}

pub fn complete(task: Id) -> CompleteTask {
    CompleteTask { task, variables: Variables::new(), return_variables: false }
}

pub fn set(scope: Id, values: &str) -> SetVariables {
    SetVariables { scope, set: variables(values), remove: Vec::new() }
}

pub fn read(scope: Id) -> ReadVariables {
    ReadVariables { scope, selection: Selection::default() }
}

pub fn ping() -> SendMessage {
    SendMessage { name: "ping".into(), ..SendMessage::default() }
}

pub fn fetch(worker: &str, max_tasks: usize) -> FetchAndLock {
    let lock_for = Duration::from_secs(60);
    let topic = Topic { name: "work".into(), lock_for, filter: Query::all(), variables: Selection::default() };
    FetchAndLock {
        worker: worker.into(),
        max_tasks,
        use_priority: true,
        by_age: None,
        topics: vec![topic],
        wait: Duration::ZERO,
    }
}

pub fn finish(task: Id, worker: &str) -> CompleteExternalTask {
    CompleteExternalTask { task, worker: worker.into(), variables: Variables::new(), local_variables: Variables::new() }
}

pub fn give_up(task: Id, worker: &str, retries: Retries, retry_after: Duration) -> FailExternalTask {
    let (message, details) = (Some("down".to_owned()), Some("trace".to_owned()));
    let CompleteExternalTask { worker, variables, local_variables, .. } = finish(task, worker);
    FailExternalTask { task, worker, message, details, retries, retry_after, variables, local_variables }
}

pub fn directory(users: serde_json::Value) -> MergeDirectory {
    serde_json::from_value(json!({ "users": users })).unwrap()
}

pub fn expense() -> Submit {
    let document = json!({ "purpose": "train" });
    Submit { definition: "EXPENSE".into(), document_id: "E-1".into(), revision: 1, document, ..Submit::default() }
}

pub fn approve(request: &RequestView) -> Decide {
    let reason = Some("looks right".to_owned());
    Decide {
        task: request.steps[0].task,
        revision: 1,
        verdict: Verdict::Approve,
        on_behalf_of: None,
        reason,
        reason_code: None,
        attachments: Vec::new(),
    }
}
