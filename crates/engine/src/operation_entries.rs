//! Reading the operation log out of its audit chains.

use std::collections::BTreeMap;

use paraf_kernel::audit::AuditEvent;
use paraf_kernel::operation_log::Logged;
use paraf_kernel::{Error, Id, RootId};
use paraf_store::Query;
use paraf_store::rows::AuditRow;

use crate::trail::entry_of;
use crate::{Comment, Engine};

pub struct OperationEntry {
    pub operation: Logged,
    pub annotation: Option<String>,
}

impl Engine {
    /// For roots whose rows the caller has been shown. The entries come by the ids of those rows.
    pub async fn known_operations(&self, roots: &[RootId]) -> Result<BTreeMap<Id, OperationEntry>, Error> {
        let rows = self.0.store.select(Query::of(AuditRow::root().among(roots.iter().copied())).then_by_key()).await?;
        let mut entries = BTreeMap::new();
        for chain in rows.chunk_by(|a, b| a.root == b.root) {
            // All that follows the first entry is annotations, of which the last counts. The first may have one too.
            let (events, last) = (entry_of(&chain[0])?.events, &chain[chain.len() - 1]);
            let is_annotated = chain.len() > 1 || events.iter().any(|audited| audited.event.comment().is_some());
            let annotation = if is_annotated { self.annotation_in(last).await? } else { None };
            for (n, audited) in (0..).zip(events) {
                let AuditEvent::OperationLogged { operation } = audited.event else { continue };
                let entry = OperationEntry { operation: *operation, annotation: annotation.clone() };
                entries.insert(chain[0].root.with(n), entry);
            }
        }
        Ok(entries)
    }

    async fn annotation_in(&self, row: &AuditRow) -> Result<Option<String>, Error> {
        let comments = self.trail(row.root, row.seq - 1, 1).await?.into_iter().flat_map(|entry| entry.comments);
        Ok(comments.flatten().find_map(|comment| if let Comment::Text(text) = comment { Some(text) } else { None }))
    }
}
