//! The audit record: what happened to requests, the directory, credentials and definitions.
//!
//! It is stored as JSON, so that it can be read and verified without Paraf.

use std::collections::BTreeMap;

use paraf_expr::{Candidate, Name, Time};
use serde::{Deserialize, Serialize};

use crate::approval::{Block, Evidence, Submission, Verdict};
use crate::catalog::{DefinitionInfo, Delegation, Entry};
use crate::chain::{Digest, Sealed};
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
    #[serde(rename = "request.approved")]
    RequestApproved,
    #[serde(rename = "request.rejected")]
    RequestRejected,
    #[serde(rename = "request.changes_requested")]
    ChangesRequested,
    #[serde(rename = "request.cancelled")]
    RequestCancelled { comment: Sealed },
    #[serde(rename = "request.superseded")]
    RequestSuperseded { by_revision: u64 },
    #[serde(rename = "request.blocked")]
    RequestBlocked { task: Id, step: Name, block: Block },
    #[serde(rename = "request.unblocked")]
    RequestUnblocked { task: Id, step: Name },
    #[serde(rename = "task.opened")]
    TaskOpened { task: Id, step: Name, candidates: Vec<Candidate> },
    #[serde(rename = "task.candidates_changed")]
    CandidatesChanged { task: Id, step: Name, candidates: Vec<Candidate> },
    #[serde(rename = "task.claimed")]
    TaskClaimed { task: Id, step: Name },
    #[serde(rename = "task.released")]
    TaskReleased { task: Id, step: Name, holder: Name },
    #[serde(rename = "decision.recorded")]
    DecisionRecorded { task: Id, step: Name, verdict: Verdict, evidence: Box<Evidence> },
    #[serde(rename = "decision.refused")]
    DecisionRefused { task: Id, step: Name, verdict: Verdict, reasons: Vec<Reason>, evidence: Box<Evidence> },
    /// The route came back to this step or to an earlier one.
    #[serde(rename = "decision.voided")]
    DecisionVoided { task: Id, step: Name },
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
    TokenIssued { token: Name, user: Name, expires_at: Option<Time> },
    #[serde(rename = "token.revoked")]
    TokenRevoked { token: Name, user: Name },
    #[serde(rename = "tenant.created")]
    TenantCreated { tenant: Name },
    #[serde(rename = "definition.published")]
    DefinitionPublished { definition: Box<DefinitionInfo> },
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
}

impl AuditEvent {
    /// The comment that somebody wrote with this event.
    pub fn comment(&self) -> Option<&Sealed> {
        match self {
            Self::RequestCancelled { comment } => Some(comment),
            Self::DecisionRecorded { evidence, .. } | Self::DecisionRefused { evidence, .. } => {
                evidence.comment.as_ref()
            }
            Self::DelegationGiven { comment, .. } => comment.as_ref(),
            _ => None,
        }
    }

    /// Everything that the chain covers by digest only.
    pub fn sealed(&self) -> Option<&Sealed> {
        match self {
            Self::RequestSubmitted { submission } => Some(&submission.content),
            other => other.comment(),
        }
    }
}
