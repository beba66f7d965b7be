//! What follows for a request from what is known of its attempt.

use std::time::Duration;

use paraf_expr::Time;

use super::{Block, BlockCode, CONFLICT, Executor, Finding, Outcome, REFUSED, Request, State, Witness};
use crate::audit::AuditEvent;
use crate::catalog::User;
use crate::{Decided, Id, RootId, Tx};

const LEASE: Duration = Duration::from_mins(5);
const LONGEST_PAUSE: Duration = Duration::from_mins(15);

/// Attempts in a row without effect, after which people are told.
const TOLERATED_FAILURES: u32 = 5;

impl Tx<'_> {
    /// Whether somebody is among the definition's `executors`. A rule that fails names nobody.
    pub(crate) fn may_execute(&self, root: RootId, request: &Request, user: &User) -> Decided<bool> {
        let submission = &request.submission;
        let rule = self.approval(submission.definition)?.1.execution.executors.as_ref();
        let Some(rule) = rule.filter(|_| !self.is_erased(root, &submission.content)) else { return Ok(false) };
        let executors = rule.candidates(&self.rule_facts(root, request)?).unwrap_or_default();
        Ok(self.access.agent().is_none() && self.access.home.is_among(user, &executors, submission.unit.as_deref()))
    }

    /// Blocks an approval that no worker could begin. What only an operator lifts comes first.
    pub(super) fn check_executors(&mut self, id: Id) -> Decided<()> {
        let request = self.request(id)?.1;
        let (submission, execution) = (&request.submission, &request.execution);
        if request.state != State::Approved || submission.executor != Executor::Workers || execution.stop().is_some() {
            return Ok(());
        }
        let Some(rule) = &self.approval(submission.definition)?.1.execution.executors else { return Ok(()) };
        let facts = self.rule_facts(id.root, request)?;
        let block = match rule.candidates(&facts) {
            Ok(executors) => {
                let unit = submission.unit.as_deref();
                let mut named = executors.iter().flat_map(|executor| facts.catalog.members_for(executor, unit));
                let is_staffed = named.any(|user| facts.catalog.is_among(user, &executors, unit));
                (!is_staffed).then(|| BlockCode::NoEligibleExecutor.block("no active user is among its executors"))
            }
            Err(error) => Some(BlockCode::RuleFailed.block(&format!("the rule for executors failed: {error}"))),
        };
        let is_own = |hold: &Block| matches!(hold.code, BlockCode::NoEligibleExecutor | BlockCode::RuleFailed);
        if block.is_some() || execution.hold.as_ref().is_some_and(is_own) { self.hold_back(id, block) } else { Ok(()) }
    }

    pub(crate) fn lease_end(&self, request: &Request) -> Decided<Time> {
        let lease = self.approval(request.submission.definition)?.1.execution.lease;
        Ok(lease.and_then(|lease| lease.after(self.now, self.zone)).unwrap_or(self.now.plus(LEASE)))
    }

    pub(super) fn lapse_lease(&mut self, id: Id) -> Decided<()> {
        let request = self.request(id)?.1;
        let lapsed =
            request.running_attempt().filter(|it| request.state == State::Executing && it.lease_until <= self.now);
        let Some(attempt) = lapsed.map(|attempt| attempt.id) else { return Ok(()) };
        self.note(id, AuditEvent::LeaseLapsed { attempt });
        self.lose_track(id, false)
    }

    /// Records a finding on the running attempt, and moves the request on.
    pub(crate) fn settle_attempt(&mut self, id: Id, finding: Finding) -> Decided<()> {
        let attempt = self.request(id)?.1.running_attempt().expect("only a running attempt is settled").id;
        let Finding { outcome, witness, .. } = finding;
        self.note(id, AuditEvent::ExecutionReported { attempt, finding });
        let request = self.request(id)?.1;
        match outcome {
            Outcome::Unknown => self.lose_track(id, witness == Witness::Probe)?,
            // An earlier attempt may have turned out to be done meanwhile.
            _ if request.execution.took_effect() => self.note(id, AuditEvent::RequestExecuted),
            _ if !request.may_run_again(self.now) && request.execution.unsettled().next().is_some() => {
                self.doubt(id)?
            }
            _ if request.has_run_out(self.now) => self.note(id, AuditEvent::RequestExpired),
            _ => self.release(id, outcome, witness)?,
        }
        self.advance(id)
    }

    /// Where there is a status target, it is asked once before people are.
    fn lose_track(&mut self, id: Id, probed_in_vain: bool) -> Decided<()> {
        if self.request(id)?.1.state == State::Executing {
            self.note(id, AuditEvent::RequestUnknown);
        }
        if probed_in_vain {
            self.defer(id)?;
        } else if self.request(id)?.1.is_probed() {
            return Ok(());
        }
        self.doubt(id)
    }

    /// Asks people what became of an attempt.
    pub(super) fn doubt(&mut self, id: Id) -> Decided<()> {
        if self.request(id)?.1.state != State::Unknown {
            self.note(id, AuditEvent::RequestUnknown);
        }
        self.hold_back(id, Some(BlockCode::OutcomeUnknown.block("it is not known whether an attempt took effect")))
    }

    fn release(&mut self, id: Id, outcome: Outcome, witness: Witness) -> Decided<()> {
        self.note(id, AuditEvent::RequestReleased);
        if outcome == Outcome::Refused {
            return self.hold_back(id, Some(BlockCode::DomainRefused.block(REFUSED)));
        }
        if witness != Witness::Operator {
            self.defer(id)?;
        }
        self.hold_back(id, None)
    }

    /// Each pause is twice the one before.
    pub(crate) fn defer(&mut self, id: Id) -> Decided<()> {
        let execution = &self.request(id)?.1.execution;
        let doublings = (execution.failures.saturating_sub(1) + execution.deferrals).min(u32::BITS);
        let until = self.now.plus(Duration::from_secs(1 << doublings).min(LONGEST_PAUSE));
        self.note(id, AuditEvent::ExecutionDeferred { until });
        Ok(())
    }

    /// Stops the document's next attempt, whichever revision that is of, until an operator retries.
    pub(crate) fn hold_for_conflict(&mut self, id: Id) -> Decided<()> {
        if self.request(id)?.1.execution.conflict.is_none() {
            let block = BlockCode::ConflictingReport.block(CONFLICT);
            self.note(id, AuditEvent::RequestBlocked { task: None, step: None, block });
        }
        self.raise_case(id, BlockCode::ConflictingReport, None)
    }

    /// Sets what holds an execution back. With nothing, it is still blocked if it keeps failing.
    pub(crate) fn hold_back(&mut self, id: Id, block: Option<Block>) -> Decided<()> {
        let execution = &self.request(id)?.1.execution;
        let failing = || BlockCode::RepeatedFailure.block("attempt after attempt has had no effect; they go on");
        match block.or_else(|| (execution.failures >= TOLERATED_FAILURES).then(failing)) {
            same if same == execution.hold => {}
            Some(block) => self.note(id, AuditEvent::RequestBlocked { task: None, step: None, block }),
            None => self.note(id, AuditEvent::RequestUnblocked { task: None, step: None }),
        }
        Ok(())
    }
}
