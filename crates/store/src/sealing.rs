//! What sealing reads and writes beyond plain rows.

use std::sync::Arc;

use paraf_kernel::chain::Digest;

use crate::rows::{AuditRow, CheckpointRow, SealPageRow, UnsealedRow};
use crate::store::misshapen;
use crate::table::Action;
use crate::{Call, Commit, Query, Row, Store, StoreError};

/// A checkpoint with all that changes with it.
pub struct Sealing {
    pub checkpoint: CheckpointRow,
    pub new_pages: Vec<SealPageRow>,
    pub old_pages: Vec<Digest>,
    pub entries: Vec<UnsealedRow>,
}

impl Store {
    /// Places in the queue, each with its audit entry unless that has been removed.
    pub async fn unsealed(
        &self,
        queue: Query<UnsealedRow>,
    ) -> Result<Vec<(UnsealedRow, Option<AuditRow>)>, StoreError> {
        // Unlike a join, subqueries leave the planner no way to read whole chains.
        let entry = "FROM audit a WHERE a.root = unsealed.root AND a.seq = unsealed.seq";
        let sql = queue.select(&format!("root, seq, (SELECT hash {entry}), (SELECT body {entry})"));
        let read = |cells: Vec<_>| Some((UnsealedRow::read(cells[..2].to_vec())?, AuditRow::read(cells)));
        let rows = self.run(Call::Read, sql).await?;
        rows.into_iter().map(|cells| read(cells).ok_or_else(|| misshapen("unsealed"))).collect()
    }

    /// Writes all or nothing. Of two that have the same number, one fails.
    pub async fn seal(&self, sealing: Sealing) -> Result<(), StoreError> {
        let mut commit = Commit::default();
        commit.write(Action::Insert, sealing.checkpoint);
        sealing.new_pages.into_iter().for_each(|page| commit.write(Action::Insert, page));
        for digest in sealing.old_pages {
            commit.write(Action::Delete, SealPageRow { digest, content: Vec::new() });
        }
        sealing.entries.into_iter().for_each(|entry| commit.write(Action::Delete, entry));
        self.commit(&[Arc::new(commit)]).await.map(drop)
    }
}
