//! Group commit, and the version check for commands that write nothing.

use std::collections::HashMap;
use std::sync::Arc;

use paraf_kernel::RootId;
use paraf_store::{Commit, Outcome, Store, StoreError};

use crate::batcher::Batcher;

/// A batch with more is written in several transactions.
const BATCH_BYTES: usize = 32 << 20;

type Versions = Vec<(RootId, u64)>;

pub(crate) struct Committer {
    commits: Batcher<Arc<Commit>, Result<Outcome, StoreError>>,
    checks: Batcher<Versions, Result<Versions, StoreError>>,
}

impl Committer {
    pub fn start(store: &Store) -> Self {
        let (writing, reading) = (store.clone(), store.clone());
        Self {
            commits: Batcher::start(move |batch| commit_all(writing.clone(), batch)),
            checks: Batcher::start(move |batch| check_all(reading.clone(), batch)),
        }
    }

    pub async fn commit(&self, commit: Arc<Commit>) -> Result<Outcome, StoreError> {
        self.commits.ask(commit).await.unwrap_or_else(|| Err(StoreError::Unknown("the engine has stopped".to_owned())))
    }

    /// Those of the roots that now have another version, with that version.
    pub async fn changed(&self, seen: Versions) -> Result<Versions, StoreError> {
        if seen.is_empty() {
            return Ok(seen);
        }
        self.checks.ask(seen).await.unwrap_or_else(|| Err(StoreError::Unavailable("the engine has stopped".to_owned())))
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

async fn check_all(store: Store, batch: Vec<Versions>) -> Vec<Result<Versions, StoreError>> {
    let current = store.versions(batch.iter().flatten().map(|&(root, _)| root).collect()).await;
    let current = current.map(HashMap::<_, _>::from_iter);
    let differing = |seen: Versions| {
        let current = current.as_ref().map_err(Clone::clone)?;
        let now = |(root, seen)| Some((root, current.get(&root).copied().unwrap_or(0))).filter(|&(_, now)| now != seen);
        Ok(seen.into_iter().filter_map(now).collect())
    };
    batch.into_iter().map(differing).collect()
}
