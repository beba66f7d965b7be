//! Queues the commands on one root, so that within a process they never race.

use std::collections::BTreeMap;

use paraf_kernel::RootId;
use tokio::sync::{Mutex, MutexGuard};

/// Roots share a fixed number of locks. Two that meet on one wait for a commit longer, no more.
const STRIPE_BITS: u32 = 14;

pub(crate) struct Locks(Box<[Mutex<()>]>);

pub(crate) struct Held<'a> {
    locks: &'a Locks,
    guards: BTreeMap<usize, MutexGuard<'a, ()>>,
}

impl Locks {
    pub fn new() -> Self {
        Self((0..1 << STRIPE_BITS).map(|_| Mutex::new(())).collect())
    }

    pub fn none(&self) -> Held<'_> {
        Held { locks: self, guards: BTreeMap::new() }
    }
}

impl Held<'_> {
    /// Locks are taken in one order, which rules out deadlock. Says whether those already held had to be let go.
    pub async fn extend(&mut self, roots: &[RootId]) -> bool {
        let stripe =
            |root: &RootId| (root.0.cast_unsigned().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - STRIPE_BITS)) as usize;
        let mut wanted: Vec<_> = roots.iter().map(stripe).filter(|stripe| !self.guards.contains_key(stripe)).collect();
        let let_go = !wanted.is_empty() && !self.guards.is_empty();
        if let_go {
            wanted.extend(std::mem::take(&mut self.guards).into_keys());
        }
        wanted.sort_unstable();
        wanted.dedup();
        for stripe in wanted {
            self.guards.insert(stripe, self.locks.0[stripe].lock().await);
        }
        let_go
    }
}
