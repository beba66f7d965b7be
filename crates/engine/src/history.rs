//! Cleaning up history by its time to live.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::join_all;
use paraf_expr::Time;
use paraf_kernel::access::{Caller, Tenants};
use paraf_kernel::catalog::Family;
use paraf_kernel::commands::{DropFiles, ExpireHistory};
use paraf_kernel::{Error, RootId};
use paraf_store::rows::{DefinitionRow, DeploymentRow, InstanceRow};
use paraf_store::{Condition, Order, Query};

use crate::Engine;
use crate::lists::within;

/// How many instances are erased at once, each in a command of its own.
const BATCH: u64 = 64;
const HOUR_IN_MILLIS: i64 = 3_600_000;

impl Engine {
    /// Erases the ended instances whose time has come, and says how many. It checks nobody's permissions.
    pub async fn clean_history(&self, tenants: &Tenants) -> Result<u64, Error> {
        let processes = Query::of(DefinitionRow::family().is(Family::Process.name()));
        let (mut erased, mut failure) = (0, None);
        for definition in self.0.store.select(processes).await? {
            match self.clean_definition(&definition, tenants).await {
                Ok(count) => erased += count,
                // One that cannot be read must not keep the history of all later ones.
                Err(error) => failure = Some(error),
            }
        }
        failure.map_or(Ok(erased), Err)
    }

    /// The next full hour.
    pub fn next_cleanup(&self) -> Time {
        Time::from_millis((self.0.store.now().millis() / HOUR_IN_MILLIS + 1) * HOUR_IN_MILLIS)
    }

    /// When the roots of these instances may be erased. Those that run or are kept for ever are left out.
    pub async fn removal_times(&self, instances: &[&InstanceRow]) -> Result<BTreeMap<RootId, Time>, Error> {
        let ended = instances.iter().filter(|row| row.ended_at.is_some());
        let (mut tops, called): (Vec<_>, Vec<_>) = ended.map(|&row| row.clone()).partition(|row| row.n == 0);
        if !called.is_empty() {
            let roots: BTreeSet<_> = called.iter().map(|row| row.root).collect();
            let callers = Query::of(InstanceRow::root().among(roots)).and(InstanceRow::n().is(0_u32));
            tops.extend(self.0.store.select(callers).await?);
        }
        let mut definitions = BTreeMap::new();
        for id in tops.iter().map(|row| row.definition).collect::<BTreeSet<_>>() {
            definitions.extend(self.definition(id).await?.map(|definition| (id, definition)));
        }
        let controls = self.controls(definitions.values().map(Arc::clone).collect()).await?;
        let removal = |row: &InstanceRow| {
            let definition = definitions.get(&row.definition)?;
            Some((row.root, definition.removal_time(controls.get(&row.definition), row.ended_at?)?))
        };
        Ok(tops.iter().filter_map(removal).collect())
    }

    async fn clean_definition(&self, row: &DefinitionRow, tenants: &Tenants) -> Result<u64, Error> {
        let store = &self.0.store;
        let ended_by = |time: Time| {
            Query::of(InstanceRow::definition().is(row.id).and(InstanceRow::ended_at().at_most(time)))
                .order_by(Order::literal("ended_at"))
        };
        // This spares compiling a definition that has no history.
        if store.select(ended_by(store.now()).take(1)).await?.is_empty() {
            return Ok(0);
        }
        let Some(definition) = self.definition(row.id).await? else { return Ok(0) };
        let controls = self.controls(vec![definition.clone()]).await?;
        let Some(life) = definition.time_to_live(controls.get(&row.id)) else { return Ok(0) };
        let latest = Time::from_millis(store.now().millis().saturating_sub(life.as_millis() as i64).max(0));
        let is_top =
            within(tenants, InstanceRow::tenant()).into_iter().fold(InstanceRow::parent().is_null(), Condition::and);
        let due = ended_by(latest).and(is_top.unindexed()).then_by_key().take(BATCH);
        let (mut erased, mut rest) = (0, None);
        loop {
            let page = store.select(due.clone().and_some(rest)).await?;
            let Some((last, ended)) = page.last().and_then(|last| Some((last.id(), last.ended_at?))) else { break };
            rest = Some(Condition::beyond("(ended_at, root, n) >", [ended.millis()], last));
            let expire = |row: &InstanceRow| self.execute(&Caller::System, ExpireHistory { root: row.root });
            for (row, outcome) in page.iter().zip(join_all(page.iter().map(expire)).await) {
                let is_gone = outcome.inspect_err(|error| tracing::warn!("{} is not cleaned up: {error}", row.root));
                erased += u64::from(is_gone.unwrap_or(false));
            }
        }
        self.drop_unused_files(row.deployment).await.map(|()| erased)
    }

    /// A deployment that was deleted leaves its files for as long as history needs them.
    async fn drop_unused_files(&self, deployment: RootId) -> Result<(), Error> {
        let store = &self.0.store;
        if store.count(Query::of(DeploymentRow::id().is(deployment))).await? > 0 {
            return Ok(());
        }
        let definitions = store.select(Query::of(DefinitionRow::deployment().is(deployment))).await?;
        let definitions: Vec<_> = definitions.iter().map(|definition| definition.id).collect();
        let users = Query::of(InstanceRow::definition().among(definitions.iter().copied())).take(1);
        if store.select(users).await?.is_empty() {
            self.execute(&Caller::System, DropFiles { deployment, definitions }).await?;
        }
        Ok(())
    }
}
