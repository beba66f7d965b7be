//! Deleting deployments and process definitions, with or without their instances.

use futures_util::future::try_join_all;
use paraf_expr::Name;
use paraf_kernel::access::{Caller, Permission};
use paraf_kernel::catalog::Family;
use paraf_kernel::commands::{DropFiles, EraseInstance, RequireUnheld, Retirement};
use paraf_kernel::{Code, Command, Decided, Error, RootId, Tx};
use paraf_store::Query;
use paraf_store::rows::{DefinitionRow, DeploymentRow, InstanceRow};
use serde::Serialize;

use crate::Engine;
use crate::idempotency::Once;

#[derive(Clone, Debug, Serialize)]
pub enum Deployable {
    Deployment(RootId),
    Process(RootId),
    /// All its versions in one tenant, which is by default the caller's own.
    Versions {
        key: Name,
        tenant: Option<Name>,
    },
}

/// Private, so that only what was found in its tenant is ever retired.
#[derive(Serialize)]
struct Retire {
    what: Deployable,
    cascade: bool,
    #[serde(skip)]
    found: Option<Retirement>,
}

impl Command for Retire {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        self.found.iter().try_for_each(|found| found.apply(tx))
    }
}

impl Engine {
    pub async fn delete_deployment(&self, caller: &Caller, id: RootId, cascade: bool) -> Result<(), Error> {
        self.delete_deployed(caller, None, Deployable::Deployment(id), cascade).await
    }

    /// Without `cascade` no instance may be running, and history stays. With it, instances and history are erased,
    /// each in a command of its own: if that is cut short, delete again.
    pub async fn delete_deployed(
        &self,
        caller: &Caller,
        key: Option<&str>,
        what: Deployable,
        cascade: bool,
    ) -> Result<(), Error> {
        self.authorize(caller, Permission::Administer).await?;
        let mut retire = Retire { what, cascade, found: None };
        let once = key.map(|key| Once::new(caller, key, &retire)).transpose()?;
        if let Some(first) = self.first_reply(once.as_ref()).await? {
            return first.map(drop);
        }
        let found = self.retirement(caller, retire.what.clone()).await?;
        retire.found = Some(found.clone());
        let instances = Query::of(InstanceRow::definition().among(found.definitions.iter().copied()));
        if !cascade {
            if !self.0.store.select(instances.and(InstanceRow::ended_at().is_null()).take(1)).await?.is_empty() {
                return Err(Code::InvalidRequest.because("it has running instances; delete it with cascade"));
            }
            return self.execute_once(caller, key, retire).await.map(drop);
        }
        // Migration leaves a caller and what it has called on different versions. Such a root stays, with the files.
        let rows = self.0.store.select(Query::of(DefinitionRow::id().among(found.definitions.iter().copied()))).await?;
        let related =
            crate::lists::of_processes(InstanceRow::definition(), rows.into_iter().map(|row| row.key).collect());
        let foreign_caller = InstanceRow::parent().is_null().and(related.negated());
        let called = instances.clone().and(InstanceRow::root().found_in(InstanceRow::root(), foreign_caller));
        if let Some(called) = self.0.store.select(called.and(InstanceRow::parent().is_set()).take(1)).await?.pop() {
            let message = format!(
                "the instance {} of another process has called this one; delete that process first, or this one without cascade",
                called.root
            );
            return Err(Code::InvalidRequest.because(message));
        }
        // An instance is erased with its root, so only those that nobody called.
        let (all, instances) = (instances.clone(), instances.and(InstanceRow::parent().is_null()));
        for some in self.ids(&Caller::System, instances.clone(), InstanceRow::id).await?.chunks(256) {
            try_join_all(some.iter().map(|id| self.execute(&Caller::System, RequireUnheld(id.root)))).await?;
        }
        self.erase(&instances).await?;
        self.execute_once(caller, key, retire).await?;
        // Instances could still be started until it was retired.
        self.erase(&instances).await?;
        // One that was called meanwhile still needs its definition.
        match found.deployment {
            Some(deployment) if self.0.store.count(all).await? == 0 => {
                self.execute(&Caller::System, DropFiles { deployment, definitions: found.definitions }).await
            }
            _ => Ok(()),
        }
    }

    async fn retirement(&self, caller: &Caller, what: Deployable) -> Result<Retirement, Error> {
        let processes = |condition| Query::of(DefinitionRow::family().is(Family::Process.name())).and(condition);
        let (tenant, deployment, rows) = match what {
            Deployable::Deployment(id) => {
                let found = self.list(caller, Query::of(DeploymentRow::id().is(id))).await?.pop();
                let (DeploymentRow { tenant, .. }, _) = found.ok_or_else(|| Error::not_found("deployment", id))?;
                (tenant, Some(id), self.0.store.select(Query::of(DefinitionRow::deployment().is(id))).await?)
            }
            Deployable::Process(id) => {
                let found = self.list(caller, processes(DefinitionRow::id().is(id))).await?.pop();
                let (row, _) = found.ok_or_else(|| Error::not_found("process definition", id))?;
                (row.tenant.clone(), None, vec![row])
            }
            Deployable::Versions { key, tenant } => {
                let tenant = self.with_access(caller, move |access| access.tenant(tenant.as_ref())).await?;
                let versions = processes(DefinitionRow::key().is(key.clone()).and(DefinitionRow::tenant().is(tenant)));
                let rows = self.0.store.select(self.scoped(caller, versions).await?).await?;
                (rows.first().ok_or_else(|| Error::not_found("process definition", key))?.tenant.clone(), None, rows)
            }
        };
        let tenant =
            self.with_access(caller, move |access| access.require_own(&tenant).map(|()| tenant.clone())).await?;
        if rows.iter().any(|row| row.family == Family::Approval.name()) {
            return Err(Retirement::refusal());
        }
        Ok(Retirement { tenant, deployment, definitions: rows.iter().map(|row| row.id).collect() })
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
}
