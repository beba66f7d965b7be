//! Taking deployments and process definitions out of use. Their instances are the engine's to check or erase.

use paraf_expr::Name;

use crate::access::Permission;
use crate::audit::AuditEvent;
use crate::catalog::{Entry, Family, Release, Series};
use crate::process::starts;
use crate::{Code, Command, Decided, Error, Record, RootId, Tx};

#[derive(Clone)]
pub struct Retirement {
    pub tenant: Name,
    /// Without one, the definitions go and their deployments stay.
    pub deployment: Option<RootId>,
    pub definitions: Vec<RootId>,
}

/// Removes a retired deployment's files, once no history refers to them.
pub struct DropFiles {
    pub deployment: RootId,
    pub definitions: Vec<RootId>,
}

impl Retirement {
    pub fn refusal() -> Error {
        Code::Governed.because("an approval definition is evidence, and is never deleted")
    }

    /// Not a command of its own: no fact says whose a deployment is, so the engine must first find it in `tenant`.
    pub fn apply(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require(Permission::Administer)?;
        let catalog = tx.catalog(&tx.access.tenant(Some(&self.tenant))?)?;
        tx.load(&self.definitions)?;
        tx.amend(catalog)?;
        let retired = |release: &Release| self.definitions.contains(&release.definition);
        let (mut disarmed, mut restored) = (Vec::new(), Vec::new());
        for series in catalog.series.values().filter(|series| series.releases.iter().any(retired)) {
            if series.family == Family::Approval {
                return Err(Self::refusal().into());
            }
            let releases: Vec<_> = series.releases.iter().filter(|release| !retired(release)).cloned().collect();
            if let Some(latest) = series.releases.last().filter(|latest| retired(latest)) {
                disarmed.push(latest.definition);
                restored.extend(releases.last().map(|previous| previous.definition));
            }
            tx.put(catalog, Entry::Series(Series { releases, ..(**series).clone() }))?;
        }
        tx.load(&restored)?;
        disarmed.iter().try_for_each(|&definition| starts::disarm(tx, definition))?;
        for previous in restored {
            let previous = tx.definition(previous)?;
            starts::arm(tx, &previous.info, &previous.graph, &disarmed)?;
            if tx.controls(previous)?.is_some_and(|controls| controls.suspended) {
                super::controls::suspend_start_timers(tx, previous.info.id, true)?;
            }
        }
        if let Some(deployment) = self.deployment {
            tx.record(Record::DeploymentRetired(deployment));
            tx.audit(catalog.root, None, AuditEvent::DeploymentDeleted { deployment });
            return tx.log("Deployment", "Delete", deployment.with(0), Vec::new()).map(drop);
        }
        for &definition in &self.definitions {
            tx.record(Record::DefinitionDeleted(tx.definition(definition)?.info.clone()));
            tx.audit(catalog.root, None, AuditEvent::DefinitionDeleted { definition });
            tx.log("ProcessDefinition", "Delete", definition.with(0), Vec::new())?;
        }
        Ok(())
    }
}

impl Command for DropFiles {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require_system()?;
        tx.load(&self.definitions)?;
        for &definition in &self.definitions {
            if tx.find(definition)?.is_some() {
                tx.erase(definition)?;
            }
        }
        tx.record(Record::FilesDropped { deployment: self.deployment, definitions: self.definitions.clone() });
        Ok(())
    }
}
