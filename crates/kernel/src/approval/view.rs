//! A request as callers see it.

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use super::{Acting, Attached, Block, Clock, Execution, Panel, Proposal, Request, Seat, State, Submission};
use crate::access::Permission;
use crate::case::Case;
use crate::catalog::User;
use crate::{Decided, Error, Id, RootId, Tx};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequestView {
    pub id: Id,
    pub submission: Submission,
    pub submitted_at: Time,
    pub state: State,
    pub settled_at: Option<Time>,
    pub expires_at: Option<Time>,
    pub unattended: bool,
    /// That of the submission, with any step that the cap on unattended approvals has added.
    pub route: Vec<Name>,
    pub block: Option<Block>,
    /// Each time that a step opened, in order.
    pub steps: Vec<StepView>,
    pub proposal: Option<Proposal>,
    pub evidence: Vec<Attached>,
    pub cases: Vec<Case>,
    /// What approving sets off, as its definition says.
    pub effect: Option<Name>,
    pub execution: Execution,
    /// The request for the document's highest revision, which may be this one.
    pub latest: Id,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepView {
    pub key: Name,
    /// That of its first seat.
    pub task: Id,
    pub open: bool,
    pub void: bool,
    pub opened_at: Time,
    /// None once it has closed, and while its clock is stopped.
    pub due: Option<Time>,
    pub clock: Clock,
    pub outcome: Option<Name>,
    pub seats: Vec<SeatView>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SeatView {
    pub task: Id,
    pub open: bool,
    pub seat: Seat,
}

impl Tx<'_> {
    pub(crate) fn view(&self, id: Id) -> Decided<RequestView> {
        let (document, request) = self.request(id)?;
        let waits = &self.root(id.root).runtime.waits;
        let steps = request.steps.iter().map(|step| {
            let open = request.is_open(step);
            let seat = |seat: &Seat| SeatView {
                task: id.root.with(seat.task),
                open: open && seat.outcome.is_none(),
                seat: seat.clone(),
            };
            StepView {
                key: step.key.clone(),
                task: id.root.with(step.n()),
                open,
                void: step.void,
                opened_at: step.opened_at,
                due: step.seats.iter().filter(|_| open).find_map(|seat| waits.get(&seat.task)?.task()?.due),
                clock: step.clock.clone(),
                outcome: step.outcome().cloned(),
                seats: step.seats.iter().map(seat).collect(),
            }
        });
        let route = match request.reviews.is_empty() {
            true => request.submission.route.clone(),
            false => {
                super::route::route(self.approval(request.submission.definition)?.0, |key| request.passes_over(key))
            }
        };
        Ok(RequestView {
            id,
            submission: request.submission.clone(),
            submitted_at: request.submitted_at,
            state: request.state,
            settled_at: request.settled_at,
            expires_at: request.expires_at.filter(|_| !request.state.has_ended()),
            unattended: request.unattended,
            route,
            block: request.block().cloned(),
            steps: steps.collect(),
            proposal: request.proposal.clone(),
            evidence: request.evidence.clone(),
            cases: self.root(id.root).cases.of_request(id.n).cloned().collect(),
            effect: self.approval(request.submission.definition)?.1.execution.description.clone(),
            execution: request.execution.clone(),
            latest: id.root.with(document.latest().n),
        })
    }

    pub(crate) fn require_sight_of(&self, id: Id) -> Decided<()> {
        if self.has_sight_of(id)? { Ok(()) } else { Err(Error::not_found("request", id).into()) }
    }

    /// A request is seen by its document's makers, by whoever acted on that document or may decide now, by its
    /// executors once it is approved, and by those who may audit its unit. To anybody else it does not exist.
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
        for task in self.open_tasks(id.root.with(document.latest().n))? {
            if Panel::of(self, task)?.check(user, Acting::Somehow, None).is_ok() {
                return Ok(true);
            }
        }
        self.is_executor(id.root, request, user)
    }

    /// Executors need the whole of a document, but only once it has been approved.
    pub(super) fn is_executor(&self, root: RootId, request: &Request, user: &User) -> Decided<bool> {
        Ok(matches!(request.decided, Some((State::Approved, _))) && self.may_execute(root, request, user)?)
    }
}
