//! A case's ad-hoc tasks, which are claimed, released and completed as any other.

use paraf_expr::Name;
use serde::Serialize;

use super::Reassign;
use crate::access::Permission;
use crate::case::{Action, CaseTask, CaseView, Part};
use crate::process::Variables;
use crate::{Code, Command, Decided, Error, Id, Tx};

#[derive(Clone, Debug, Serialize)]
pub struct CancelCaseTask {
    pub task: Id,
    pub reason: Option<String>,
}

impl Command for CancelCaseTask {
    type Reply = CaseView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<CaseView> {
        let (case, _) = tx.case_task(self.task, Part::Works)?;
        let comment = tx.comment(case, self.reason.as_deref())?;
        tx.note_case(case, Action::TaskCancelled { task: self.task }, Some(comment));
        tx.case_changed(case)
    }
}

impl Tx<'_> {
    pub(super) fn is_case_task(&self, task: Id) -> Decided<bool> {
        Ok(self.find(task.root)?.is_some_and(|root| root.cases.task(task).is_some()))
    }

    /// An open task, with the id of its case.
    fn case_task(&self, id: Id, needed: Part) -> Decided<(Id, CaseTask)> {
        let unknown = || Error::not_found("open task of a case", id);
        let (case, task) = self.find(id.root)?.and_then(|root| root.cases.task(id)).ok_or_else(unknown)?;
        let case = id.root.with(case.n);
        self.find_case(case)?.ok_or_else(unknown)?;
        self.case(case, needed)?;
        if task.ended_at.is_some() {
            return Err(Code::TaskNotOpen.because("the task has ended").into());
        }
        Ok((case, task.clone()))
    }

    /// Whether it is the caller's, or is offered to their group and nobody has taken it.
    pub(super) fn is_up_to_caller(&self, task: &CaseTask) -> bool {
        let first = Vec::from_iter(task.takers().next());
        self.access.participant().is_some_and(|user| self.access.home.is_among(user, &first, None))
    }

    /// Those who work on the case may act on any of its tasks.
    fn own_case_task(&self, id: Id) -> Decided<(Id, CaseTask)> {
        let (case, task) = self.case_task(id, Part::Contributes)?;
        if self.is_up_to_caller(&task) { Ok((case, task)) } else { self.case_task(id, Part::Works) }
    }

    pub(super) fn assign_case_task(&mut self, id: Id, assignee: Option<&Name>) -> Decided<()> {
        let (case, task) = self.own_case_task(id)?;
        if assignee.is_some_and(|assignee| self.access.participant().is_none_or(|user| user.id != *assignee)) {
            self.case(case, Part::Works)?;
        }
        self.check_takers(assignee, None)?;
        if assignee.is_none() && task.group.is_none() {
            return Err(Code::IllegalTransition.because("the task has no group to go back to").into());
        }
        if assignee.is_some() && task.group.is_some() && task.assignee.as_ref().is_some_and(|it| Some(it) != assignee) {
            return Err(Code::TaskClaimed.because("somebody else has claimed this task").into());
        }
        if task.assignee.as_ref() != assignee {
            self.note_case(case, Action::TaskAssigned { task: id, assignee: assignee.cloned() }, None);
        }
        self.case_changed(case).map(drop)
    }

    /// For an operator. Says whether the task was the leaver's.
    pub(super) fn hand_over_case_task(&mut self, Reassign { task: id, from, to, reason }: &Reassign) -> Decided<bool> {
        let (case, task) = self.case_task(*id, Part::Works)?;
        if !self.access.may_in(Permission::Correct, self.case(case, Part::Works)?.opening.unit.as_deref()) {
            return Err(Code::NotPermitted.because("this needs the role operator for the case's unit").into());
        }
        if task.assignee != *from {
            return Ok(false);
        }
        if *to == self.access.signed_in()?.id {
            return Err(Code::NotPermitted.because("operators never reassign a task to themselves").into());
        }
        self.check_takers(Some(to), None)?;
        let comment = self.comment(case, reason.as_deref())?;
        self.note_case(case, Action::TaskAssigned { task: *id, assignee: Some(to.clone()) }, Some(comment));
        self.case_changed(case).map(|_| true)
    }

    /// The variables go on the case's record, as JSON.
    pub(super) fn complete_case_task(&mut self, id: Id, variables: &Variables) -> Decided<()> {
        let (case, _) = self.own_case_task(id)?;
        let given = variables.iter().map(|(name, value)| (name.to_string(), value.to_json()));
        let result = (!variables.is_empty()).then(|| serde_json::Value::from_iter(given).to_string());
        let comment = self.optional_comment(case, result.as_deref())?;
        self.note_case(case, Action::TaskCompleted { task: id }, comment);
        self.case_changed(case).map(drop)
    }
}
