//! Beginning the one execution that an approval permits, and keeping its lease.

use paraf_expr::Time;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::read_changes::compare;
use crate::approval::{BlockCode, Executor, Objection, RequestView, State};
use crate::audit::AuditEvent;
use crate::chain::{Digest, Sealed};
use crate::{Code, Command, Decided, Error, Id, Stop, Tx};

/// Fields that a refusal names.
const NAMED: usize = 20;

#[derive(Clone, Debug, Serialize)]
pub struct Begin {
    pub request: Id,
    /// The document as it is now. It may be left out where the definition names a source.
    pub document: Option<Value>,
    /// The hashes of its files. They default to those that were submitted.
    pub attachments: Option<Vec<Digest>>,
    /// For an operator, who needs a reason.
    pub manual: bool,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Permit {
    /// The token to report with.
    pub attempt: Id,
    pub lease_until: Time,
    pub request: RequestView,
}

/// Makes a lease run from now.
#[derive(Clone, Debug, Serialize)]
pub struct ExtendLease {
    pub attempt: Id,
}

impl Command for Begin {
    type Reply = Permit;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Permit> {
        let id = self.request;
        if self.manual {
            tx.corrector(id)?;
            super::required_reason(self.reason.as_deref())?;
        } else if !tx.may_execute(id.root, tx.request(id)?.1, tx.access.signed_in()?)? {
            let who = "only the definition's `executors` begin, and operators by hand with a reason";
            return Err(Code::NotPermitted.because(who).into());
        }
        tx.catch_up(id.root)?;
        tx.require_executable(id)?;
        self.compare_document(tx)?;
        let comment = tx.optional_comment(id, self.reason.as_deref())?;
        tx.begin_attempt(id, self.manual, comment)
    }
}

impl Begin {
    /// What is no document at all is the caller's mistake, and voids no approval.
    fn compare_document(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let submission = &tx.request(self.request)?.1.submission;
        let approval = tx.approval(submission.definition)?.1;
        let Some(document) = &self.document else {
            let asked = approval.business_system.source.is_some() && self.attachments.is_none();
            let missing = || Code::InvalidRequest.because("present the document as it is now").into();
            return if asked { Ok(()) } else { Err(missing()) };
        };
        if !document.is_object() {
            return Err(Code::InvalidDocument.because("the document must be an object of named fields").into());
        }
        let is_same = submission.is_same(approval, document, self.attachments.as_deref());
        if is_same { Ok(()) } else { tx.void_approval(self.request, Some(document)) }
    }
}

impl Tx<'_> {
    pub(super) fn require_executable(&self, id: Id) -> Decided<()> {
        let (document, request) = self.request(id)?;
        let (state, stop) = (request.state, request.execution.stop());
        let ran_out = state == State::Expired || state.is_in_execution() && request.has_run_out(self.now);
        let reasons = [
            (request.n != document.latest().n)
                .then(|| Code::StaleRevision.reason("that is not the document's latest revision")),
            (state != State::Approved).then(|| Code::NotExecutable.reason(format!("the request is {}", state.name()))),
            stop.filter(|_| state == State::Approved).map(|stop| {
                Code::NotExecutable.reason(format!("it is blocked until an operator retries it: {}", stop.message))
            }),
            ran_out.then(|| Code::ApprovalExpired.reason("its time has run out")),
        ];
        Error::from_reasons(reasons.into_iter().flatten().collect()).map_or(Ok(()), |refusal| Err(refusal.into()))
    }

    /// For a request that is executable. An objection of the business system is refused on the record.
    pub(super) fn begin_attempt(&mut self, id: Id, manual: bool, comment: Option<Sealed>) -> Decided<Permit> {
        if self.went_back {
            let cause = "the database has gone back in time, so this may have been executed already; \
             nothing begins until an operator runs 'paraf audit resume'";
            return Err(Code::NotSealed.because(cause).into());
        }
        let by = self.access.user().map(|user| user.id.clone());
        let operation_id = self.request(id)?.1.submission.operation_id;
        let occasion = json!({ "before": "execution", "operationId": operation_id, "actor": by });
        if let Some(objection) = self.objection(id, &occasion)? {
            self.heed(id, &objection, comment)?;
            return Err(Stop::Refuse(objection.refusal()));
        }
        let request = self.request(id)?.1;
        let (fingerprint, lease_until) = (request.submission.fingerprint, self.lease_end(request)?);
        let (attempt, credential) =
            (id.root.with(self.next_number(id.root)), by.as_ref().map(|_| self.access.credential()));
        self.hold_back(id, None)?;
        self.note(
            id,
            AuditEvent::ExecutionBegun {
                attempt,
                by,
                credential,
                manual,
                operation_id,
                fingerprint,
                lease_until,
                comment,
            },
        );
        self.advance(id)?;
        Ok(Permit { attempt, lease_until, request: self.view(id)? })
    }

    fn heed(&mut self, id: Id, objection: &Objection, comment: Option<Sealed>) -> Decided<()> {
        let (reason, words) = (objection.reason.clone(), self.optional_comment(id, objection.words.as_deref())?);
        self.note(id, AuditEvent::ExecutionRefused { reason: reason.clone(), words, comment });
        match reason.code {
            Code::FingerprintChanged => return self.void_approval(id, objection.found.as_ref()),
            Code::Vetoed => self.hold_back(id, Some(BlockCode::DomainRefused.block(&reason.message)))?,
            // Nobody would ask again, so a block could never end. The operator has the refusal.
            _ if self.request(id)?.1.submission.executor == Executor::Operators => {}
            _ => {
                self.hold_back(id, Some(BlockCode::TargetUnreachable.block(&reason.message)))?;
                self.defer(id)?;
            }
        }
        self.advance(id)
    }

    /// Always ends in a refusal, which names fields and no values.
    fn void_approval(&mut self, id: Id, found: Option<&Value>) -> Decided<()> {
        let submission = &self.request(id)?.1.submission;
        let (spec, mut changes) = (&self.approval(submission.definition)?.1.document, Vec::new());
        // The rest of the business system's document is not the requester's to see.
        let found = found.map(|found| spec.relevant_part(found));
        if found.is_some() {
            compare("", Some(&spec.relevant_part(&self.json(id.root, submission)?)), found.as_ref(), &mut changes);
        }
        let paths: Vec<_> = changes.iter().take(NAMED).map(|change| format!("{:.100}", change.path)).collect();
        let place = if paths.is_empty() { String::new() } else { format!(" at {}", paths.join(", ")) };
        let found = found.map(|found| self.seal(id.root, found.to_string().as_bytes(), true));
        self.note(id, AuditEvent::DocumentChanged { found });
        self.advance(id)?;
        let told = format!("the document or its files differ from what was approved{place}; submit a new revision");
        Err(Stop::Refuse(Code::FingerprintChanged.because(told)))
    }
}

impl Command for ExtendLease {
    type Reply = Permit;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Permit> {
        let (attempt, id) = (self.attempt, tx.own_attempt(self.attempt)?.0);
        let request = tx.request(id)?.1;
        if request.state != State::Executing || request.running_attempt().is_none_or(|running| running.id != attempt) {
            return Err(Code::LeaseNotHeld.because("this attempt's lease has ended; report what became of it").into());
        }
        let lease_until = tx.lease_end(request)?;
        tx.note(id, AuditEvent::LeaseExtended { attempt, lease_until });
        tx.advance(id)?;
        Ok(Permit { attempt, lease_until, request: tx.view(id)? })
    }
}
