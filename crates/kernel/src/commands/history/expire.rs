//! History whose time to live has run out.

use std::time::Duration;

use paraf_expr::Time;
use serde::Serialize;

use crate::access::Permission;
use crate::catalog::{Controls, Definition};
use crate::{Command, Decided, RootId, Tx};

/// Erases a process's root if its time has come and no hold keeps it. The reply is whether it is gone.
pub struct ExpireHistory {
    pub root: RootId,
}

/// Checks and logs an administrator's wish for a cleanup, which the engine then does.
#[derive(Clone, Debug, Serialize)]
pub struct OrderCleanup;

impl OrderCleanup {
    /// What stands for the cleanup in Camunda's API, where it is a job.
    pub const JOB: RootId = RootId::DEFAULT_CATALOG;
}

impl Definition {
    /// How long its ended instances are kept, with those that they called. None is for ever.
    pub fn time_to_live(&self, controls: Option<&Controls>) -> Option<Duration> {
        self.history_days(controls).map(|days| Duration::from_hours(24) * days)
    }

    pub fn removal_time(&self, controls: Option<&Controls>, ended: Time) -> Option<Time> {
        self.time_to_live(controls).map(|kept| ended.plus(kept))
    }
}

impl Command for ExpireHistory {
    type Reply = bool;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<bool> {
        tx.access.require_system()?;
        let Some(history) = tx.history(self.root)? else { return Ok(tx.find(self.root)?.is_none()) };
        let Some((instance, ended)) = history.instances.get(&0).and_then(|it| Some((it, it.ended.as_ref()?))) else {
            return Ok(false);
        };
        let definition = tx.definition(instance.definition)?;
        let is_due = definition.removal_time(tx.controls(definition)?, ended.at).is_some_and(|due| due <= tx.now);
        if !is_due || tx.is_history_held(self.root, &history)? {
            return Ok(false);
        }
        tx.erase(self.root).map(|()| true)
    }
}

impl Command for OrderCleanup {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require(Permission::Administer)?;
        tx.log("Job", "CreateHistoryCleanupJobs", Self::JOB.with(0), Vec::new()).map(drop)
    }
}
