//! Reads the selected documents as one checkpoint has sealed them.

use std::collections::{BTreeMap, BTreeSet};

use paraf_kernel::{Code, Error, RootId};
use paraf_store::rows::{AuditRow, CheckpointRow, DefinitionRow, PartRow};
use paraf_store::{Query, Store};

use super::bundle::{About, Bundle, Bytes, Chain, FORMAT, File, definitions_in, events, sealed_in};
use super::selection::Selection;
use super::{MOST_BYTES, altered, too_large};
use crate::definition_files;
use crate::scan::Scan;
use crate::seal::{Signed, Tree};

/// Documents that are read together.
const CHUNK: usize = 64;

pub(super) async fn gather(store: &Store, selection: Selection) -> Result<Bundle, Error> {
    let (checkpoint, mut tree) = seals(store, &selection.roots).await?;
    let last_break = match checkpoint.claimed().and_then(|claimed| claimed.last_break) {
        Some(number) => store.select(Query::of(CheckpointRow::number().is(number))).await?.pop().map(Signed::from),
        None => None,
    };
    let Selection { scope, title, roots, is_one_document } = selection;
    let (tenant, exported_by, exported_at) = (scope.tenant.clone(), scope.user.clone(), store.now());
    let mut about = About { title, tenant, exported_at, exported_by, withheld_documents: 0, unsealed_entries: 0 };
    let (mut chains, mut used, mut room) = (Vec::new(), BTreeSet::new(), Room(MOST_BYTES));

    for roots in Vec::from_iter(roots).chunks(CHUNK) {
        let mut rows = Scan::new(store, Query::of(AuditRow::root().among(roots.iter().copied())), 256);
        let mut parts = Scan::new(store, Query::of(PartRow::root().among(roots.iter().copied())), 16);
        for &root in roots {
            let sealed = tree.head(root).unwrap_or_default().length;
            let mut chain = Chain { root: root.0.to_be_bytes(), entries: Vec::new(), parts: BTreeMap::new() };
            let mut unsealed = 0;
            while let Some(row) = rows.next_if(|row| row.root == root).await? {
                room.take(row.body.len())?;
                unsealed += u64::from(row.seq > sealed);
                chain.entries.extend((row.seq <= sealed).then_some(row.body));
            }
            let entries = chain.read();
            let events = || entries.iter().flat_map(events);
            let named: BTreeSet<u32> = events().flat_map(sealed_in).map(|sealed| sealed.part).collect();
            while let Some(part) = parts.next_if(|part| part.root == root).await? {
                if named.contains(&part.n) {
                    room.take(part.data.len())?;
                    chain.parts.insert(part.n, Bytes(part.data));
                }
            }
            // A chain verifies only whole, so it is given whole or not at all.
            let mut units = events()
                .filter_map(|event| event.get("submission").or(event.get("opening")))
                .map(|made| made["unit"].as_str());
            if !units.all(|unit| scope.covers(unit)) {
                about.withheld_documents += 1;
                continue;
            }
            about.unsealed_entries += unsealed;
            if unsealed > 0 && (is_one_document && sealed == 0 || chain.parts.is_empty() && !named.is_empty()) {
                return Err(
                    Code::NotSealed.because("the document's latest change is not sealed yet; try again shortly")
                );
            }
            used.extend(events().flat_map(definitions_in).map(|(id, _)| id));
            chains.extend((sealed > 0).then_some(chain));
        }
    }
    if is_one_document && about.withheld_documents > 0 {
        return Err(Code::NotPermitted.because("a revision of this document belongs to a unit outside your scope"));
    }
    let mut definitions = Vec::new();
    for id in used {
        let files = files_of(store, id).await?;
        room.take(files.iter().map(|file| file.0.len()).sum())?;
        let mut files = files.into_iter();
        let content = files.next().ok_or_else(|| altered(&format!("the definition {id} is gone")))?;
        definitions.push(File { id, content, tables: files.collect() });
    }
    // Drops the pages that lead only to what was left out.
    tree.load(store, chains.iter().map(Chain::id)).await?;
    Ok(Bundle { format: FORMAT.to_owned(), about, checkpoint, last_break, pages: tree.proof(), chains, definitions })
}

/// The latest checkpoint with the pages that lead to the roots. A later one may drop them meanwhile.
async fn seals(store: &Store, roots: &BTreeSet<RootId>) -> Result<(Signed, Tree), Error> {
    let (mut tree, mut tried) = (Tree::default(), None);
    loop {
        let never = || Code::NotSealed.because("the audit record has not been sealed yet");
        let (number, checkpoint) = Signed::last(store).await?.ok_or_else(never)?;
        if tried.replace(number) == Some(number) {
            return Err(altered("its seals are damaged"));
        }
        tree.top = checkpoint.claimed().and_then(|claimed| claimed.tree);
        tree.load(store, roots.iter().copied()).await?;
        if roots.iter().all(|&root| tree.head(root).is_some()) {
            return Ok((checkpoint, tree));
        }
    }
}

async fn files_of(store: &Store, id: RootId) -> Result<Vec<Bytes>, Error> {
    let Some(row) = store.select(Query::of(DefinitionRow::id().is(id))).await?.pop() else { return Ok(Vec::new()) };
    Ok(definition_files::read(store, &row.into()).await?.iter().map(|file| Bytes(file.content.to_vec())).collect())
}

struct Room(usize);

impl Room {
    /// Base64 and escaped quotes make it grow by up to a third.
    fn take(&mut self, bytes: usize) -> Result<(), Error> {
        self.0 = self.0.checked_sub(bytes + bytes / 3).ok_or_else(too_large)?;
        Ok(())
    }
}
