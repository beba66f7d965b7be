//! Deploying files as new versions of their definitions, and deleting deployments.

use std::collections::BTreeSet;
use std::sync::Arc;

use paraf_expr::Name;
use paraf_model::{Diagnostic, Format, Graph};
use serde::{Deserialize, Serialize};

use crate::access::Permission;
use crate::audit::AuditEvent;
use crate::catalog::{Catalog, DefinitionInfo, Deployment, Entry, Family, Release, Series};
use crate::chain::Digest;
use crate::process::starts;
use crate::{Code, Command, Decided, Error, Record, RootId, Tx, limits};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Deploy {
    /// Defaults to the caller's own.
    pub tenant: Option<Name>,
    pub name: Option<Name>,
    pub source: Option<Name>,
    pub resources: Vec<Resource>,
}

/// A file with what it compiles to. It is compiled once, before the command, which may run several times.
#[derive(Clone, Debug, Serialize)]
pub struct Resource {
    name: Name,
    checksum: Digest,
    #[serde(skip)]
    content: Arc<[u8]>,
    #[serde(skip)]
    graphs: Vec<Arc<Graph>>,
    #[serde(skip)]
    diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Deployed {
    pub deployment: Deployment,
    pub definitions: Vec<DefinitionInfo>,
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

impl Resource {
    /// Without a format the file is only stored, as forms and images are.
    pub fn compile(name: Name, content: Arc<[u8]>, format: Option<Format>) -> Self {
        let compiled = format.map(|format| paraf_model::compile(format, &name, &content));
        let (graphs, diagnostics) =
            compiled.map(|compiled| (compiled.graphs, compiled.diagnostics)).unwrap_or_default();
        Self {
            name,
            checksum: Digest::of(&content),
            content,
            graphs: graphs.into_iter().map(Arc::new).collect(),
            diagnostics,
        }
    }

    pub fn checksum(&self) -> Digest {
        self.checksum
    }

    pub fn graphs(&self) -> &[Arc<Graph>] {
        &self.graphs
    }
}

impl Command for Deploy {
    type Reply = Deployed;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Deployed> {
        tx.access.require(Permission::Administer)?;
        let warnings = self.check()?;
        let catalog = tx.catalog(&tx.access.tenant(self.tenant.as_ref())?)?;
        self.check_document_types(catalog)?;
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
        let mut definitions = Vec::new();
        for (resource, graph) in self.graphs() {
            let info = release(tx, catalog, deployment.id, resource, graph)?;
            starts::arm(tx, &info, graph, &replaced)?;
            definitions.push(info);
        }
        for Resource { name, content, .. } in &self.resources {
            tx.record(Record::Resource { deployment: deployment.id, name: name.clone(), content: content.clone() });
        }
        tx.record(Record::Deployment(deployment.clone()));
        Ok(Deployed { deployment, definitions, warnings })
    }
}

impl Deploy {
    fn graphs(&self) -> impl Iterator<Item = (&Resource, &Graph)> {
        self.resources.iter().flat_map(|resource| resource.graphs.iter().map(move |graph| (resource, &**graph)))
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
        let diagnostics: Vec<_> = self.resources.iter().flat_map(|resource| resource.diagnostics.clone()).collect();
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == paraf_model::Severity::Error);
        let errors: Vec<_> = errors.map(ToString::to_string).collect();
        if !errors.is_empty() {
            return Err(Error { diagnostics, ..Code::InvalidDefinition.because(errors.join("\n")) });
        }
        if let Some((resource, graph)) = self.graphs().find(|(_, graph)| !keys.insert((Family::of(graph), &graph.key)))
        {
            let message = format!("{}: the deployment defines '{}' twice", resource.name, graph.key);
            return Err(Code::InvalidDefinition.because(message));
        }
        Ok(diagnostics)
    }

    /// A document type has one definition, so that a submitter cannot pick a laxer one.
    fn check_document_types(&self, catalog: &Catalog) -> Result<(), Error> {
        let new: Vec<_> = self.graphs().filter_map(|(_, graph)| Some((&graph.key, document_type(graph)?))).collect();
        let published =
            catalog.series.values().filter_map(|series| Some((&series.key, series.document_type.as_ref()?)));
        let kept: Vec<_> = published.filter(|(key, _)| new.iter().all(|(replacing, _)| replacing != key)).collect();
        for (key, kind) in &new {
            if let Some((other, _)) = kept.iter().chain(&new).find(|(other, governed)| governed == kind && other != key)
            {
                let message = format!("{key} cannot govern documents of type '{kind}', because {other} does");
                return Err(Code::InvalidDefinition.because(message));
            }
        }
        Ok(())
    }
}

fn document_type(graph: &Graph) -> Option<&Name> {
    graph.approval.as_ref().map(|approval| &approval.document.kind)
}

fn release(
    tx: &mut Tx<'_>,
    catalog: &Catalog,
    deployment: RootId,
    resource: &Resource,
    graph: &Graph,
) -> Decided<DefinitionInfo> {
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
        checksum: resource.checksum,
    };
    // Also where it has no start event to arm, so that no other root can have its id.
    tx.create(info.id, info.tenant.clone());
    releases.push(Release { version: info.version, definition: info.id, deployment });
    tx.put(catalog, Entry::Series(Series { family, key, document_type: document_type(graph).cloned(), releases }))?;
    tx.record(Record::Definition(info.clone()));
    tx.audit(catalog.root, None, AuditEvent::DefinitionPublished { definition: Box::new(info.clone()) });
    Ok(info)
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
