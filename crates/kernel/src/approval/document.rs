//! A document and its requests. This state changes only by audit events, so the audit chain accounts for all of it.

use paraf_expr::{Candidate, Name, Time};
use serde::{Deserialize, Serialize};

use super::{Authority, State, Verdict};
use crate::RootId;
use crate::audit::AuditEvent;
use crate::catalog::{Money, Rate};
use crate::chain::{Digest, Sealed};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    /// By rising revision.
    pub requests: Vec<Request>,
}

/// One revision under approval. Its number is also that of the instance that runs its route.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub n: u32,
    pub submission: Submission,
    pub submitted_at: Time,
    pub state: State,
    /// When it last changed state.
    pub settled_at: Option<Time>,
    /// Each time that a step opened, in order.
    pub steps: Vec<Step>,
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
    /// Of the fields that matter for approval.
    pub fingerprint: Digest,
    pub content: Sealed,
    pub unit: Option<Name>,
    pub amount: Option<Money>,
    /// The rates that its guards used, and those for the currencies of authority limits.
    pub rates: Vec<Rate>,
    pub requester: Name,
    pub created_by: Option<Name>,
    pub editors: Vec<Name>,
    pub correlation_id: Name,
    /// The steps that approve it if all goes well.
    pub route: Vec<Name>,
    /// The steps whose guards were false.
    pub passed_over: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub key: Name,
    pub task: u32,
    pub opened_at: Time,
    pub candidates: Vec<Candidate>,
    pub block: Option<Block>,
    pub decision: Option<Decision>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub by: Name,
    pub verdict: Verdict,
    pub at: Time,
    /// False once the route has come back to this step or an earlier one.
    pub stands: bool,
}

/// Why a step cannot move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub code: BlockCode,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum BlockCode {
    NoEligibleApprover,
    RuleFailed,
    QuorumNotSupported,
}

/// What is stored with a decision, and with a refused one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub actor: Name,
    /// How the actor signed in: `password`, `token:ID`, or `vouched` for by an embedding program.
    pub credential: Name,
    /// None where the actor was refused for lack of it.
    pub authority: Option<Authority>,
    pub amount: Option<Money>,
    pub definition: RootId,
    pub definition_version: u32,
    pub definition_checksum: Digest,
    /// The version of the catalog that the checks were made against.
    pub directory_version: u64,
    /// The revision that the actor named.
    pub revision: u64,
    pub fingerprint: Digest,
    pub reason_code: Option<Name>,
    pub comment: Option<Sealed>,
}

impl Document {
    pub fn apply(&mut self, n: u32, event: &AuditEvent, at: Time) {
        if let AuditEvent::RequestSubmitted { submission } = event {
            let submission = (**submission).clone();
            let steps = Vec::new();
            self.requests.push(Request {
                n,
                submission,
                submitted_at: at,
                state: State::Pending,
                settled_at: None,
                steps,
            });
        } else if let Some(request) = self.requests.iter_mut().rfind(|request| request.n == n) {
            request.apply(event, at);
        }
    }

    pub fn request(&self, n: u32) -> Option<&Request> {
        self.requests.iter().rfind(|request| request.n == n)
    }

    pub fn latest(&self) -> &Request {
        self.requests.last().expect("a document begins with a request")
    }

    /// The request and step that a task, open or closed, belongs to.
    pub fn step(&self, task: u32) -> Option<(&Request, &Step)> {
        let mut newest_first = self.requests.iter().rev();
        newest_first.find_map(|request| Some((request, request.steps.iter().rfind(|step| step.task == task)?)))
    }

    pub fn is_maker(&self, user: &Name) -> bool {
        self.submissions().any(|made| made.requester == *user || made.created_by.as_ref() == Some(user))
    }

    pub fn is_editor(&self, user: &Name) -> bool {
        self.submissions().any(|made| made.editors.contains(user))
    }

    fn submissions(&self) -> impl Iterator<Item = &Submission> {
        self.requests.iter().map(|request| &request.submission)
    }
}

impl Request {
    fn apply(&mut self, event: &AuditEvent, at: Time) -> Option<()> {
        match event {
            AuditEvent::TaskOpened { task, step, candidates } => {
                let (key, candidates) = (step.clone(), candidates.clone());
                self.steps.push(Step { key, task: task.n, opened_at: at, candidates, block: None, decision: None });
            }
            AuditEvent::CandidatesChanged { task, candidates, .. } => {
                self.step_mut(task.n)?.candidates = candidates.clone()
            }
            AuditEvent::RequestBlocked { task, block, .. } => self.step_mut(task.n)?.block = Some(block.clone()),
            AuditEvent::RequestUnblocked { task, .. } => self.step_mut(task.n)?.block = None,
            AuditEvent::DecisionRecorded { task, verdict, evidence, .. } => {
                let decision = Decision { by: evidence.actor.clone(), verdict: *verdict, at, stands: true };
                self.step_mut(task.n)?.decision = Some(decision);
            }
            AuditEvent::DecisionVoided { task, .. } => self.step_mut(task.n)?.decision.as_mut()?.stands = false,
            other => (self.state, self.settled_at) = (State::after(other)?, Some(at)),
        }
        Some(())
    }

    fn step_mut(&mut self, task: u32) -> Option<&mut Step> {
        self.steps.iter_mut().rfind(|step| step.task == task)
    }

    pub fn open_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| self.state == State::Pending && step.decision.is_none())
    }

    /// Its makers, and all who decided on it.
    pub fn participants(&self) -> impl Iterator<Item = &Name> {
        let deciders = self.steps.iter().flat_map(|step| &step.decision).map(|decision| &decision.by);
        deciders.chain(&self.submission.created_by).chain([&self.submission.requester])
    }

    pub fn block(&self) -> Option<&Block> {
        self.open_steps().find_map(|step| step.block.as_ref())
    }

    pub fn standing(&self) -> impl Iterator<Item = (&Step, &Decision)> {
        self.steps.iter().filter_map(|step| Some((step, step.decision.as_ref().filter(|decision| decision.stands)?)))
    }
}

impl std::fmt::Display for BlockCode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
