//! Asking the business system whether a document is still as it was submitted, and whether it may go ahead.

use paraf_expr::Name;
use paraf_model::approval::Approval;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Submission;
use crate::chain::Digest;
use crate::commands::fingerprint;
use crate::{Code, Decided, Error, Id, Reason, Tx};

/// Characters of a guard's own words that are passed on.
const WORDS: usize = 500;

/// A call that the engine makes for a command, between two of its runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Inquiry {
    pub tenant: Name,
    /// The name of a target in the configuration.
    pub target: Name,
    pub body: Value,
}

/// The body of a reply, or why there is none, in words that may be shown and recorded.
pub type Heard = Result<Vec<u8>, String>;

pub(crate) struct Objection {
    pub reason: Reason,
    /// The guard's own. They may be personal data, which a chain must not hold.
    pub words: Option<String>,
    /// The document as the source has it, where that is what differs.
    pub found: Option<Value>,
}

#[derive(Deserialize)]
struct FromSource {
    document: Option<Value>,
    attachments: Option<Vec<Digest>>,
    unchanged: Option<bool>,
}

#[derive(Deserialize)]
struct FromGuard {
    allow: bool,
    code: Option<String>,
    reason: Option<String>,
}

impl Tx<'_> {
    /// A call about a request. `more` has the members that are particular to it.
    pub(crate) fn call_about(&self, id: Id, target: &Name, kind: &str, more: &Value) -> Decided<Inquiry> {
        let (submission, tenant) = (&self.request(id)?.1.submission, &self.root(id.root).tenant);
        let mut body = json!({
            "type": kind, "tenant": tenant, "request": id, "correlationId": submission.correlation_id,
            "definition": submission.definition_code, "documentType": submission.document_type,
            "documentId": submission.document_id, "revision": submission.revision, "fingerprint": submission.fingerprint,
        });
        more.as_object().into_iter().flatten().for_each(|(name, value)| body[name] = value.clone());
        Ok(Inquiry { tenant: tenant.clone(), target: target.clone(), body })
    }

    /// The guard is asked only about a document that has not changed.
    pub(crate) fn objection(&self, id: Id, occasion: &Value) -> Decided<Option<Objection>> {
        let submission = &self.request(id)?.1.submission;
        let approval = self.approval(submission.definition)?.1;
        let ask = |target: &Name, question: &str| self.inquire(self.call_about(id, target, question, occasion)?);
        if let Some(source) = &approval.business_system.source {
            let (same, found) = match read_reply(ask(source, "source")?) {
                Ok(FromSource { document: Some(document), attachments, unchanged }) => {
                    let same = submission.is_same(approval, &document, attachments.as_deref());
                    (same && unchanged != Some(false), Some(document))
                }
                Ok(FromSource { unchanged: Some(unchanged), .. }) => (unchanged, None),
                Ok(_) => return Ok(unanswered(source, "its reply has neither `document` nor `unchanged`")),
                Err(cause) => return Ok(unanswered(source, &cause)),
            };
            if !same {
                let reason = Code::FingerprintChanged
                    .reason("the document has changed in the business system, and must be submitted again");
                return Ok(Some(Objection { reason, words: None, found }));
            }
        }
        let Some(guard) = &approval.business_system.guard else { return Ok(None) };
        Ok(match read_reply(ask(guard, "guard")?) {
            Ok(FromGuard { allow: true, .. }) => None,
            Ok(FromGuard { code, reason: words, .. }) => {
                let reason = Code::Vetoed.reason(format!("the business system's guard '{guard}' does not allow this"));
                let rule = code.map(|code| plain(&code, crate::limits::NAME).into());
                Some(Objection {
                    reason: Reason { rule, ..reason },
                    words: words.map(|words| plain(&words, WORDS)),
                    found: None,
                })
            }
            Err(cause) => unanswered(guard, &cause),
        })
    }
}

impl Objection {
    /// For the caller, who is told the guard's words too.
    pub fn refusal(&self) -> Error {
        let words = self.words.as_ref().map(|words| format!(": {words}")).unwrap_or_default();
        let reason = Reason { message: format!("{}{words}", self.reason.message), ..self.reason.clone() };
        Error::from_reasons(vec![reason]).expect("it has a reason")
    }
}

impl Submission {
    /// Whether a document has this fingerprint, whatever its schema says of it. Its files default to these.
    pub(crate) fn is_same(&self, approval: &Approval, document: &Value, files: Option<&[Digest]>) -> bool {
        let files = files.map_or_else(|| self.attachments.iter().map(|file| file.sha256).collect(), <[_]>::to_vec);
        let found = approval.document.fingerprint_of(document);
        found.is_some_and(|found| fingerprint(found, files.into_iter()) == self.fingerprint)
    }
}

/// The parser's own message would quote the reply.
pub(crate) fn read_reply<T: DeserializeOwned>(heard: &Heard) -> Result<T, String> {
    let body = heard.as_deref().map_err(Clone::clone)?;
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    paraf_expr::check_json(body).map_err(|excess| format!("its reply cannot be read: {excess}"))?;
    let object = serde_json::from_slice(body).ok().filter(|_| body.trim_ascii_start().starts_with(b"{"));
    object.ok_or_else(|| "its reply is not the JSON object that is expected".to_owned())
}

fn unanswered(target: &str, cause: &str) -> Option<Objection> {
    let message = format!("the business system must be asked first, but '{target}' gave no answer: {cause}");
    Some(Objection { reason: Code::TargetUnreachable.reason(message), words: None, found: None })
}

fn plain(text: &str, most: usize) -> String {
    text.chars().map(|character| if character.is_control() { ' ' } else { character }).take(most).collect()
}
