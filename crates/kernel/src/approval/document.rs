//! A document and its requests. This state changes only by audit events, so the audit chain accounts for all of it.

use std::collections::BTreeSet;

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use super::{Block, Decision, Execution, Executor, Outcome, Priority, Seat, SeatKind, State, Step};
use crate::audit::AuditEvent;
use crate::catalog::{Money, Rate};
use crate::chain::{Digest, Sealed};
use crate::{Id, RootId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    /// By rising revision.
    pub requests: Vec<Request>,
}

/// One revision under approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub n: u32,
    pub submission: Submission,
    pub submitted_at: Time,
    pub state: State,
    /// When it last changed state.
    pub settled_at: Option<Time>,
    /// How and when it stopped being pending.
    pub decided: Option<(State, Time)>,
    /// When it expires, if it is still pending or approved by then.
    pub expires_at: Option<Time>,
    /// Whether it was approved with no human decision.
    pub unattended: bool,
    /// The steps that apply despite their guards, because the cap on unattended approvals was reached.
    pub reviews: Vec<Name>,
    /// Each time that a step opened, in order.
    pub steps: Vec<Step>,
    /// Who decided last, as long as nobody has acted since.
    pub last_decider: Option<Name>,
    /// All who have acted on its steps, or been acted for.
    pub actors: BTreeSet<Name>,
    /// A correction that waits for a second operator.
    pub proposal: Option<Proposal>,
    /// Attached afterwards, by operators or with decisions, and so no part of the fingerprint.
    pub evidence: Vec<Attached>,
    pub execution: Execution,
}

/// What is fixed when a revision is submitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Submission {
    pub document_type: Name,
    pub document_id: Name,
    pub revision: u64,
    pub definition: RootId,
    pub definition_code: Name,
    pub definition_version: u32,
    pub definition_checksum: Digest,
    /// Of the fields that matter for approval, and of the attachments.
    pub fingerprint: Digest,
    pub content: Sealed,
    pub attachments: Vec<Attached>,
    /// What the proposer tells the reviewer, as JSON.
    pub brief: Option<Sealed>,
    pub unit: Option<Name>,
    pub amount: Option<Money>,
    pub commodity: Option<Name>,
    pub priority: Priority,
    /// The rates that its guards used, and those for the currencies of authority limits.
    pub rates: Vec<Rate>,
    pub requester: Name,
    pub created_by: Option<Name>,
    pub editors: Vec<Name>,
    pub correlation_id: Name,
    /// Names what an approval permits. It stays the same where decisions carry over.
    pub operation_id: Id,
    pub executor: Executor,
    /// Whether a status target is asked about an attempt whose outcome is unknown.
    pub probed: bool,
    pub expires_at: Option<Time>,
    /// The approval steps that approve it if all goes well.
    pub route: Vec<Name>,
    /// The steps whose guards were false.
    pub passed_over: Vec<Name>,
    /// For each step with `forEach`, the values that get a seat.
    pub seat_values: Vec<(Name, Vec<Name>)>,
    /// The governed task of a process that submitted it.
    pub process_task: Option<Id>,
}

/// A file that is stored, or one elsewhere that is known by its hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attached {
    pub sha256: Digest,
    /// Its name, media type and address, as JSON.
    pub label: Sealed,
    pub content: Option<Sealed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub id: Id,
    pub remedy: Remedy,
    pub by: Name,
    pub comment: Sealed,
}

/// What an operator's correction does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Remedy {
    /// Holds the step's key.
    Reopen(Name),
    /// Holds the definition's id.
    MoveToVersion(RootId),
    /// This and the next two hold a task's id.
    Reassign(Id),
    RetryService(Id),
    FailService(Id),
    /// Holds the request that this one repeats.
    CancelDuplicate(Id),
    AttachEvidence(Attached),
    Reconcile {
        attempt: Id,
        outcome: Outcome,
    },
    RetryExecution,
}

