//! The audit record: what happened to requests, the directory, credentials and definitions.
//!
//! It is stored as JSON, so that it can be read and verified without Paraf.

use std::collections::BTreeMap;

use paraf_expr::{Candidate, Name, Time};
use serde::{Deserialize, Serialize};

use crate::approval::{
    Attached, Block, Evidence, Finding, Proposal, Remedy, SeatKind, Submission, Tally, Usage, Verdict, Voter,
};
use crate::batch::BatchEvent;
use crate::case::CaseEvent;
use crate::catalog::{DefinitionInfo, Delegation, Entry};
use crate::chain::{Digest, Sealed};
use crate::operation_log::Logged;
use crate::{Id, Reason, RootId};

/// All that one command added to one audit chain.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AuditEntry {
    pub at: Time,
    /// None where the engine acted by itself.
    pub actor: Option<Name>,
    /// The service account that acted on the actor's behalf.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<Name>,
    pub events: Vec<Audited>,
    /// The digest of each credential or other catalog entry that was written and that no event holds whole, by key.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub stored: BTreeMap<String, Digest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Audited {
    #[serde(flatten)]
    pub event: AuditEvent,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correlation_id: Option<Name>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub enum AuditEvent {
    #[serde(rename = "request.submitted")]
    RequestSubmitted { submission: Box<Submission> },
    /// The decisions on the revision before stand for this one. Its open tasks are listed with their new ids.
    #[serde(rename = "request.carried_over")]
    RequestCarriedOver { from: Id, tasks: Vec<(Id, Id)> },
    #[serde(rename = "request.approved")]
    RequestApproved { unattended: bool, valid_until: Option<Time> },
    #[serde(rename = "request.rejected")]
    RequestRejected,
    #[serde(rename = "request.changes_requested")]
    ChangesRequested,
    #[serde(rename = "request.cancelled")]
    RequestCancelled { comment: Sealed },
    #[serde(rename = "request.expired")]
    RequestExpired,
    /// By no revision where the document was found to have changed.
    #[serde(rename = "request.superseded")]
    RequestSuperseded { by_revision: Option<u64> },
    #[serde(rename = "request.executed")]
    RequestExecuted,
    #[serde(rename = "request.unknown")]
    RequestUnknown,
    /// Its attempt had no effect, so it is approved again.
    #[serde(rename = "request.released")]
    RequestReleased,
    #[serde(rename = "request.reopened")]
    RequestReopened { expires_at: Option<Time> },
    /// To another version of its definition.
    #[serde(rename = "request.moved")]
    RequestMoved { submission: Box<Submission> },
    /// It would pass the cap on unattended approvals, so these steps apply after all.
    #[serde(rename = "request.cap_reached")]
    CapReached { steps: Vec<Name> },
    /// Without a task, it is its execution that is held back.
    #[serde(rename = "request.blocked")]
    RequestBlocked { task: Option<Id>, step: Option<Name>, block: Block },
    #[serde(rename = "request.unblocked")]
    RequestUnblocked { task: Option<Id>, step: Option<Name> },
    /// The route left the step unsettled, or came back to it or to an earlier one.
    #[serde(rename = "step.closed")]
    StepClosed { task: Id, step: Name },
    /// A step opens with its first task. Its other tasks name that one as `beside`.
    #[serde(rename = "task.opened")]
    TaskOpened { task: Id, step: Name, beside: Option<Id>, seat: SeatKind, candidates: Vec<Candidate> },
    #[serde(rename = "task.candidates_changed")]
    CandidatesChanged { task: Id, step: Name, candidates: Vec<Candidate> },
    #[serde(rename = "task.quorum_convened")]
    QuorumConvened { task: Id, step: Name, electorate: Vec<Voter> },
    #[serde(rename = "task.claimed")]
    TaskClaimed { task: Id, step: Name, holder: Name },
    #[serde(rename = "task.released")]
    TaskReleased { task: Id, step: Name, holder: Name },
    /// Unless it is the `whole` task that moves, `to` gets a vote in its quorum, in the place of `from` if there is one.
    #[serde(rename = "task.reassigned")]
    TaskReassigned { task: Id, step: Name, from: Option<Name>, to: Name, whole: bool },
    #[serde(rename = "task.reminded")]
    TaskReminded { task: Id, step: Name },
    #[serde(rename = "task.overdue")]
    TaskOverdue { task: Id, step: Name, due: Time },
    /// To the next in the step's chain or, where that has run out, `to` a manager.
    #[serde(rename = "task.escalated")]
    TaskEscalated { task: Id, step: Name, by: Option<Name>, to: Option<Name>, comment: Option<Sealed> },
    #[serde(rename = "task.asked")]
    QuestionAsked { task: Id, step: Name, by: Name, worked_millis: u64, comment: Sealed },
    #[serde(rename = "task.answered")]
    QuestionAnswered { task: Id, step: Name, by: Name, comment: Sealed },
    #[serde(rename = "task.sent_back")]
    SentBack { task: Id, step: Name, to: Name, evidence: Box<Evidence> },
    #[serde(rename = "task.signer_added")]
    SignerAdded { task: Id, step: Name, by: Name, signer: Name, comment: Option<Sealed> },
    #[serde(rename = "task.settled")]
    TaskSettled { task: Id, step: Name, outcome: Name, tally: Option<Tally> },
    #[serde(rename = "service.answered")]
    ServiceAnswered { task: Id, step: Name, by: Name, result: Option<Sealed> },
    #[serde(rename = "decision.recorded")]
    DecisionRecorded { task: Id, step: Name, verdict: Verdict, evidence: Box<Evidence> },
    #[serde(rename = "decision.refused")]
    DecisionRefused { task: Id, step: Name, verdict: Verdict, reasons: Vec<Reason>, evidence: Box<Evidence> },
    /// The route came back to this step or to an earlier one.
    #[serde(rename = "decision.voided")]
    DecisionVoided { task: Id, step: Name, by: Name },
    #[serde(rename = "decision.taken_back")]
    DecisionTakenBack { task: Id, step: Name, by: Name, comment: Option<Sealed> },
    #[serde(rename = "correction.proposed")]
    CorrectionProposed { proposal: Proposal },
    #[serde(rename = "correction.declined")]
    CorrectionDeclined { correction: Id, by: Name, comment: Option<Sealed> },
    #[serde(rename = "correction.applied")]
    CorrectionApplied { remedy: Remedy, by: Name, confirmed_by: Option<Name>, comment: Sealed },
    /// `by` is None for the engine.
    #[serde(rename = "execution.begun")]
    ExecutionBegun {
        attempt: Id,
        by: Option<Name>,
        credential: Option<Name>,
        manual: bool,
        operation_id: Id,
        fingerprint: Digest,
        lease_until: Time,
        comment: Option<Sealed>,
    },
    /// The business system objected before an attempt could begin. `words` are its guard's own.
    #[serde(rename = "execution.refused")]
    ExecutionRefused { reason: Reason, words: Option<Sealed>, comment: Option<Sealed> },
    #[serde(rename = "execution.document_changed")]
    DocumentChanged { found: Option<Sealed> },
    #[serde(rename = "execution.extended")]
    LeaseExtended { attempt: Id, lease_until: Time },
    #[serde(rename = "execution.lapsed")]
    LeaseLapsed { attempt: Id },
    #[serde(rename = "execution.reported")]
    ExecutionReported {
        attempt: Id,
        #[serde(flatten)]
        finding: Finding,
    },
    #[serde(rename = "execution.deferred")]
    ExecutionDeferred { until: Time },
    /// The request is cancelled once its attempts are known to have had no effect.
    #[serde(rename = "execution.called_off")]
    ExecutionCalledOff { comment: Sealed },

    /// In the chain of an allowance for unattended approvals. `by` is the request.
    #[serde(rename = "allowance.used")]
    AllowanceUsed { by: Id, usage: Usage },
    /// Holds the entry as it now stands, without personal details.
    #[serde(rename = "directory.changed")]
    DirectoryChanged { entry: Box<Entry> },
    #[serde(rename = "delegation.given")]
    DelegationGiven { delegation: Box<Delegation>, comment: Option<Sealed> },
    #[serde(rename = "delegation.approved")]
    DelegationApproved { delegation: Name },
    #[serde(rename = "delegation.revoked")]
    DelegationRevoked { delegation: Name },
    /// `keys` names all that it would change. Credentials are not among its `entries`.
    #[serde(rename = "proposal.made")]
    ProposalMade { proposal: Name, keys: Vec<String>, entries: Vec<Entry>, supersedes: Vec<Name> },
    #[serde(rename = "proposal.confirmed")]
    ProposalConfirmed { proposal: Name, proposer: Name },
    #[serde(rename = "proposal.rejected")]
    ProposalRejected { proposal: Name },
    #[serde(rename = "password.set")]
    PasswordSet { user: Name },
    #[serde(rename = "token.issued")]
    TokenIssued { token: Name, user: Name, expires_at: Option<Time>, scope: Option<Box<crate::access::Scope>> },
    #[serde(rename = "token.revoked")]
    TokenRevoked { token: Name, user: Name },
    /// With the roles and groups that the user now has from the provider alone.
    #[serde(rename = "user.provisioned")]
    UserProvisioned { user: Name, provider: Name, roles: Vec<crate::catalog::Grant>, groups: Vec<Name> },
    #[serde(rename = "user.unlocked")]
    UserUnlocked { user: Name },
    #[serde(rename = "tenant.created")]
    TenantCreated { tenant: Name },
    #[serde(rename = "definition.drafted")]
    DefinitionDrafted { definition: Box<DefinitionInfo> },
    #[serde(rename = "definition.retirement_asked")]
    RetirementAsked { definition: Box<DefinitionInfo>, releases_units: bool },
    #[serde(rename = "definition.retired")]
    DefinitionRetired { definition: Box<DefinitionInfo>, releases_units: bool },
    #[serde(rename = "definition.published")]
    DefinitionPublished { definition: Box<DefinitionInfo> },
    #[serde(rename = "definition.deleted")]
    DefinitionDeleted { definition: RootId },
    #[serde(rename = "deployment.deleted")]
    DeploymentDeleted { deployment: RootId },

    #[serde(rename = "hold.placed")]
    HoldPlaced { hold: Id, user: Option<Name>, reason: String },
    #[serde(rename = "hold.lifted")]
    HoldLifted { hold: Id, user: Option<Name>, reason: String },
    /// All parts of the chain so far. The databases' triggers know this event by its name.
    #[serde(rename = "document.erased")]
    DocumentErased { parts_below: u32, reason: String },
    #[serde(rename = "user.erased")]
    UserErased { user: Name, reason: String },
    #[serde(rename = "erasure.refused")]
    ErasureRefused { user: Option<Name>, reasons: Vec<Reason> },

    #[serde(rename = "operation.logged")]
    OperationLogged { operation: Box<Logged> },
    /// Without a comment, the one before is taken back.
    #[serde(rename = "operation.annotated")]
    OperationAnnotated { comment: Option<Sealed> },

    #[serde(untagged)]
    Case(CaseEvent),
    #[serde(untagged)]
    Batch(BatchEvent),
}

