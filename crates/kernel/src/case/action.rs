//! The events of a case. They only ever add to its record.

use paraf_expr::{Candidate, Name, Time};
use serde::{Deserialize, Serialize};

use super::{Deadline, Severity, Status};
use crate::Id;
use crate::approval::{Attached, BlockCode, Priority};
use crate::chain::Sealed;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseEvent {
    #[serde(flatten)]
    pub action: Action,
    pub case: Id,
    /// What was written with it, which is also a description, a root cause, a resolution or a task's title.
    pub comment: Option<Sealed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
pub enum Action {
    #[serde(rename = "case.opened")]
    Opened { opening: Box<Opening>, deadline: Deadline },
    #[serde(rename = "case.commented")]
    Commented,
    #[serde(rename = "case.attached")]
    Attached { file: Attached },
    #[serde(rename = "case.assigned")]
    Assigned { owner: Option<Name>, group: Option<Name> },
    #[serde(rename = "case.classified")]
    Classified { severity: Severity, priority: Priority },
    /// Between being in progress and waiting.
    #[serde(rename = "case.status_changed")]
    StatusChanged { status: Status },
    #[serde(rename = "case.root_cause_given")]
    RootCauseGiven,
    /// Without a comment where its cause has gone.
    #[serde(rename = "case.resolved")]
    Resolved,
    #[serde(rename = "case.closed")]
    Closed,
    #[serde(rename = "case.reopened")]
    Reopened { deadline: Deadline },
    /// Its cause has passed to the request of a higher revision.
    #[serde(rename = "case.carried_over")]
    CarriedOver { to: Id },
    /// `started` says that it was started from this case.
    #[serde(rename = "case.linked")]
    Linked { link: Link, started: bool },
    #[serde(rename = "case.task_opened")]
    TaskOpened { task: Id, assignee: Option<Name>, group: Option<Name>, due: Option<Time> },
    #[serde(rename = "case.task_assigned")]
    TaskAssigned { task: Id, assignee: Option<Name> },
    #[serde(rename = "case.task_completed")]
    TaskCompleted { task: Id },
    #[serde(rename = "case.task_cancelled")]
    TaskCancelled { task: Id },
    #[serde(rename = "case.rescheduled")]
    Rescheduled { deadline: Deadline },
    #[serde(rename = "case.overdue")]
    Overdue,
    /// `planned` says that it was the next of the deadline's escalations.
    #[serde(rename = "case.escalated")]
    Escalated { to: Candidate, planned: bool },
}

/// How a case began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opening {
    pub kind: Name,
    /// What its opener deduplicates by.
    pub key: Option<Name>,
    pub title: Option<Sealed>,
    /// None for the engine.
    pub by: Option<Name>,
    pub cause: Option<Cause>,
    pub unit: Option<Name>,
    pub severity: Severity,
    pub priority: Priority,
    pub owner: Option<Name>,
    pub group: Option<Name>,
}

/// What the engine opened a case for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub request: Id,
    pub code: BlockCode,
    pub step: Option<Name>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Link {
    /// In a business system, whether or not it was ever submitted.
    Document {
        r#type: Name,
        id: Name,
    },
    Request(Id),
    Process(Id),
    Case(Id),
}

impl Action {
    /// What the chain covers by digest only, besides the comment.
    pub(crate) fn sealed(&self) -> Vec<&Sealed> {
        match self {
            Self::Opened { opening, .. } => opening.title.iter().collect(),
            Self::Attached { file } => file.parts().collect(),
            _ => Vec::new(),
        }
    }
}
