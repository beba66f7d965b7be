//! Tasks of no process. Each is the one wait of a root of its own.

use paraf_expr::Name;
use serde::Serialize;

use super::TaskFields;
use super::task_changes::differences;
use crate::access::Permission;
use crate::process::{Task, WaitKind};
use crate::{Claim, ClaimKey, Code, Command, Decided, Id, Record, Tx, encode, limits};

#[derive(Clone, Debug, Serialize)]
pub struct CreateTask {
    /// No two open tasks of a tenant have the same.
    pub chosen_id: Option<Name>,
    pub tenant: Option<Name>,
    pub fields: TaskFields,
}

#[derive(Clone, Debug, Serialize)]
pub struct DeleteTask {
    pub task: Id,
}

fn claim_on(tenant: &str, chosen_id: &str) -> ClaimKey {
    ClaimKey::of(&["task id", tenant, chosen_id])
}

impl Command for CreateTask {
    type Reply = Id;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Id> {
        tx.access.require(Permission::Operate)?;
        let tenant = tx.catalog(&tx.access.tenant(self.tenant.as_ref())?)?.tenant.clone();
        let mut task = Task::default();
        self.fields.write_to(&mut task)?;
        task.details.chosen_id.clone_from(&self.chosen_id);
        let id = tx.new_id().with(0);
        if let Some(chosen) = &self.chosen_id {
            limits::name("a task's id", chosen)?;
            if chosen.parse::<Id>().is_ok() {
                return Err(Code::InvalidRequest.because("only Paraf issues ids of that form; choose another").into());
            }
            let key = claim_on(&tenant, chosen);
            if tx.claimed(key)?.is_some() {
                return Err(Code::AlreadyExists.because(format!("an open task has the id '{chosen}'")).into());
            }
            tx.claim(Claim { key, tenant: tenant.clone(), value: encode(&id), expires: None });
        }
        let changes = differences(&Task::default(), &task);
        tx.create(id.root, tenant);
        tx.open_wait(id.root, None, Name::default(), WaitKind::Task(Box::new(task)));
        tx.log("Task", "Create", id, changes).map(|_| id)
    }
}

impl Command for DeleteTask {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let taken = tx.own_task(self.task)?;
        taken.require_operator()?;
        if taken.token.is_some() {
            return Err(Code::ExecutionFailed.because("a task of a running process cannot be deleted").into());
        }
        tx.log("Task", "Delete", self.task, Vec::new())?;
        tx.end_lone_task(self.task, &taken.task, true);
        Ok(())
    }
}

impl Tx<'_> {
    pub(super) fn end_lone_task(&mut self, id: Id, task: &Task, canceled: bool) {
        if let Some(chosen) = &task.details.chosen_id {
            self.record(Record::ClaimReleased(claim_on(&self.root(id.root).tenant, chosen)));
        }
        self.close_wait(id.root, id.n, canceled);
    }
}