impl AuditEvent {
    /// The comment that somebody wrote with this event.
    pub fn comment(&self) -> Option<&Sealed> {
        match self {
            Self::RequestCancelled { comment }
            | Self::ExecutionCalledOff { comment }
            | Self::QuestionAsked { comment, .. }
            | Self::QuestionAnswered { comment, .. }
            | Self::CorrectionProposed { proposal: Proposal { comment, .. } }
            | Self::CorrectionApplied { comment, .. } => Some(comment),
            Self::TaskEscalated { comment, .. }
            | Self::SignerAdded { comment, .. }
            | Self::DecisionTakenBack { comment, .. }
            | Self::CorrectionDeclined { comment, .. } => comment.as_ref(),
            Self::DecisionRecorded { evidence, .. }
            | Self::DecisionRefused { evidence, .. }
            | Self::SentBack { evidence, .. } => evidence.comment.as_ref(),
            Self::DelegationGiven { comment, .. }
            | Self::OperationAnnotated { comment }
            | Self::ExecutionBegun { comment, .. }
            | Self::ExecutionReported { finding: Finding { comment, .. }, .. }
            | Self::Case(CaseEvent { comment, .. }) => comment.as_ref(),
            Self::ExecutionRefused { words, comment, .. } => words.as_ref().or(comment.as_ref()),
            _ => None,
        }
    }

