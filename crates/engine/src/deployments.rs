//! Compiling files for deployment, loading definitions again, and deleting deployments.

use std::sync::Arc;

use futures_util::future::try_join_all;
use paraf_expr::Name;
use paraf_kernel::access::{Caller, Permission};
use paraf_kernel::catalog::{Definition, DefinitionInfo, Family};
use paraf_kernel::commands::{Deploy, Deployed, DropFiles, EraseInstance, File, Resource, RetireDeployment};
use paraf_kernel::{Code, Command, Decided, Error, RootId, Tx};
use paraf_model::Source;
use paraf_store::Query;
use paraf_store::rows::{DefinitionRow, DeploymentRow, InstanceRow};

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
        deploy.resources.iter().for_each(|resource| self.keep_decisions(resource));
        self.execute_once(caller, key, deploy).await
    }

    /// Without `cascade` no instance may be running, and history stays. With it, instances and history are erased,
    /// each in a command of its own: if that is cut short, delete again.
    pub async fn delete_deployment(&self, caller: &Caller, id: RootId, cascade: bool) -> Result<(), Error> {
        self.authorize(caller, Permission::Administer).await?;
        let found = self.list(caller, Query::of(DeploymentRow::id().is(id))).await?.pop();
        let (DeploymentRow { tenant, .. }, _) = found.ok_or_else(|| Error::not_found("deployment", id))?;
        let owner = tenant.clone();
        self.with_access(caller, move |access| access.tenant(Some(&owner))).await?;

        let definitions = self.0.store.select(Query::of(DefinitionRow::deployment().is(id))).await?;
        if definitions.iter().any(|definition| definition.family == Family::Approval.name()) {
            return Err(RetireDeployment::refusal());
        }
        let keys = definitions.iter().map(|definition| definition.key.clone()).collect();
        let definitions: Vec<_> = definitions.iter().map(|definition| definition.id).collect();
        let instances = Query::of(InstanceRow::definition().among(definitions.iter().copied()));
        let retire = Retire(RetireDeployment { tenant, deployment: id });
        if !cascade {
            if !self.0.store.select(instances.and(InstanceRow::ended_at().is_null()).take(1)).await?.is_empty() {
                return Err(
                    Code::InvalidRequest.because("the deployment has running instances; delete it with cascade")
                );
            }
            return self.execute(caller, retire).await;
        }
        // Migration leaves a caller and what it has called on different versions. Such a root stays, with the files.
        let related = crate::lists::of_processes(InstanceRow::definition(), keys);
        let foreign_caller = InstanceRow::parent().is_null().and(related.negated());
        let called = instances.clone().and(InstanceRow::root().found_in(InstanceRow::root(), foreign_caller));
        if let Some(called) = self.0.store.select(called.and(InstanceRow::parent().is_set()).take(1)).await?.pop() {
            let message = format!(
                "the instance {} of another deployment has called this one; delete that deployment first, or this one without cascade",
                called.root
            );
            return Err(Code::InvalidRequest.because(message));
        }
        // An instance is erased with its root, so only those that nobody called.
        let (all, instances) = (instances.clone(), instances.and(InstanceRow::parent().is_null()));
        self.erase(&instances).await?;
        self.execute(caller, retire).await?;
        // Instances could still be started until the deployment was retired.
        self.erase(&instances).await?;
        if self.0.store.count(all).await? > 0 {
            // One was called meanwhile, and still needs its definition.
            return Ok(());
        }
        self.execute(&Caller::System, DropFiles { deployment: id, definitions }).await
    }

    async fn erase(&self, instances: &Query<InstanceRow>) -> Result<(), Error> {
        loop {
            let page = self.0.store.select(instances.clone().take(256)).await?;
            if page.is_empty() {
                return Ok(());
            }
            try_join_all(page.iter().map(|row| self.execute(&Caller::System, EraseInstance { root: row.root })))
                .await?;
        }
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
        let kept = self.0.caches.decisions.get(&info.checksum).filter(|_| info.family == Family::Decision);
        if let Some(graph) = kept.and_then(|graphs| graphs.iter().find(|graph| graph.key == info.key).cloned()) {
            return Ok(Some(Arc::new(Definition { graph, info })));
        }
        let files = definition_files::read(store, &info).await?;
        let compile = move || files.split_first().map(|(own, tables)| Resource::compile(own, tables));
        let Some(resource) = compute(compile).await? else { return Ok(None) };
        self.keep_decisions(&resource);
        let graph =
            resource.graphs().iter().find(|graph| graph.key == info.key && resource.checksum() == info.checksum);
        let altered =
            || Code::Internal.because(format!("the stored file of '{}' is not the one that was deployed", info.key));
        Ok(Some(Arc::new(Definition { graph: graph.ok_or_else(altered)?.clone(), info })))
    }

    fn keep_decisions(&self, resource: &Resource) {
        if resource.graphs().iter().any(|graph| graph.decision.is_some()) {
            self.0.caches.decisions.insert(resource.checksum(), resource.graphs().into());
        }
    }
}

fn text_of(file: &File) -> Result<String, Error> {
    Ok(Source::decode(&file.name, &file.content).map_err(|fault| Code::Internal.because(fault.to_string()))?.text)
}

/// Private, so that only a deployment that was found in its tenant is ever retired.
struct Retire(RetireDeployment);

impl Command for Retire {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        self.0.apply(tx)
    }
}
