//! What workers report of the external tasks that they have locked.

use std::time::Duration;

use paraf_expr::Name;
use serde::Serialize;

use crate::access::Permission;
use crate::process::{At, ExternalTask, Run, Variables, Wait, WaitKind, incidents};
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
    /// With none left, an incident is raised.
    pub retries: u32,
    pub retry_after: Duration,
    pub variables: Variables,
    pub local_variables: Variables,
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
        self.access.require(Permission::Run)?;
        limits::name("the worker's id", worker)?;
        let (wait, task) = self.wait(id, "external task", Wait::external_task)?;
        if self.root(id.root).runtime.is_leftover(&wait) {
            return Err(super::tasks::activity_ended(id).into());
        }
        let token = wait.token.expect("an external task has a token");
        self.hold(Lease { on: Leased::ExternalTask, id, holder: worker.clone() });
        let mut run = Run::new(self);
        let at = run.at(id.root.with(token))?;
        run.set_all(at, variables[0])?;
        run.set_all_local(at, variables[1])?;
        Ok((run, at, task))
    }
}

impl Command for CompleteExternalTask {
    type Reply = ();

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

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (mut run, at, _) = tx.report(self.task, &self.worker, [&self.variables, &Variables::new()])?;
        self.error.throw(&mut run, at)?;
        run.settle()
    }
}

impl Command for FailExternalTask {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (mut run, at, task) = tx.report(self.task, &self.worker, [&self.variables, &self.local_variables])?;
        let details = self.details.as_ref().map(|details| run.tx.seal(self.task.root, details.as_bytes(), false));
        let failed = ExternalTask {
            retries: Some(self.retries),
            due: run.tx.now.plus(self.retry_after),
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
