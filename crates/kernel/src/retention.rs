//! What must be kept, and what has been erased. This state changes only by audit events.

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::audit::AuditEvent;
use crate::chain::Sealed;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Retention {
    /// On the root's document, or in a catalog's root on its users.
    pub holds: Vec<Hold>,
    /// The parts with lower numbers are erased. A reader goes by this and not by the rows, which a cache may outlive.
    erased_below: u32,
}

/// A legal hold. While any stands, what it is on cannot be erased.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    pub id: Id,
    /// None for a hold on a document.
    pub user: Option<Name>,
    pub reason: String,
    pub placed_at: Time,
}

impl Retention {
    pub fn apply(&mut self, event: &AuditEvent, at: Time) {
        match event {
            AuditEvent::HoldPlaced { hold, user, reason } => {
                self.holds.push(Hold { id: *hold, user: user.clone(), reason: reason.clone(), placed_at: at });
            }
            AuditEvent::HoldLifted { hold, .. } => self.holds.retain(|standing| standing.id != *hold),
            AuditEvent::DocumentErased { parts_below, .. } => self.erased_below = *parts_below,
            _ => {}
        }
    }

    pub fn has_erased(&self, sealed: &Sealed) -> bool {
        sealed.part < self.erased_below
    }
}
