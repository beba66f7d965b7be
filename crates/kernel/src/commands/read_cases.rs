//! Reads of cases and their files.

use crate::case::{CaseView, Part};
use crate::chain::Digest;
use crate::{Command, Decided, Error, Id, Tx};

/// Those of the nominated cases that the caller may see.
pub struct ReadCases {
    pub cases: Vec<Id>,
}

pub struct ReadCaseFile {
    pub case: Id,
    pub sha256: Digest,
}

impl Command for ReadCases {
    type Reply = Vec<CaseView>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<CaseView>> {
        tx.load(&self.cases.iter().map(|id| id.root).collect::<Vec<_>>())?;
        let (mut visible, mut texts) = (Vec::new(), Vec::new());
        for &id in &self.cases {
            if let Some((case, _)) = tx.find_case(id)? {
                visible.push(id);
                texts.extend(case.texts().filter(|text| !tx.is_erased(id.root, text)).map(|text| (id.root, text)));
            }
        }
        tx.load_parts(texts.into_iter())?;
        visible.into_iter().map(|id| tx.case_view(id)).collect()
    }
}

impl Command for ReadCaseFile {
    type Reply = Vec<u8>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<u8>> {
        let files = tx.case(self.case, Part::Reads)?.files.iter().rev();
        let stored = files.filter(|file| file.sha256 == self.sha256).find_map(|file| file.content);
        Ok(tx.unseal(self.case.root, &stored.ok_or_else(|| Error::not_found("stored file", self.sha256))?)?.to_vec())
    }
}
