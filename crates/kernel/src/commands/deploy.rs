//! Deploying files as new versions of their definitions, and deleting deployments.

use std::collections::BTreeSet;
use std::sync::Arc;

use paraf_expr::Name;
use paraf_model::approval::Approval;
use paraf_model::{Diagnostic, Graph};
use serde::{Deserialize, Serialize};

use super::{Resource, resource, versions};
use crate::access::Permission;
use crate::audit::AuditEvent;
use crate::catalog::{Catalog, DefinitionInfo, Deployment, Entry, Family, Release, Series, Standing, Status};
use crate::process::starts;
use crate::{Code, Command, Decided, Error, Record, RootId, Tx, limits};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Deploy {
    /// Defaults to the caller's own.
    pub tenant: Option<Name>,
    pub name: Option<Name>,
    pub source: Option<Name>,
    /// Keeps approval definitions from applying until they are published.
    pub draft: bool,
    pub resources: Vec<Resource>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Deployed {
    pub deployment: Deployment,
    pub definitions: Vec<DefinitionInfo>,
    /// Those of them that wait to be published.
    pub drafts: Vec<RootId>,
    pub warnings: Vec<Diagnostic>,
}

/// Takes a deployment's definitions out of use. Their instances are the engine's to check or erase.
pub struct RetireDeployment {
    pub tenant: Name,
    pub deployment: RootId,
}

/// Removes a retired deployment's files, once no history refers to them.
pub struct DropFiles {
    pub deployment: RootId,
    pub definitions: Vec<RootId>,
}

impl Command for Deploy {
    type Reply = Deployed;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Deployed> {
        tx.access.require(Permission::Administer)?;
        let warnings = self.check()?;
        let catalog = tx.catalog(&tx.access.tenant(self.tenant.as_ref())?)?;
        let replaced = self.graphs().filter_map(|(_, graph)| catalog.latest(Family::of(graph), &graph.key));
        let replaced: Vec<RootId> = replaced.map(|release| release.definition).collect();
        tx.load(&replaced)?;
        tx.amend(catalog)?;
        replaced.iter().try_for_each(|&definition| starts::disarm(tx, definition))?;

        let deployment = Deployment {
            id: tx.new_id(),
            tenant: catalog.tenant.clone(),
            name: self.name.clone(),
            source: self.source.clone(),
            author: tx.access.user().map(|user| user.id.clone()),
            at: tx.now,
        };
        let (mut definitions, mut drafts, mut published) = (Vec::new(), Vec::new(), Vec::new());
        for (resource, graph) in self.graphs() {
            let (info, series) = self.release(tx, catalog, deployment.id, (resource, graph))?;
            starts::arm(tx, &info, graph, &replaced)?;
            let status = series.standings().next().map(|(_, standing)| standing.status());
            drafts.extend((status == Some(Status::Draft)).then_some(info.id));
            published.extend((status == Some(Status::Published)).then_some(series));
            definitions.push(info);
        }
        catalog.check_remits(&published, tx.now)?;
        for Resource { name, content, .. } in &self.resources {
            tx.record(Record::Resource { deployment: deployment.id, name: name.clone(), content: content.clone() });
        }
        tx.record(Record::Deployment(deployment.clone()));
        Ok(Deployed { deployment, definitions, drafts, warnings })
    }
}

impl Deploy {
    /// A draft's DMN files serve its rules alone, and change no decision that processes use.
    fn graphs(&self) -> impl Iterator<Item = (&Resource, &Graph)> {
        let all =
            self.resources.iter().flat_map(|resource| resource.graphs().iter().map(move |graph| (resource, &**graph)));
        all.filter(|(_, graph)| !self.draft || graph.approval.is_some())
    }

    /// Gives the warnings.
    fn check(&self) -> Result<Vec<Diagnostic>, Error> {
        for text in [&self.name, &self.source].into_iter().flatten() {
            limits::at_most("a deployment's name or source", text, limits::NAME)?;
        }
        if self.resources.is_empty() {
            return Err(Code::InvalidRequest.because("a deployment needs at least one file"));
        }
        let (mut files, mut keys) = (BTreeSet::new(), BTreeSet::new());
        for Resource { name, .. } in &self.resources {
            limits::name("a file's name", name)?;
            if !files.insert(name) {
                return Err(Code::InvalidRequest.because(format!("two files are named '{name}'")));
            }
        }
        let warnings = resource::warnings(&self.resources)?;
        if let Some((resource, graph)) = self.graphs().find(|(_, graph)| !keys.insert((Family::of(graph), &graph.key)))
        {
            let message = format!("{}: the deployment defines '{}' twice", resource.name, graph.key);
            return Err(Code::InvalidDefinition.because(message));
        }
        let is_process = |graph: &&Arc<Graph>| Family::of(graph) == Family::Process;
        if let Some(process) = self.resources.iter().flat_map(Resource::graphs).find(is_process).filter(|_| self.draft)
        {
            let message = format!("only approval definitions have drafts, and '{}' is a process", process.key);
            return Err(Code::InvalidRequest.because(message));
        }
        if self.draft && self.graphs().next().is_none() {
            return Err(Code::InvalidRequest.because("a draft needs an approval definition"));
        }
        Ok(warnings)
    }

    /// Where a new version of an approval definition begins.
    fn standing(&self, tx: &Tx<'_>, catalog: &Catalog, approval: &Approval) -> Box<Standing> {
        let (authored, is_draft) = (versions::act(tx, catalog), self.draft || catalog.settings.second_person_publishes);
        Box::new(Standing {
            remit: approval.remit.in_zone(tx.zone),
            published: (!is_draft).then(|| authored.clone()),
            authored,
            retirement_asked: None,
            retired: None,
            releases_units: false,
        })
    }

    fn release(
        &self,
        tx: &mut Tx<'_>,
        catalog: &Catalog,
        deployment: RootId,
        (resource, graph): (&Resource, &Graph),
    ) -> Decided<(DefinitionInfo, Series)> {
        let (family, key) = (Family::of(graph), graph.key.clone());
        let mut releases = catalog.series(family, &key).map(|series| series.releases.clone()).unwrap_or_default();
        let info = DefinitionInfo {
            id: tx.new_id(),
            tenant: catalog.tenant.clone(),
            family,
            key: key.clone(),
            version: releases.last().map_or(1, |latest| latest.version + 1),
            name: graph.name.clone(),
            deployment,
            resource: resource.name.clone(),
            checksum: resource.checksum(),
        };
        // Also where it has no start event to arm, so that no other root can have its id.
        tx.create(info.id, info.tenant.clone());
        let standing = graph.approval.as_ref().map(|approval| self.standing(tx, catalog, approval));
        releases.push(Release { version: info.version, definition: info.id, deployment, standing });
        let (series, definition) = (Series { family, key, releases }, Box::new(info.clone()));
        let event = match series.standings().next().map(|(_, standing)| standing.status()) {
            Some(Status::Draft) => AuditEvent::DefinitionDrafted { definition },
            Some(_) => versions::publication(catalog, &series, definition, tx.now)?,
            None => AuditEvent::DefinitionPublished { definition },
        };
        tx.put(catalog, Entry::Series(series.clone()))?;
        tx.record(Record::Definition(info.clone()));
        tx.audit(catalog.root, None, event);
        Ok((info, series))
    }
}

impl RetireDeployment {
    pub fn refusal() -> Error {
        Code::Governed.because("an approval definition is evidence, and is never deleted")
    }

    /// Not a command of its own: no fact says whose a deployment is, so the engine must first find it in `tenant`.
    pub fn apply(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require(Permission::Administer)?;
        let catalog = tx.catalog(&tx.access.tenant(Some(&self.tenant))?)?;
        tx.amend(catalog)?;
        let retired = |release: &Release| release.deployment == self.deployment;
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
        tx.load(&[&disarmed[..], &restored[..]].concat())?;
        disarmed.iter().try_for_each(|&definition| starts::disarm(tx, definition))?;
        for previous in restored {
            let previous = tx.definition(previous)?;
            starts::arm(tx, &previous.info, &previous.graph, &disarmed)?;
        }
        tx.record(Record::DeploymentRetired(self.deployment));
        tx.audit(catalog.root, None, AuditEvent::DeploymentDeleted { deployment: self.deployment });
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
