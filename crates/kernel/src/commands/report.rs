//! An executor's report on its attempt, however late it comes.

use serde::Serialize;
use serde_json::Value;

use crate::approval::{Attempt, BlockCode, Finding, Outcome, REFUSED, RequestView, State, Witness};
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
        let (is_running, state) = (request.running_attempt().is_some_and(|it| it.id == attempt.id), request.state);
        if !is_last && !is_running && !is_done {
            return Err(Code::StaleAttempt.because("a later attempt has begun, and only it can be released").into());
        }
        if attempt.reported() == Some(self.outcome) {
            return tx.view(id);
        }
        if !is_done && attempt.reported().is_some_and(|earlier| earlier != Outcome::Unknown) {
            let settled = format!("this attempt has been reported otherwise, and the request is {}", state.name());
            return Err(Code::IllegalTransition.because(settled).into());
        }
        let would_release = self.outcome.is_fruitless() && request.may_run_again(tx.now);
        if is_running && attempt.manual && state == State::Unknown && would_release {
            return Err(Code::SecondPersonRequired.because("the outcome is unknown by now; reconcile it").into());
        }
        let finding = self.finding(tx, id)?;
        if is_running {
            tx.settle_attempt(id, finding)?;
        } else {
            tx.heed_late_report(id, &attempt, finding)?;
        }
        tx.view(id)
    }
}

impl Report {
    /// A report must be recordable whatever it says, so what is too long is cut.
    fn finding(&self, tx: &mut Tx<'_>, id: Id) -> Decided<Finding> {
        let comment = tx.optional_comment(id, self.reason.as_deref().map(limits::shortened).as_deref())?;
        let result = self.result.as_ref().map(|result| tx.seal_result(id, result));
        Ok(Finding { status: self.status, result, ..Finding::new(self.outcome, Witness::Executor, comment) })
    }
}

impl Tx<'_> {
    /// The caller's attempt and its request, once what is due has taken effect.
    pub(super) fn own_attempt(&mut self, attempt: Id) -> Decided<(Id, Attempt)> {
        self.catch_up(attempt.root)?;
        let mut newest_first = self.document(attempt.root)?.into_iter().flat_map(|it| it.requests.iter().rev());
        let found = newest_first.find_map(|it| Some((it.n, it.execution.attempts.iter().find(|it| it.id == attempt)?)));
        let (n, found) = found.ok_or_else(|| Error::not_found("attempt", attempt))?;
        if found.by.as_ref() != self.access.participant().map(|user| &user.id) {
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

    /// On an attempt that the request no longer waits for. Nothing more may run unseen.
    fn heed_late_report(&mut self, id: Id, attempt: &Attempt, finding: Finding) -> Decided<()> {
        let outcome = finding.outcome;
        let differs = (outcome == Outcome::Done) != (attempt.outcome() == Some(Outcome::Done));
        let contradicts = differs && outcome != Outcome::Unknown && !attempt.may_land();
        self.note(id, AuditEvent::ExecutionReported { attempt: attempt.id, finding });
        let (document, request) = self.request(id)?;
        let (latest, state) = (id.root.with(document.latest().n), request.state);
        let has_left_unit = document.latest().submission.unit != request.submission.unit;
        match (state, outcome) {
            (State::Approved, Outcome::Done) => self.note(id, AuditEvent::RequestExecuted),
            (State::Approved, Outcome::Refused) => self.hold_back(id, Some(BlockCode::DomainRefused.block(REFUSED)))?,
            _ => {}
        }
        // A request that is still in execution ends as executed, and so its document needs no hold.
        let is_contained = state.is_in_execution() || state == State::Executed && id == latest;
        if contradicts && (is_contained || has_left_unit) {
            self.raise_case(id, BlockCode::ConflictingReport, None)?;
        }
        if contradicts && !is_contained {
            self.hold_for_conflict(latest)?;
        }
        self.advance(latest)
    }
}
