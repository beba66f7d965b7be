//! Bounded caches. A cached root is only a guess; definitions and parts never change.

use std::sync::Arc;

use paraf_kernel::catalog::Definition;
use paraf_kernel::chain::Digest;
use paraf_kernel::{Change, Error, Id, Record, Root, RootId, Versioned, decode};
use paraf_model::Graph;
use paraf_store::rows::RootRow;
use quick_cache::Weighter;
use quick_cache::sync::Cache;

const ROOT_BYTES: u64 = 24 << 20;
const PART_BYTES: u64 = 16 << 20;
const DEFINITIONS: usize = 1024;
const FILES: usize = 64;

pub(crate) struct Caches {
    roots: Cache<RootId, Versioned, Size>,
    pub parts: Cache<Id, Arc<[u8]>, Size>,
    pub definitions: Cache<RootId, Arc<Definition>>,
    /// What a file compiles to, by its checksum. One file can hold hundreds of definitions.
    pub compiled: Cache<Digest, Arc<[Arc<Graph>]>>,
}

/// Roughly the bytes held.
#[derive(Clone)]
pub(crate) struct Size;

impl Caches {
    pub fn new() -> Self {
        Self {
            roots: Cache::with_weighter(4096, ROOT_BYTES, Size),
            parts: Cache::with_weighter(4096, PART_BYTES, Size),
            definitions: Cache::new(DEFINITIONS),
            compiled: Cache::new(FILES),
        }
    }

    pub fn root(&self, id: RootId) -> Option<Versioned> {
        self.roots.get(&id)
    }

    pub fn keep_root(&self, row: &RootRow) -> Result<Versioned, Error> {
        let read = Versioned { version: row.version, root: Some(Arc::new(decode(&row.state)?)), opened: None };
        if self.roots.peek(&row.root).is_none_or(|cached| cached.version < row.version) {
            self.keep(row.root, read.clone());
        }
        Ok(read)
    }

    pub fn replace_root(&self, id: RootId, current: Option<&RootRow>) {
        self.roots.remove(&id);
        // One that cannot be decoded is read again, and the command then reports it.
        drop(current.map(|row| self.keep_root(row)));
    }

    pub fn keep_committed(&self, change: &Change) {
        for root in &change.roots {
            self.keep(root.id, Versioned { version: root.before.version + 1, root: root.record.clone(), opened: None });
        }
        for record in &change.records {
            if let Record::Part { id, data, .. } = record {
                self.parts.insert(*id, data.clone());
            } else if let Record::Erased { root, with_parts: true } = record {
                self.parts.retain(|id, _| id.root != *root);
            }
        }
    }

    /// A root in which nothing runs is seldom asked for again.
    fn keep(&self, id: RootId, read: Versioned) {
        let is_live = |root: &Arc<Root>| !root.runtime.instances.is_empty() || !root.runtime.waits.is_empty();
        if read.root.as_ref().is_some_and(is_live) {
            self.roots.insert(id, read);
        } else {
            self.roots.remove(&id);
        }
    }
}

impl Weighter<RootId, Versioned> for Size {
    fn weight(&self, _: &RootId, read: &Versioned) -> u64 {
        let Some(root) = &read.root else { return 1 };
        let runtime = &root.runtime;
        let values = runtime.variables.values().map(|variable| 128 + variable.value.inline_size()).sum::<usize>();
        let requests = root.document.as_ref().map_or(0, |document| document.requests.len());
        // Each of the runtime's maps takes a whole node for its first entry.
        (3500 + values + 300 * (runtime.tokens.len() + runtime.waits.len()) + 2000 * requests) as u64
    }
}

impl Weighter<Id, Arc<[u8]>> for Size {
    fn weight(&self, _: &Id, data: &Arc<[u8]>) -> u64 {
        data.len() as u64 + 100
    }
}