impl Document {
    pub fn apply(&mut self, n: u32, event: &AuditEvent, at: Time) {
        let earlier = match event {
            AuditEvent::RequestSubmitted { submission } => return self.requests.push(Request::new(n, submission, at)),
            AuditEvent::RequestCarriedOver { from, .. } => self.request(from.n).cloned(),
            _ => None,
        };
        let Some(request) = self.requests.iter_mut().rfind(|request| request.n == n) else { return };
        match (event, earlier) {
            (AuditEvent::RequestCarriedOver { tasks, .. }, Some(earlier)) => request.take_over(earlier, tasks),
            _ => request.apply(event, at),
        }
    }

    pub fn request(&self, n: u32) -> Option<&Request> {
        self.requests.iter().rfind(|request| request.n == n)
    }

    pub fn latest(&self) -> &Request {
        self.requests.last().expect("a document begins with a request")
    }

    /// What a task, open or closed, belongs to.
    pub fn seat(&self, task: u32) -> Option<(&Request, &Step, &Seat)> {
        let mut newest_first = self.requests.iter().rev();
        newest_first.find_map(|request| request.seat(task).map(|(step, seat)| (request, step, seat)))
    }

    pub fn is_maker(&self, user: &Name) -> bool {
        self.submissions().any(|made| made.requester == *user || made.created_by.as_ref() == Some(user))
    }

    pub fn is_editor(&self, user: &Name) -> bool {
        self.submissions().any(|made| made.editors.contains(user))
    }

    pub(super) fn submissions(&self) -> impl Iterator<Item = &Submission> {
        self.requests.iter().map(|request| &request.submission)
    }
}

impl Request {
    fn new(n: u32, submission: &Submission, at: Time) -> Self {
        Self {
            n,
            submission: submission.clone(),
            submitted_at: at,
            state: State::Pending,
            settled_at: None,
            decided: None,
            expires_at: submission.expires_at,
            unattended: false,
            reviews: Vec::new(),
            steps: Vec::new(),
            last_decider: None,
            actors: BTreeSet::new(),
            proposal: None,
            evidence: Vec::new(),
            execution: Execution::default(),
        }
    }

    /// Open tasks get new ids, so that a page of the earlier revision decides nothing.
    fn take_over(&mut self, earlier: Self, renumbered: &[(Id, Id)]) {
        Self {
            steps: self.steps,
            reviews: self.reviews,
            last_decider: self.last_decider,
            actors: self.actors,
            evidence: self.evidence,
            execution: self.execution,
            ..
        } = earlier;
        for seat in self.steps.iter_mut().flat_map(|step| &mut step.seats) {
            seat.task = renumbered.iter().find(|(old, _)| old.n == seat.task).map_or(seat.task, |(_, new)| new.n);
            seat.block = None;
        }
    }

    fn apply(&mut self, event: &AuditEvent, at: Time) {
        if let Some(state) = State::after(event) {
            self.decided = (state != State::Pending).then(|| self.decided.unwrap_or((state, at)));
            (self.state, self.settled_at, self.proposal) = (state, Some(at), None);
        }
        self.execution.apply(event, at);
        if let Some(actor) = event.actor_on_step() {
            self.actors.insert(actor.clone());
            self.last_decider = matches!(event, AuditEvent::DecisionRecorded { .. }).then(|| actor.clone());
        }
        match event {
            AuditEvent::RequestApproved { unattended, valid_until } => {
                (self.unattended, self.expires_at) = (*unattended, *valid_until);
            }
            AuditEvent::RequestReopened { expires_at } => (self.unattended, self.expires_at) = (false, *expires_at),
            AuditEvent::RequestMoved { submission } => self.submission = (**submission).clone(),
            AuditEvent::CapReached { steps } => self.reviews.extend(steps.iter().cloned()),
            AuditEvent::DecisionRecorded { evidence, .. } => {
                self.actors.extend(evidence.on_behalf_of.clone());
                // One decision can sign several seats.
                self.evidence.retain(|file| !evidence.attachments.contains(file));
                self.evidence.extend(evidence.attachments.iter().cloned());
            }
            AuditEvent::ExecutionBegun { by, .. } => self.actors.extend(by.clone()),
            AuditEvent::TaskOpened { task, step, beside, seat, candidates } => {
                let seat = Seat { candidates: candidates.clone(), ..Seat::new(task.n, seat.clone()) };
                match beside.and_then(|first| self.step_mut(first.n)) {
                    Some(step) => step.seats.push(seat),
                    None => self.steps.push(Step::new(step.clone(), at, seat)),
                }
            }
            AuditEvent::CorrectionProposed { proposal } => self.proposal = Some(proposal.clone()),
            AuditEvent::CorrectionDeclined { .. } => self.proposal = None,
            AuditEvent::CorrectionApplied { remedy: Remedy::AttachEvidence(attached), .. } => {
                self.evidence.push(attached.clone());
            }
            AuditEvent::CorrectionApplied { remedy: Remedy::Reassign(task), .. } => {
                self.last_decider = None;
                self.step_mut(task.n).and_then(|step| step.apply(task.n, event, at));
            }
            AuditEvent::CorrectionApplied { confirmed_by, .. } => {
                self.proposal.take_if(|_| confirmed_by.is_some());
                self.last_decider = None;
            }
            _ => {}
        }
        event.task().and_then(|task| self.step_mut(task.n)?.apply(task.n, event, at));
    }

