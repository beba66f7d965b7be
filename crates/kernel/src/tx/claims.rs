//! The keys that only one command can ever take.

use super::Tx;
use crate::{Claim, ClaimKey, Decided, Need};

impl Tx<'_> {
    pub(crate) fn claimed(&self, key: ClaimKey) -> Decided<Option<&[u8]>> {
        let known = self.own_claims.get(&key).or_else(|| self.facts.claims.get(&key));
        Ok(known.ok_or_else(|| Need::Claims(vec![key]))?.as_deref())
    }

    /// Asks for many at once.
    pub(crate) fn load_claims(&self, keys: impl Iterator<Item = ClaimKey>) -> Decided<()> {
        let missing: Vec<_> = keys.filter(|&key| self.claimed(key).is_err()).collect();
        if missing.is_empty() { Ok(()) } else { Err(Need::Claims(missing).into()) }
    }

    /// For a key that the command goes on to take, and that may differ from run to run, as one made of a new
    /// instance's id does. If it was taken after all, the commit fails, and the next run is told.
    pub(crate) fn presume_unclaimed(&mut self, key: ClaimKey) {
        if self.claimed(key).is_err() {
            self.own_claims.insert(key, None);
        }
    }

    /// Gives up a key that this very command has taken, and says whether it had.
    pub(crate) fn unclaim(&mut self, key: ClaimKey) -> bool {
        let was_own = self.change.claims.extract_if(.., |claim| claim.key == key).count() > 0;
        if was_own {
            self.own_claims.insert(key, None);
        }
        was_own
    }

    pub(crate) fn claim(&mut self, claim: Claim) {
        self.own_claims.insert(claim.key, Some(claim.value.clone()));
        self.change.claims.push(claim);
    }
}
