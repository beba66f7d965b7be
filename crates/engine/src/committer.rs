//! Group commit, and the version check for commands that write nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use paraf_kernel::RootId;
use paraf_store::{Batcher, Commit, Outcome, Store, StoreError};

/// A batch with more is written in several transactions.
const BATCH_BYTES: usize = 32 << 20;

pub(crate) struct Committer {
    commits: Batcher<Arc<Commit>, Result<Outcome, StoreError>>,
    store: Store,
}

impl Committer {
    pub fn start(store: &Store) -> Self {
        let writing = store.clone();
        Self {
            commits: Batcher::start(store.batches_at_once(), move |batch| commit_all(writing.clone(), batch)),
            store: store.clone(),
        }
    }

    pub async fn commit(&self, commit: Arc<Commit>) -> Result<Outcome, StoreError> {
        self.commits.ask(commit).await.unwrap_or_else(|| Err(StoreError::Unknown("the engine has stopped".to_owned())))
    }

    /// Those of the roots that now have another version, with that version.
    pub async fn changed(&self, seen: &[(RootId, u64)]) -> Result<Vec<(RootId, u64)>, StoreError> {
        if seen.is_empty() {
            return Ok(Vec::new());
        }
        let current = BTreeMap::from_iter(self.store.versions(seen.iter().map(|&(root, _)| root).collect()).await?);
        let now =
            |&(root, seen)| Some((root, current.get(&root).copied().unwrap_or(0))).filter(|&(_, now)| now != seen);
        Ok(seen.iter().filter_map(now).collect())
    }
}

/// A batch that was rolled back is split, so that one command's failure does not fail its neighbours.
async fn commit_all(store: Store, batch: Vec<Arc<Commit>>) -> Vec<Result<Outcome, StoreError>> {
    let mut outcomes = Vec::with_capacity(batch.len());
    let mut pending = vec![&batch[..]];
    while let Some(part) = pending.pop() {
        let divisible = part.len() > 1;
        if !divisible || part.iter().map(|commit| commit.size()).sum::<usize>() <= BATCH_BYTES {
            match store.commit(part).await {
                Err(StoreError::Conflict(_) | StoreError::Refused(_)) if divisible => {}
                Err(error) => {
                    outcomes.extend(part.iter().map(|_| Err(error.clone())));
                    continue;
                }
                Ok(judged) => {
                    outcomes.extend(judged.into_iter().map(Ok));
                    continue;
                }
            }
        }
        let (first, second) = part.split_at(part.len() / 2);
        pending.extend([second, first]);
    }
    outcomes
}
