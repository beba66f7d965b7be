//! Claiming, releasing and completing user tasks. An approval task goes by its policy instead.

use std::collections::BTreeMap;

use paraf_expr::Name;
use serde::Serialize;

use crate::access::{Access, Permission, Right};
use crate::operation_log::PropertyChange;
use crate::process::{At, Event, Run, Stored, Task, Variables, Wait};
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
    /// Whether to reply with the variables that its instance then has, or had when it ended.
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

/// A plain task that the caller may work on.
pub(super) struct Taken {
    pub task: Task,
    /// None for a task of no process.
    pub token: Option<Id>,
    /// Whether the caller is an operator, of everything or of its process.
    operates: bool,
}

impl Taken {
    pub fn require_operator(&self) -> Result<(), Error> {
        let message = "this needs the role admin or operator without a scope, or the permission to operate the process";
        if self.operates { Ok(()) } else { Err(Code::NotPermitted.because(message)) }
    }
}

impl<'a> Tx<'a> {
    /// Takes up a task of a process that the caller holds or may take, and sets what they sent. Gives its activity,
    /// unless that has ended.
    fn work_on<'t>(&'t mut self, id: Id, variables: &Variables) -> Decided<(Run<'t, 'a>, Option<At<'a>>)> {
        let lone = || Code::InvalidRequest.because("the task is of no process");
        let token = self.held_task(id)?.token.ok_or_else(lone)?;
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

    /// A plain task that the caller may work on, whoever has claimed it.
    pub(super) fn own_task(&self, id: Id) -> Decided<Taken> {
        let (wait, task) = self.wait(id, "open task", Wait::task)?;
        if task.governed || self.root(id.root).audit.is_some() {
            return Err(Code::Governed.because("an approval task changes and ends only under its policy").into());
        }
        let is_entitled = |right| self.is_within(&self.access.entitled(right), id);
        let operates = self.access.may(Permission::Operate) || is_entitled(Right::Operate)?;
        if !operates && !self.access.takes_part_in(&task) && !is_entitled(Right::Work)? {
            return Err(Code::NotPermitted
                .because("this task is for its assignee, its candidates and operators")
                .into());
        }
        self.require_active(id)?;
        Ok(Taken { task, token: wait.token.map(|token| id.root.with(token)), operates })
    }

    /// The same, unless somebody else has claimed it. That stops neither its owner nor an operator.
    pub(super) fn held_task(&self, id: Id) -> Decided<Taken> {
        let taken = self.own_task(id)?;
        let caller = self.access.user().map(|user| &user.id);
        let overrules = taken.operates || taken.task.details.owner.as_ref() == caller;
        match &taken.task.assignee {
            Some(holder) if !overrules && Some(holder) != caller => Err(claimed_by(holder).into()),
            _ => Ok(taken),
        }
    }
}

impl Access<'_> {
    pub(super) fn takes_part_in(&self, task: &Task) -> bool {
        self.participant().is_some_and(|user| {
            let proposed = task.candidates.iter().any(|candidate| user.is_named_by(candidate));
            user.active && (proposed || task.assignee.iter().chain(&task.details.owner).any(|id| *id == user.id))
        })
    }
}

impl Command for ClaimTask {
    type Reply = ();

    fn target(&self) -> Option<Id> {
        Some(self.task)
    }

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
        let taken = tx.own_task(self.task)?;
        if for_another {
            taken.require_operator()?;
            limits::name("the user's id", user)?;
        }
        match &taken.task.assignee {
            Some(holder) if holder != user => Err(claimed_by(holder).into()),
            Some(_) => Ok(()),
            None => {
                if for_another {
                    tx.log("Task", "Claim", self.task, vec![PropertyChange::to("assignee", user)])?;
                }
                tx.update_task(self.task, |task| task.assignee = Some(user.clone()))
            }
        }
    }
}

impl Command for ReleaseTask {
    type Reply = ();

    fn target(&self) -> Option<Id> {
        Some(self.task)
    }

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        if tx.is_case_task(self.task)? {
            return tx.assign_case_task(self.task, None);
        }
        if tx.is_approval(self.task)? {
            return super::intervene::release(tx, self.task);
        }
        let Some(holder) = tx.held_task(self.task)?.task.assignee else { return Ok(()) };
        if tx.access.user().is_none_or(|caller| caller.id != holder) {
            let change = PropertyChange { property: "assignee".into(), before: Some(holder.to_string()), after: None };
            tx.log("Task", "Assign", self.task, vec![change])?;
        }
        tx.update_task(self.task, |task| task.assignee = None)
    }
}

impl Command for CompleteTask {
    type Reply = Option<Variables>;

    fn target(&self) -> Option<Id> {
        Some(self.task)
    }

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Option<Variables>> {
        if tx.is_case_task(self.task)? {
            return tx
                .complete_case_task(self.task, &self.variables)
                .map(|()| self.return_variables.then(Variables::new));
        }
        if tx.reach(self.task)?.is_some_and(|root| root.runtime.owner(self.task.n).is_none()) {
            let task = tx.held_task(self.task)?.task;
            tx.write_variables(self.task, true, &self.variables, &[])?;
            let seen = self.return_variables.then(|| tx.variables(self.task, true, |_| true)).transpose()?;
            tx.end_lone_task(self.task, &task, false);
            return Ok(seen);
        }
        let (root, runtime) = (self.task.root, tx.reach(self.task)?.map(|root| &root.runtime));
        let instance = runtime.and_then(|runtime| Some(runtime.instance_of(self.task.n)?.0));
        let earlier = runtime.zip(instance).filter(|_| self.return_variables).map(|(runtime, instance)| {
            (instance, runtime.variables_in(instance).map(|(name, it)| (name.clone(), it.value.clone())).collect())
        });
        let (mut run, at) = tx.work_on(self.task, &self.variables)?;
        match at {
            Some(at) => run.complete_task(at, run.task_of(at).expect("a running user task has its task"))?,
            None => run.fulfil(self.task),
        }
        run.settle()?;
        earlier.map(|(instance, earlier)| last_values(tx, root.with(instance), earlier)).transpose()
    }
}

/// From the events, because an instance that has ended has no variables left.
fn last_values(tx: &Tx<'_>, instance: Id, mut stored: BTreeMap<Name, Stored>) -> Decided<Variables> {
    for event in tx.events(instance.root) {
        match event {
            Event::VariableSet { scope, name, value, .. } if *scope == instance.n => {
                stored.insert(name.clone(), value.clone());
            }
            Event::VariableRemoved { scope, name } if *scope == instance.n => drop(stored.remove(name)),
            _ => {}
        }
    }
    tx.load_parts(stored.values().filter_map(|value| Some((instance.root, value.sealed()?))))?;
    stored.into_iter().map(|(name, value)| Ok((name, tx.value(instance.root, &value)?))).collect()
}

impl Command for ThrowFromTask {
    type Reply = ();

    fn target(&self) -> Option<Id> {
        Some(self.task)
    }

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
