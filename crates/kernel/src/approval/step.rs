//! One opening of a step, with its seats and their decisions.

use paraf_expr::{Candidate, Name, Time};
use paraf_model::approval::event;
use serde::{Deserialize, Serialize};

use super::{Block, Tally, Verdict, Voter};
use crate::audit::AuditEvent;
use crate::chain::Sealed;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub key: Name,
    pub opened_at: Time,
    /// When it was settled or left. None too where its request ended around it.
    pub ended_at: Option<Time>,
    /// True once the route has left it unsettled, or has come back to it or to an earlier step.
    pub void: bool,
    /// Never empty. All must approve.
    pub seats: Vec<Seat>,
    pub clock: Clock,
}

/// A task, which one person or a quorum settles.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub task: u32,
    pub kind: SeatKind,
    /// All who are proposed or appointed. Not all of them need pass the checks.
    pub candidates: Vec<Candidate>,
    /// Put on it by a person: as a signer, by reassignment, or by escalating to a manager.
    pub appointed: Vec<Name>,
    /// Those whose place in a quorum has been reassigned.
    pub relieved: Vec<Name>,
    /// Where the whole task was reassigned, how many escalations had fired. Only later ones add to it.
    pub reassigned_after: Option<u32>,
    /// The operators who have reassigned it, or a place in it.
    pub reassigned_by: Vec<Name>,
    pub electorate: Vec<Voter>,
    pub claimed_by: Option<Name>,
    pub block: Option<Block>,
    pub decisions: Vec<Decision>,
    pub tally: Option<Tally>,
    /// The event that settled it.
    pub outcome: Option<Name>,
    /// What a service answered, as JSON.
    pub result: Option<Sealed>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SeatKind {
    #[default]
    Main,
    /// One of a step's seats for each distinct value.
    Value(Name),
    /// Added by an approver, for this person.
    Signer(Name),
    Service,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub by: Name,
    pub on_behalf_of: Option<Name>,
    pub verdict: Verdict,
    pub at: Time,
    /// False once it has been voided or taken back.
    pub stands: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    /// None while the requester owes an answer.
    pub running_since: Option<Time>,
    /// Working time that had passed before that.
    pub worked_millis: u64,
    pub reminded: bool,
    /// The due time, once it has passed. For a service, its timeout.
    pub overdue: Option<Time>,
    /// How many of the chain's escalations have fired.
    pub escalations: u32,
    /// Whether it has escalated at all, by the chain or by hand.
    pub escalated: bool,
}

impl Step {
    pub(super) fn new(key: Name, at: Time, seat: Seat) -> Self {
        Self { key, opened_at: at, ended_at: None, void: false, seats: vec![seat], clock: Clock::started(at) }
    }

    /// The number of its first task, by which events name it.
    pub fn n(&self) -> u32 {
        self.seats[0].task
    }

    /// The event that it has ended with. Anything but an approval ends it at once.
    pub fn outcome(&self) -> Option<&Name> {
        let outcomes = self.seats.iter().map(|seat| seat.outcome.as_ref());
        let other = outcomes.clone().flatten().find(|outcome| *outcome != event::APPROVE);
        other.or_else(|| outcomes.reduce(Option::and)?)
    }

    pub fn standing(&self) -> impl Iterator<Item = (&Seat, &Decision)> {
        self.seats.iter().flat_map(|seat| seat.standing().map(move |decision| (seat, decision)))
    }

