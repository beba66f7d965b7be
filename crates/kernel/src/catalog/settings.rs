//! What a tenant has chosen for itself.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// Whether a definition is published by somebody other than its author.
    pub second_person_publishes: bool,
    /// Whether a change that raises anybody's authority waits for a second administrator.
    pub second_person_raises: bool,
    /// For the instances that start from now on.
    pub history_level: HistoryLevel,
}

/// How much of a process's past is shown, as in Camunda. The audit record is always whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HistoryLevel {
    /// An instance is erased when it ends.
    None,
    Activity,
    Audit,
    #[default]
    Full,
}

impl Settings {
    /// Either rule would be void if an administrator could make themselves a colleague's credential.
    pub(crate) fn guard_credentials(self) -> bool {
        self.second_person_publishes || self.second_person_raises
    }
}
