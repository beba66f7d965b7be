//! Actions on the work that an instance waits for: user tasks, external tasks and failed jobs.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use paraf_engine::commands::{
    AdjustWork, BpmnError, ClaimTask, CompleteExternalTask, CompleteTask, FailExternalTask, ReadVariables, ReleaseTask,
    Repeatable, Retries, Selection, ThrowFromExternalTask, ThrowFromTask, Thrown,
};
use paraf_engine::process::{Wait, WaitKind};
use paraf_engine::{Caller, Condition, FetchAndLock, Leased, Name, Query, Topic};

use super::actions::Act;
use super::instance::Open;
use super::requests::is_request;
use super::values::{self, Written};
use crate::scenario::outcome::Outcome;

const WORKER: Name = Name::new_static("scenario");

/// A kind of wait that an action takes, with its name in messages.
pub type Kind = (&'static str, fn(&Wait) -> bool);

const USER_TASK: Kind = ("user task", |wait| wait.task().is_some());
const EXTERNAL_TASK: Kind = ("external task", |wait| wait.external_task().is_some());
const TASK: Kind = ("task", |wait| USER_TASK.1(wait) || EXTERNAL_TASK.1(wait));
const FALLIBLE: Kind = ("external task or request", |wait| EXTERNAL_TASK.1(wait) || is_request(wait));
const INCIDENT: Kind = ("incident", Wait::is_exhausted);

impl Act<'_, '_> {
    pub async fn complete(&mut self) -> Outcome {
        let (open, variables) = (self.pick(TASK).await?, self.variables("variables")?);
        let task = open.id;
        if open.wait.task().is_some() {
            return Ok(self.send(CompleteTask { task, variables, return_variables: false }).await?.map(drop));
        }
        let local_variables = self.variables("localVariables")?;
        self.report(&open, CompleteExternalTask { task, worker: WORKER, variables, local_variables }).await
    }

    pub async fn fail(&mut self) -> Outcome {
        let open = self.pick(FALLIBLE).await?;
        if is_request(&open.wait) {
            return self.fail_request(&open).await;
        }
        let again = self.fields.optional::<String>("retryAfter")?.map(|wait| self.world.after(&wait)).transpose()?;
        let pause = again.map_or(0, |again| again.millis() - self.world.engine.store().now().millis());
        let failure = FailExternalTask {
            task: open.id,
            worker: WORKER,
            message: self.fields.optional("reason")?,
            details: self.fields.optional("details")?,
            retries: self.fields.optional("retries")?.map_or(Retries::Unstated, Retries::Left),
            retry_after: Duration::from_millis(pause.try_into().context("`retryAfter` may not be negative")?),
            variables: self.variables("variables")?,
            local_variables: self.variables("localVariables")?,
        };
        self.report(&open, failure).await
    }

    pub async fn throw(&mut self) -> Outcome {
        let (open, variables) = (self.pick(TASK).await?, self.variables("variables")?);
        let (task, is_users) = (open.id, open.wait.task().is_some());
        if is_users && let Some(code) = self.fields.code("escalation")? {
            return self.send(ThrowFromTask { task, thrown: Thrown::Escalation { code }, variables }).await;
        }
        let code = self.fields.code("error")?.context("give the BPMN error's code as `error`")?;
        let error = BpmnError { code, message: self.fields.optional("reason")? };
        if is_users {
            self.send(ThrowFromTask { task, thrown: Thrown::Error(error), variables }).await
        } else {
            self.report(&open, ThrowFromExternalTask { task, worker: WORKER, error, variables }).await
        }
    }

    pub async fn retry(&mut self) -> Outcome {
        let Open { id, wait, .. } = self.pick(INCIDENT).await?;
        let of = if wait.job().is_some() { Leased::Job } else { Leased::ExternalTask };
        let retries = self.fields.optional("retries")?.unwrap_or(1);
        self.send(AdjustWork::retries(of, id, retries)).await
    }

    pub async fn claim(&mut self) -> Outcome {
        ensure!(self.user.is_some(), "say with `as` who claims the task");
        let task = self.pick(USER_TASK).await?.id;
        self.send(ClaimTask { task, user: None }).await
    }

    pub async fn release(&mut self) -> Outcome {
        let task = self.pick(USER_TASK).await?.id;
        self.send(ReleaseTask { task }).await
    }

    /// The oldest wait with the activity id or topic that the action names. The user's own tasks come first.
    pub async fn pick(&mut self, (what, is_of_kind): Kind) -> Result<Open> {
        let name: Name = self.fields.required(self.name)?;
        let filter: Option<Written> = self.fields.optional("where")?;
        let mut waits = self.instance().await?.waits(self.world).await?;
        waits.retain(|open| is_of_kind(&open.wait));
        waits.sort_by_key(|open| self.user.is_some() && open.wait.task().is_none_or(|task| task.assignee != self.user));
        let known: BTreeSet<_> = waits.iter().flat_map(|open| names(&open.wait)).map(Name::to_string).collect();
        for open in waits.into_iter().filter(|open| names(&open.wait).any(|known| *known == name)) {
            let Some(filter) = &filter else { return Ok(open) };
            let read = ReadVariables { scope: open.id, selection: Selection::default() };
            if values::compare(filter, &self.world.engine.execute(&Caller::System, read).await?, &self.world.file.zone)?
                .0
            {
                return Ok(open);
            }
        }
        ensure!(!known.contains(name.as_str()), "no {what} `{name}` sees the variables that `where` gives");
        bail!("no {what} `{name}` is open; those open are [{}]", Vec::from_iter(known).join(", "))
    }

    /// Fetches the task as a worker would, so that one which no worker could get is not worked on.
    async fn report<C: Repeatable<Reply = ()>>(&self, open: &Open, command: C) -> Outcome {
        let (engine, task) = (&self.world.engine, open.wait.external_task().expect("only workers report"));
        let topic = Topic {
            name: task.topic.clone(),
            lock_for: Duration::from_secs(60),
            filter: Query::of(Condition::id_is(open.id)),
            variables: Selection::default(),
        };
        let fetch = FetchAndLock {
            by_age: None,
            worker: WORKER,
            max_tasks: 1,
            use_priority: false,
            topics: vec![topic],
            wait: Duration::ZERO,
        };
        if engine.fetch_and_lock(&Caller::System, &fetch).await?.is_empty() {
            ensure!(!open.wait.is_exhausted(), "the task has no retries left; `retry` it first");
            bail!("no worker gets the task before {}; `wait` first", values::local(task.due, &self.world.file.zone));
        }
        let outcome = self.send(command).await?;
        if outcome.is_err() {
            engine.unlock(&Caller::System, open.id).await?;
        }
        Ok(outcome)
    }
}

fn names(wait: &Wait) -> impl Iterator<Item = &Name> {
    let topic = if let WaitKind::ExternalTask(task) = &wait.kind { Some(&task.topic) } else { None };
    [&wait.node].into_iter().chain(topic)
}
