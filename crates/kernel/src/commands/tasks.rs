//! Claiming, releasing and completing user tasks. An approval task goes by its policy instead.

use paraf_expr::Name;
use serde::Serialize;

use super::decide::Standing;
use crate::access::{Access, Permission};
use crate::audit::AuditEvent;
use crate::process::{Run, Task, Variables, Wait};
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

impl Tx<'_> {
    /// An open task, with its token.
    pub(super) fn open_task(&self, id: Id) -> Decided<(u32, Task)> {
        let (wait, task) = self.wait(id, "open task", Wait::task)?;
        Ok((wait.token.expect("a task has a token"), task))
    }

    fn is_approval(&self, task: Id) -> Decided<bool> {
        Ok(self.find(task.root)?.is_some_and(|root| root.document.is_some()))
    }

    /// A plain task that the caller may work on.
    fn own_task(&self, id: Id) -> Decided<(u32, Task)> {
        let (token, task) = self.open_task(id)?;
        if task.governed {
            return Err(Code::Governed.because("an approval task ends only by a decision under its policy").into());
        }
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
            Some(holder) if task.governed || !self.may(Permission::Operate) => Err(claimed_by(holder)),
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
        if tx.is_approval(self.task)? {
            if for_another {
                return Err(Code::Governed.because("an approval task can be claimed only for oneself").into());
            }
            return claim_approval(tx, self.task, user);
        }
        let (_, task) = tx.own_task(self.task)?;
        if for_another {
            tx.access.require(Permission::Operate)?;
            limits::name("the user's id", user)?;
        }
        match &task.assignee {
            Some(holder) if holder != user => return Err(claimed_by(holder).into()),
            Some(_) => {}
            None => tx.assign(self.task, task, Some(user.clone())),
        }
        Ok(())
    }
}

fn claim_approval(tx: &mut Tx<'_>, id: Id, user: &Name) -> Decided<()> {
    let Standing { request, step, reasons, .. } = Standing::of(tx, id, None)?;
    if let Some(refusal) = Error::from_reasons(reasons) {
        return Err(refusal.into());
    }
    tx.reassess(id)?;
    let (_, task) = tx.open_task(id)?;
    if task.assignee.is_none() {
        tx.assign(id, task, Some(user.clone()));
        tx.audit(id.root, Some(request.n), AuditEvent::TaskClaimed { task: id, step });
    }
    Ok(())
}

impl Command for ReleaseTask {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let approval = tx.is_approval(self.task)?.then(|| Standing::of(tx, self.task, None)).transpose()?;
        let (_, task) = match approval.as_ref().map(|standing| Error::from_reasons(standing.reasons.clone())) {
            Some(Some(refusal)) => return Err(refusal.into()),
            Some(None) => tx.open_task(self.task)?,
            None => tx.own_task(self.task)?,
        };
        tx.access.require_hold_on(&task)?;
        let Some(holder) = task.assignee.clone() else { return Ok(()) };
        tx.assign(self.task, task, None);
        if let Some(Standing { request, step, .. }) = approval {
            tx.audit(request.root, Some(request.n), AuditEvent::TaskReleased { task: self.task, step, holder });
        }
        Ok(())
    }
}

impl Command for CompleteTask {
    type Reply = Option<Variables>;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Option<Variables>> {
        let (token, task) = tx.own_task(self.task)?;
        tx.access.require_hold_on(&task)?;
        let scope = self.task.root.with(token);
        let mut run = Run::resume(tx, scope)?;
        run.set_all(token, &self.variables)?;
        let seen = self.return_variables.then(|| run.tx.variables(scope, false, |_| true)).transpose()?;
        run.fulfil(self.task.n);
        run.leave(token)?;
        run.settle()?;
        Ok(seen)
    }
}

fn claimed_by(holder: &str) -> Error {
    Code::TaskClaimed.because(format!("{holder} has claimed this task"))
}
