//! Who has a part in a case.

use paraf_expr::{Candidate, Name};

use super::{Case, CaseTask};
use crate::access::Permission;
use crate::{Code, Decided, Error, Id, Tx};

/// Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    /// Auditors and administrators of its unit.
    Reads,
    /// Its opener and those who have had a task in it: they comment, attach and link.
    Contributes,
    /// Its owner, its group, those to whom it was escalated, and operators of its unit.
    Works,
}

impl Case {
    fn workers(&self) -> impl Iterator<Item = Candidate> {
        people(&self.owner, &self.group).chain(self.escalated_to.iter().cloned())
    }

    fn contributors(&self) -> impl Iterator<Item = Candidate> {
        self.tasks.iter().flat_map(CaseTask::takers).chain(self.opening.by.clone().map(Candidate::User))
    }

    /// All who have a part in it by name.
    pub fn parties(&self) -> impl Iterator<Item = Candidate> {
        self.workers().chain(self.contributors())
    }
}

impl CaseTask {
    pub(crate) fn takers(&self) -> impl Iterator<Item = Candidate> {
        people(&self.assignee, &self.group)
    }
}

fn people(user: &Option<Name>, group: &Option<Name>) -> impl Iterator<Item = Candidate> {
    user.clone().map(Candidate::User).into_iter().chain(group.clone().map(Candidate::Group))
}

impl Tx<'_> {
    /// With the caller's part in it. To somebody who has none it does not exist.
    pub(crate) fn find_case(&self, id: Id) -> Decided<Option<(&Case, Part)>> {
        let Some(case) = self.own_root(id.root)?.and_then(|root| root.cases.get(id.n)) else { return Ok(None) };
        let (access, unit) = (&self.access, case.opening.unit.as_deref());
        let is_among =
            |parties: Vec<_>| access.participant().is_some_and(|user| access.home.is_among(user, &parties, unit));
        let part = if access.may_in(Permission::Correct, unit) || is_among(case.workers().collect()) {
            Some(Part::Works)
        } else if is_among(case.contributors().collect()) {
            Some(Part::Contributes)
        } else {
            access.may_in(Permission::Audit, unit).then_some(Part::Reads)
        };
        Ok(part.map(|part| (case, part)))
    }

    pub(crate) fn case(&self, id: Id, needed: Part) -> Decided<&Case> {
        let (case, part) = self.find_case(id)?.ok_or_else(|| Error::not_found("case", id))?;
        if part < needed {
            let who = "this is for the case's owner, its group, those to whom it was escalated, and operators";
            return Err(Code::NotPermitted.because(who).into());
        }
        Ok(case)
    }
}
