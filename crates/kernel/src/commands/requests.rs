//! Withdrawing requests, and keeping them in step with the directory.

use serde::Serialize;

use crate::access::Permission;
use crate::approval::{Remedy, RequestView, State};
use crate::{Code, Command, Decided, Id, Tx};

#[derive(Clone, Debug, Serialize)]
pub struct CancelRequest {
    pub request: Id,
    /// For an operator who cancels it because it repeats this other request. That is a correction.
    pub duplicate_of: Option<Id>,
    pub reason: Option<String>,
}

/// Brings a document's latest request up to date with the directory. It records only what has changed.
pub struct Reassess {
    /// One of its tasks, or else the request itself.
    pub task: Id,
}

impl Command for CancelRequest {
    type Reply = RequestView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<RequestView> {
        tx.catch_up(self.request.root)?;
        let (document, request) = tx.request(self.request)?;
        let user = tx.access.signed_in()?;
        let is_maker = user.active && document.is_maker(&user.id);
        if !is_maker && !tx.access.may_in(Permission::Correct, request.submission.unit.as_deref()) {
            return Err(Code::NotPermitted
                .because("only a document's makers and operators may cancel its request")
                .into());
        }
        if request.n != document.latest().n {
            return Err(Code::StaleRevision.because("that is not the document's latest revision").into());
        }
        let comment = tx.comment(self.request, self.reason.as_deref())?;
        tx.request(self.request)?.1.state.require_way_to(State::Cancelled)?;
        tx.cancel_request(self.request, comment)?;
        let Some(original) = self.duplicate_of else { return tx.view(self.request) };
        tx.corrector(self.request)?;
        tx.require_sight_of(original)?;
        if original.root == self.request.root {
            return Err(Code::InvalidRequest.because("a request cannot be a duplicate of its own document").into());
        }
        tx.corrected(self.request, Remedy::CancelDuplicate(original), comment)
    }
}

impl Command for Reassess {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require_system()?;
        let latest = tx.document(self.task.root)?.map(|document| self.task.root.with(document.latest().n));
        latest.map_or(Ok(()), |request| tx.advance(request))
    }
}
