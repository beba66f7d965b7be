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
    Executing,
    Executed,
    /// Whether its attempt took effect is not known.
    Unknown,
}

impl State {
    pub const ALL: [Self; 10] = [
        Self::Pending,
        Self::Approved,
        Self::Rejected,
        Self::ChangesRequested,
        Self::Cancelled,
        Self::Expired,
        Self::Superseded,
        Self::Executing,
        Self::Executed,
        Self::Unknown,
    ];

    pub fn can_become(self, next: Self) -> bool {
        use State::*;
        matches!(
            (self, next),
            (Pending, Approved | Rejected | ChangesRequested | Cancelled | Expired | Superseded)
                | (Approved, Executing | Cancelled | Expired | Superseded)
                | (Executing, Executed | Unknown | Approved | Expired)
                | (Unknown, Executed | Approved | Expired)
                // Where an attempt that was taken to have had no effect is reported as done.
                | (Approved, Executed)
                // Where its approval ends while an attempt that was not fenced could still land.
                | (Approved, Unknown)
                | (Approved | Rejected | ChangesRequested, Pending)
        )
    }

    /// Whether it ends by itself when its time runs out.
    pub fn expires(self) -> bool {
        matches!(self, Self::Pending | Self::Approved)
    }

    /// Whether it has been approved, and has neither been used nor ended.
    pub fn is_in_execution(self) -> bool {
        matches!(self, Self::Approved | Self::Executing | Self::Unknown)
    }

    pub fn has_ended(self) -> bool {
        self != Self::Pending && !self.is_in_execution()
    }

    pub(crate) fn require_way_to(self, next: Self) -> Result<(), Error> {
        let refusal = || format!("a request that is {} cannot become {}", self.name(), next.name());
        if self.can_become(next) { Ok(()) } else { Err(Code::IllegalTransition.because(refusal())) }
    }

    /// The state that an event leads to.
    pub fn after(event: &AuditEvent) -> Option<Self> {
        Some(match event {
            AuditEvent::RequestApproved { .. } | AuditEvent::RequestReleased => Self::Approved,
            AuditEvent::ExecutionBegun { .. } => Self::Executing,
            AuditEvent::RequestExecuted => Self::Executed,
            AuditEvent::RequestUnknown => Self::Unknown,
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
            Self::Executing => "executing",
            Self::Executed => "executed",
            Self::Unknown => "unknown",
        }
    }
}
