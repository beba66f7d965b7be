//! An executor's report on its attempt, however late it comes.

use serde::Serialize;
use serde_json::Value;

use crate::approval::{Attempt, BlockCode, CONFLICT, Finding, Outcome, RequestView, State, Witness};
use crate::audit::AuditEvent;
use crate::{Code, Command, Decided, Error, Id, Tx, limits};

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub attempt: Id,
    pub outcome: Outcome,
    pub reason: Option<String>,
    /// The HTTP status that the outside service replied with.
    pub status: Option<u16>,
    pub result: Option<Value>,
}

impl Command for Report {
    type Reply = RequestView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        let (id, attempt) = tx.own_attempt(self.attempt)?;
        let (document, request) = tx.request(id)?;
        let last = document.requests.iter().flat_map(|request| &request.execution.attempts).next_back();
        let (is_last, is_done) = (last.is_some_and(|last| last.id == attempt.id), self.outcome == Outcome::Done);
        if !is_last && !is_done {
            return Err(Code::StaleAttempt.because("a later attempt has begun, and only it can be released").into());
        }
        if attempt.has_reported(self.outcome) {
            return tx.view(id);
        }
        let (is_running, state) = (request.running_attempt().is_some_and(|it| it.id == attempt.id), request.state);
        let would_release =
            matches!(self.outcome, Outcome::NoEffect | Outcome::Refused) && !request.has_run_out(tx.now);
        if is_running && attempt.manual && state == State::Unknown && would_release {
            return Err(Code::SecondPersonRequired.because("the outcome is unknown by now; reconcile it").into());
        }
        if !is_running && !is_done && attempt.outcome() != Some(self.outcome) {
            let settled = format!("this attempt has been settled otherwise, and the request is {}", state.name());
            return Err(Code::IllegalTransition.because(settled).into());
        }
        let finding = self.finding(tx, id)?;
        if is_running {
            tx.settle_attempt(id, finding)?;
        } else {
            tx.note(id, AuditEvent::ExecutionReported { attempt: attempt.id, finding });
            if attempt.outcome() != Some(self.outcome) {
                tx.contradict(id)?;
            }
        }
        tx.view(id)
    }
}

impl Report {
    /// A report must be recordable whatever it says, so what is too long is cut.
    fn finding(&self, tx: &mut Tx<'_>, id: Id) -> Decided<Finding> {
        let comment = tx.optional_comment(id, self.reason.as_deref().map(limits::shortened).as_deref())?;
        let result = self.result.as_ref().map(|result| tx.seal_result(id, result));
        Ok(Finding { outcome: self.outcome, witness: Witness::Executor, comment, status: self.status, result })
    }
}

impl Tx<'_> {
    /// The caller's attempt and its request, once what is due has taken effect.
    pub(super) fn own_attempt(&mut self, attempt: Id) -> Decided<(Id, Attempt)> {
        self.catch_up(attempt.root)?;
        let mut newest_first = self.document(attempt.root)?.into_iter().flat_map(|it| it.requests.iter().rev());
        let found = newest_first.find_map(|it| Some((it.n, it.execution.attempts.iter().find(|it| it.id == attempt)?)));
        let (n, found) = found.ok_or_else(|| Error::not_found("attempt", attempt))?;
        if found.by.as_ref() != self.access.user().map(|user| &user.id) {
            return Err(Code::NotPermitted.because("an attempt belongs to whoever began it").into());
        }
        Ok((attempt.root.with(n), found.clone()))
    }

    pub(super) fn seal_result(&mut self, id: Id, result: &Value) -> crate::chain::Sealed {
        let mut text = result.to_string();
        if text.len() > limits::RESULT {
            text = Value::from(&text[..text.floor_char_boundary(limits::RESULT)]).to_string();
        }
        self.seal(id.root, text.as_bytes(), true)
    }

    /// An attempt that was taken to have had no effect was done after all. Nothing more may run unseen.
    fn contradict(&mut self, id: Id) -> Decided<()> {
        let (document, request) = self.request(id)?;
        let (latest, yet_to_run) =
            (id.root.with(document.latest().n), document.latest().state.can_become(State::Cancelled));
        if request.state == State::Approved {
            self.note(id, AuditEvent::RequestExecuted);
        } else if yet_to_run {
            self.hold_back(latest, Some(BlockCode::ConflictingReport.block(CONFLICT)))?;
        }
        self.raise_case(id, BlockCode::ConflictingReport, None)?;
        self.advance(id)
    }
}
