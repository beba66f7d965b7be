//! Deleting history.

use serde::Serialize;

use crate::access::Permission;
use crate::{Code, Command, Decided, Error, Id, Tx};

/// Erases an ended instance with those that it called.
#[derive(Clone, Debug, Serialize)]
pub struct DeleteHistory {
    pub instance: Id,
}

impl Command for DeleteHistory {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let id = self.instance;
        tx.access.require(Permission::Administer)?;
        if !tx.history(id.root)?.is_some_and(|history| history.activities.values().any(|it| it.instance == id.n)) {
            return Err(Error::not_found("historic process instance", id).into());
        }
        if id.n != 0 || !tx.root(id.root).runtime.instances.is_empty() {
            return Err(Code::InvalidRequest.because("only an ended instance that nobody called is deleted").into());
        }
        tx.log("ProcessInstance", "DeleteHistory", id, Vec::new())?;
        tx.erase(id.root)
    }
}
