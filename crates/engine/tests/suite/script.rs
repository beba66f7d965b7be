//! Plays cases that are written as data: each action, and what must be seen after it.

use std::time::Duration;

use paraf_engine::commands::*;
use paraf_engine::rows::*;
use paraf_engine::{Error, Leased, Query};
use paraf_testkit::Database;

use crate::bpmn;
use crate::world::*;

/// Times are in milliseconds. An action on a job or task takes the oldest.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "a box would clutter every script")]
pub enum Action {
    /// A new version of the process `p`.
    Deploy(Vec<String>),
    DeployAs(&'static str, Vec<String>),
    /// The deployment with this number, counting from 1.
    Delete(usize),
    DeleteWithCascade(usize),
    Start(&'static str),
    StartWithKey(&'static str, &'static str),
    Complete(&'static str, &'static str),
    Set(&'static str),
    Cancel,
    /// Without running listeners or output parameters.
    CancelByForce,
    /// The oldest running instance that another has called.
    CancelCalled,
    Send(SendMessage),
    Broadcast(&'static str),
    /// A BPMN error with this code, from the task at that node.
    Throw(&'static str, &'static str),
    /// Moves the clock and runs what is due. Replies how many jobs ran.
    Advance(u64),
    ExecuteJob,
    Retries(Leased, u32),
    /// Locks one task for a minute. Replies with its priority.
    Fetch(&'static str),
    Finish(&'static str),
    /// With the retries left and the time until the next.
    Fail(&'static str, u32, u64),
    /// A failure that does not say how many retries are left.
    FailPlainly(&'static str),
    Unlock,
    /// Goes on with a new engine.
    Restart,
    Variables,
    VariableHistory,
    /// A canceled activity is marked with `!`.
    History,
    Incidents,
    /// The worker on record for each external task.
    Workers,
    Versions,
}

/// What is expected is where tokens wait, after the action's reply or error code and ` > ` if it has one.
pub type Step = (Action, &'static str);

/// Makes a test for each database from each `name: [steps]`.
macro_rules! cases {
    ($($name:ident: $steps:expr),+ $(,)?) => {$(
        async fn $name(database: paraf_testkit::Database) {
            $crate::script::play(database, $steps.into()).await
        }
        paraf_testkit::on_both_databases!(async $name);
    )+};
}
pub(crate) use cases;

pub async fn play(database: Database, steps: Vec<Step>) {
    let mut player = Player { world: World::new(database).await, deployed: Vec::new() };
    for (index, (action, expected)) in steps.into_iter().enumerate() {
        let label = format!("step {}: {action:?}", index + 1);
        let (reply, cause) = match player.act(action).await {
            Ok(reply) => (reply, String::new()),
            Err(error) => (Some(error.code.to_string()), error.message),
        };
        let seen = reply.map(|reply| reply + " > ").unwrap_or_default() + player.world.waiting().await.as_str();
        assert_eq!(seen.trim(), expected, "{label} {cause}");
    }
    player.world.verify().await;
}

struct Player {
    world: World,
    deployed: Vec<Deployed>,
}

impl Player {
    async fn act(&mut self, action: Action) -> Result<Option<String>, Error> {
        let world = self.world.clone();
        let engine = &world.engine;
        let instance =
            async || world.rows::<InstanceRow>().await.iter().find(|row| row.ended_at.is_none()).unwrap().id();
        let task = async |node: &str| world.rows::<TaskRow>().await.iter().find(|task| task.node == node).unwrap().id();
        let job = async || world.rows::<JobRow>().await[0].id();
        let external = async || world.rows::<ExternalTaskRow>().await[0].id();
        match action {
            Action::Deploy(elements) => self.deploy("p", &elements).await?,
            Action::DeployAs(key, elements) => self.deploy(key, &elements).await?,
            Action::Delete(number) => self.delete(number, false).await?,
            Action::DeleteWithCascade(number) => self.delete(number, true).await?,
            Action::Start(values) => drop(engine.execute(SYSTEM, start(values)).await?),
            Action::StartWithKey(key, values) => {
                engine.execute(SYSTEM, StartProcess { business_key: Some(key.into()), ..start(values) }).await?;
            }
            Action::Complete(node, values) => {
                engine
                    .execute(SYSTEM, CompleteTask { variables: variables(values), ..complete(task(node).await) })
                    .await?;
            }
            Action::Set(values) => engine.execute(SYSTEM, set(instance().await, values)).await?,
            Action::Cancel => {
                engine
                    .execute(
                        SYSTEM,
                        CancelInstance { instance: instance().await, reason: None, skip: Default::default() },
                    )
                    .await?
            }
            Action::CancelCalled => {
                let rows = world.rows::<InstanceRow>().await;
                let instance = rows.iter().find(|row| row.ended_at.is_none() && row.parent.is_some()).unwrap().id();
                engine.execute(SYSTEM, CancelInstance { instance, reason: None, skip: Default::default() }).await?
            }
            Action::CancelByForce => {
                let skip = paraf_engine::process::Skip { listeners: true, outputs: true };
                engine.execute(SYSTEM, CancelInstance { instance: instance().await, reason: None, skip }).await?
            }
            Action::Send(message) => drop(engine.execute(SYSTEM, message).await?),
            Action::Broadcast(name) => {
                engine.execute(SYSTEM, SendSignal { name: name.into(), ..SendSignal::default() }).await?
            }
            Action::Throw(node, code) => {
                let thrown = Thrown::Error(BpmnError { code: code.into(), message: Some("why".into()) });
                engine
                    .execute(SYSTEM, ThrowFromTask { task: task(node).await, thrown, variables: variables("") })
                    .await?;
            }
            Action::ExecuteJob => engine.execute_job(SYSTEM, job().await).await?,
            Action::Retries(of, retries) => {
                let id = if of == Leased::Job { job().await } else { external().await };
                engine.execute(SYSTEM, AdjustWork::retries(of, id, retries)).await?;
            }
            Action::Finish(worker) => engine.execute(SYSTEM, finish(external().await, worker)).await?,
            Action::Fail(worker, retries, wait) => {
                let (retries, wait) = (Retries::Left(retries), Duration::from_millis(wait));
                engine.execute(SYSTEM, give_up(external().await, worker, retries, wait)).await?;
            }
            Action::FailPlainly(worker) => {
                engine.execute(SYSTEM, give_up(external().await, worker, Retries::Unstated, Duration::ZERO)).await?;
            }
            Action::Unlock => engine.unlock(SYSTEM, external().await).await?,
            Action::Restart => self.world = world.replica().await,
            question => return self.ask(question).await.map(Some),
        }
        Ok(None)
    }

    async fn ask(&self, question: Action) -> Result<String, Error> {
        let engine = &self.world.engine;
        let shown = |found: Vec<paraf_engine::Found<paraf_engine::VariableView>>| {
            words(found.iter().map(|variable| format!("{}={}", variable.item.name, variable.item.value)))
        };
        let reply = match question {
            Action::Advance(millis) => {
                self.world.advance(Duration::from_millis(millis));
                engine.run_due_jobs().await?.to_string()
            }
            Action::Fetch(worker) => {
                words(engine.fetch_and_lock(SYSTEM, &fetch(worker, 1)).await?.iter().map(|task| task.row.priority))
            }
            Action::Variables => shown(engine.variables(SYSTEM, Query::all()).await?),
            Action::VariableHistory => shown(engine.variable_history(SYSTEM, Query::all()).await?),
            Action::History => {
                let records = engine.activity_history(SYSTEM, Query::all()).await?.into_iter().map(|found| found.item);
                words(records.map(|record| format!("{}{}", record.node, if record.canceled { "!" } else { "" })))
            }
            Action::Incidents => {
                words(engine.list(SYSTEM, Query::<IncidentRow>::all()).await?.iter().map(|(row, _)| &row.node))
            }
            Action::Workers => words(self.world.rows::<ExternalTaskRow>().await.iter().flat_map(|row| &row.holder)),
            Action::Versions => {
                let listed = engine.list(SYSTEM, Query::<DefinitionRow>::all().then_by_key()).await?;
                words(listed.iter().map(|(row, _)| row.version))
            }
            other => unreachable!("{other:?} has no reply"),
        };
        Ok(if reply.is_empty() { "none".to_owned() } else { reply })
    }

    async fn deploy(&mut self, key: &str, elements: &[String]) -> Result<(), Error> {
        self.deployed.push(self.world.deploy_file(SYSTEM, "p.bpmn", &bpmn::process(key, elements)).await?);
        Ok(())
    }

    async fn delete(&self, number: usize, cascade: bool) -> Result<(), Error> {
        self.world.engine.delete_deployment(SYSTEM, self.deployed[number - 1].deployment.id, cascade).await
    }
}
