//! What has been done about an approval: its attempts, and what holds the next one back.

use paraf_expr::{Name, Time};
use paraf_model::approval::Approval;
use serde::{Deserialize, Serialize};

use super::{Block, BlockCode, Remedy, Request, State};
use crate::audit::AuditEvent;
use crate::chain::Sealed;
use crate::{Id, limits};

/// Who acts on an approval. An operator always may, by hand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Executor {
    Operators,
    Workers,
    /// The engine calls this target.
    Target(Name),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Execution {
    /// Oldest first. Of many, those that their executors called fruitless are left to the audit chain.
    pub attempts: Vec<Attempt>,
    pub begun: u32,
    /// It counts only from approval on.
    pub hold: Option<Block>,
    /// It stands beside any hold, and passes from revision to revision until an operator retries.
    pub conflict: Option<Block>,
    /// Until then no worker is offered it, and the engine makes no call.
    pub not_before: Option<Time>,
    /// Attempts that had no effect, since an operator last looked.
    pub failures: u32,
    /// Times that it was put off in its present state.
    pub deferrals: u32,
    /// Present once the document was found to have changed.
    pub drift: Option<Drift>,
    /// The reason for a cancellation that waits until no attempt can take effect.
    pub called_off: Option<Sealed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// Its token.
    pub id: Id,
    /// None for the engine.
    pub by: Option<Name>,
    pub manual: bool,
    pub begun_at: Time,
    pub lease_until: Time,
    /// The last that its executor said of it.
    pub report: Option<Finding>,
    /// The last that a probe or an operator said of it.
    pub check: Option<Finding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub outcome: Outcome,
    pub witness: Witness,
    pub comment: Option<Sealed>,
    /// That of a target's reply.
    pub status: Option<u16>,
    /// JSON: what an executor gave with its report, or the body of a target's reply.
    pub result: Option<Sealed>,
    /// A probe found no effect so far. The target deduplicates, and did not promise to refuse the attempt.
    pub unfenced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Done,
    NoEffect,
    /// The business system's own check said no.
    Refused,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Witness {
    Executor,
    /// The status target.
    Probe,
    Operator,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drift {
    /// The relevant part of the document as it was found, unless its source only said that it differs.
    pub found: Option<Sealed>,
}

/// When a request is next to be taken up, and by whom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dispatch {
    pub at: Time,
    pub by_engine: bool,
}

impl Executor {
    pub(crate) fn of(approval: &Approval) -> Self {
        match (&approval.execution.target, &approval.execution.executors) {
            (Some(target), _) => Self::Target(target.clone()),
            (None, Some(_)) => Self::Workers,
            (None, None) => Self::Operators,
        }
    }
}

impl Execution {
    pub(super) fn apply(&mut self, event: &AuditEvent, at: Time) {
        if State::after(event).is_some() {
            (self.not_before, self.deferrals) = (None, 0);
        }
        match event {
            AuditEvent::ExecutionBegun { attempt, by, manual, lease_until, .. } => {
                if self.attempts.len() >= limits::ATTEMPTS {
                    self.attempts.extract_if(.., |earlier| earlier.is_given_up()).next();
                }
                let (id, by, manual, lease_until) = (*attempt, by.clone(), *manual, *lease_until);
                self.attempts.push(Attempt { id, by, manual, begun_at: at, lease_until, report: None, check: None });
                self.begun += 1;
            }
            AuditEvent::LeaseExtended { attempt, lease_until } => {
                self.attempt_mut(*attempt).for_each(|attempt| attempt.lease_until = *lease_until);
            }
            AuditEvent::ExecutionReported { attempt, finding } => {
                // An operator looks for the operation, and so speaks for every attempt that is in doubt.
                let is_for_all = (finding.witness, finding.outcome) == (Witness::Operator, Outcome::NoEffect);
                for it in self.attempts.iter_mut().filter(|it| it.id == *attempt || is_for_all && it.may_land()) {
                    let said = if finding.witness == Witness::Executor { &mut it.report } else { &mut it.check };
                    *said = Some(finding.clone());
                }
            }
            AuditEvent::RequestReleased => self.failures += 1,
            AuditEvent::ExecutionDeferred { until } => {
                (self.not_before, self.deferrals) = (Some(*until), self.deferrals + 1);
            }
            AuditEvent::RequestBlocked { block, .. } if block.code == BlockCode::ConflictingReport => {
                self.conflict = Some(block.clone());
            }
            AuditEvent::RequestBlocked { task: None, block, .. } => self.hold = Some(block.clone()),
            AuditEvent::RequestUnblocked { task: None, .. } => self.hold = None,
            AuditEvent::CorrectionApplied { remedy: Remedy::RetryExecution, .. } => {
                (self.not_before, self.conflict, self.failures, self.deferrals) = (None, None, 0, 0);
            }
            AuditEvent::DocumentChanged { found } => self.drift = Some(Drift { found: *found }),
            AuditEvent::ExecutionCalledOff { comment } => self.called_off = Some(*comment),
            _ => {}
        }
    }

    fn attempt_mut(&mut self, id: Id) -> impl Iterator<Item = &mut Attempt> {
        self.attempts.iter_mut().filter(move |attempt| attempt.id == id)
    }

    pub fn took_effect(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.outcome() == Some(Outcome::Done))
    }

    /// Oldest first.
    pub(crate) fn unsettled(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.attempts.iter().filter(|attempt| attempt.may_land())
    }

    /// Whether people have been asked to say what became of an attempt.
    pub fn is_in_doubt(&self) -> bool {
        self.hold.as_ref().is_some_and(|hold| hold.code == BlockCode::OutcomeUnknown)
    }

    /// The hold that only an operator lifts, if there is one.
    pub fn stop(&self) -> Option<&Block> {
        self.conflict.as_ref().or(self.hold.as_ref().filter(|hold| hold.code == BlockCode::DomainRefused))
    }
}

