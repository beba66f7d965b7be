//! What the journal keeps beside itself.

use crate::chain::Sealed;
use crate::{Command, Decided, RootId, Tx};

/// The details that a worker gave with a failure.
pub struct ReadPastFailure {
    pub root: RootId,
    pub sealed: Sealed,
}

impl Command for ReadPastFailure {
    type Reply = String;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<String> {
        tx.access.require_system()?;
        Ok(String::from_utf8_lossy(tx.unseal(self.root, &self.sealed)?).into_owned())
    }
}
