//! Suspending and activating instances, definitions, jobs and job definitions.

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Suspend {
    #[serde(default)]
    pub suspended: bool,
}
