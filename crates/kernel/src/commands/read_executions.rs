//! Reads for executors, proposers and operators: what may be begun, what became of it, and what waits.

use serde_json::Value;

use super::read_requests::preload;
use crate::access::Permission;
use crate::approval::{Attempt, Finding, Measure, RequestView, Waiting};
use crate::{Command, Decided, Id, Tx};

/// Those of the nominated requests that are offered to the caller now.
pub struct ReadOffers {
    pub requests: Vec<Id>,
}

pub struct ReadAttempts {
    pub request: Id,
}

pub struct AttemptView {
    pub attempt: Attempt,
    pub report: Said,
    pub check: Said,
}

/// What came with a finding.
pub struct Said {
    pub reason: Option<String>,
    /// Masked as the document is.
    pub result: Option<Value>,
}

/// Those of the nominated requests that wait and that the caller may audit.
pub struct ReadOperations {
    pub requests: Vec<Id>,
}

pub struct Operation {
    pub request: RequestView,
    pub waiting: Waiting,
    pub measures: Vec<Measure>,
}

impl Command for ReadOffers {
    type Reply = Vec<Id>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<Id>> {
        preload(tx, &self.requests)?;
        let (user, mut offered) = (tx.access.signed_in()?, Vec::new());
        for &id in &self.requests {
            let request = tx.document(id.root)?.and_then(|document| document.request(id.n));
            let ready = request.filter(|it| it.dispatch().is_some_and(|it| !it.by_engine) && !it.has_run_out(tx.now));
            if ready.map_or(Ok(false), |request| tx.may_execute(id.root, request, user))? {
                offered.push(id);
            }
        }
        Ok(offered)
    }
}

impl Command for ReadAttempts {
    type Reply = Vec<AttemptView>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<AttemptView>> {
        tx.require_sight_of(self.request)?;
        let (root, request) = (self.request.root, tx.request(self.request)?.1);
        let findings =
            request.execution.attempts.iter().flat_map(|attempt| attempt.report.iter().chain(&attempt.check));
        let parts = findings.flat_map(|finding| finding.comment.into_iter().chain(finding.result));
        tx.load_parts(parts.filter(|part| !tx.is_erased(root, part)).map(|part| (root, part)))?;
        let said = |finding: Option<&Finding>| -> Decided<Said> {
            let result = finding.and_then(|finding| finding.result).filter(|result| !tx.is_erased(root, result));
            Ok(Said {
                reason: tx.text_of(root, finding.and_then(|finding| finding.comment))?,
                result: result.map(|result| tx.masked(root, request, tx.unseal_json(root, &result)?)).transpose()?,
            })
        };
        let view = |it: &Attempt| {
            Ok(AttemptView { attempt: it.clone(), report: said(it.report.as_ref())?, check: said(it.check.as_ref())? })
        };
        request.execution.attempts.iter().map(view).collect()
    }
}

impl Command for ReadOperations {
    type Reply = Vec<Operation>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<Operation>> {
        tx.load(&self.requests.iter().map(|id| id.root).collect::<Vec<_>>())?;
        let mut operations = Vec::new();
        for &id in &self.requests {
            let request = tx.request(id)?.1;
            let waiting = request.waiting(&tx.root(id.root).cases);
            if let Some(waiting) =
                waiting.filter(|_| tx.access.may_in(Permission::Audit, request.submission.unit.as_deref()))
            {
                operations.push(Operation {
                    request: tx.view(id)?,
                    measures: request.measures(id.root, &waiting),
                    waiting,
                });
            }
        }
        Ok(operations)
    }
}