    fn step_mut(&mut self, task: u32) -> Option<&mut Step> {
        self.steps.iter_mut().rfind(|step| step.seats.iter().any(|seat| seat.task == task))
    }

    pub fn seat(&self, task: u32) -> Option<(&Step, &Seat)> {
        self.steps.iter().rev().find_map(|step| Some((step, step.seats.iter().find(|seat| seat.task == task)?)))
    }

    /// The opening of a step that counts, whether it is open or settled.
    pub fn current(&self, key: &str) -> Option<&Step> {
        self.steps.iter().rfind(|step| !step.void && step.key == key)
    }

    pub fn is_open(&self, step: &Step) -> bool {
        self.state == State::Pending && !step.void && step.outcome().is_none()
    }

    pub fn open_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| self.is_open(step))
    }

    pub fn open_seats(&self) -> impl Iterator<Item = (&Step, &Seat)> {
        let seats = self.open_steps().flat_map(|step| step.seats.iter().map(move |seat| (step, seat)));
        seats.filter(|(_, seat)| seat.outcome.is_none())
    }

    pub fn passes_over(&self, key: &Name) -> bool {
        self.submission.passed_over.contains(key) && !self.reviews.contains(key)
    }

    /// The seats with which a step opens.
    pub(super) fn seat_kinds(&self, node: &paraf_model::Node) -> Vec<SeatKind> {
        let values = self.submission.seat_values.iter().find(|(key, _)| *key == node.id);
        match (values, node.policy().is_some_and(|policy| policy.service.is_some())) {
            (Some((_, values)), _) => values.iter().cloned().map(SeatKind::Value).collect(),
            (None, true) => vec![SeatKind::Service],
            (None, false) => vec![SeatKind::Main],
        }
    }

    /// Its makers, and all who acted on it.
    pub fn participants(&self) -> impl Iterator<Item = &Name> {
        self.actors.iter().chain(&self.submission.created_by).chain([&self.submission.requester])
    }

    pub fn block(&self) -> Option<&Block> {
        self.open_seats().find_map(|(_, seat)| seat.block.as_ref()).or(self.hold())
    }

    /// What blocks its execution.
    pub fn hold(&self) -> Option<&Block> {
        self.holds().next()
    }

    /// A conflict blocks the next attempt, and not one that has begun.
    pub(crate) fn holds(&self) -> impl Iterator<Item = &Block> {
        let conflict = self.execution.conflict.iter().filter(|_| self.state == State::Approved);
        conflict.chain(self.execution.hold.iter().filter(|_| self.state.is_in_execution()))
    }

    pub fn standing(&self) -> impl Iterator<Item = &Decision> {
        self.steps.iter().flat_map(Step::standing).map(|(_, decision)| decision)
    }
}

impl Attached {
    pub fn parts(&self) -> impl Iterator<Item = &Sealed> {
        [&self.label].into_iter().chain(&self.content)
    }
}
