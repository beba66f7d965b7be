//! Reads of cases and their files.

use super::CaseAct;
use crate::case::{CaseView, Part, Status};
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

pub struct ReadCaseRights {
    pub case: Id,
}

/// What the caller's part in a case and its status allow.
pub struct CaseRights {
    /// Comment, attach and link.
    pub contribute: bool,
    pub root_cause: bool,
    /// Assign, classify, reschedule, escalate, and add or cancel tasks.
    pub manage: bool,
    pub statuses: Vec<Status>,
}

impl Command for ReadCaseRights {
    type Reply = CaseRights;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<CaseRights> {
        use Status::*;
        let (case, part) = tx.find_case(self.case)?.ok_or_else(|| Error::not_found("case", self.case))?;
        let may = |act: CaseAct| part >= act.needs() && act.fits(case.status);
        let statuses = [InProgress, Waiting, Resolved, Closed, Reopened].into_iter();
        Ok(CaseRights {
            contribute: may(CaseAct::Comment),
            root_cause: may(CaseAct::GiveRootCause),
            manage: may(CaseAct::Escalate(None)),
            statuses: statuses.filter(|&next| case.status.can_become(next) && may(CaseAct::Become(next))).collect(),
        })
    }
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
