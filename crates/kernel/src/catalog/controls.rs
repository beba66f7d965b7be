//! What operators have set on a deployed definition, whose file never changes.

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use super::Definition;
use crate::{Decided, RootId, Tx};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Controls {
    pub definition: RootId,
    /// No instance of it starts.
    pub suspended: bool,
    /// It overrides the model's own.
    pub time_to_live: Option<TimeToLive>,
    pub jobs: Vec<JobControl>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeToLive {
    /// None keeps history for ever.
    pub days: Option<u32>,
}

/// For the jobs of one kind, or the external tasks, that a node makes from now on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JobControl {
    pub node: Name,
    pub kind: Name,
    pub suspended: bool,
    pub priority: Option<i64>,
}

impl Controls {
    pub fn job(&self, node: &str, kind: &str) -> Option<&JobControl> {
        self.jobs.iter().find(|control| control.node == node && control.kind == kind)
    }
}

impl Definition {
    /// For how many days its ended instances are kept. None is for ever.
    pub fn history_days(&self, controls: Option<&Controls>) -> Option<u32> {
        controls.and_then(|controls| controls.time_to_live).map_or(self.graph.history_days, |set| set.days)
    }
}

impl<'a> Tx<'a> {
    pub(crate) fn controls(&self, definition: &Definition) -> Decided<Option<&'a Controls>> {
        Ok(self.catalog(&definition.info.tenant)?.controls.get(&definition.info.id).map(AsRef::as_ref))
    }
}
