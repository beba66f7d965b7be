//! Checks a whole database: every chain is intact, and every root is what its chains and rows say.

use std::collections::{BTreeMap, BTreeSet};

use paraf_kernel::approval::Document;
use paraf_kernel::audit::AuditEvent;
use paraf_kernel::catalog::Entry;
use paraf_kernel::chain::Link;
use paraf_kernel::process::{decode_shelves, places};
use paraf_kernel::{Error, Root, RootId, decode};
use paraf_store::rows::*;
use paraf_store::{Column, Query, Row, Store};

use crate::inspect::replay;
use crate::trail::entry_of;

const PAGE: u64 = 256;

#[derive(Debug, Default)]
pub struct Verification {
    pub roots: u64,
    /// Of journals and audit chains.
    pub entries: u64,
    pub faults: Vec<String>,
}

/// All that is stored about one root.
#[derive(Default)]
struct Stored {
    record: Option<RootRow>,
    shelves: Vec<Vec<u8>>,
    shelved: BTreeSet<(u32, u32)>,
    journal: Vec<JournalRow>,
    audit: Vec<AuditRow>,
    parts: BTreeMap<u32, Vec<u8>>,
    waits: BTreeSet<u32>,
    catalog: Vec<CatalogRow>,
    requests: Vec<RequestRow>,
}

impl Verification {
    /// It may run beside a server. It checks nobody's permissions, so it takes a store and not a caller.
    pub async fn of(store: &Store) -> Result<Self, Error> {
        let mut verification = Self::default();
        let mut from = RootId(i64::MIN);
        loop {
            let page =
                store.select(Query::of(RootRow::root().at_least(from)).then_by_key().skip(PAGE - 1).take(1)).await?;
            let to = page.first().map_or(RootId(i64::MAX), |last| last.root);
            for (id, stored) in read(store, from, to).await? {
                verification.add(store, id, stored).await?;
            }
            match to.0.checked_add(1) {
                Some(next) => from = RootId(next),
                None => return Ok(verification),
            }
        }
    }

    /// The tables are read one after another, so a fault counts only if the root stood still meanwhile.
    async fn add(&mut self, store: &Store, id: RootId, mut stored: Stored) -> Result<(), Error> {
        while let Err(fault) = stored.check(id) {
            let again = read(store, id, id).await?.remove(&id).unwrap_or_default();
            if again.record == stored.record && again.check(id).is_err() {
                self.faults.push(format!("{id}: {fault}"));
                break;
            }
            stored = again;
        }
        self.roots += 1;
        self.entries += (stored.journal.len() + stored.audit.len()) as u64;
        Ok(())
    }
}

impl Stored {
    fn check(&self, id: RootId) -> Result<(), String> {
        let mut root: Root = self
            .record
            .as_ref()
            .map(|row| decode(&row.state))
            .transpose()
            .map_err(|error| error.message)?
            .unwrap_or_default();
        let shelves = decode_shelves(&self.shelves).map_err(|error| error.message)?;
        root.runtime.put_back(&shelves);
        if self.shelved != places(&shelves) {
            return Err("the items of its loops are not where their rows say".to_owned());
        }
        let journal = self.journal.iter().map(|row| Link { seq: row.seq, body: row.body.clone(), hash: row.hash });
        root.journal.verify(id, &journal.collect::<Vec<_>>()).map_err(|fault| format!("in its journal, {fault}"))?;
        let audit =
            self.audit.iter().map(|row| Link { seq: row.seq, body: row.body.as_bytes().to_vec(), hash: row.hash });
        let head = root.audit.unwrap_or_default();
        head.verify(id, &audit.collect::<Vec<_>>()).map_err(|fault| format!("in its audit chain, {fault}"))?;

        // As bytes, because a variable that is NaN does not equal itself.
        if paraf_kernel::encode(&replay(&self.journal).map_err(|error| error.message)?.runtime)
            != paraf_kernel::encode(&root.runtime)
        {
            return Err("its state is not what its journal says".to_owned());
        }
        let (document, directory) = self.replay_audit()?;
        let listed = self.requests.iter().map(|row| (row.n, row.state.as_str()));
        if !listed.eq(document.requests.iter().map(|request| (request.n, request.state.name())))
            || document != root.document.map(|document| *document).unwrap_or_default()
        {
            return Err("its requests are not what its audit chain says".to_owned());
        }
        let entries =
            self.catalog.iter().map(|row| serde_json::from_str(&row.entry).map_err(|error| error.to_string()));
        let entries = entries.collect::<Result<Vec<Entry>, _>>()?;
        if directory
            != entries
                .iter()
                .filter(|entry| entry.is_of_directory())
                .map(|entry| (entry.key(), entry.audited()))
                .collect()
        {
            return Err("its directory is not what its audit chain says".to_owned());
        }
        if !root.runtime.waits.keys().eq(&self.waits) {
            return Err("its tasks, jobs and subscriptions are not those of its state".to_owned());
        }
        Ok(())
    }

    fn replay_audit(&self) -> Result<(Document, BTreeMap<String, Entry>), String> {
        let (mut document, mut directory) = (Document::default(), BTreeMap::new());
        for row in &self.audit {
            let entry = entry_of(row).map_err(|error| error.message)?;
            for audited in &entry.events {
                if audited
                    .event
                    .sealed()
                    .is_some_and(|sealed| self.parts.get(&sealed.part).and_then(|data| sealed.open(data)).is_none())
                {
                    return Err(format!("the document or comment of audit entry {} was altered or removed", row.seq));
                }
                if let AuditEvent::DirectoryChanged { entry } = &audited.event {
                    directory.insert(entry.key(), (**entry).clone());
                }
                audited.request.iter().for_each(|request| document.apply(request.n, &audited.event, entry.at));
            }
        }
        Ok((document, directory))
    }
}

async fn read(store: &Store, from: RootId, to: RootId) -> Result<BTreeMap<RootId, Stored>, Error> {
    fn between<R: Row>(root: fn() -> Column<R, RootId>, from: RootId, to: RootId) -> Query<R> {
        Query::of(root().at_least(from)).and(root().at_most(to)).then_by_key()
    }
    let mut all = BTreeMap::<RootId, Stored>::new();
    macro_rules! gather {
        ($table:ident, |$stored:ident, $row:ident| $add:expr) => {
            for $row in store.select(between($table::root, from, to)).await? {
                let $stored = all.entry($row.root).or_default();
                $add;
            }
        };
    }
    gather!(RootRow, |stored, row| stored.record = Some(row));
    gather!(ShelfRow, |stored, row| stored.shelves.push(row.state));
    gather!(ShelvedRow, |stored, row| stored.shelved.insert((row.n, row.item)));
    gather!(JournalRow, |stored, row| stored.journal.push(row));
    gather!(AuditRow, |stored, row| stored.audit.push(row));
    for row in store.select(between(PartRow::root, from, to).and(PartRow::audited().is(true))).await? {
        all.entry(row.root).or_default().parts.insert(row.n, row.data);
    }
    gather!(CatalogRow, |stored, row| stored.catalog.push(row));
    gather!(RequestRow, |stored, row| stored.requests.push(row));
    gather!(TaskRow, |stored, row| stored.waits.insert(row.n));
    gather!(JobRow, |stored, row| stored.waits.insert(row.n));
    gather!(ExternalTaskRow, |stored, row| stored.waits.insert(row.n));
    gather!(SubscriptionRow, |stored, row| stored.waits.insert(row.n));
    gather!(IncidentRow, |stored, row| stored.waits.insert(row.n));
    Ok(all)
}
