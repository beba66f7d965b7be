//! The states of a request, and the one table of moves between them.

use serde::{Deserialize, Serialize};

use crate::audit::AuditEvent;
use crate::{Code, Error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Pending,
    Approved,
    Rejected,
    ChangesRequested,
    Cancelled,
    Expired,
    Superseded,
}

impl State {
    pub const ALL: [Self; 7] = [
        Self::Pending,
        Self::Approved,
        Self::Rejected,
        Self::ChangesRequested,
        Self::Cancelled,
        Self::Expired,
        Self::Superseded,
    ];

    pub fn can_become(self, next: Self) -> bool {
        use State::*;
        matches!(
            (self, next),
            (Pending, Approved | Rejected | ChangesRequested | Cancelled | Expired | Superseded)
                | (Approved, Cancelled | Expired | Superseded)
                | (Approved | Rejected | ChangesRequested, Pending)
        )
    }

    pub(crate) fn require_way_to(self, next: Self) -> Result<(), Error> {
        let refusal = || format!("a request that is {} cannot become {}", self.name(), next.name());
        if self.can_become(next) { Ok(()) } else { Err(Code::IllegalTransition.because(refusal())) }
    }

    /// The state that an event leads to.
    pub(super) fn after(event: &AuditEvent) -> Option<Self> {
        Some(match event {
            AuditEvent::RequestApproved { .. } => Self::Approved,
            AuditEvent::RequestReopened { .. } => Self::Pending,
            AuditEvent::RequestExpired => Self::Expired,
            AuditEvent::RequestRejected => Self::Rejected,
            AuditEvent::ChangesRequested => Self::ChangesRequested,
            AuditEvent::RequestCancelled { .. } => Self::Cancelled,
            AuditEvent::RequestSuperseded { .. } => Self::Superseded,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Approved => "approved",
            Self::Rejected => "rejected",
            Self::ChangesRequested => "changes_requested",
            Self::Cancelled => "cancelled",
            Self::Expired => "expired",
            Self::Superseded => "superseded",
        }
    }
}
