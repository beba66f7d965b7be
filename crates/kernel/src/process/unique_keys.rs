//! Business keys that a process requires to be unique. Only instances that nobody called count.

use paraf_expr::Name;
use paraf_model::UniqueKeys;

use crate::catalog::Definition;
use crate::{Claim, ClaimKey, Code, Decided, Id, Record, Tx, decode, encode};

impl Tx<'_> {
    pub(crate) fn take_business_key(
        &mut self,
        instance: Id,
        definition: &Definition,
        key: Option<&Name>,
    ) -> Decided<()> {
        if definition.graph.unique_keys.is_none() || instance.n != 0 {
            return Ok(());
        }
        let process = &definition.info.key;
        let key = key.ok_or_else(|| Code::InvalidRequest.because(format!("'{process}' needs a business key")))?;
        let claim = self.key_claim(instance, definition, key);
        match self.claimed(claim)?.map(decode::<Id>).transpose()? {
            Some(holder) if holder == instance => {}
            Some(holder) => {
                let taken = format!("the instance {holder} of '{process}' has the business key '{key}'");
                return Err(Code::AlreadyExists.because(taken).into());
            }
            None => {
                let tenant = self.root(instance.root).tenant.clone();
                self.claim(Claim { key: claim, tenant, value: encode(&instance), expires: None });
            }
        }
        Ok(())
    }

    /// For a running instance that is about to end, or to get another key or definition.
    pub(crate) fn release_business_key(&mut self, id: Id) -> Decided<()> {
        let Some(instance) = self.root(id.root).runtime.instances.get(&id.n).filter(|_| id.n == 0) else {
            return Ok(());
        };
        let definition = self.definition(instance.definition)?;
        let held = instance.business_key.as_ref().filter(|_| definition.graph.unique_keys == Some(UniqueKeys::Running));
        if let Some(claim) = held.map(|key| self.key_claim(id, definition, key))
            && self.claimed(claim)? == Some(&encode(&id))
            && !self.unclaim(claim)
        {
            self.record(Record::ClaimReleased(claim));
        }
        Ok(())
    }

    /// For an instance that is about to be migrated. The versions of a process share their keys.
    pub(crate) fn move_business_key(&mut self, id: Id, target: &Definition) -> Decided<()> {
        let instance = self.root(id.root).runtime.instances[&id.n].clone();
        if self.definition(instance.definition)?.info.key != target.info.key || target.graph.unique_keys.is_none() {
            self.release_business_key(id)?;
        }
        self.take_business_key(id, target, instance.business_key.as_ref())
    }

    fn key_claim(&self, instance: Id, definition: &Definition, key: &str) -> ClaimKey {
        ClaimKey::of(&["business key", &self.root(instance.root).tenant, &definition.info.key, key])
    }
}
