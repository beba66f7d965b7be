//! What operators do to processes. A command's entries are an audit chain of their own, which outlives the instance.

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use crate::audit::AuditEvent;
use crate::{Decided, Id, RootId, Tx};

/// The words for `entity` and `kind` are Camunda's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Logged {
    pub entity: Name,
    pub kind: Name,
    /// The instance, task, job, batch or definition.
    pub target: Id,
    pub instance: Option<Id>,
    pub definition: Option<RootId>,
    /// They can never be erased, so they hold no variable's value and nothing that people wrote.
    pub changes: Vec<PropertyChange>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PropertyChange {
    pub property: Name,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl PropertyChange {
    pub fn to(property: &str, after: impl ToString) -> Self {
        Self { property: property.into(), before: None, after: Some(after.to_string()) }
    }

    pub fn from(self, before: Option<impl ToString>) -> Self {
        Self { before: before.map(|before| before.to_string()), ..self }
    }
}

impl Tx<'_> {
    /// Call it while `target` still runs. What the engine does by itself, and each retry of a batch, is left out.
    pub(crate) fn log(
        &mut self,
        entity: &str,
        kind: &str,
        target: Id,
        changes: Vec<PropertyChange>,
    ) -> Decided<Option<RootId>> {
        self.log_in(None, entity, kind, target, changes)
    }

    /// The same, where the target may be no root, and so not say whose it is.
    pub(crate) fn log_in(
        &mut self,
        tenant: Option<&Name>,
        entity: &str,
        kind: &str,
        target: Id,
        changes: Vec<PropertyChange>,
    ) -> Decided<Option<RootId>> {
        if self.access.is_system() || self.unlogged {
            return Ok(None);
        }
        let root = self.reach(target)?;
        let instance = root.and_then(|root| root.runtime.instance_of(target.n)).map(|(n, _)| target.root.with(n));
        let tenant = root.map(|root| &root.tenant).or(tenant).unwrap_or(&self.access.home.tenant).clone();
        let definition = self.definition_at(target)?.map(|definition| definition.info.id);
        let log = self.backlog.logs.get(&tenant).copied().unwrap_or_else(|| {
            let log = self.new_id();
            self.create(log, tenant.clone());
            self.backlog.logs.insert(tenant, log);
            log
        });
        let operation =
            Box::new(Logged { entity: entity.into(), kind: kind.into(), target, instance, definition, changes });
        self.audit(log, None, AuditEvent::OperationLogged { operation });
        Ok(Some(log))
    }

    /// Adds what somebody wrote about an operation. None takes it back.
    pub(crate) fn annotate(&mut self, log: RootId, text: Option<&str>) -> Decided<()> {
        let comment = self.optional_comment(log.with(0), text)?;
        self.audit(log, None, AuditEvent::OperationAnnotated { comment });
        Ok(())
    }
}