impl Attempt {
    /// The one that counts: an effect outweighs all, and doubt nothing.
    pub fn finding(&self) -> Option<&Finding> {
        self.check.iter().chain(&self.report).max_by_key(|finding| match finding.outcome {
            Outcome::Unknown => 0,
            Outcome::NoEffect | Outcome::Refused => 1,
            Outcome::Done => 2,
        })
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.finding().map(|finding| finding.outcome)
    }

    pub fn reported(&self) -> Option<Outcome> {
        self.report.as_ref().map(|report| report.outcome)
    }

    /// Whether it may have had, or may yet have, an effect that nobody knows of.
    pub(crate) fn may_land(&self) -> bool {
        self.finding().is_none_or(|finding| finding.outcome == Outcome::Unknown || finding.unfenced)
    }

    /// A worker whose lease ran out may yet report. The engine does so at once or never.
    fn is_given_up(&self) -> bool {
        let is_final = self.by.is_none() || self.reported().is_some_and(Outcome::is_fruitless);
        is_final && !self.may_land() && self.outcome().is_some_and(Outcome::is_fruitless)
    }
}

impl Outcome {
    pub(crate) fn is_fruitless(self) -> bool {
        matches!(self, Self::NoEffect | Self::Refused)
    }
}

impl Finding {
    pub fn new(outcome: Outcome, witness: Witness, comment: Option<Sealed>) -> Self {
        Self { outcome, witness, comment, status: None, result: None, unfenced: false }
    }
}

impl Request {
    /// The newest attempt that has not been settled.
    pub fn running_attempt(&self) -> Option<&Attempt> {
        self.execution.unsettled().next_back().filter(|_| matches!(self.state, State::Executing | State::Unknown))
    }

    pub fn has_run_out(&self, now: Time) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
    }

    /// Whether its approval would permit another attempt.
    pub(crate) fn may_run_again(&self, now: Time) -> bool {
        !self.has_run_out(now) && self.execution.drift.is_none() && self.execution.called_off.is_none()
    }

    /// A status target knows nothing of what an operator did by hand.
    pub(crate) fn is_probed(&self) -> bool {
        self.submission.probed && self.running_attempt().is_some_and(|attempt| !attempt.manual)
    }

    pub fn dispatch(&self) -> Option<Dispatch> {
        let by_engine = match (self.state, &self.submission.executor) {
            (State::Approved, Executor::Operators) => return None,
            (State::Approved, executor) if self.execution.stop().is_none() => *executor != Executor::Workers,
            (State::Unknown, _) if self.is_probed() => true,
            _ => return None,
        };
        Some(Dispatch { at: self.execution.not_before.or(self.settled_at)?, by_engine })
    }
}
