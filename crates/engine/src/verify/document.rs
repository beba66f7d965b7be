//! The same checks for one document, on a running server.

use paraf_kernel::access::{Caller, Permission};
use paraf_kernel::commands::ReadRequests;
use paraf_kernel::{Code, Error, Id, RootId};
use paraf_store::Store;

use super::{Anchor, Back, Seals, Tables, Verification, confirmed, root};
use crate::Engine;

impl Engine {
    /// Checks a request's document with all its revisions, and the checkpoints back to this engine's copy.
    pub async fn verify_document(&self, caller: &Caller, request: Id) -> Result<Verification, Error> {
        let view = self.execute(caller, ReadRequests { requests: vec![request] }).await?.pop();
        let unit = view.ok_or_else(|| Error::not_found("request", request))?.submission.unit;
        if !self.with_access(caller, move |access| Ok(access.may_in(Permission::Audit, unit.as_deref()))).await? {
            return Err(Code::NotPermitted.because("only those who may audit a document can verify its record"));
        }
        let anchor = match self.0.sealer.get() {
            Some(sealer) => sealer.anchor().await?,
            None => Anchor::default(),
        };
        Verification::of_root(&self.0.store, &anchor, request.root).await
    }
}

impl Verification {
    /// Checks one root, and the checkpoints back to the anchor's copy.
    pub async fn of_root(store: &Store, anchor: &Anchor, id: RootId) -> Result<Self, Error> {
        let mut verification = Self::default();
        verification.check_checkpoints(store, anchor, Back::ToTheCopy).await?;
        let mut seals = Seals::new(store, verification.checkpoint.clone());
        let sealed = seals.current(id).await?;
        verification.faults.extend(sealed.is_none().then(|| "its seal was altered or removed".to_owned()));
        let found = root::check(&mut Tables::between(store, id, id), id, sealed).await?;
        let mut found = confirmed(store, &mut seals, id, found).await?;
        verification.faults.extend(found.fault.take());
        verification.add(id, found);
        verification.checkpoint = verification.checkpoint.and(seals.checkpoint);
        Ok(verification)
    }
}
