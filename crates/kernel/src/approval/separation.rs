//! The separation of duties: who must keep out of a request, whatever their authority.

use std::collections::BTreeSet;

use paraf_expr::{Candidate, EvalError, Name};
use paraf_model::Verdict;
use paraf_model::approval::{Excluded, Separation};

use super::{Document, Request, RuleFacts};
use crate::catalog::User;
use crate::commands::document_key;
use crate::{Code, Decided, Reason, RootId, Tx, decode};

/// One of a definition's own rules, with those whom it keeps out.
pub(super) struct Bar<'a> {
    rule: &'a Separation,
    barred: BTreeSet<Candidate>,
}

/// What keeps somebody from deciding any step of a document.
pub(crate) fn conflicts(document: &Document, id: &Name) -> impl Iterator<Item = Reason> {
    let made = document
        .is_maker(id)
        .then(|| Code::MakerCannotApprove.reason(format!("{id} created or submitted this document")));
    let edited = document.is_editor(id).then(|| Code::EditorCannotApprove.reason(format!("{id} edited this document")));
    made.into_iter().chain(edited)
}

/// The checks that every definition has. They hold for the actor and for whoever they act for.
pub(super) fn personal_reasons(document: &Document, request: &Request, user: &User) -> impl Iterator<Item = Reason> {
    let id = &user.id;
    let inactive = (!user.active).then(|| Code::UserInactive.reason(format!("{id} is not active")));
    let decided = request.standing().any(|decision| decision.involves(id));
    let decided = decided.then(|| Code::AlreadyDecided.reason(format!("{id} has already decided on this request")));
    inactive.into_iter().chain(conflicts(document, id)).chain(decided)
}

impl<'a> Bar<'a> {
    pub fn of(tx: &Tx<'_>, rule: &'a Separation, facts: &RuleFacts<'_>) -> Decided<Result<Self, EvalError>> {
        let barred = match &rule.excluded {
            Excluded::Candidates(excluded) => excluded.candidates(facts),
            Excluded::Linked { document_type, ids, makers } => match ids.evaluate(facts).and_then(super::ids) {
                Ok(ids) if ids.len() > crate::limits::SEATS => Err(EvalError("it links too many documents".to_owned())),
                Ok(ids) => Ok(linked(tx, &facts.catalog.tenant, document_type, &ids, *makers)?),
                Err(error) => Err(error),
            },
        };
        Ok(barred.map(|barred| Self { rule, barred: barred.into_iter().collect() }))
    }

    pub fn reason(&self, user: &User) -> Option<Reason> {
        let mut ways = user.memberships().chain([Candidate::User(user.id.clone())]);
        ways.any(|way| self.barred.contains(&way)).then(|| {
            let why = self.rule.message.as_ref().unwrap_or(&self.rule.code);
            let reason = Code::SeparationOfDuties.reason(format!("{} is kept out of this step: {why}", user.id));
            Reason { rule: Some(self.rule.code.clone()), ..reason }
        })
    }
}

/// A document that was never submitted has nobody to keep out.
fn linked(tx: &Tx<'_>, tenant: &str, kind: &str, ids: &[Name], makers: bool) -> Decided<Vec<Candidate>> {
    let mut people = Vec::new();
    for id in ids {
        let Some(root) = tx.claimed(document_key(tenant, kind, id))?.map(decode::<RootId>).transpose()? else {
            continue;
        };
        for request in tx.document(root)?.into_iter().flat_map(|document| &document.requests) {
            let (made, seats) = (&request.submission, request.steps.iter().flat_map(|step| &step.seats));
            let approvals =
                seats.flat_map(|seat| &seat.decisions).filter(|decision| decision.verdict == Verdict::Approve);
            match makers {
                true => people.extend(made.editors.iter().chain(&made.created_by).chain([&made.requester])),
                false => people.extend(approvals.flat_map(|decision| [&decision.by, decision.holder()])),
            }
        }
    }
    Ok(people.into_iter().cloned().map(Candidate::User).collect())
}
