//! What operators do to put a request right. Each needs a reason and only adds events.

use paraf_expr::Name;
use paraf_model::approval::event;
use serde::Serialize;

use super::Attachment;
use super::standing::{Standing, require_eligible};
use crate::access::Permission;
use crate::approval::{Panel, Remedy, RequestView, SeatKind, conflicts};
use crate::audit::AuditEvent;
use crate::catalog::User;
use crate::chain::Sealed;
use crate::{Code, Command, Decided, Error, Id, Tx, limits};

/// Gives a task to somebody else. It waives their candidacy, and no other check.
#[derive(Clone, Debug, Serialize)]
pub struct Reassign {
    pub task: Id,
    /// In a quorum, whose vote moves. Without it, `to` votes besides the others where the quorum allows that.
    pub from: Option<Name>,
    pub to: Name,
    pub reason: Option<String>,
}

/// Opens a service step afresh under a new task id, or gives it up.
#[derive(Clone, Debug, Serialize)]
pub struct RepairService {
    pub task: Id,
    pub retry: bool,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct AttachEvidence {
    pub request: Id,
    pub attachment: Attachment,
    pub reason: Option<String>,
}

impl<'a> Tx<'a> {
    pub(super) fn corrector(&mut self, id: Id) -> Decided<&'a User> {
        let user = self.may_correct(id)?;
        self.catch_up(id.root).map(|()| user)
    }

    /// The caller, who must be an operator for the request's unit and have had no hand in its document.
    pub(super) fn may_correct(&self, id: Id) -> Decided<&'a User> {
        let (user, (document, request)) = (self.access.signed_in()?, self.request(id)?);
        if !self.access.may_in(Permission::Correct, request.submission.unit.as_deref()) {
            return Err(Code::NotPermitted.because("this needs the role operator for the document's unit").into());
        }
        if let Some(refusal) = Error::from_reasons(conflicts(document, &user.id).collect()) {
            return Err(refusal.into());
        }
        Ok(user)
    }

    /// Ends every correction that one operator makes alone.
    pub(super) fn corrected(&mut self, id: Id, remedy: Remedy, comment: Sealed) -> Decided<RequestView> {
        let by = self.access.signed_in()?.id.clone();
        self.note(id, AuditEvent::CorrectionApplied { remedy, by, confirmed_by: None, comment });
        self.advance(id)?;
        self.view(id)
    }

    pub(super) fn require_room_for_evidence(&self, id: Id, files: usize) -> Decided<()> {
        if self.request(id)?.1.evidence.len() + files > limits::ATTACHMENTS {
            return Err(Code::TooLarge
                .because(format!("a request may have {} files of evidence", limits::ATTACHMENTS))
                .into());
        }
        Ok(())
    }

    fn correct_task(&mut self, task: Id, reason: Option<&str>) -> Decided<(Standing, Sealed)> {
        let id = task.root.with(self.seat(task)?.0.n);
        self.corrector(id)?;
        Ok((Standing::of_task(self, task, None)?.granted()?, self.comment(id, reason)?))
    }
}

impl Command for Reassign {
    type Reply = RequestView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        let (Standing { task, request, step, .. }, comment) = tx.correct_task(self.task, self.reason.as_deref())?;
        limits::name("the user to reassign to", &self.to)?;
        super::optional_name("the user to reassign from", self.from.as_ref())?;
        if self.to == tx.access.signed_in()?.id {
            return Err(Code::NotPermitted.because("operators never reassign a task to themselves").into());
        }
        tx.refresh(task)?;
        let whole = Panel::of(tx, task)?.quorum().is_none();
        if !whole {
            self.check_vote(tx)?;
        }
        tx.note(
            request,
            AuditEvent::TaskReassigned { task, step, from: self.from.clone(), to: self.to.clone(), whole },
        );
        require_eligible(tx, task, &self.to)?;
        tx.corrected(request, Remedy::Reassign(task), comment)
    }
}

impl Reassign {
    fn check_vote(&self, tx: &Tx<'_>) -> Decided<()> {
        let (panel, seat) = (Panel::of(tx, self.task)?, tx.seat(self.task)?.2);
        let is_voter = |user: &Name| seat.electorate.iter().any(|voter| voter.user == *user);
        let fault = match &self.from {
            None if panel.has_closed_electorate() => "say whose vote moves, with `from`".to_owned(),
            Some(from) if seat.standing().any(|vote| vote.holder() == from) => format!("{from} has already voted"),
            Some(from) if *from == self.to || is_voter(&self.to) => format!("{} already has a vote", self.to),
            Some(from) if panel.has_closed_electorate() && !is_voter(from) => {
                format!("{from} has no vote in this step")
            }
            _ => return Ok(()),
        };
        Err(Code::InvalidRequest.because(fault).into())
    }
}

impl Command for RepairService {
    type Reply = RequestView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        let (Standing { task, request, step, .. }, comment) = tx.correct_task(self.task, self.reason.as_deref())?;
        if tx.seat(task)?.2.kind != SeatKind::Service {
            return Err(Code::IllegalTransition.because(format!("{step} is not a service step")).into());
        }
        if self.retry {
            tx.void_step(request, &step)?;
            return tx.corrected(request, Remedy::RetryService(task), comment);
        }
        tx.note(request, AuditEvent::TaskSettled { task, step, outcome: event::FAIL.into(), tally: None });
        tx.corrected(request, Remedy::FailService(task), comment)
    }
}

impl Command for AttachEvidence {
    type Reply = RequestView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        tx.corrector(self.request)?;
        tx.require_room_for_evidence(self.request, 1)?;
        let comment = tx.comment(self.request, self.reason.as_deref())?;
        let attached = self.attachment.seal(tx, self.request.root)?;
        tx.corrected(self.request, Remedy::AttachEvidence(attached), comment)
    }
}
