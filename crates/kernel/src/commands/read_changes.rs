//! The field-by-field difference between two revisions of a document.

use std::collections::BTreeSet;

use paraf_expr::exact_decimal;
use serde_json::Value;

use super::Label;
use crate::chain::Digest;
use crate::{Code, Command, Decided, Id, Tx};

pub struct ReadChanges {
    pub request: Id,
    /// The revision to compare with. Defaults to the one before.
    pub since: Option<u64>,
}

pub struct Changes {
    pub since: u64,
    pub revision: u64,
    /// Whether nothing that matters for approval differs.
    pub same_fingerprint: bool,
    pub fields: Vec<FieldChange>,
    pub attachments_added: Vec<(Digest, Label)>,
    pub attachments_removed: Vec<(Digest, Label)>,
}

#[derive(Debug, PartialEq)]
pub struct FieldChange {
    /// A JSON pointer.
    pub path: String,
    /// None where the field is absent.
    pub before: Option<Value>,
    pub after: Option<Value>,
}

impl Command for ReadChanges {
    type Reply = Changes;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Changes> {
        tx.require_sight_of(self.request)?;
        let (root, (document, new)) = (self.request.root, tx.request(self.request)?);
        let old = document.requests.iter().rfind(|old| match self.since {
            Some(since) => old.submission.revision == since,
            None => old.n < new.n,
        });
        let old = old.ok_or_else(|| Code::NotFound.because("the document has no such revision to compare with"))?;
        tx.require_sight_of(root.with(old.n))?;
        let mut fields = Vec::new();
        compare("", Some(&tx.shown_json(root, old)?), Some(&tx.shown_json(root, new)?), &mut fields);
        let (old, new) = (&old.submission, &new.submission);
        let only_in = |one: &[crate::approval::Attached], other: &[crate::approval::Attached]| {
            let own = one.iter().filter(|file| other.iter().all(|same| same.sha256 != file.sha256));
            own.map(|file| Ok((file.sha256, tx.label(root, file)?))).collect::<Decided<_>>()
        };
        Ok(Changes {
            since: old.revision,
            revision: new.revision,
            same_fingerprint: old.fingerprint == new.fingerprint,
            fields,
            attachments_added: only_in(&new.attachments, &old.attachments)?,
            attachments_removed: only_in(&old.attachments, &new.attachments)?,
        })
    }
}

pub(super) fn compare(path: &str, before: Option<&Value>, after: Option<&Value>, changes: &mut Vec<FieldChange>) {
    match (before, after) {
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                compare(&paraf_model::yaml::child_pointer(path, key), old.get(key), new.get(key), changes);
            }
        }
        // The common end is left out first, so that one line put in or taken out does not show all after it as changed.
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            let end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
            let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
            for index in 0..old.len().max(new.len()) {
                compare(&format!("{path}/{index}"), old.get(index), new.get(index), changes);
            }
        }
        (Some(Value::Number(old)), Some(Value::Number(new)))
            if exact_decimal(old.as_str()).is_ok_and(|old| exact_decimal(new.as_str()).is_ok_and(|new| old == new)) => {
        }
        _ if before == after => {}
        _ => changes.push(FieldChange { path: path.to_owned(), before: before.cloned(), after: after.cloned() }),
    }
}
