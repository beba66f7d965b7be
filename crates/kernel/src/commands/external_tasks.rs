//! What workers report of the external tasks that they have locked.

use std::time::Duration;

use paraf_expr::Name;
use paraf_model::NodeKind;
use serde::Serialize;

use crate::access::Right;
use crate::process::{At, Event, ExternalTask, Job, Run, Variables, Wait, WaitKind, incidents};
use crate::{Command, Decided, Id, Lease, Leased, Tx, limits};

#[derive(Clone, Debug, Serialize)]
pub struct CompleteExternalTask {
    pub task: Id,
    pub worker: Name,
    pub variables: Variables,
    pub local_variables: Variables,
}

#[derive(Clone, Debug, Serialize)]
pub struct FailExternalTask {
    pub task: Id,
    pub worker: Name,
    pub message: Option<String>,
    pub details: Option<String>,
    pub retries: Retries,
    /// Where this is zero and the retry cycle decides, the cycle's wait applies.
    pub retry_after: Duration,
    pub variables: Variables,
    pub local_variables: Variables,
}

/// How many attempts a failure leaves. With none, an incident is raised.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Retries {
    Left(u32),
    /// One fewer than before, counting down from the task's retry cycle or else from three attempts.
    ByCycle,
    /// By the cycle where the task stands in for Java. For any other task none, as in Camunda.
    Unstated,
}

/// Ends the task by a BPMN error, which takes the path that the model has for it.
#[derive(Clone, Debug, Serialize)]
pub struct ThrowFromExternalTask {
    pub task: Id,
    pub worker: Name,
    pub error: super::BpmnError,
    pub variables: Variables,
}

impl<'a> Tx<'a> {
    /// Takes up a task's instance and sets what the worker sent. The commit checks that the lock is the worker's.
    fn report<'t>(
        &'t mut self,
        id: Id,
        worker: &Name,
        variables: [&Variables; 2],
    ) -> Decided<(Run<'t, 'a>, At<'a>, ExternalTask)> {
        self.require_on(Right::Work, id)?;
        limits::name("the worker's id", worker)?;
        let (wait, task) = self.wait(id, "external task", Wait::external_task)?;
        if self.root(id.root).runtime.is_leftover(&wait) {
            return Err(super::tasks::activity_ended(id).into());
        }
        self.require_active(id)?;
        let token = wait.token.expect("an external task has a token");
        self.hold(Lease { on: Leased::ExternalTask, id, holder: worker.clone() });
        self.emit(id.root, Event::WorkReported { n: id.n, worker: worker.clone() });
        let mut run = Run::new(self);
        let at = run.at(id.root.with(token))?;
        run.set_all(at, variables[0])?;
        run.set_all_local(at, variables[1])?;
        Ok((run, at, task))
    }
}

impl Command for CompleteExternalTask {
    type Reply = ();

    fn target(&self) -> Option<Id> {
        Some(self.task)
    }

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (mut run, at, task) = tx.report(self.task, &self.worker, [&self.variables, &self.local_variables])?;
        if !run.throw_reported_error(at, &task, None)? {
            run.fulfil(self.task);
            run.leave(at)?;
        }
        run.settle()
    }
}

impl Command for ThrowFromExternalTask {
    type Reply = ();

    fn target(&self) -> Option<Id> {
        Some(self.task)
    }

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (mut run, at, _) = tx.report(self.task, &self.worker, [&self.variables, &Variables::new()])?;
        self.error.throw(&mut run, at)?;
        run.settle()
    }
}

impl Command for FailExternalTask {
    type Reply = ();

    fn target(&self) -> Option<Id> {
        Some(self.task)
    }

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (mut run, at, task) = tx.report(self.task, &self.worker, [&self.variables, &self.local_variables])?;
        let details = self.details.as_ref().map(|details| run.tx.seal(self.task.root, details.as_bytes(), false));
        let (retries, wait) = self.next_attempt(&mut run, at, &task)?;
        let failed = ExternalTask {
            retries: Some(retries),
            due: run.tx.now.plus(if self.retry_after.is_zero() { wait } else { self.retry_after }),
            failures: task.failures + 1,
            error: self.message.as_deref().map(limits::shortened),
            error_details: details.or(task.error_details),
            ..task
        };
        if !run.throw_reported_error(at, &failed, self.details.as_deref())? {
            incidents::update(run.tx, self.task, WaitKind::ExternalTask(Box::new(failed)));
        }
        run.settle()
    }
}

impl FailExternalTask {
    /// The retries that are left, and how long the model wants to wait.
    fn next_attempt(&self, run: &mut Run<'_, '_>, at: At<'_>, task: &ExternalTask) -> Decided<(u32, Duration)> {
        let stands_in = matches!(&at.node.kind, NodeKind::ExternalTask(model) if model.stand_in.is_some());
        match self.retries {
            Retries::Left(retries) => Ok((retries, Duration::ZERO)),
            Retries::Unstated if !stands_in => Ok((0, Duration::ZERO)),
            Retries::Unstated | Retries::ByCycle => {
                let cycle = run.retry_cycle(self.task)?;
                let attempts = task.retries.or(cycle.as_ref().map(|cycle| cycle.attempts())).unwrap_or(Job::RETRIES);
                let retries = attempts.saturating_sub(1);
                Ok((retries, cycle.map_or(Duration::ZERO, |cycle| cycle.wait(retries))))
            }
        }
    }
}
