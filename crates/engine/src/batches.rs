//! Takes actions on many instances or jobs: at once, or step by step as a batch.

use std::sync::Arc;

use futures_util::future::{join_all, try_join_all};
use paraf_kernel::access::Caller;
use paraf_kernel::commands::{
    Adjustment, AdvanceBatch, ApplyToAll, BatchStep, Bulk, Control, ControlDefinition, NextOfBatch,
};
use paraf_kernel::process::ExternalTask;
use paraf_kernel::{Code, Error, Id, Leased, RootId, limits};
use paraf_store::Query;
use paraf_store::rows::{ExternalTaskRow, InstanceRow, JobRow};

use crate::{Engine, Listed};

/// Targets of one command.
const ATOMIC: usize = 1000;
const CHUNK: usize = 100;

impl Engine {
    /// Up to 1,000 targets are changed all or none. More are changed in parts, and a failure leaves earlier ones done.
    pub async fn apply_to_all(&self, caller: &Caller, key: Option<&str>, all: ApplyToAll) -> Result<(), Error> {
        if all.targets.len() <= ATOMIC {
            return self.execute_once(caller, key, all).await.map(drop);
        }
        if key.is_some() && matches!(*all.action, Bulk::Rewire(_) | Bulk::Message { .. }) {
            return Err(
                Code::TooLarge.because(format!("an idempotency key covers {ATOMIC} instances here; use a batch"))
            );
        }
        self.do_once(caller, key, &all, self.apply_in_parts(caller, &all)).await.map(drop)
    }

    async fn apply_in_parts(&self, caller: &Caller, all: &ApplyToAll) -> Result<(), Error> {
        for parts in all.targets.chunks(CHUNK * 8) {
            let part = |targets: &[Id]| ApplyToAll {
                action: all.action.clone(),
                targets: targets.to_vec(),
                chosen_by: String::new(),
                lenient: all.lenient,
            };
            try_join_all(parts.chunks(CHUNK).map(|targets| self.execute(caller, part(targets)))).await?;
        }
        Ok(())
    }

    /// Changes a definition and, with `running`, the instances or jobs that it already has.
    pub async fn control(
        &self,
        caller: &Caller,
        definition: RootId,
        change: Control,
        running: bool,
    ) -> Result<(), Error> {
        self.execute(caller, ControlDefinition { definition, change: change.clone() }).await?;
        let (node, kind, adjustment) = match change {
            Control::Suspend(suspended) if running => {
                let instances =
                    Query::of(InstanceRow::definition().is(definition)).and(InstanceRow::ended_at().is_null());
                return self.apply_to_rows(caller, Bulk::Suspend(suspended), instances, InstanceRow::id).await;
            }
            Control::SuspendJobs { node, kind, suspended } if running => (node, kind, Adjustment::Suspend(suspended)),
            Control::JobPriority { node, kind, priority: Some(priority) } if running => {
                (node, kind, Adjustment::Priority(priority))
            }
            _ => return Ok(()),
        };
        if kind == ExternalTask::KIND {
            let tasks = Query::of(ExternalTaskRow::definition().is(definition)).and(ExternalTaskRow::node().is(node));
            return self
                .apply_to_rows(caller, Bulk::Adjust(Leased::ExternalTask, adjustment), tasks, ExternalTaskRow::id)
                .await;
        }
        let jobs =
            Query::of(JobRow::definition().is(definition)).and(JobRow::node().is(node)).and(JobRow::kind().is(kind));
        self.apply_to_rows(caller, Bulk::Adjust(Leased::Job, adjustment), jobs, JobRow::id).await
    }

    /// The ids of all rows of a query that the caller may see, up to what a batch can hold.
    pub async fn ids<R: Listed + Clone>(
        &self,
        caller: &Caller,
        query: Query<R>,
        id: fn(&R) -> Id,
    ) -> Result<Vec<Id>, Error> {
        let (mut rows, mut ids) =
            (crate::scan::Scan::new(&self.0.store, self.scoped(caller, query).await?, 4096), Vec::new());
        while let Some(row) = rows.next_if(|_| true).await? {
            ids.push(id(&row));
            if ids.len() > limits::BATCH {
                return Err(Code::TooLarge.because(format!("more than {} match; narrow the query", limits::BATCH)));
            }
        }
        Ok(ids)
    }

    async fn apply_to_rows<R: Listed + Clone>(
        &self,
        caller: &Caller,
        action: Bulk,
        query: Query<R>,
        id: fn(&R) -> Id,
    ) -> Result<(), Error> {
        let targets = self.ids(caller, query, id).await?;
        self.apply_to_all(
            caller,
            None,
            ApplyToAll { action: Arc::new(action), targets, chosen_by: String::new(), lenient: true },
        )
        .await
    }

    /// Each item has an idempotency key, so a step that is cut short and taken again does nothing twice.
    pub(crate) async fn step_batch(&self, batch: RootId) -> Result<(), Error> {
        let began = self.0.store.now();
        let Some(step) = self.execute(&Caller::System, NextOfBatch { batch }).await? else { return Ok(()) };
        let items = (step.from..)
            .zip(&step.targets)
            .map(|(index, &target)| self.do_item(&step, format!("batch {batch} {index}"), target));
        let mut failures = Vec::new();
        for (result, &target) in join_all(items).await.into_iter().zip(&step.targets) {
            match result {
                Err(error) if matches!(error.code, Code::Unavailable | Code::CommitUnknown) => return Err(error),
                result => failures.extend(result.err().map(|error| (target, format!("{:.1000}", error.message)))),
            }
        }
        let advance = AdvanceBatch { batch, from: step.from, done: step.targets.len() as u32, failures, began };
        self.execute(&Caller::System, advance).await
    }

    async fn do_item(&self, step: &BatchStep, key: String, target: Id) -> Result<(), Error> {
        match &*step.action {
            Bulk::Control { change, running } => {
                self.control(&step.caller, target.root, change.clone(), *running).await
            }
            _ => self.execute_once(&step.caller, Some(&key), step.item(target)).await.map(drop),
        }
    }
}
