//! What people write about an entry of the operation log.

use serde::Serialize;

use crate::access::Permission;
use crate::operation_log::PropertyChange;
use crate::{Command, Decided, Error, Root, RootId, Tx};

/// None takes the annotation back. The audit record keeps each one.
#[derive(Clone, Debug, Serialize)]
pub struct AnnotateOperation {
    pub operation: RootId,
    pub text: Option<String>,
}

impl Command for AnnotateOperation {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require(Permission::Operate)?;
        let id = self.operation;
        let missing = || Error::not_found("operation", id);
        let root = tx.find(id)?.ok_or_else(missing)?;
        // Only an operation's root, and a catalog's, can have an audit chain and nothing else.
        let bare = Root { tenant: root.tenant.clone(), next: root.next, audit: root.audit, ..Root::default() };
        if root.audit.is_none() || *root != bare || tx.catalog(&root.tenant)?.root == id {
            return Err(missing().into());
        }
        let kind = if self.text.is_some() { "SetAnnotation" } else { "ClearAnnotation" };
        tx.log("OperationLog", kind, id.with(0), vec![PropertyChange::to("operationId", id)])?;
        tx.annotate(id, self.text.as_deref())
    }
}
