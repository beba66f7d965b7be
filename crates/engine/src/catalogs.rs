//! Each tenant's catalog in memory, brought forward whenever a newer version is noticed.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use paraf_kernel::catalog::Catalog;
use paraf_kernel::{Code, Error, RootId};
use paraf_store::rows::RootRow;
use paraf_store::{Query, Store};
use parking_lot::RwLock;
use tokio::sync::Mutex;

#[derive(Default)]
pub(crate) struct Catalogs(RwLock<HashMap<RootId, Arc<Slot>>>);

#[derive(Default)]
struct Slot {
    current: RwLock<Option<Arc<Catalog>>>,
    /// The highest version known to exist.
    noticed: AtomicU64,
    reading: Mutex<()>,
}

impl Catalogs {
    /// At least as new as every version noticed so far.
    pub async fn get(&self, store: &Store, root: RootId) -> Result<Arc<Catalog>, Error> {
        let known = self.0.read().get(&root).cloned();
        let slot = known.unwrap_or_else(|| self.0.write().entry(root).or_default().clone());
        let wanted = slot.noticed.load(Relaxed);
        let fresh = || slot.current.read().clone().filter(|catalog| catalog.version >= wanted);
        if let Some(catalog) = fresh() {
            return Ok(catalog);
        }
        let _turn = slot.reading.lock().await;
        match fresh() {
            Some(catalog) => Ok(catalog),
            None => slot.read(store, root).await,
        }
    }

    /// The store has `current` where a command saw another version. It is lower after a restore from a backup.
    pub fn correct(&self, seen: &[(RootId, u64)], root: RootId, current: u64) {
        if seen.iter().any(|&(id, version)| id == root && version > current) {
            self.0.write().remove(&root);
        }
        self.notice(root, current);
    }

    /// Takes any root. Only catalogs in memory are affected.
    pub fn notice(&self, root: RootId, version: u64) {
        if let Some(slot) = self.0.read().get(&root) {
            slot.noticed.fetch_max(version, Relaxed);
        }
    }
}

impl Slot {
    async fn read(&self, store: &Store, root: RootId) -> Result<Arc<Catalog>, Error> {
        let earlier = self.current.read().clone();
        let mut catalog = match earlier {
            Some(earlier) => Catalog::clone(&earlier),
            None => {
                let row = store.select(Query::of(RootRow::root().is(root))).await?.pop();
                Catalog::new(root, row.map(|row| row.tenant).unwrap_or_default())
            }
        };
        let (version, rows) = store.catalog_since(root, catalog.version).await?;
        for row in rows {
            let unreadable =
                |error| Code::Internal.because(format!("the catalog entry {} cannot be read: {error}", row.key));
            catalog.apply(serde_json::from_str(&row.entry).map_err(unreadable)?);
        }
        catalog.version = version;
        let catalog = Arc::new(catalog);
        *self.current.write() = Some(catalog.clone());
        Ok(catalog)
    }
}
