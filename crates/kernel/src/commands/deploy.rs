//! Deploying files as new versions of their definitions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use paraf_expr::{Name, Time};
use paraf_model::approval::Approval;
use paraf_model::{Diagnostic, Graph};
use serde::{Deserialize, Serialize};

use super::controls::suspend_start_timers;
use super::{Bulk, Control, CreateBatch, Resource, resource, versions};
use crate::access::Permission;
use crate::audit::AuditEvent;
use crate::catalog::{Catalog, Controls, DefinitionInfo, Deployment, Entry, Family, Release, Series, Standing, Status};
use crate::chain::Digest;
use crate::process::starts;
use crate::{Code, Command, Decided, EarlierFiles, Error, Record, RootId, Tx, limits};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Deploy {
    /// Defaults to the caller's own.
    pub tenant: Option<Name>,
    pub name: Option<Name>,
    pub source: Option<Name>,
    /// Keeps approval definitions from applying until they are published.
    pub draft: bool,
    pub duplicates: Duplicates,
    /// Its processes are suspended until then.
    pub activation: Option<Time>,
    pub resources: Vec<Resource>,
}

/// What becomes of files that are as they were last deployed under the same name. Where none is left, the reply is
/// the earlier deployment, without definitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub enum Duplicates {
    #[default]
    Deploy,
    SkipUnlessAnyChanged,
    Skip,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Deployed {
    pub deployment: Deployment,
    pub definitions: Vec<DefinitionInfo>,
    /// Those of them that wait to be published.
    pub drafts: Vec<RootId>,
    pub warnings: Vec<Diagnostic>,
}

impl Command for Deploy {
    type Reply = Deployed;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Deployed> {
        tx.access.require(Permission::Administer)?;
        let warnings = self.check()?;
        let catalog = tx.catalog(&tx.access.tenant(self.tenant.as_ref())?)?;
        let unchanged = self.unchanged(tx, catalog)?;
        let earlier = unchanged.values().max_by_key(|deployment| deployment.id);
        if let Some(&deployment) = earlier.filter(|_| unchanged.len() == self.resources.len()) {
            let deployment = deployment.clone();
            return Ok(Deployed { deployment, definitions: Vec::new(), drafts: Vec::new(), warnings });
        }
        let mut rest = self.clone();
        rest.resources.retain(|it| self.duplicates != Duplicates::Skip || !unchanged.contains_key(&it.name));
        rest.deploy(tx, catalog, warnings)
    }
}

impl Deploy {
    fn deploy(&self, tx: &mut Tx<'_>, catalog: &Catalog, warnings: Vec<Diagnostic>) -> Decided<Deployed> {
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
        if let Some(activation) = self.activation.filter(|&time| time > tx.now) {
            suspend_until(tx, catalog, &definitions, activation)?;
        }
        Ok(Deployed { deployment, definitions, drafts, warnings })
    }

    /// By name, each with the deployment that has it. A file counts as changed if one of its definitions was deleted.
    fn unchanged<'a>(&self, tx: &Tx<'a>, catalog: &Catalog) -> Decided<BTreeMap<Name, &'a Deployment>> {
        let Some(name) = self.name.clone().filter(|_| self.duplicates != Duplicates::Deploy) else {
            return Ok(BTreeMap::new());
        };
        let earlier = tx.earlier_files(EarlierFiles {
            tenant: catalog.tenant.clone(),
            deployment: name,
            source: self.source.clone(),
            files: self.resources.iter().map(|resource| resource.name.clone()).collect(),
        })?;
        let unchanged = self.resources.iter().filter_map(|resource| {
            let (deployment, digest) = earlier.get(&resource.name)?;
            let is_deployed = |graph: &Arc<Graph>| {
                let series = catalog.series(Family::of(graph), &graph.key);
                series.is_some_and(|series| series.releases.iter().any(|release| release.deployment == deployment.id))
            };
            let is_same = *digest == Digest::of(&resource.content) && resource.graphs().iter().all(is_deployed);
            is_same.then(|| (resource.name.clone(), deployment))
        });
        Ok(unchanged.collect())
    }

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

/// A batch that waits for that time activates them.
fn suspend_until(tx: &mut Tx<'_>, catalog: &Catalog, definitions: &[DefinitionInfo], time: Time) -> Decided<()> {
    let mut targets = Vec::new();
    for info in definitions.iter().filter(|info| info.family == Family::Process) {
        suspend_start_timers(tx, info.id, true)?;
        tx.put(catalog, Entry::Controls(Controls { definition: info.id, suspended: true, ..Controls::default() }))?;
        targets.push(info.id.with(0));
    }
    if !targets.is_empty() {
        let action = Bulk::Control { change: Control::Suspend(false), running: false };
        CreateBatch { action, targets, chosen_by: String::new(), per_second: None, not_before: Some(time) }
            .create(tx)?;
    }
    Ok(())
}
