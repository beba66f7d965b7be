//! Modifying, migrating and restarting process instances.

mod migrate;
mod restart;

use serde::{Deserialize, Serialize};

pub use migrate::{CheckMigration, MigrationPlan, PlanMigration};
pub use restart::{Restart, StartProcessAt};

use crate::access::Right;
use crate::process::{At, Instruction, Run, Skip};
use crate::{Code, Decided, Error, Id, RootId, Tx, limits};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Rewiring {
    Modify(Modification),
    Migrate(MigrationPlan, Skip),
    Restart(Restart),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Modification {
    /// Where present, an instance of another definition is refused.
    pub definition: Option<RootId>,
    pub instructions: Vec<Instruction>,
    pub skip: Skip,
    /// For the operation log.
    pub annotation: Option<String>,
}

impl Rewiring {
    /// Camunda's name for a batch of it.
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Modify(_) => "instance-modification",
            Self::Migrate(..) => "instance-migration",
            Self::Restart(_) => "instance-restart",
        }
    }

    /// Whether its targets have ended.
    pub(super) fn is_for_ended(&self) -> bool {
        matches!(self, Self::Restart(_))
    }

    pub(super) fn apply(&self, tx: &mut Tx<'_>, instance: Id) -> Decided<()> {
        match self {
            Self::Modify(modification) => modification.apply(tx, instance),
            Self::Migrate(plan, skip) => plan.apply(tx, instance, *skip),
            Self::Restart(restart) => restart.apply(tx, instance),
        }
    }
}

impl Modification {
    fn apply(&self, tx: &mut Tx<'_>, instance: Id) -> Decided<()> {
        let (mut run, at) = tx.operate(instance, self.definition)?;
        require_few(&self.instructions)?;
        run.tx.require_active(instance)?;
        let log = run.tx.log("ProcessInstance", "ModifyProcessInstance", instance, Vec::new())?;
        if let Some((log, text)) = log.zip(self.annotation.as_deref()) {
            run.tx.annotate(log, Some(text))?;
        }
        run.modify(at, &self.instructions, self.skip)
    }
}

impl<'a> Tx<'a> {
    /// Takes up a running instance that the caller may operate.
    fn operate<'t>(&'t mut self, instance: Id, definition: Option<RootId>) -> Decided<(Run<'t, 'a>, At<'a>)> {
        self.require_on(Right::Operate, instance)?;
        let (run, at) = self.resume_process(instance)?;
        if !run.runtime(instance.root).instances.contains_key(&instance.n) {
            return Err(Error::not_found("running instance", instance).into());
        }
        definition.map_or(Ok(()), |expected| require_of(instance, at.definition.info.id, expected))?;
        Ok((run, at))
    }
}

fn require_of(instance: Id, actual: RootId, expected: RootId) -> Result<(), Error> {
    let other = || Code::InvalidRequest.because(format!("the instance {instance} is not of the definition {expected}"));
    if actual == expected { Ok(()) } else { Err(other()) }
}

fn require_few<T>(instructions: &[T]) -> Result<(), Error> {
    let many = || Code::TooLarge.because(format!("a request may have {} instructions", limits::INSTRUCTIONS));
    if instructions.len() <= limits::INSTRUCTIONS { Ok(()) } else { Err(many()) }
}
