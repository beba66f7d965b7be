//! The corrections that take two operators: one proposes, and another confirms.

use paraf_expr::Name;
use serde::Serialize;

use super::revision::{may_carry_over, submission_under};
use crate::approval::{Finding, Proposal, Remedy, RequestView, State, Walk, Witness};
use crate::audit::AuditEvent;
use crate::chain::Sealed;
use crate::{Code, Command, Decided, Error, Id, Tx};

#[derive(Clone, Debug, Serialize)]
pub struct ProposeCorrection {
    pub request: Id,
    pub correction: Correction,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub enum Correction {
    /// Voids the decisions from this step on, also where they have ended the request.
    Reopen(Name),
    /// Puts a pending request under its definition's current version.
    MoveToCurrentVersion,
}

/// Confirms a proposal, or declines it. Whoever made it can only decline.
#[derive(Clone, Debug, Serialize)]
pub struct SettleCorrection {
    /// The proposal's id.
    pub correction: Id,
    pub confirm: bool,
    /// For declining.
    pub reason: Option<String>,
}

impl Command for ProposeCorrection {
    type Reply = RequestView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        let id = self.request;
        tx.corrector(id)?;
        let comment = tx.comment(id, self.reason.as_deref())?;
        let request = tx.request(id)?.1;
        let remedy = match &self.correction {
            Correction::Reopen(step) => Remedy::Reopen(step.clone()),
            Correction::MoveToCurrentVersion => {
                let code = &request.submission.definition_code;
                Remedy::MoveToVersion(tx.access.home.version_in_effect(code, tx.now)?.definition)
            }
        };
        tx.propose_correction(id, remedy, comment)
    }
}

impl Tx<'_> {
    pub(super) fn propose_correction(&mut self, id: Id, remedy: Remedy, comment: Sealed) -> Decided<RequestView> {
        if self.request(id)?.1.proposal.is_some() {
            return Err(Code::IllegalTransition
                .because("another correction waits; confirm or decline that first")
                .into());
        }
        check(self, id, &remedy)?;
        let by = self.access.signed_in()?.id.clone();
        let proposal = Proposal { id: id.root.with(self.next_number(id.root)), remedy, by, comment };
        self.note(id, AuditEvent::CorrectionProposed { proposal });
        self.view(id)
    }
}

impl Command for SettleCorrection {
    type Reply = RequestView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        let (correction, unknown) = (self.correction, || Error::not_found("waiting correction", self.correction));
        let id = correction.root.with(tx.document(correction.root)?.ok_or_else(unknown)?.latest().n);
        let operator = tx.corrector(id)?.id.clone();
        let waiting = tx.request(id)?.1.proposal.clone().filter(|proposal| proposal.id == correction);
        let Proposal { remedy, by, comment, .. } = waiting.ok_or_else(unknown)?;
        if !self.confirm {
            let comment = tx.optional_comment(id, self.reason.as_deref())?;
            tx.note(id, AuditEvent::CorrectionDeclined { correction, by: operator, comment });
            return tx.view(id);
        }
        if operator == by {
            return Err(Code::MakerCannotApprove.because("a correction is confirmed by a second operator").into());
        }
        if tx.access.person().is_none() {
            return Err(Code::NotPermitted.because("a correction is confirmed by a person").into());
        }
        check(tx, id, &remedy)?;
        tx.note(
            id,
            AuditEvent::CorrectionApplied { remedy: remedy.clone(), by, confirmed_by: Some(operator), comment },
        );
        apply(tx, id, &remedy, comment)?;
        tx.advance(id)?;
        tx.view(id)
    }
}

/// On proposing, and again on confirming.
pub(super) fn check(tx: &Tx<'_>, id: Id, remedy: &Remedy) -> Decided<()> {
    let (document, request) = tx.request(id)?;
    if request.n != document.latest().n {
        return Err(Code::StaleRevision.because("that is not the document's latest revision").into());
    }
    let fault = match remedy {
        // A proposal lapses when its request changes state, so the attempt is still the one in doubt.
        Remedy::Reconcile { .. } => None,
        Remedy::Reopen(_) if request.execution.begun > 0 => {
            Some("no step is reopened once execution has begun".to_owned())
        }
        Remedy::Reopen(key) => {
            if request.state != State::Pending {
                request.state.require_way_to(State::Pending)?;
                if request.submission.process_task.is_some() {
                    let cause = "a process has been told how this request ended, so it cannot be reopened";
                    return Err(Code::Governed.because(cause).into());
                }
            }
            // A document that has been erased cannot be decided on again.
            tx.content(id.root, &request.submission)?;
            let graph = tx.approval(request.submission.definition)?.0;
            (!Walk::of(graph, request)?.can_return_to(graph, key)).then(|| {
                format!("'{key:.255}' is no decided step of this request, or another branch beside it has refused")
            })
        }
        _ if request.state != State::Pending => Some("only a pending request moves to another version".to_owned()),
        Remedy::MoveToVersion(definition) if *definition != request.submission.definition => {
            submission_under(tx, id, *definition).map(|_| None)?
        }
        _ => Some("the request is already under the current version".to_owned()),
    };
    fault.map_or(Ok(()), |fault| Err(Code::IllegalTransition.because(fault).into()))
}

fn apply(tx: &mut Tx<'_>, id: Id, remedy: &Remedy, comment: Sealed) -> Decided<()> {
    let request = tx.request(id)?.1;
    match remedy {
        Remedy::Reopen(key) => {
            let lifetime = tx.approval(request.submission.definition)?.1.expires_after;
            if request.state != State::Pending {
                let expires_at = lifetime.and_then(|lifetime| lifetime.after(tx.now, tx.zone));
                tx.note(id, AuditEvent::RequestReopened { expires_at });
            }
            tx.void_step(id, key)
        }
        Remedy::MoveToVersion(definition) => {
            let submission = Box::new(submission_under(tx, id, *definition)?);
            let kept = may_carry_over(tx, &request.submission, &submission)?;
            let voided: Vec<_> = request.steps.iter().filter(|_| !kept).map(|step| step.key.clone()).collect();
            voided.iter().try_for_each(|key| tx.void_step(id, key))?;
            let (before, after) = (tx.summary(id)?, tx.content(id.root, &submission)?.summary);
            tx.index_summary(id, before, after);
            tx.note(id, AuditEvent::RequestMoved { submission });
            Ok(())
        }
        Remedy::Reconcile { outcome, .. } => {
            tx.settle_attempt(id, Finding::new(*outcome, Witness::Operator, Some(comment)))
        }
        _ => Ok(()),
    }
}
