//! Pausing the job executors of all replicas.

use serde::Serialize;

use crate::access::{DEFAULT_TENANT, Permission, Tenants};
use crate::{Claim, ClaimKey, Code, Command, Decided, Record, RootId, Tx};

#[derive(Clone, Debug, Serialize)]
pub struct PauseExecutor {
    pub paused: bool,
}

impl PauseExecutor {
    /// It is taken for as long as the pause lasts.
    pub fn key() -> ClaimKey {
        ClaimKey::of(&["executor paused"])
    }
}

impl Command for PauseExecutor {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require(Permission::Operate)?;
        if tx.access.tenants() != Tenants::All {
            return Err(Code::NotPermitted
                .because("all tenants share the executor, so this needs the default tenant's admin")
                .into());
        }
        let key = Self::key();
        match (tx.claimed(key)?.is_some(), self.paused) {
            (false, true) => tx.claim(Claim { key, tenant: DEFAULT_TENANT.into(), value: Vec::new(), expires: None }),
            (true, false) => tx.record(Record::ClaimReleased(key)),
            _ => return Ok(()),
        }
        let kind = if self.paused { "Suspend" } else { "Activate" };
        tx.log("JobExecutor", kind, RootId::DEFAULT_CATALOG.with(0), Vec::new()).map(drop)
    }
}
