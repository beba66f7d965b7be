//! Brings open approvals up to date with the directory: those that its changes can concern.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use paraf_expr::Name;
use paraf_kernel::access::Caller;
use paraf_kernel::approval::State;
use paraf_kernel::catalog::{Concern, Family, Requesters};
use paraf_kernel::commands::{ReadConcern, Reassess};
use paraf_kernel::{Code, Error, Id};
use paraf_store::rows::{CandidateRow, DefinitionRow, DispatchRow, JobRow, RequestRow, TaskRow};
use paraf_store::{Condition, Query, Row};

use crate::Engine;
use crate::logging::discreetly;

/// Approvals that are brought up to date side by side.
const BATCH: usize = 64;
const PAGE: u64 = 1024;

impl Engine {
    /// Goes over open approval tasks, and then over the approved requests that wait for a worker.
    pub(crate) async fn sweep(&self, job: &JobRow) -> Result<(), Error> {
        let tenant = &job.tenant;
        match self.execute(&Caller::System, ReadConcern { job: job.id() }).await? {
            Some(concern) if concern.candidates.is_empty() => return Ok(()),
            Some(concern) => {
                self.reassess_offered(tenant, &concern).await?;
                self.reassess_climbing(tenant, &concern).await?;
            }
            None => {
                let open = Query::of(TaskRow::governed().is(true)).and(TaskRow::tenant().is(tenant.clone()));
                self.reassess_each(open, TaskRow::id).await?;
            }
        }
        let offered = Query::of(DispatchRow::by_engine().is(false)).and(DispatchRow::tenant().is(tenant.clone()));
        self.reassess_each(offered, DispatchRow::id).await
    }

    async fn reassess_offered(&self, tenant: &Name, concern: &Concern) -> Result<(), Error> {
        for candidate in &concern.candidates {
            let offered = Query::of(CandidateRow::candidate().is(CandidateRow::key_of(candidate)))
                .and(CandidateRow::tenant().is(tenant.clone()))
                .and(Condition::has("tasks.n = candidates.n", TaskRow::governed().is(true)));
            self.reassess_each(offered, |row| row.root.with(row.n)).await?;
        }
        Ok(())
    }

    /// Those whose rules may now find other managers.
    async fn reassess_climbing(&self, tenant: &Name, concern: &Concern) -> Result<(), Error> {
        let versions = DefinitionRow::family().is(Family::Approval.name());
        let versions = Query::of(versions).and(DefinitionRow::tenant().is(tenant.clone()));
        let (mut whole, mut in_part, mut requesters) = (Vec::new(), Vec::new(), BTreeSet::new());
        for DefinitionRow { id, .. } in self.0.store.select(versions).await? {
            // One that cannot be loaded is left to fail, and be logged, with each of its requests.
            let definition = self.definition(id).await.ok().flatten();
            let approval = definition.as_ref().and_then(|definition| definition.graph.approval.as_ref());
            match approval.map_or(Requesters::All, |approval| concern.requesters(&approval.climbs)) {
                Requesters::All => whole.push(id),
                Requesters::Among(some) => {
                    in_part.extend((!some.is_empty()).then_some(id));
                    requesters.extend(some);
                }
            }
        }
        if whole.is_empty() && in_part.is_empty() {
            return Ok(());
        }
        let theirs = RequestRow::requester().among(requesters.into_iter().cloned());
        let concerned = RequestRow::definition().among(whole).or(RequestRow::definition().among(in_part).and(theirs));
        let pending = Query::of(RequestRow::state().is(State::Pending.name())).and(concerned.unindexed());
        self.reassess_each(pending, |row| row.root.with(row.n)).await
    }

    async fn reassess_each<R: Row + Clone>(&self, rows: Query<R>, id: fn(&R) -> Id) -> Result<(), Error> {
        let mut last = None;
        loop {
            let page = rows.clone().and_some(last.map(Condition::id_above)).then_by_key().take(PAGE);
            let tasks: Vec<_> = self.0.store.select(page).await?.iter().map(id).collect();
            for some in tasks.chunks(BATCH) {
                self.reassess(some).await?;
            }
            last = tasks.get(PAGE as usize - 1).copied();
            if last.is_none() {
                return Ok(());
            }
        }
    }

    async fn reassess(&self, tasks: &[Id]) -> Result<(), Error> {
        let results = join_all(tasks.iter().map(|&task| self.execute(&Caller::System, Reassess { task }))).await;
        for (task, result) in tasks.iter().zip(results) {
            match result {
                Err(error) if matches!(error.code, Code::Unavailable | Code::CommitUnknown) => return Err(error),
                Err(error) => self.span_of(task.root).await.in_scope(|| {
                    tracing::error!("an approval could not be brought up to date: {}", discreetly(&error))
                }),
                Ok(()) => {}
            }
        }
        Ok(())
    }
}
