//! Erasing personal data, on the record.

use paraf_expr::{Datum, Name};
use paraf_model::approval::Content;
use serde::Serialize;

use super::DataOf;
use crate::access::Permission;
use crate::approval::Submission;
use crate::audit::AuditEvent;
use crate::catalog::Entry;
use crate::{Code, Command, Decided, Error, Reason, Record, RootId, Stop, Tx};

/// Erases a document's contents, comments and attachments in all revisions so far, what was written in a case or
/// attached to it, or a person's name and email.
#[derive(Clone, Debug, Serialize)]
pub struct Erase {
    pub data: DataOf,
    /// It can never be erased itself.
    pub reason: Option<String>,
}

impl Command for Erase {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let root = self.data.authorize(tx, Permission::Administer)?;
        let reason = super::required_reason(self.reason.as_deref())?.to_owned();
        let reasons = self.obstacles(tx)?;
        if let Some(refusal) = Error::from_reasons(reasons.clone()) {
            let user = if let DataOf::User(user) = &self.data { Some(user.clone()) } else { None };
            tx.audit(root, None, AuditEvent::ErasureRefused { user, reasons });
            return Err(Stop::Refuse(refusal));
        }
        match &self.data {
            DataOf::Document(_) | DataOf::Case(_) => {
                let (latest, parts_below) = (tx.document(root)?.map(|it| it.latest().n), tx.root(root).next);
                tx.audit(root, latest, AuditEvent::DocumentErased { parts_below, reason });
                tx.record(Record::Erased { root, with_parts: true });
            }
            DataOf::User(id) => {
                tx.unname(id)?;
                tx.audit(root, None, AuditEvent::UserErased { user: id.clone(), reason });
                tx.record(Record::Erased { root, with_parts: false });
            }
        }
        Ok(())
    }
}

impl Erase {
    fn obstacles(&self, tx: &Tx<'_>) -> Decided<Vec<Reason>> {
        let holds = self.data.holds(tx)?.into_iter().map(|hold| {
            let own = if matches!(self.data, DataOf::Case(_)) { "the case" } else { "the document" };
            let on = hold.user.unwrap_or_else(|| own.into());
            Code::LegalHold.reason(format!("the legal hold {} on {on} stands", hold.id))
        });
        let mut reasons: Vec<_> = holds.collect();
        if let DataOf::Document(request) = &self.data {
            // An approval that has not been used is checked against its document when it is.
            let needed = tx.request(*request)?.0.requests.iter().filter(|request| !request.state.has_ended());
            reasons.extend(needed.map(|request| {
                let (revision, state) = (request.submission.revision, request.state.name());
                Code::StillInUse
                    .reason(format!("revision {revision} is {state} and needs its document; let it end, or cancel it"))
            }));
        }
        let cases =
            if let DataOf::Document(id) | DataOf::Case(id) = &self.data { &tx.root(id.root).cases[..] } else { &[] };
        reasons.extend(
            cases
                .iter()
                .filter(|case| case.is_open())
                .map(|case| Code::StillInUse.reason(format!("a case of the type {} is open", case.opening.kind))),
        );
        Ok(reasons)
    }
}

impl Tx<'_> {
    /// Open proposals hold the user's entry too, as it is and as it would be.
    fn unname(&mut self, id: &Name) -> Decided<()> {
        let catalog = self.access.home;
        let user = catalog.user(id).ok_or_else(|| Error::not_found("user", id))?;
        let unnamed = Entry::User(user.clone()).audited();
        for (proposer, stored) in &catalog.proposals {
            let mut open = stored.to_vec();
            let replacements = open.iter_mut().flat_map(|proposal| &mut proposal.replacements);
            let entries =
                replacements.flat_map(|replacement| replacement.before.iter_mut().chain([&mut replacement.after]));
            entries.filter(|entry| entry.key() == unnamed.key()).for_each(|entry| *entry = entry.audited());
            if open != **stored {
                self.put(catalog, Entry::Proposals { proposer: proposer.clone(), open })?;
            }
        }
        self.put(catalog, unnamed)
    }

    /// Of an erased document only its unit is left, which the chain holds.
    pub(crate) fn content_or_remains(&self, root: RootId, submission: &Submission) -> Decided<Content> {
        if !self.is_erased(root, &submission.content) {
            return self.content(root, submission);
        }
        let (datum, unit) = (Datum::Record(Default::default()), submission.unit.clone());
        Ok(Content {
            commodity: submission.commodity.clone(),
            priority: submission.priority,
            summary: None,
            datum,
            unit,
            amount: None,
            fingerprint: submission.fingerprint.0,
            whole: [0; 32],
        })
    }
}
