//! One action on many instances or jobs, done in the background. This state changes only by audit events.

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use crate::audit::AuditEvent;
use crate::chain::Sealed;

/// Targets in each stored part.
pub(crate) const CHUNK: usize = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    pub plan: Plan,
    pub created_at: Time,
    pub started_at: Option<Time>,
    pub ended_at: Option<Time>,
    /// The failed among them too.
    pub done: u32,
    pub failed: u32,
    /// Each holds ids with their errors. Only the first are kept.
    pub failures: Vec<Sealed>,
    pub suspended: bool,
    /// Whether it was stopped, or its failures have been seen.
    pub deleted: bool,
    /// Whether it is left out of history too.
    pub forgotten: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub kind: Name,
    /// Each item is done with their permissions. None for the system.
    pub by: Option<Name>,
    pub action: Sealed,
    pub targets: Vec<Sealed>,
    pub total: u32,
    pub per_second: Option<u32>,
    pub not_before: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type")]
pub enum BatchEvent {
    #[serde(rename = "batch.created")]
    Created { plan: Box<Plan> },
    #[serde(rename = "batch.advanced")]
    Advanced { done: u32, failed: u32, failures: Option<Sealed> },
    #[serde(rename = "batch.suspended")]
    Suspended { suspended: bool },
    #[serde(rename = "batch.deleted")]
    Deleted { forgotten: bool },
}

impl Batch {
    pub fn apply(batch: &mut Option<Box<Self>>, event: &AuditEvent, at: Time) {
        let AuditEvent::Batch(event) = event else { return };
        match (event, batch.as_deref_mut()) {
            (BatchEvent::Created { plan }, _) => *batch = Some(Box::new(Self::new((**plan).clone(), at))),
            (BatchEvent::Advanced { done, failed, failures }, Some(batch)) => {
                (batch.done, batch.failed) = (batch.done + done, batch.failed + failed);
                batch.failures.extend(*failures);
                batch.started_at.get_or_insert(at);
                batch.ended_at = batch.ended_at.or((batch.done == batch.plan.total).then_some(at));
            }
            (BatchEvent::Suspended { suspended }, Some(batch)) => batch.suspended = *suspended,
            (BatchEvent::Deleted { forgotten }, Some(batch)) => {
                (batch.deleted, batch.forgotten) = (true, *forgotten);
                batch.ended_at.get_or_insert(at);
            }
            (_, None) => {}
        }
    }

    fn new(plan: Plan, created_at: Time) -> Self {
        let (started_at, ended_at, failures) = (None, None, Vec::new());
        Self {
            plan,
            created_at,
            started_at,
            ended_at,
            done: 0,
            failed: 0,
            failures,
            suspended: false,
            deleted: false,
            forgotten: false,
        }
    }

    /// One with failures stays in sight until somebody deletes it.
    pub fn is_current(&self) -> bool {
        !self.deleted && (self.ended_at.is_none() || self.failed > 0)
    }
}
