//! What is stored with a decision, and with a refused one.

use paraf_expr::{Candidate, Name};
use serde::{Deserialize, Serialize};

use super::Attached;
use crate::RootId;
use crate::catalog::{Grant, Money, Rate};
use crate::chain::{Digest, Sealed};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub actor: Name,
    /// The candidate whom the actor stood in for, or asked to.
    pub on_behalf_of: Option<Name>,
    /// How the actor signed in: `password`, `session:password`, `session:oidc`, `token:ID`, `jwt`,
    /// or `vouched` for by an embedding program.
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
    /// Those of a refused decision are not kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attached>,
}

/// On what grounds somebody may decide.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Authority {
    /// Whose authority it is: the actor's own, or that of the person whom they stand in for.
    pub holder: Name,
    /// What made the holder a candidate.
    pub candidate: Candidate,
    pub grant: Option<Grant>,
    /// The rate at which the amount was compared with the grant's limit.
    pub rate: Option<Rate>,
    /// Whether a person put the holder on the task, and no rule did.
    pub appointed: bool,
    /// What lets the actor stand in for the holder.
    pub stand_in: Option<StandIn>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum StandIn {
    /// Holds its id.
    Delegation(Name),
    Substitution,
}
