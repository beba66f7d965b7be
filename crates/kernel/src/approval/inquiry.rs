//! Asking the business system whether a document is still as it was submitted, and whether it may go ahead.

use paraf_expr::Name;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Evidence;
use crate::chain::Digest;
use crate::commands::fingerprint;
use crate::{Code, Decided, Id, Reason, Tx};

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
    /// The guard is asked only about a document that has not changed.
    pub(crate) fn objection(&self, id: Id, step: &Name, evidence: &Evidence) -> Decided<Option<Objection>> {
        let submission = &self.request(id)?.1.submission;
        let (approval, tenant) = (self.approval(submission.definition)?.1, &self.root(id.root).tenant);
        let ask = |target: &Name, question: &str| {
            let body = json!({
                "type": question, "before": "decision", "tenant": tenant, "request": id,
                "correlationId": submission.correlation_id, "definition": submission.definition_code,
                "documentType": submission.document_type, "documentId": submission.document_id,
                "revision": submission.revision, "fingerprint": submission.fingerprint,
                "step": step, "actor": evidence.actor, "onBehalfOf": evidence.on_behalf_of,
            });
            self.inquire(Inquiry { tenant: tenant.clone(), target: target.clone(), body })
        };

        if let Some(source) = &approval.business_system.source {
            let same = match read(ask(source, "source")?) {
                Ok(FromSource { document: Some(document), attachments, unchanged }) => {
                    let files =
                        attachments.unwrap_or_else(|| submission.attachments.iter().map(|it| it.sha256).collect());
                    let now =
                        approval.document.read(&document).map(|now| fingerprint(now.fingerprint, files.into_iter()));
                    now == Ok(submission.fingerprint) && unchanged != Some(false)
                }
                Ok(FromSource { unchanged: Some(unchanged), .. }) => unchanged,
                Ok(_) => return Ok(unanswered(source, "its reply has neither `document` nor `unchanged`")),
                Err(cause) => return Ok(unanswered(source, &cause)),
            };
            if !same {
                let reason = Code::FingerprintChanged
                    .reason("the document has changed in the business system, and must be submitted again");
                return Ok(Some(Objection { reason, words: None }));
            }
        }
        let Some(guard) = &approval.business_system.guard else { return Ok(None) };
        Ok(match read(ask(guard, "guard")?) {
            Ok(FromGuard { allow: true, .. }) => None,
            Ok(FromGuard { code, reason: words, .. }) => {
                let reason = Code::Vetoed.reason(format!("the business system's guard '{guard}' does not allow this"));
                let rule = code.map(|code| plain(&code, crate::limits::NAME).into());
                Some(Objection { reason: Reason { rule, ..reason }, words: words.map(|words| plain(&words, WORDS)) })
            }
            Err(cause) => unanswered(guard, &cause),
        })
    }
}

/// The parser's own message would quote the reply.
fn read<T: DeserializeOwned>(heard: &Heard) -> Result<T, String> {
    let body = heard.as_deref().map_err(Clone::clone)?;
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let object = serde_json::from_slice(body).ok().filter(|_| body.trim_ascii_start().starts_with(b"{"));
    object.ok_or_else(|| "its reply is not the JSON object that is expected".to_owned())
}

fn unanswered(target: &str, cause: &str) -> Option<Objection> {
    let message = format!("the business system must be asked first, but '{target}' gave no answer: {cause}");
    Some(Objection { reason: Code::TargetUnreachable.reason(message), words: None })
}

fn plain(text: &str, most: usize) -> String {
    text.chars().map(|character| if character.is_control() { ' ' } else { character }).take(most).collect()
}
