//! Parts of a command that run under other terms than the rest.

use super::Tx;
use crate::access::{Access, Caller};
use crate::{Decided, Stop};

impl Tx<'_> {
    /// Runs `part` with another's permissions and directory. The record still names the real caller as its actor.
    pub(crate) fn acting_as<T>(&mut self, caller: &Caller, part: impl FnOnce(&mut Self) -> Decided<T>) -> Decided<T> {
        let own = std::mem::replace(&mut self.access, Access::of(caller, self.facts, self.now)?);
        let outcome = part(self);
        self.access = own;
        outcome
    }

    /// Runs `part`, and takes back all that it did if it fails. This copies the roots that have changed so far.
    pub(crate) fn attempt<T>(&mut self, part: impl FnOnce(&mut Self) -> Decided<T>) -> Decided<T> {
        let saved = (self.drafts.clone(), self.sealed.clone(), self.transient.clone(), self.backlog.clone());
        let (records, listeners) = (self.change.records.len(), self.new_listeners.clone());
        let claims = (self.change.claims.clone(), self.own_claims.clone());
        let outcome = part(self);
        if matches!(outcome, Err(Stop::Fail(_))) {
            (self.drafts, self.sealed, self.transient, self.backlog) = saved;
            self.new_listeners = listeners;
            self.change.records.truncate(records);
            (self.change.claims, self.own_claims) = claims;
            // The numbers of parts will be used again.
            self.decoded.get_mut().clear();
            self.contents.get_mut().clear();
        }
        outcome
    }
}
