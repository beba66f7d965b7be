//! Governed user tasks. Such a task is no task to complete: its token waits for a request, in the document's own root.
//!
//! What either side does is noted in a [`Backlog`], and the other side follows before the command ends.

mod authors;
mod ending;
mod submitting;

use std::collections::{BTreeMap, BTreeSet};

use paraf_expr::Name;
use paraf_model::Governed;
use serde::{Deserialize, Serialize};

pub use authors::Authorship;

use super::{At, Run, Wait, WaitKind};
use crate::approval::State;
use crate::chain::Digest;
use crate::{Decided, Id, RootId};

/// What a governed task waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Awaited {
    pub definition: Name,
    pub document_id: Name,
    pub created_by: Option<Name>,
    /// Its latest request, with a digest of the variables that this was made from. None only within a command.
    pub submitted: Option<(Id, Digest)>,
}

/// Tasks are known by the ids of their waits.
#[derive(Clone, Default)]
pub(crate) struct Backlog {
    /// The tasks that have been reached.
    entered: BTreeSet<Id>,
    /// The scopes in which variables of documents have been written.
    written: BTreeMap<RootId, BTreeSet<u32>>,
    /// The requests whose tasks have gone.
    pub abandoned: Vec<Id>,
    /// The tasks that are to end, because their requests have.
    answered: Vec<Id>,
    /// The requests that have ended.
    pub ended: Vec<Id>,
    /// The task for which a submission is being made.
    pub submitting: Option<Id>,
    /// A suspended instance in which something has moved.
    pub disturbed: Option<Id>,
    /// By tenant, the root of this command's entries in the operation log.
    pub logs: BTreeMap<Name, RootId>,
}

impl Backlog {
    pub fn is_empty(&self) -> bool {
        !self.concerns_requests() && self.answered.is_empty() && self.ended.is_empty()
    }

    fn concerns_requests(&self) -> bool {
        !(self.abandoned.is_empty() && self.entered.is_empty() && self.written.is_empty())
    }
}

impl Awaited {
    pub fn request(&self) -> Option<Id> {
        self.submitted.map(|(request, _)| request)
    }
}

impl Wait {
    pub fn awaited(&self) -> Option<&Awaited> {
        if let WaitKind::Approval(awaited) = &self.kind { Some(awaited) } else { None }
    }
}

impl<'a> Run<'_, 'a> {
    /// It submits once all tokens wait, so that one command makes one revision, whatever its other branches write.
    pub(super) fn enter_governed(&mut self, at: At<'a>, model: &Governed) -> Decided<()> {
        let awaited = Awaited {
            definition: model.definition.clone(),
            document_id: self.name(at, "the document's id", &model.document_id)?,
            created_by: self.text(at, model.created_by.as_ref())?,
            submitted: None,
        };
        // Should the task be interrupted, no earlier or planted value may be left to read.
        self.set(at, &model.outcome_variable, State::Pending.name().into())?;
        let task = self.open(at, WaitKind::Approval(Box::new(awaited)));
        self.tx.backlog.entered.insert(task);
        Ok(())
    }

    pub(super) fn note_write(&mut self, holder: At<'a>, name: &Name) {
        if holder.graph().document_variables.contains(name) {
            self.tx.backlog.written.entry(holder.id.root).or_default().insert(holder.id.n);
        }
    }

    /// Brings requests in line with their tasks. Says whether tokens may have to move again.
    pub(super) fn serve_governed_tasks(&mut self) -> Decided<bool> {
        // An account's mandate is checked on what its command itself touches, so this waits until that is done.
        if self.tx.access.agent().is_some() {
            return Ok(false);
        }
        if self.tx.backlog.concerns_requests() {
            self.tx.cancel_abandoned()?;
            return self.submit_documents().map(|()| true);
        }
        let Some(task) = self.tx.backlog.answered.pop() else { return Ok(false) };
        self.conclude(task).map(|()| true)
    }

    /// None once the task has closed.
    fn governed_task(&self, task: Id) -> Decided<Option<(At<'a>, &'a Governed, Awaited)>> {
        let wait = self.tx.reach(task)?.and_then(|root| root.runtime.waits.get(&task.n));
        let Some((token, awaited)) = wait.and_then(|wait| wait.token.zip(wait.awaited())) else { return Ok(None) };
        let at = self.at(task.root.with(token))?;
        Ok(at.node.governed().map(|model| (at, model, awaited.clone())))
    }
}
