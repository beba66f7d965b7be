//! Modifying, migrating and restarting process instances.

use serde::{Deserialize, Serialize};

use crate::{Decided, Id, Tx};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Rewiring {}

impl Rewiring {
    /// Camunda's name for a batch of it.
    pub(super) fn kind(&self) -> &'static str {
        match *self {}
    }

    /// Whether its targets have ended.
    pub(super) fn is_for_ended(&self) -> bool {
        match *self {}
    }

    pub(super) fn apply(&self, _: &mut Tx<'_>, _: Id) -> Decided<()> {
        match *self {}
    }
}