    /// `task` is one of its seats.
    pub(super) fn apply(&mut self, task: u32, event: &AuditEvent, at: Time) -> Option<()> {
        let was_settled = self.outcome().is_some();
        let (clock, seat) = (&mut self.clock, self.seats.iter_mut().find(|seat| seat.task == task)?);
        match event {
            AuditEvent::StepClosed { .. } => self.void = true,
            AuditEvent::CandidatesChanged { candidates, .. } => seat.candidates.clone_from(candidates),
            AuditEvent::QuorumConvened { electorate, .. } => seat.electorate.clone_from(electorate),
            AuditEvent::RequestBlocked { block, .. } => seat.block = Some(block.clone()),
            AuditEvent::RequestUnblocked { .. } => seat.block = None,
            AuditEvent::TaskClaimed { holder, .. } => seat.claimed_by = Some(holder.clone()),
            AuditEvent::TaskReleased { .. } => seat.claimed_by = None,
            AuditEvent::TaskReassigned { from, to, whole, .. } => {
                seat.reassign(from.as_ref(), to, whole.then_some(clock.escalations));
            }
            AuditEvent::CorrectionApplied { by, .. } => seat.reassigned_by.push(by.clone()),
            AuditEvent::TaskReminded { .. } => clock.reminded = true,
            AuditEvent::TaskOverdue { due, .. } => clock.overdue = Some(*due),
            AuditEvent::TaskEscalated { to, .. } => {
                seat.appointed.extend(to.clone());
                (clock.escalations, clock.escalated) = (clock.escalations + u32::from(to.is_none()), true);
            }
            AuditEvent::QuestionAsked { worked_millis, .. } => {
                (clock.running_since, clock.worked_millis) = (None, *worked_millis);
            }
            AuditEvent::QuestionAnswered { .. } => clock.running_since = Some(at),
            AuditEvent::DecisionRecorded { verdict, evidence, .. } => {
                let (by, on_behalf_of) = (evidence.actor.clone(), evidence.on_behalf_of.clone());
                seat.decisions.push(Decision { by, on_behalf_of, verdict: *verdict, at, stands: true });
            }
            AuditEvent::TaskSettled { outcome, tally, .. } => {
                (seat.outcome, seat.tally, seat.block) = (Some(outcome.clone()), tally.clone(), None);
            }
            AuditEvent::ServiceAnswered { result, .. } => seat.result = *result,
            AuditEvent::DecisionVoided { by, .. } => seat.void_decision(by),
            AuditEvent::DecisionTakenBack { by, .. } => {
                seat.void_decision(by);
                (seat.outcome, seat.tally) = (None, None);
                if was_settled {
                    *clock = Clock { escalations: clock.escalations, escalated: clock.escalated, ..Clock::started(at) };
                }
            }
            _ => {}
        }
        self.ended_at = (self.void || self.outcome().is_some()).then(|| self.ended_at.unwrap_or(at));
        Some(())
    }
}

impl Seat {
    pub(crate) fn new(task: u32, kind: SeatKind) -> Self {
        let appointed = if let SeatKind::Signer(signer) = &kind { vec![signer.clone()] } else { Vec::new() };
        Self { task, kind, appointed, ..Self::default() }
    }

    pub fn standing(&self) -> impl Iterator<Item = &Decision> {
        self.decisions.iter().filter(|decision| decision.stands)
    }

    fn void_decision(&mut self, by: &Name) {
        self.decisions.iter_mut().filter(|decision| decision.by == *by).for_each(|decision| decision.stands = false);
    }

    fn reassign(&mut self, from: Option<&Name>, to: &Name, whole_after: Option<u32>) {
        if whole_after.is_some() {
            (self.reassigned_after, self.claimed_by) = (whole_after, None);
            self.appointed.clear();
        }
        self.appointed.retain(|appointed| Some(appointed) != from);
        self.appointed.push(to.clone());
        self.relieved.extend(from.filter(|_| whole_after.is_none()).cloned());
        self.relieved.retain(|relieved| relieved != to);
        self.electorate.iter_mut().filter(|voter| Some(&voter.user) == from).for_each(|voter| voter.user = to.clone());
    }
}

impl Decision {
    /// Whose decision it counts as.
    pub fn holder(&self) -> &Name {
        self.on_behalf_of.as_ref().unwrap_or(&self.by)
    }

    pub fn involves(&self, user: &Name) -> bool {
        self.by == *user || self.holder() == user
    }
}

impl Clock {
    fn started(at: Time) -> Self {
        Self { running_since: Some(at), ..Self::default() }
    }
}
