//! What operators do about an execution that is stuck.

use serde::Serialize;

use crate::approval::{Finding, Outcome, Remedy, RequestView, State, Witness};
use crate::audit::AuditEvent;
use crate::{Code, Command, Decided, Id, Tx};

/// Says what became of an attempt whose outcome is unknown. Where that permits another, it is only proposed.
#[derive(Clone, Debug, Serialize)]
pub struct Reconcile {
    pub request: Id,
    pub took_effect: bool,
    pub reason: Option<String>,
}

/// Lifts what blocks an approved request, and has it taken up at once.
#[derive(Clone, Debug, Serialize)]
pub struct RetryExecution {
    pub request: Id,
    pub reason: Option<String>,
}

impl Command for Reconcile {
    type Reply = RequestView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        let id = self.request;
        let by = tx.corrector(id)?.id.clone();
        let comment = tx.comment(id, self.reason.as_deref())?;
        let request = tx.request(id)?.1;
        let attempt = request.running_attempt().filter(|_| request.state == State::Unknown).ok_or_else(|| {
            Code::IllegalTransition
                .because(format!("only an unknown outcome is reconciled; this is {}", request.state.name()))
        })?;
        let outcome = if self.took_effect { Outcome::Done } else { Outcome::NoEffect };
        let remedy = Remedy::Reconcile { attempt: attempt.id, outcome };
        if !self.took_effect && request.may_run_again(tx.now) && !request.execution.took_effect() {
            return tx.propose_correction(id, remedy, comment);
        }
        tx.note(id, AuditEvent::CorrectionApplied { remedy, by, confirmed_by: None, comment });
        tx.settle_attempt(id, Finding::new(outcome, Witness::Operator, Some(comment)))?;
        tx.view(id)
    }
}

impl Command for RetryExecution {
    type Reply = RequestView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        let id = self.request;
        tx.corrector(id)?;
        let comment = tx.comment(id, self.reason.as_deref())?;
        let request = tx.request(id)?.1;
        let (is_held, is_put_off) = (request.hold().is_some(), request.execution.not_before.is_some());
        if request.state != State::Approved || !(is_held || is_put_off) {
            return Err(Code::IllegalTransition
                .because("only an approved request that is held back is retried")
                .into());
        }
        if is_held {
            tx.note(id, AuditEvent::RequestUnblocked { task: None, step: None });
        }
        tx.corrected(id, Remedy::RetryExecution, comment)
    }
}
