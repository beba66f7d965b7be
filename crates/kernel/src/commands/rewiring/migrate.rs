//! Making, checking and carrying out migration plans.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::require_few;
use crate::access::{DEFAULT_TENANT, Right};
use crate::commands::DefinitionRef;
use crate::operation_log::PropertyChange;
use crate::process::{Mapped, Pairing, Skip, Variables};
use crate::{Code, Command, Decided, Error, Id, Reason, RootId, Tx};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MigrationPlan {
    pub source: RootId,
    pub target: RootId,
    pub pairings: Vec<Pairing>,
    /// Set on each instance once it has been migrated.
    pub variables: Variables,
}

/// Pairs the activities that are the same in both definitions.
pub struct PlanMigration {
    pub source: RootId,
    pub target: RootId,
    pub update_triggers: bool,
}

/// Replies with the faults of each pairing. Whether the plan fits an instance shows only when that is migrated.
pub struct CheckMigration(pub MigrationPlan);

impl<'a> Tx<'a> {
    fn mapped(&self, source: RootId, target: RootId, pairings: &[Pairing]) -> Decided<Mapped<'a>> {
        self.access.bounds(Right::Operate)?;
        require_few(pairings)?;
        let operated = |id| -> Decided<_> {
            let definition = self.process(&DefinitionRef::Id(id))?;
            self.access.require_on(Right::Operate, &definition.info.key)?;
            Ok(definition)
        };
        Ok(Mapped::new(operated(source)?, operated(target)?, pairings.to_vec()))
    }

    /// Once for all the instances that a command migrates.
    fn checked(&mut self, plan: &MigrationPlan) -> Decided<Rc<Mapped<'a>>> {
        let is_same = |known: &Rc<Mapped<'a>>| {
            (known.source.info.id, known.target.info.id, &known.pairings) == (plan.source, plan.target, &plan.pairings)
        };
        if let Some(known) = self.migration.clone().filter(is_same) {
            return Ok(known);
        }
        let plan = self.mapped(plan.source, plan.target, &plan.pairings)?;
        Error::from_reasons(plan.pairings.iter().flat_map(|pairing| plan.faults(pairing)).collect())
            .map_or(Ok(()), Err)?;
        Ok(self.migration.insert(Rc::new(plan)).clone())
    }
}

impl Command for PlanMigration {
    type Reply = Vec<Pairing>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<Pairing>> {
        let empty = tx.mapped(self.source, self.target, &[])?;
        Ok(Mapped::generate(empty.source, empty.target, self.update_triggers).pairings)
    }
}

impl Command for CheckMigration {
    type Reply = Vec<Vec<Reason>>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Self::Reply> {
        let plan = tx.mapped(self.0.source, self.0.target, &self.0.pairings)?;
        Ok(plan.pairings.iter().map(|pairing| plan.faults(pairing)).collect())
    }
}

impl MigrationPlan {
    pub(super) fn apply(&self, tx: &mut Tx<'_>, instance: Id, skip: Skip) -> Decided<()> {
        let plan = tx.checked(self)?;
        let (mut run, at) = tx.operate(instance, Some(self.source))?;
        let (source, target) = (&plan.source.info, &plan.target.info);
        if target.tenant != DEFAULT_TENANT && target.tenant != run.tx.root(instance.root).tenant {
            return Err(Code::InvalidRequest
                .because(format!("the target is of another tenant than {instance}"))
                .into());
        }
        let change = PropertyChange::to("processDefinitionId", target.long_id()).from(Some(source.long_id()));
        run.tx.log("ProcessInstance", "Migrate", instance, vec![change])?;
        let migrated = run.migrate(at, &plan, skip)?;
        run.set_all(migrated, &self.variables)?;
        run.settle()
    }
}
