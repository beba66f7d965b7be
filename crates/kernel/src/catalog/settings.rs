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
