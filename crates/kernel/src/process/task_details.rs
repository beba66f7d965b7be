//! What few tasks have, and their rows hold in one column.

use paraf_expr::{Candidate, Name, Time};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskDetails {
    pub owner: Option<Name>,
    pub updated: Option<Time>,
    pub delegation: Option<DelegationState>,
    /// The id of its parent task, as clients know it.
    pub parent: Option<Name>,
    /// The id that the creator of a task of no process gave it.
    pub chosen_id: Option<Name>,
    /// Those of other kinds than assignee, owner and candidate. They give no rights.
    pub links: Vec<IdentityLink>,
    pub form: Option<FormRef>,
    pub comments: u32,
    pub attachments: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum DelegationState {
    Pending,
    Resolved,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IdentityLink {
    pub kind: Name,
    pub party: Candidate,
}

/// Names a deployed Camunda Form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FormRef {
    pub key: Name,
    pub binding: Name,
    pub version: Option<u32>,
}

impl IdentityLink {
    pub const ASSIGNEE: &str = "assignee";
    pub const OWNER: &str = "owner";
    pub const CANDIDATE: &str = "candidate";
}
