//! Follows one audit chain, an entry at a time, past its seal to its end.

use std::collections::BTreeMap;

use paraf_kernel::RootId;
use paraf_kernel::approval::Document;
use paraf_kernel::batch::Batch;
use paraf_kernel::case::Cases;
use paraf_kernel::chain::{Digest, Head};
use paraf_kernel::retention::Retention;

use super::catalog::ToldCatalog;
use super::root::{Found, Halt, unreadable};
use super::tables::Tables;
use crate::trail::entry_of;

/// What the chain says that there should be.
#[derive(Default)]
pub(super) struct Told {
    pub document: Document,
    pub cases: Cases,
    pub batch: Option<Box<Batch>>,
    pub catalog: ToldCatalog,
    pub retention: Retention,
}

pub(super) async fn follow(
    tables: &mut Tables<'_>,
    id: RootId,
    recorded: Head,
    sealed: Option<Head>,
    found: &mut Found,
) -> Result<Told, Halt> {
    let in_chain = |fault| Halt::Fault(format!("in its audit chain, {fault}"));
    let (mut told, mut head, mut parts) = (Told::default(), Head::default(), BTreeMap::new());
    let mut never_to_be_sealed = None;
    while let Some(row) = tables.audit.next(id).await? {
        found.entries += 1;
        head.follow(id, row.seq, row.body.as_bytes(), row.hash).map_err(in_chain)?;
        if sealed.is_some_and(|sealed| sealed.length == head.length && sealed != head) {
            return Err(in_chain(format!("the entries up to {} are not those that were sealed", head.length)));
        }
        let entry = entry_of(&row).map_err(unreadable)?;
        if sealed.is_some_and(|sealed| sealed.length < head.length) {
            found.unsealed.entries += 1;
            found.unsealed.chains = 1;
            found.unsealed.since.get_or_insert(entry.at);
            if tables.unsealed.next(id).await?.is_none_or(|queued| queued.seq != row.seq) {
                never_to_be_sealed.get_or_insert(row.seq);
            }
        }
        for audited in &entry.events {
            told.retention.apply(&audited.event, entry.at);
            told.cases.apply(&audited.event, entry.at);
            Batch::apply(&mut told.batch, &audited.event, entry.at);
            parts.extend(audited.event.sealed().into_iter().map(|sealed| (sealed.part, (*sealed, row.seq))));
            audited.request.iter().for_each(|request| told.document.apply(request.n, &audited.event, entry.at));
        }
        told.catalog.add(entry);
    }
    head.ends_at(recorded).map_err(in_chain)?;
    match sealed {
        Some(sealed) if head.length == 0 && sealed.length > 0 => {
            return Err(Halt::Fault(format!("its audit chain was removed; {} entries were sealed", sealed.length)));
        }
        Some(sealed) if head.length < sealed.length => {
            return Err(in_chain(format!(
                "the tail was cut off after entry {}; {} were sealed",
                head.length, sealed.length
            )));
        }
        Some(_) => {
            if let Some(seq) = never_to_be_sealed {
                return Err(in_chain(format!("entry {seq} is neither sealed nor waiting to be")));
            }
            if let Some(queued) = tables.unsealed.next(id).await? {
                return Err(in_chain(format!("entry {} waits to be sealed, but was removed or replaced", queued.seq)));
            }
        }
        None => {}
    }
    found.erased += parts.extract_if(.., |_, (sealed, _)| told.retention.has_erased(sealed)).count() as u64;
    let stored: BTreeMap<_, _> = tables.parts.all(id, |row| (row.n, Digest::of(&row.data))).await?;
    match parts.iter().find(|(part, (sealed, _))| stored.get(part) != Some(&sealed.digest)) {
        Some((_, (_, seq))) => {
            Err(Halt::Fault(format!("the document or comment of audit entry {seq} was altered or removed")))
        }
        None if stored.len() > parts.len() => {
            Err(Halt::Fault("it holds a document or comment that was erased, or that no entry names".to_owned()))
        }
        None => Ok(told),
    }
}
