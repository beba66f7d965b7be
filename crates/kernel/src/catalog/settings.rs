//! What a tenant has chosen for itself.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// Whether a definition is published by somebody other than its author.
    pub second_person_publishes: bool,
    /// Whether a change that raises anybody's authority waits for a second administrator.
    pub second_person_raises: bool,
}

impl Settings {
    /// Either rule would be void if an administrator could make themselves a colleague's credential.
    pub(crate) fn guard_credentials(self) -> bool {
        self.second_person_publishes || self.second_person_raises
    }
}
