//! A request as callers see it.

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use super::{Block, Panel, Request, State, Step, Submission};
use crate::access::Permission;
use crate::{Decided, Error, Id, Tx};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequestView {
    pub id: Id,
    pub submission: Submission,
    pub submitted_at: Time,
    pub state: State,
    pub settled_at: Option<Time>,
    pub block: Option<Block>,
    /// Each time that a step opened, in order.
    pub steps: Vec<StepView>,
    /// The request for the document's highest revision, which may be this one.
    pub latest: Id,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepView {
    pub task: Id,
    pub step: Step,
    pub open: bool,
    pub claimed_by: Option<Name>,
}

impl Tx<'_> {
    pub(crate) fn view(&self, id: Id) -> Decided<RequestView> {
        let (document, request) = self.request(id)?;
        let waits = &self.root(id.root).runtime.waits;
        let steps = request.steps.iter().map(|step| {
            let task = waits.get(&step.task).and_then(|wait| wait.task());
            let claimed_by = task.and_then(|task| task.assignee.clone());
            StepView { task: id.root.with(step.task), step: step.clone(), open: task.is_some(), claimed_by }
        });
        Ok(RequestView {
            id,
            submission: request.submission.clone(),
            submitted_at: request.submitted_at,
            state: request.state,
            settled_at: request.settled_at,
            block: request.block().cloned(),
            steps: steps.collect(),
            latest: id.root.with(document.latest().n),
        })
    }

    pub(crate) fn require_sight_of(&self, id: Id) -> Decided<()> {
        if self.has_sight_of(id)? { Ok(()) } else { Err(Error::not_found("request", id).into()) }
    }

    /// A request is seen by its document's makers, by whoever decided on that document or may decide now, and by
    /// those who may audit its unit. To anybody else it does not exist.
    pub(crate) fn has_sight_of(&self, id: Id) -> Decided<bool> {
        let Some(document) = self.document(id.root)? else { return Ok(false) };
        let Some(request) = document.request(id.n) else { return Ok(false) };
        if self.access.may_in(Permission::Audit, request.submission.unit.as_deref()) {
            return Ok(true);
        }
        let user = self.access.signed_in()?;
        if user.active && document.requests.iter().flat_map(Request::participants).any(|id| *id == user.id) {
            return Ok(true);
        }
        let latest = document.latest();
        for step in latest.open_steps() {
            if Panel::convene(self, id.root.with(latest.n), &step.key)?.check(user).is_ok() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
