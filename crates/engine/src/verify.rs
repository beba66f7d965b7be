//! Checks a whole database: the checkpoints are genuine, every chain is intact and as it was sealed, and every root
//! is what its chains and rows say. It holds a page of each table and the state of one root at a time.

mod audit_chain;
mod catalog;
mod document;
mod root;
mod seals;
mod tables;

use paraf_expr::Time;
use paraf_kernel::{Error, RootId};
use paraf_store::Store;

use crate::seal::{Anchor, Back, Checkpoint, Lineage, Signed};
use seals::Seals;
use tables::Tables;

/// FaultList beyond these are only counted.
const LISTED: usize = 1000;

#[derive(Debug, Default)]
pub struct Verification {
    pub roots: u64,
    /// Of journals and audit chains.
    pub entries: u64,
    pub checkpoints: u64,
    /// The latest that is genuine.
    pub checkpoint: Option<Checkpoint>,
    /// The checkpoints at which an operator resumed sealing, latest first.
    pub breaks: Vec<Checkpoint>,
    pub unsealed: Unsealed,
    /// Documents and comments that were erased on the record.
    pub erased: u64,
    pub faults: FaultList,
    /// What could not be checked, and why.
    pub unchecked: Vec<&'static str>,
}

/// The audit entries that no checkpoint covers yet.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Unsealed {
    pub entries: u64,
    pub chains: u64,
    /// The time of the oldest.
    pub since: Option<Time>,
}

#[derive(Debug, Default)]
pub struct FaultList {
    pub listed: Vec<String>,
    pub count: u64,
}

impl Verification {
    /// Without a key or a copy: see [`Self::unchecked`].
    pub async fn of(store: &Store) -> Result<Self, Error> {
        Self::against(store, &Anchor::default()).await
    }

    /// It may run beside a server. It checks nobody's permissions, so it takes a store and not a caller.
    pub async fn against(store: &Store, anchor: &Anchor) -> Result<Self, Error> {
        let mut verification = Self::default();
        verification.check_checkpoints(store, anchor, Back::ToTheFirst).await?;
        let mut seals = Seals::new(store, verification.checkpoint.clone());
        let mut tables = Tables::between(store, RootId(i64::MIN), RootId(i64::MAX));
        loop {
            let stored = tables.next_root().await?;
            let Some(id) = seals.next_root(stored, &mut verification.faults).await?.or(stored) else {
                return Ok(verification);
            };
            let sealed = seals.take(id);
            let found = root::check(&mut tables, id, sealed).await?;
            verification.add(id, confirmed(store, &mut seals, id, found).await?);
        }
    }

    async fn check_checkpoints(
        &mut self,
        store: &Store,
        Anchor { key, copy }: &Anchor,
        back: Back,
    ) -> Result<(), Error> {
        let last = Signed::last(store).await?.map(|(_, last)| last);
        let claimed = copy.as_ref().or(last.as_ref()).and_then(Signed::claimed).map(|claimed| claimed.key);
        if key.is_none() && copy.is_none() {
            self.unchecked.push(
                "who signed the checkpoints, for want of the public key: the whole record could have been rewritten \
                 and sealed with another",
            );
        }
        if copy.is_none() {
            self.unchecked.push(
                "whether the latest checkpoint is the latest, for want of its copy: the database could have been \
                 set back to an earlier state",
            );
        }
        let Some(key) = key.or(claimed) else {
            self.faults.extend(last.map(|_| "the latest checkpoint is forged: it cannot be read".to_owned()));
            return Ok(());
        };
        let mut lineage = Lineage::trace(store, key, copy.as_ref(), back).await?;
        let departure = copy.as_ref().filter(|_| !lineage.honours_copy).map(|copy| lineage.departure_from(copy));
        lineage.faults.extend(departure);
        (self.faults, self.checkpoints, self.breaks) = (lineage.faults, lineage.count, lineage.breaks);
        self.checkpoint = lineage.latest.map(|(latest, _)| latest);
        Ok(())
    }

    fn add(&mut self, id: RootId, found: root::Found) {
        self.roots += 1;
        self.entries += found.entries;
        self.erased += found.erased;
        self.unsealed.entries += found.unsealed.entries;
        self.unsealed.chains += found.unsealed.chains;
        self.unsealed.since = self.unsealed.since.into_iter().chain(found.unsealed.since).min();
        self.faults.extend(found.fault.map(|fault| format!("{id}: {fault}")));
    }
}

/// The tables are read one after another, so a fault counts only if the root stood still meanwhile.
async fn confirmed(
    store: &Store,
    seals: &mut Seals<'_>,
    id: RootId,
    mut found: root::Found,
) -> Result<root::Found, Error> {
    let mut before = None;
    while found.fault.is_some() {
        let sealed = seals.current(id).await?;
        let now = Some((store.versions(vec![id]).await?, sealed));
        if std::mem::replace(&mut before, now.clone()) == now {
            break;
        }
        found = root::check(&mut Tables::between(store, id, id), id, sealed).await?;
    }
    Ok(found)
}

impl FaultList {
    pub(crate) fn add(&mut self, fault: String) {
        self.count += 1;
        if self.listed.len() < LISTED {
            self.listed.push(fault);
        }
    }

    pub(crate) fn extend(&mut self, faults: impl IntoIterator<Item = String>) {
        faults.into_iter().for_each(|fault| self.add(fault));
    }
}
