//! Claiming, releasing and completing user tasks. An approval task goes by its policy instead.

use paraf_expr::Name;
use paraf_model::Moment;
use serde::Serialize;

use crate::access::{Access, Permission};

use crate::process::{At, Event, Run, Task, Variables, Wait, WaitKind};
use crate::{Code, Command, Decided, Error, Id, Tx, limits};

#[derive(Clone, Debug, Serialize)]
pub struct ClaimTask {
    pub task: Id,
    /// Defaults to the caller. Only an operator may name somebody else, and only for a plain task.
    pub user: Option<Name>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ReleaseTask {
    pub task: Id,
}

#[derive(Clone, Debug, Serialize)]
pub struct CompleteTask {
    pub task: Id,
    pub variables: Variables,
    /// Whether to reply with the variables that the task saw when it ended.
    pub return_variables: bool,
}

/// Ends a plain task by a BPMN error, or raises an escalation from it.
#[derive(Clone, Debug, Serialize)]
pub struct ThrowFromTask {
    pub task: Id,
    pub thrown: Thrown,
    pub variables: Variables,
}

#[derive(Clone, Debug, Serialize)]
pub enum Thrown {
    Error(BpmnError),
    Escalation { code: Name },
}

#[derive(Clone, Debug, Serialize)]
pub struct BpmnError {
    pub code: Name,
    pub message: Option<Name>,
}

impl<'a> Tx<'a> {
    /// Takes up a plain task that the caller holds or may take, and sets what they sent. Gives its activity, unless
    /// that has ended.
    fn work_on<'t>(&'t mut self, id: Id, variables: &Variables) -> Decided<(Run<'t, 'a>, Option<At<'a>>)> {
        let (token, task) = self.own_task(id)?;
        self.access.require_hold_on(&task)?;
        let runtime = &self.root(id.root).runtime;
        let leftover = Some(&runtime.waits[&id.n]).filter(|wait| runtime.is_leftover(wait));
        if let Some(successor) = leftover.and_then(|wait| runtime.successor_of(wait)) {
            return self.work_on(id.root.with(successor), variables);
        }
        let (running, mut run) = (leftover.is_none(), Run::new(self));
        let at = run.at(token)?;
        run.set_all(at, variables)?;
        Ok((run, running.then_some(at)))
    }

    fn is_approval(&self, task: Id) -> Decided<bool> {
        Ok(self.find(task.root)?.is_some_and(|root| root.document.is_some()))
    }

    /// A plain task that the caller may work on, with its token.
    fn own_task(&self, id: Id) -> Decided<(Id, Task)> {
        let (wait, task) = self.wait(id, "open task", Wait::task)?;
        let governed = || Code::Governed.because("an approval task ends only by a decision under its policy");
        let token = id.root.with(wait.token.filter(|_| !task.governed).ok_or_else(governed)?);
        if !self.access.may(Permission::Operate) && !self.access.takes_part_in(&task) {
            return Err(Code::NotPermitted
                .because("this task is for its assignee, its candidates and operators")
                .into());
        }
        Ok((token, task))
    }
}

impl Access<'_> {
    pub(super) fn takes_part_in(&self, task: &Task) -> bool {
        self.user().is_some_and(|user| {
            let proposed = task.candidates.iter().any(|candidate| user.is_named_by(candidate));
            user.active && (proposed || task.assignee.as_ref() == Some(&user.id))
        })
    }

    fn require_hold_on(&self, task: &Task) -> Result<(), Error> {
        let holder = task.assignee.as_ref().filter(|&holder| self.user().is_some_and(|user| user.id != *holder));
        match holder {
            Some(holder) if !self.may(Permission::Operate) => Err(claimed_by(holder)),
            _ => Ok(()),
        }
    }
}

impl Command for ClaimTask {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let user = match &self.user {
            Some(user) => user,
            None => &tx.access.signed_in()?.id,
        };
        let for_another = tx.access.user().is_none_or(|caller| caller.id != *user);
        if tx.is_case_task(self.task)? {
            return tx.assign_case_task(self.task, Some(user));
        }
        if tx.is_approval(self.task)? {
            if for_another {
                return Err(Code::Governed.because("an approval task can be claimed only for oneself").into());
            }
            return super::intervene::claim(tx, self.task);
        }
        let (token, task) = tx.own_task(self.task)?;
        if for_another {
            tx.access.require(Permission::Operate)?;
            limits::name("the user's id", user)?;
        }
        match &task.assignee {
            Some(holder) if holder != user => return Err(claimed_by(holder).into()),
            Some(_) => {}
            None => return reassign(tx, self.task, token, task, Some(user.clone())),
        }
        Ok(())
    }
}

fn reassign(tx: &mut Tx<'_>, id: Id, token: Id, task: Task, assignee: Option<Name>) -> Decided<()> {
    tx.emit(id.root, Event::WaitChanged { n: id.n, kind: WaitKind::Task(Box::new(Task { assignee, ..task })) });
    let mut run = Run::new(tx);
    let at = run.at(token)?;
    run.notify_task(at, Moment::TaskUpdate)?;
    run.notify_task(at, Moment::TaskAssignment)?;
    run.settle()
}

impl Command for ReleaseTask {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        if tx.is_case_task(self.task)? {
            return tx.assign_case_task(self.task, None);
        }
        if tx.is_approval(self.task)? {
            return super::intervene::release(tx, self.task);
        }
        let (token, task) = tx.own_task(self.task)?;
        tx.access.require_hold_on(&task)?;
        if task.assignee.is_some() { reassign(tx, self.task, token, task, None) } else { Ok(()) }
    }
}

impl Command for CompleteTask {
    type Reply = Option<Variables>;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Option<Variables>> {
        if tx.is_case_task(self.task)? {
            return tx
                .complete_case_task(self.task, &self.variables)
                .map(|()| self.return_variables.then(Variables::new));
        }
        let (mut run, at) = tx.work_on(self.task, &self.variables)?;
        let Some(at) = at else {
            run.fulfil(self.task);
            return run.settle().map(|()| self.return_variables.then(Variables::new));
        };
        let task = run.task_of(at).expect("a running user task has its task");
        let seen = self.return_variables.then(|| run.tx.variables(task, false, |_| true)).transpose()?;
        run.complete_task(at, task)?;
        run.settle()?;
        Ok(seen)
    }
}

impl Command for ThrowFromTask {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (mut run, at) = tx.work_on(self.task, &self.variables)?;
        let at = at.ok_or_else(|| activity_ended(self.task))?;
        match &self.thrown {
            Thrown::Error(error) => error.throw(&mut run, at)?,
            Thrown::Escalation { code } if run.escalate(at, code)? => {}
            Thrown::Escalation { code } => {
                return Err(Code::ExecutionFailed.because(format!("nothing catches the escalation '{code}'")).into());
            }
        }
        run.settle()
    }
}

impl BpmnError {
    pub(super) fn throw<'a>(&self, run: &mut Run<'_, 'a>, at: At<'a>) -> Decided<()> {
        limits::name("the error's code", &self.code)?;
        run.throw_error(at, &self.code, self.message.clone())
    }
}

pub(super) fn activity_ended(task: Id) -> Error {
    Code::NotFound.because(format!("a BPMN error has already ended the activity of the task {task}"))
}

fn claimed_by(holder: &str) -> Error {
    Code::TaskClaimed.because(format!("{holder} has claimed this task"))
}
