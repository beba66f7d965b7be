//! Verifies a bundle with nothing but the public key.

use std::collections::{BTreeMap, HashMap, HashSet};

use paraf_kernel::chain::{Digest, Head};
use paraf_kernel::commands::checksum_of;
use paraf_kernel::{Error, RootId};

use super::archive;
use super::bundle::{Bundle, Chain, definitions_in, events, sealed_in};
use crate::seal::{Checkpoint, PublicKey, head_digest, page_digest};
use crate::verify::FaultList;

#[derive(Debug, Default)]
pub struct BundleCheck {
    pub documents: u64,
    pub entries: u64,
    /// Documents and comments that were erased on the record.
    pub erased: u64,
    pub checkpoint: Option<Checkpoint>,
    pub last_break: Option<Checkpoint>,
    /// What its exporter says was left out.
    pub notes: Vec<String>,
    pub faults: FaultList,
    pub unchecked: Vec<&'static str>,
}

impl BundleCheck {
    /// Takes the ZIP file or its `evidence.json`. An error means that it is no bundle at all.
    pub fn of(file: &[u8], key: Option<PublicKey>) -> Result<Self, Error> {
        let (bundle, differing) = archive::read(file)?;
        let mut check = Self::of_evidence(&bundle, key);
        check.faults.extend(differing.iter().map(|name| format!("{name} is not what the evidence gives")));
        Ok(check)
    }

    pub(super) fn of_evidence(bundle: &Bundle, key: Option<PublicKey>) -> Self {
        let mut check = Self { documents: bundle.chains.len() as u64, notes: bundle.notes(), ..Self::default() };
        check.unchecked.extend(
            key.is_none().then_some(
                "who signed the checkpoint, for want of the public key: anybody could have made this bundle",
            ),
        );
        let key = key.or_else(|| Some(bundle.checkpoint.claimed()?.key));
        let Some(checkpoint) = key.and_then(|key| bundle.checkpoint.open(key)) else {
            check.faults.add("the checkpoint is forged, or was signed with another key".to_owned());
            return check;
        };
        check.last_break = bundle.last_break.as_ref().and_then(|signed| signed.open(checkpoint.key));
        if check.last_break.as_ref().map(|last| last.number) != checkpoint.last_break {
            check.faults.add("the break that the checkpoint names was altered or removed".to_owned());
        }

        let mut pages: HashMap<_, _> = bundle.pages.iter().map(|items| (page_digest(items), items)).collect();
        let (mut sealed, mut reached) = (HashSet::new(), Vec::from_iter(checkpoint.tree));
        while let Some(digest) = reached.pop() {
            sealed.insert(digest);
            reached.extend(pages.remove(&digest).into_iter().flatten());
        }
        let mut files = BTreeMap::new();
        for file in &bundle.definitions {
            let digests = [&file.content].into_iter().chain(&file.tables).map(|bytes| Digest::of(&bytes.0));
            if files.insert(file.id, (checksum_of(digests), false)).is_some() {
                check.faults.add(format!("the definition {} is there twice", file.id));
            }
        }
        for chain in &bundle.chains {
            let fault = check.chain(chain, &mut sealed, &mut files).err();
            check.faults.extend(fault.map(|fault| format!("{}: {fault}", chain.id())));
        }
        if check.faults.count == 0 {
            let unused = files.iter().filter(|(_, (_, used))| !used);
            check.faults.extend(unused.map(|(id, _)| format!("the definition {id} belongs to no chain")));
        }
        Self { checkpoint: Some(checkpoint), ..check }
    }

    fn chain(
        &mut self,
        chain: &Chain,
        sealed: &mut HashSet<Digest>,
        files: &mut BTreeMap<RootId, (Digest, bool)>,
    ) -> Result<(), String> {
        let mut head = Head::default();
        chain.entries.iter().for_each(|body| drop(head.append(chain.id(), body.as_bytes().to_vec())));
        self.entries += head.length;
        if !sealed.remove(&head_digest(chain.id(), head)) {
            return Err("its entries are not those that were sealed".to_owned());
        }
        let (mut parts, mut erased_below) = (BTreeMap::new(), 0);
        for event in chain.read().iter().flat_map(events) {
            if event["type"] == "document.erased" {
                erased_below = event["partsBelow"].as_u64().unwrap_or(0);
            }
            parts.extend(sealed_in(event).map(|sealed| (sealed.part, sealed.digest)));
            for (id, checksum) in definitions_in(event) {
                let file = files.get_mut(&id).filter(|(digest, _)| *digest == checksum);
                file.ok_or_else(|| format!("the definition {id} was altered or removed"))?.1 = true;
            }
        }
        self.erased += parts.extract_if(.., |&part, _| u64::from(part) < erased_below).count() as u64;
        let held = chain.parts.iter().map(|(&part, data)| (part, Digest::of(&data.0)));
        if held.eq(parts) { Ok(()) } else { Err("a document or comment was altered, removed or added".to_owned()) }
    }
}