    /// Everything that the chain covers by digest only.
    pub fn sealed(&self) -> Vec<&Sealed> {
        let own = match self {
            Self::RequestSubmitted { submission } => submission
                .attachments
                .iter()
                .flat_map(Attached::parts)
                .chain([&submission.content])
                .chain(&submission.brief)
                .collect(),
            Self::CorrectionApplied { remedy: Remedy::AttachEvidence(attached), .. } => attached.parts().collect(),
            Self::DecisionRecorded { evidence, .. } => evidence.attachments.iter().flat_map(Attached::parts).collect(),
            Self::ServiceAnswered { result: part, .. }
            | Self::ExecutionReported { finding: Finding { result: part, .. }, .. }
            | Self::ExecutionRefused { comment: part, .. }
            | Self::DocumentChanged { found: part } => part.iter().collect(),
            Self::Case(event) => event.action.sealed(),
            _ => Vec::new(),
        };
        own.into_iter().chain(self.comment()).collect()
    }

    /// The task that the event is about.
    pub fn task(&self) -> Option<Id> {
        use AuditEvent::*;
        match self {
            RequestBlocked { task, .. } | RequestUnblocked { task, .. } => *task,
            StepClosed { task, .. }
            | TaskOpened { task, .. }
            | CandidatesChanged { task, .. }
            | QuorumConvened { task, .. }
            | TaskClaimed { task, .. }
            | TaskReleased { task, .. }
            | TaskReassigned { task, .. }
            | TaskReminded { task, .. }
            | TaskOverdue { task, .. }
            | TaskEscalated { task, .. }
            | QuestionAsked { task, .. }
            | QuestionAnswered { task, .. }
            | SentBack { task, .. }
            | SignerAdded { task, .. }
            | TaskSettled { task, .. }
            | ServiceAnswered { task, .. }
            | DecisionRecorded { task, .. }
            | DecisionRefused { task, .. }
            | DecisionVoided { task, .. }
            | DecisionTakenBack { task, .. } => Some(*task),
            _ => None,
        }
    }

    /// Who did something on a step, beyond claiming it.
    pub(crate) fn actor_on_step(&self) -> Option<&Name> {
        match self {
            Self::DecisionRecorded { evidence, .. } | Self::SentBack { evidence, .. } => Some(&evidence.actor),
            Self::QuestionAsked { by, .. }
            | Self::SignerAdded { by, .. }
            | Self::ServiceAnswered { by, .. }
            | Self::DecisionTakenBack { by, .. } => Some(by),
            Self::TaskEscalated { by, .. } => by.as_ref(),
            _ => None,
        }
    }
}
