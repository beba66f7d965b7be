//! The short way to the common commands, for programs that embed the engine.

use std::time::Duration;

use jiff::tz::TimeZone;
use paraf_expr::Value;
use paraf_kernel::access::Caller;
use paraf_kernel::commands::{CompleteTask, DefinitionRef, Deploy, Deployed, StartProcess};
use paraf_kernel::process::Variables;
use paraf_kernel::{Code, Error, Id};
use paraf_store::rows::{IncidentRow, InstanceRow, TaskRow};
use paraf_store::{Clock, Condition, Query, Store};

use crate::{Engine, File};

/// How soon a wait sees what another replica did.
const POLL: Duration = Duration::from_millis(250);

/// An engine and a caller. For anything else, give a command to [`Engine::execute`].
#[derive(Clone)]
pub struct Session {
    engine: Engine,
    caller: Caller,
}

impl Engine {
    /// Opens a SQLite file or a `postgres://` URL, on the real clock and in UTC, and starts running jobs.
    pub async fn open(database: &str) -> Result<Self, Error> {
        let engine = Self::new(Store::open(database, Clock::real()).await?, TimeZone::UTC);
        engine.notice_pause().await?;
        engine.start_jobs();
        Ok(engine)
    }

    /// [`Caller::System`] is the program itself, which needs no account.
    pub fn session(&self, caller: Caller) -> Session {
        Session { engine: self.clone(), caller }
    }
}

impl Session {
    /// Deploys a file, whose name tells its format, as a new version.
    pub async fn deploy(&self, name: &str, content: impl AsRef<[u8]>) -> Result<Deployed, Error> {
        let files = vec![File::new(name, content.as_ref())];
        Ok(self.engine.deploy(&self.caller, None, Deploy::default(), files).await?.reply)
    }

    /// Starts the latest version of a process, and gives the instance's id.
    pub async fn start(
        &self,
        process: &str,
        business_key: Option<&str>,
        variables: &[(&str, Value)],
    ) -> Result<Id, Error> {
        let start = StartProcess {
            definition: DefinitionRef::Key { key: process.into(), tenant: None },
            business_key: business_key.map(Into::into),
            variables: owned(variables),
            return_variables: false,
        };
        Ok(self.engine.execute(&self.caller, start).await?.id)
    }

    pub async fn complete(&self, task: Id, variables: &[(&str, Value)]) -> Result<(), Error> {
        let complete = CompleteTask { task, variables: owned(variables), return_variables: false };
        self.engine.execute(&self.caller, complete).await.map(drop)
    }

    /// Waits until the instance has an open user task at the element with that id. Its end or an incident is an error.
    pub async fn wait_for_task(&self, instance: Id, element: &str) -> Result<Id, Error> {
        let open = Query::of(TaskRow::root().is(instance.root))
            .and(TaskRow::instance().is(instance.n))
            .and(TaskRow::node().is(element));
        loop {
            let progress = self.engine.0.progress.notified();
            if let Some((task, _)) = self.engine.list(&self.caller, open.clone().then_by_key().take(1)).await?.pop() {
                return Ok(task.id());
            }
            if self.has_ended(instance).await? {
                return Err(Code::NotFound.because(format!("the instance has ended, so no task '{element}' will open")));
            }
            drop(tokio::time::timeout(POLL, progress).await);
        }
    }

    /// Waits until the instance has completed, and gives its variables. An incident or a cancellation is an error.
    pub async fn wait_for_end(&self, instance: Id) -> Result<Variables, Error> {
        loop {
            let progress = self.engine.0.progress.notified();
            if self.has_ended(instance).await? {
                let history =
                    self.engine.variable_history(&Caller::System, Query::of(Condition::id_is(instance))).await?;
                let own = history.into_iter().map(|found| found.item).filter(|variable| variable.scope == instance.n);
                return Ok(own.map(|variable| (variable.name, variable.value)).collect());
            }
            drop(tokio::time::timeout(POLL, progress).await);
        }
    }

    async fn has_ended(&self, instance: Id) -> Result<bool, Error> {
        let found = self.engine.list(&self.caller, Query::<InstanceRow>::of(Condition::id_is(instance))).await?.pop();
        match found.ok_or_else(|| Error::not_found("instance", instance))?.0.state.as_str() {
            InstanceRow::COMPLETED => return Ok(true),
            InstanceRow::ACTIVE | InstanceRow::SUSPENDED => {}
            state => return Err(Code::ExecutionFailed.because(format!("the instance was {state}"))),
        }
        let incidents = Query::of(IncidentRow::root().is(instance.root)).and(IncidentRow::instance().is(instance.n));
        let Some((incident, _)) = self.engine.list(&self.caller, incidents.take(1)).await?.pop() else {
            return Ok(false);
        };
        let cause = incident.message.unwrap_or_default();
        Err(Code::ExecutionFailed.because(format!("'{}' has an incident: {cause}", incident.node)))
    }
}

fn owned(variables: &[(&str, Value)]) -> Variables {
    variables.iter().map(|(name, value)| ((*name).into(), value.clone())).collect()
}
