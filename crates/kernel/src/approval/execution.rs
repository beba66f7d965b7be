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
    /// Until then no worker is offered it, and the engine makes no call.
    pub not_before: Option<Time>,
    /// Attempts that had no effect, since an operator last looked.
    pub failures: u32,
    /// Times that it was put off in its present state.
    pub deferrals: u32,
    /// Present once the document was found to have changed.
    pub drift: Option<Drift>,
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
    /// The last that was said of it.
    pub finding: Option<Finding>,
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
                self.attempts.push(Attempt { id, by, manual, begun_at: at, lease_until, finding: None });
                self.begun += 1;
            }
            AuditEvent::LeaseExtended { attempt, lease_until } => {
                self.attempt_mut(*attempt).for_each(|attempt| attempt.lease_until = *lease_until);
            }
            AuditEvent::ExecutionReported { attempt, finding } => {
                self.attempt_mut(*attempt).for_each(|attempt| attempt.finding = Some(finding.clone()));
            }
            AuditEvent::RequestReleased => self.failures += 1,
            AuditEvent::ExecutionDeferred { until } => {
                (self.not_before, self.deferrals) = (Some(*until), self.deferrals + 1);
            }
            AuditEvent::RequestBlocked { task: None, block, .. } => self.hold = Some(block.clone()),
            AuditEvent::RequestUnblocked { task: None, .. } => self.hold = None,
            AuditEvent::CorrectionApplied { remedy: Remedy::RetryExecution, .. } => {
                (self.not_before, self.failures, self.deferrals) = (None, 0, 0);
            }
            AuditEvent::DocumentChanged { found } => self.drift = Some(Drift { found: *found }),
            _ => {}
        }
    }

    fn attempt_mut(&mut self, id: Id) -> impl Iterator<Item = &mut Attempt> {
        self.attempts.iter_mut().filter(move |attempt| attempt.id == id)
    }

    pub fn took_effect(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.outcome() == Some(Outcome::Done))
    }

    /// Whether people have been asked to say what became of an attempt.
    pub fn is_in_doubt(&self) -> bool {
        self.hold.as_ref().is_some_and(|hold| hold.code == BlockCode::OutcomeUnknown)
    }

    /// The hold that only an operator lifts, if there is one.
    pub fn stop(&self) -> Option<&Block> {
        self.hold.as_ref().filter(|hold| matches!(hold.code, BlockCode::DomainRefused | BlockCode::ConflictingReport))
    }
}

impl Attempt {
    pub fn outcome(&self) -> Option<Outcome> {
        self.finding.as_ref().map(|finding| finding.outcome)
    }

    pub fn has_reported(&self, outcome: Outcome) -> bool {
        self.finding.as_ref().is_some_and(|finding| (finding.outcome, finding.witness) == (outcome, Witness::Executor))
    }

    /// A worker whose lease ran out may yet report. The engine does so at once or never.
    fn is_given_up(&self) -> bool {
        let fruitless = [Outcome::NoEffect, Outcome::Refused];
        fruitless.into_iter().any(|it| self.has_reported(it) || self.by.is_none() && self.outcome() == Some(it))
    }
}

impl Finding {
    pub fn new(outcome: Outcome, witness: Witness, comment: Option<Sealed>) -> Self {
        Self { outcome, witness, comment, status: None, result: None }
    }
}

impl Request {
    /// The attempt that has not been settled.
    pub fn running_attempt(&self) -> Option<&Attempt> {
        self.execution.attempts.last().filter(|_| matches!(self.state, State::Executing | State::Unknown))
    }

    pub fn has_run_out(&self, now: Time) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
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
