//! What operators do to the receivers of events. Cursors are no roots, so the kernel only authorizes and records it.

use paraf_expr::Name;
use serde::Serialize;

use crate::access::{Access, DEFAULT_TENANT, Permission};
use crate::operation_log::PropertyChange;
use crate::{Code, Command, Decided, Error, RootId, Tx};

/// Numbers are positions in the outbox.
#[derive(Clone, Copy, Debug, Serialize)]
pub enum Repair {
    /// Tries one parked event again at once, or all.
    Replay(Option<u64>),
    Discard(u64),
    /// Goes on after this position, or else from the oldest event.
    Rewind(Option<u64>),
    Remove,
}

pub struct LogRepair {
    pub receiver: Name,
    pub repair: Repair,
}

impl Repair {
    pub fn permission(self) -> Permission {
        match self {
            Self::Replay(_) | Self::Discard(_) => Permission::Operate,
            Self::Rewind(_) | Self::Remove => Permission::Administer,
        }
    }
}

impl Access<'_> {
    /// Receivers serve all tenants.
    pub fn require_for_receivers(&self, permission: Permission) -> Result<(), Error> {
        let elsewhere = || Code::NotPermitted.because("receivers are the default tenant's to manage");
        (self.home.tenant == DEFAULT_TENANT).then(|| self.require(permission)).ok_or_else(elsewhere)?
    }
}

impl Command for LogRepair {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require_for_receivers(self.repair.permission())?;
        let (kind, position) = match self.repair {
            Repair::Replay(position) => ("Replay", position),
            Repair::Discard(position) => ("Discard", Some(position)),
            Repair::Rewind(position) => ("Rewind", position),
            Repair::Remove => ("Delete", None),
        };
        let position = position.map(|position| PropertyChange::to("position", position));
        let changes = [PropertyChange::to("receiver", &self.receiver)].into_iter().chain(position).collect();
        tx.log("Receiver", kind, RootId::DEFAULT_CATALOG.with(0), changes).map(drop)
    }
}
