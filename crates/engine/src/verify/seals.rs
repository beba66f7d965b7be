//! The sealed heads in the order of their roots, a leaf at a time.

use std::collections::VecDeque;

use paraf_kernel::chain::Head;
use paraf_kernel::{Error, RootId};
use paraf_store::Store;

use super::FaultList;
use crate::seal::{Checkpoint, Signed, Tree};

pub(super) struct Seals<'s> {
    store: &'s Store,
    pub checkpoint: Option<Checkpoint>,
    tree: Tree,
    /// What is left of the leaf. None if it is damaged.
    heads: Option<VecDeque<(RootId, Head)>>,
    /// Where the next leaf begins.
    end: Option<RootId>,
}

impl<'s> Seals<'s> {
    pub fn new(store: &'s Store, checkpoint: Option<Checkpoint>) -> Self {
        let tree = Tree::under(checkpoint.as_ref().and_then(|checkpoint| checkpoint.tree));
        Self { store, checkpoint, tree, heads: None, end: Some(RootId(i64::MIN)) }
    }

    /// The next root that is sealed, unless it comes after `limit`.
    pub async fn next_root(&mut self, limit: Option<RootId>, faults: &mut FaultList) -> Result<Option<RootId>, Error> {
        let within = |root: &RootId| limit.is_none_or(|limit| *root <= limit);
        loop {
            if let Some(&(root, _)) = self.heads.as_ref().and_then(VecDeque::front) {
                return Ok(Some(root).filter(within));
            }
            let Some(from) = self.end.filter(within) else { return Ok(None) };
            self.load(from).await?;
            let leaf = self.tree.leaf(from);
            self.heads = leaf.heads.map(|heads| heads.iter().copied().filter(|&(root, _)| root >= from).collect());
            self.end = leaf.end;
            if self.heads.is_none() {
                let from = if from.0 > i64::MIN { format!(" from {from}") } else { String::new() };
                let to = self.end.map(|end| format!(" before {end}")).unwrap_or_default();
                faults.add(format!("the seals of the audit chains{from}{to} were altered or removed"));
            }
        }
    }

    /// The head of the root that is next. None where its seal is damaged.
    pub fn take(&mut self, root: RootId) -> Option<Head> {
        Some(self.heads.as_mut()?.pop_front_if(|(next, _)| *next == root).map(|(_, head)| head).unwrap_or_default())
    }

    /// The same as of the latest checkpoint.
    pub async fn current(&mut self, root: RootId) -> Result<Option<Head>, Error> {
        self.catch_up().await?;
        self.load(root).await.map(|()| self.tree.head(root))
    }

    /// A server that is running drops pages as it replaces them.
    async fn load(&mut self, root: RootId) -> Result<(), Error> {
        loop {
            self.tree.load(self.store, [root]).await?;
            if self.tree.head(root).is_some() || !self.catch_up().await? {
                return Ok(());
            }
        }
    }

    /// Moves on to a later checkpoint of the same key, if there is one.
    async fn catch_up(&mut self) -> Result<bool, Error> {
        let later = Signed::last(self.store).await?.and_then(|(_, last)| match &self.checkpoint {
            Some(known) => last.open(known.key).filter(|later| later.number > known.number),
            // Sealing may have begun since. The verification does not rest on this one, and does not name it.
            None => last.open(last.claimed()?.key),
        });
        let Some(later) = later else { return Ok(false) };
        self.tree.top = later.tree;
        self.checkpoint = Some(later);
        Ok(true)
    }
}
