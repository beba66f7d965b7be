//! Compiling files for deployment, and loading definitions again.

use std::collections::BTreeMap;
use std::sync::Arc;

use paraf_expr::Name;
use paraf_kernel::access::{Caller, Permission};
use paraf_kernel::catalog::{Definition, DefinitionInfo, Deployment, Family};
use paraf_kernel::chain::Digest;
use paraf_kernel::commands::{Deploy, Deployed, File, Resource};
use paraf_kernel::{Code, EarlierFiles, Error, RootId};
use paraf_model::{Graph, Source};
use paraf_store::rows::{DefinitionRow, DeploymentRow, ResourceRow};
use paraf_store::{Condition, Query};

use crate::engine::compute;
use crate::{Engine, Replied, definition_files};

impl Engine {
    /// Compiles the files, adds them to `deploy` and runs it, under an idempotency key if there is one.
    pub async fn deploy(
        &self,
        caller: &Caller,
        key: Option<&str>,
        mut deploy: Deploy,
        files: Vec<File>,
    ) -> Result<Replied<Deployed>, Error> {
        // The command checks this too. Compiling is only spared for those who may not deploy.
        self.authorize(caller, Permission::Administer).await?;
        deploy.resources.extend(compute(move || Resource::compile_all(&files)).await?);
        deploy.resources.iter().for_each(|resource| self.keep_graphs(resource));
        self.execute_once(caller, key, deploy).await
    }

    pub(crate) async fn earlier_files(
        &self,
        EarlierFiles { tenant, deployment, source, files }: EarlierFiles,
    ) -> Result<BTreeMap<Name, (Deployment, Digest)>, Error> {
        let sources =
            source.map(|it| DeploymentRow::source().is(it)).into_iter().chain([DeploymentRow::source().is_null()]);
        let namesakes = DeploymentRow::name().is(deployment).and(DeploymentRow::tenant().is(tenant));
        let namesakes = namesakes.and(Condition::any(sources.collect()));
        let (store, mut found) = (&self.0.store, BTreeMap::new());
        for name in files {
            let among = ResourceRow::deployment().found_in(DeploymentRow::id(), namesakes.clone());
            let latest =
                Query::of(among).and(ResourceRow::name().is(name)).order_by(ResourceRow::deployment().descending());
            let Some(file) = store.select(latest.take(1)).await?.pop() else { continue };
            let holder = store.select(Query::of(DeploymentRow::id().is(file.deployment))).await?.pop();
            found.extend(holder.map(|holder| (file.name, (holder.into(), Digest::of(&file.content)))));
        }
        Ok(found)
    }

    /// The text of a definition's file, for a definition that the caller has been shown.
    pub async fn source(&self, definition: &Definition) -> Result<String, Error> {
        let files = definition_files::read(&self.0.store, &definition.info).await?;
        text_of(files.first().ok_or_else(|| Error::not_found("file", &definition.info.resource))?)
    }

    /// The names and texts of a definition's file, and of the tables that its rules name.
    pub async fn sources(&self, caller: &Caller, id: RootId) -> Result<Vec<(Name, String)>, Error> {
        let found = self.list(caller, Query::of(DefinitionRow::id().is(id))).await?.pop();
        let (row, _) = found.ok_or_else(|| Error::not_found("definition", id))?;
        let files = definition_files::read(&self.0.store, &row.into()).await?;
        files.iter().map(|file| Ok((file.name.clone(), text_of(file)?))).collect()
    }

    /// Compiled again from its file where it is not cached. It checks nobody's permissions.
    pub(crate) async fn definition(&self, id: RootId) -> Result<Option<Arc<Definition>>, Error> {
        let load = async { self.load_definition(id).await.map_err(Some)?.ok_or(None) };
        match self.0.caches.definitions.get_or_insert_async(&id, load).await {
            Ok(definition) => Ok(Some(definition)),
            Err(error) => error.map_or(Ok(None), Err),
        }
    }

    async fn load_definition(&self, id: RootId) -> Result<Option<Arc<Definition>>, Error> {
        let store = &self.0.store;
        let Some(row) = store.select(Query::of(DefinitionRow::id().is(id))).await?.pop() else { return Ok(None) };
        let info = DefinitionInfo::from(row);
        let is_wanted = |graph: &&Arc<Graph>| graph.key == info.key && Family::of(graph) == info.family;
        let kept = self.0.caches.compiled.get(&info.checksum);
        if let Some(graph) = kept.and_then(|graphs| graphs.iter().find(is_wanted).cloned()) {
            return Ok(Some(Arc::new(Definition { graph, info })));
        }
        let files = definition_files::read(store, &info).await?;
        let compile = move || files.split_first().map(|(own, tables)| Resource::compile(own, tables));
        let Some(resource) = compute(compile).await? else { return Ok(None) };
        self.keep_graphs(&resource);
        let graph = resource.graphs().iter().find(is_wanted).filter(|_| resource.checksum() == info.checksum);
        let altered =
            || Code::Internal.because(format!("the stored file of '{}' is not the one that was deployed", info.key));
        Ok(Some(Arc::new(Definition { graph: graph.ok_or_else(altered)?.clone(), info })))
    }

    /// Spares compiling a file again for its first use, and for each further definition in it.
    fn keep_graphs(&self, resource: &Resource) {
        // An approval definition also depends on the names of the tables beside it.
        if resource.graphs().iter().any(|graph| graph.approval.is_none()) {
            self.0.caches.compiled.insert(resource.checksum(), resource.graphs().into());
        }
    }
}

fn text_of(file: &File) -> Result<String, Error> {
    Ok(Source::decode(&file.name, &file.content).map_err(|fault| Code::Internal.because(fault.to_string()))?.text)
}
