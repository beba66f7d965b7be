//! Creating batches, moving them on, and reading them.

use std::sync::Arc;
use std::time::Duration;

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use super::Bulk;
use crate::access::{Caller, Permission, Proof, Right};
use crate::audit::AuditEvent;
use crate::batch::{Batch, BatchEvent, CHUNK, Plan};
use crate::operation_log::PropertyChange;
use crate::process::{Job, Work};
use crate::{Code, Command, Decided, Error, Id, RootId, Tx, decode, encode, limits};

/// Items that are done side by side.
const STEP: u32 = 100;

#[derive(Clone, Debug, Serialize)]
pub struct CreateBatch {
    pub action: Bulk,
    /// As in [`ApplyToAll`](super::ApplyToAll).
    #[serde(skip)]
    pub targets: Vec<Id>,
    pub chosen_by: String,
    pub per_second: Option<u32>,
    pub not_before: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BatchView {
    pub id: RootId,
    pub tenant: Name,
    pub batch: Batch,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChangeBatch {
    pub batch: RootId,
    pub change: BatchChange,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub enum BatchChange {
    Suspend(bool),
    /// What has been done stays done.
    Delete {
        from_history: bool,
    },
}

/// Those of the nominated batches that the caller may see.
pub struct ReadBatches {
    pub batches: Vec<RootId>,
}

/// The first items that failed, each with its error.
pub struct ReadBatchFailures {
    pub batch: RootId,
}

/// For the engine: the items to do next. None where the batch is not to go on.
pub struct NextOfBatch {
    pub batch: RootId,
}

pub struct BatchStep {
    pub caller: Caller,
    pub action: Arc<Bulk>,
    /// How many are done already.
    pub from: u32,
    pub targets: Vec<Id>,
}

/// One item, in its creator's name and under an idempotency key.
#[derive(Serialize)]
pub struct DoBatchItem {
    #[serde(skip)]
    action: Arc<Bulk>,
    target: Id,
}

pub struct AdvanceBatch {
    pub batch: RootId,
    pub from: u32,
    pub done: u32,
    pub failures: Vec<(Id, String)>,
    pub began: Time,
}

impl Command for CreateBatch {
    type Reply = BatchView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<BatchView> {
        if let Bulk::Control { change, .. } = &self.action {
            self.targets.iter().try_for_each(|target| tx.controllable(target.root, change).map(drop))?;
        }
        self.create(tx)
    }
}

impl CreateBatch {
    /// It does not look its targets up, so they may be new in this command.
    pub(super) fn create(&self, tx: &mut Tx<'_>) -> Decided<BatchView> {
        tx.access.bounds(Right::Operate)?;
        tx.access.require_unscoped()?;
        if self.targets.is_empty() {
            return Err(Code::InvalidRequest.because("nothing matches, so there is nothing to do").into());
        }
        if self.per_second == Some(0) {
            return Err(Code::InvalidRequest.because("a batch's rate must be above 0").into());
        }
        if self.targets.len() > limits::BATCH {
            return Err(Code::TooLarge.because(format!("a batch may have {} items", limits::BATCH)).into());
        }
        let id = tx.new_id();
        tx.create(id, tx.access.home.tenant.clone());
        let plan = Plan {
            kind: self.action.kind().into(),
            by: tx.access.user().map(|user| user.id.clone()),
            action: tx.seal(id, &encode(&self.action), false),
            targets: self.targets.chunks(CHUNK).map(|chunk| tx.seal(id, &encode(&chunk), false)).collect(),
            total: self.targets.len() as u32,
            per_second: self.per_second,
            not_before: self.not_before,
        };
        let changes = vec![PropertyChange::to("type", &plan.kind), PropertyChange::to("nrOfInstances", plan.total)];
        tx.audit(id, None, AuditEvent::Batch(BatchEvent::Created { plan: Box::new(plan) }));
        tx.log("Batch", "Create", id.with(0), changes)?;
        tx.plan_step(id, tx.now);
        tx.batch(id)
    }
}

impl Tx<'_> {
    fn find_batch(&self, id: RootId) -> Decided<Option<BatchView>> {
        let Some((root, batch)) = self.find(id)?.and_then(|root| Some((root, root.batch.as_deref()?))) else {
            return Ok(None);
        };
        let is_own = self.access.home.tenant == root.tenant
            && self.access.participant().map(|it| &it.id) == batch.plan.by.as_ref();
        let is_seen = !batch.forgotten && (is_own || self.access.may(Permission::Inspect));
        Ok(is_seen.then(|| BatchView { id, tenant: root.tenant.clone(), batch: batch.clone() }))
    }

    fn batch(&self, id: RootId) -> Decided<BatchView> {
        Ok(self.find_batch(id)?.ok_or_else(|| Error::not_found("batch", id))?)
    }

    /// A batch has one job for as long as it is to go on.
    fn plan_step(&mut self, id: RootId, due: Time) {
        let jobs: Vec<_> = self.root(id).runtime.waits.keys().copied().collect();
        jobs.into_iter().for_each(|job| self.close_wait(id, job, false));
        if let Some(batch) = self.root(id).batch.as_ref().filter(|batch| batch.ended_at.is_none() && !batch.suspended) {
            let due = batch.plan.not_before.map_or(due, |earliest| earliest.max(due));
            self.open_wait(id, None, "batch".into(), Job::waiting(Work::Batch, 0, due));
        }
    }
}

impl Command for ChangeBatch {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require_unscoped()?;
        let (id, batch) = (self.batch, tx.batch(self.batch)?.batch);
        if tx.access.participant().map(|user| &user.id) != batch.plan.by.as_ref()
            || tx.root(id).tenant != tx.access.home.tenant
        {
            tx.access.require(Permission::Operate)?;
        }
        let (kind, event) = match self.change {
            BatchChange::Suspend(suspended) => {
                (if suspended { "SuspendBatch" } else { "ActivateBatch" }, BatchEvent::Suspended { suspended })
            }
            BatchChange::Delete { from_history } => ("Delete", BatchEvent::Deleted { forgotten: from_history }),
        };
        tx.log("Batch", kind, id.with(0), Vec::new())?;
        tx.audit(id, None, AuditEvent::Batch(event));
        tx.plan_step(id, tx.now);
        Ok(())
    }
}

impl Command for ReadBatches {
    type Reply = Vec<BatchView>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Vec<BatchView>> {
        tx.load(&self.batches)?;
        self.batches.iter().filter_map(|&id| tx.find_batch(id).transpose()).collect()
    }
}

impl Command for ReadBatchFailures {
    type Reply = Vec<(Id, String)>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Self::Reply> {
        let parts = tx.batch(self.batch)?.batch.failures;
        tx.load_parts(parts.iter().map(|&part| (self.batch, part)))?;
        let read = |part| Ok(decode::<Self::Reply>(tx.unseal(self.batch, part)?)?);
        Ok(parts.iter().map(read).collect::<Decided<Vec<_>>>()?.concat())
    }
}

impl Command for NextOfBatch {
    type Reply = Option<BatchStep>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Option<BatchStep>> {
        tx.access.require_system()?;
        let going_on = tx.find_batch(self.batch)?.filter(|view| view.batch.ended_at.is_none() && !view.batch.suspended);
        let Some(BatchView { id, tenant, batch: Batch { plan, done, .. } }) = going_on else { return Ok(None) };
        let chunk: Vec<Id> = decode(tx.unseal(id, &plan.targets[done as usize / CHUNK])?)?;
        let step = plan.per_second.map_or(STEP, |rate| rate.min(STEP));
        Ok(Some(BatchStep {
            caller: plan.by.map_or(Caller::System, |id| Caller::User { tenant, id, proof: Proof::Vouched }),
            action: Arc::new(decode(tx.unseal(id, &plan.action)?)?),
            from: done,
            targets: chunk.into_iter().skip(done as usize % CHUNK).take(step as usize).collect(),
        }))
    }
}

impl BatchStep {
    pub fn item(&self, target: Id) -> DoBatchItem {
        DoBatchItem { action: self.action.clone(), target }
    }
}

impl Command for DoBatchItem {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.unlogged = matches!(*self.action, Bulk::Adjust(..));
        if self.action.finds(tx, self.target)? { self.action.apply(tx, self.target) } else { Ok(()) }
    }
}

impl Command for AdvanceBatch {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require_system()?;
        let id = self.batch;
        // Another executor has taken the same step, after this one's lease ran out.
        let Some(BatchView { batch, .. }) = tx.find_batch(id)?.filter(|view| view.batch.done == self.from) else {
            return Ok(());
        };
        let is_kept = !self.failures.is_empty() && (batch.failed as usize) < limits::BATCH_FAILURES;
        let failures = is_kept.then(|| tx.seal(id, &encode(&self.failures), false));
        tx.audit(
            id,
            None,
            AuditEvent::Batch(BatchEvent::Advanced { done: self.done, failed: self.failures.len() as u32, failures }),
        );
        let pause = batch.plan.per_second.map_or(Duration::ZERO, |rate| Duration::from_secs(self.done.into()) / rate);
        tx.plan_step(id, self.began.plus(pause).max(tx.now));
        Ok(())
    }
}
