//! Withdrawing requests, and keeping them in step with the directory.

use serde::Serialize;

use crate::access::Permission;
use crate::approval::RequestView;
use crate::audit::AuditEvent;
use crate::{Code, Command, Decided, Id, Tx};

#[derive(Clone, Debug, Serialize)]
pub struct CancelRequest {
    pub request: Id,
    pub reason: Option<String>,
}

/// Works out an open approval task's candidates, claim and block again. It records only what has changed.
pub struct Reassess {
    pub task: Id,
}

impl Command for CancelRequest {
    type Reply = RequestView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        let (document, request) = tx.request(self.request)?;
        let user = tx.access.signed_in()?;
        let is_maker = user.active && document.is_maker(&user.id);
        if !is_maker && !tx.access.may_in(Permission::CancelRequests, request.submission.unit.as_deref()) {
            return Err(Code::NotPermitted
                .because("only a document's makers and operators may cancel its request")
                .into());
        }
        if request.n != document.latest().n {
            return Err(Code::StaleRevision.because("that is not the document's latest revision").into());
        }
        let reason = super::required_reason(self.reason.as_deref())?;
        let comment = tx.seal(self.request.root, reason.as_bytes(), true);
        tx.withdraw(self.request, AuditEvent::RequestCancelled { comment })?;
        tx.view(self.request)
    }
}

impl Command for Reassess {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require_system()?;
        tx.reassess(self.task)
    }
}
