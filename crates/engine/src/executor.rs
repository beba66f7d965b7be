//! The job executor. Jobs are leased from the database; one that is due when it is created is leased in that same
//! commit, if there is room for it here.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use paraf_expr::{Name, Time};
use paraf_kernel::access::Caller;
use paraf_kernel::commands::{FailJob, Reassess, RunJob};
use paraf_kernel::process::{Job, Work};
use paraf_kernel::{Code, Error, Id};
use paraf_store::rows::{JobRow, TaskRow};
use paraf_store::{Condition, Grant, Query};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};

use crate::Engine;

/// Jobs in progress. They mostly wait for a commit, so many make for full batches.
const SLOTS: u32 = 512;
const BATCH: u32 = 128;
/// A job that outlasts its lease is still applied once: its commit names the lease.
const LEASE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(250);
const HOUSEKEEPING: Duration = Duration::from_secs(60);

pub(crate) struct Executor {
    running: AtomicBool,
    slots: Arc<Semaphore>,
    wake: Arc<Notify>,
    name: String,
    leases: AtomicU64,
}

/// The jobs that one commit leases to this engine.
pub(crate) struct Handover<'e> {
    executor: &'e Executor,
    taken: Vec<(Id, Name, OwnedSemaphorePermit)>,
    left_over: bool,
}

impl Executor {
    pub fn new() -> Self {
        Self {
            running: false.into(),
            slots: Arc::new(Semaphore::new(SLOTS as usize)),
            wake: Arc::default(),
            name: hex::encode(crate::entropy::random::<6>()),
            leases: 0.into(),
        }
    }

    pub fn handover(&self) -> Handover<'_> {
        Handover { executor: self, taken: Vec::new(), left_over: false }
    }

    fn grant(&self, now: Time) -> Grant {
        Grant {
            holder: smol_str::format_smolstr!("{}-{:x}", self.name, self.leases.fetch_add(1, Relaxed)),
            until: now.plus(LEASE),
        }
    }
}

impl Handover<'_> {
    pub fn offer(&mut self, id: Id, job: &Job, now: Time) -> Option<Grant> {
        let wanted = self.executor.running.load(Relaxed) && job.work != Work::Reassess;
        let slot = wanted.then(|| self.executor.slots.clone().try_acquire_owned().ok()).flatten();
        self.left_over |= slot.is_none();
        let (slot, grant) = (slot?, self.executor.grant(now));
        self.taken.push((id, grant.holder.clone(), slot));
        Some(grant)
    }
}

impl Engine {
    /// Runs jobs in the background from now on.
    pub fn start_jobs(&self) {
        if self.0.executor.running.swap(true, Relaxed) {
            return;
        }
        let (parts, wake) = (Arc::downgrade(&self.0), self.0.executor.wake.clone());
        tokio::spawn(async move {
            while let Some(engine) =
                parts.upgrade().map(Engine).filter(|engine| engine.0.executor.running.load(Relaxed))
            {
                let more = engine.dispatch_due_jobs().await;
                drop(engine);
                if !more.unwrap_or(false) {
                    drop(tokio::time::timeout(POLL, wake.notified()).await);
                }
            }
        });
    }

    /// Takes no more jobs, and waits for those in progress.
    pub async fn stop_jobs(&self) {
        self.0.executor.running.store(false, Relaxed);
        drop(self.0.executor.slots.acquire_many(SLOTS).await);
    }

    /// Runs every job that is due, and those that follow from them, and says how many. For virtual time.
    pub async fn run_due_jobs(&self) -> Result<usize, Error> {
        let mut count = 0;
        while self.run_due_job().await? {
            count += 1;
        }
        Ok(count)
    }

    /// Runs the job that has been due for longest, and says whether there was one.
    pub async fn run_due_job(&self) -> Result<bool, Error> {
        let Some(job) = self.lease_jobs(1).await?.pop() else { return Ok(false) };
        self.work_on(job).await.map(|()| true)
    }

    /// When the next job falls due or the next lease ends.
    pub async fn next_job_time(&self) -> Result<Option<Time>, Error> {
        Ok(self.0.store.select(waiting_jobs().take(1)).await?.pop().map(|job| job.available_at))
    }

    /// Runs a job now for an operator. A failure costs it a retry, as it would in the executor.
    pub async fn execute_job(&self, caller: &Caller, job: Id) -> Result<(), Error> {
        self.attempt(caller, job, None).await?
    }

    pub(crate) fn take_over(&self, handover: Handover<'_>) {
        if handover.left_over {
            self.0.executor.wake.notify_one();
        }
        for (job, lease, slot) in handover.taken {
            let engine = self.clone();
            in_slot(slot, Box::pin(async move { engine.attempt(&Caller::System, job, Some(lease)).await.map(drop) }));
        }
    }

    /// Says whether more may be due.
    async fn dispatch_due_jobs(&self) -> Result<bool, Error> {
        let mut slots = self.0.executor.slots.clone().acquire_many_owned(BATCH).await.expect("it is never closed");
        if !self.0.executor.running.load(Relaxed) {
            return Ok(false);
        }
        for job in self.lease_jobs(BATCH).await? {
            let engine = self.clone();
            in_slot(
                slots.split(1).expect("a slot was taken for each"),
                Box::pin(async move { engine.work_on(job).await }),
            );
        }
        Ok(slots.num_permits() == 0)
    }

    async fn lease_jobs(&self, most: u32) -> Result<Vec<JobRow>, Error> {
        let now = self.0.store.now();
        let due = waiting_jobs().and(JobRow::available_at().at_most(now)).take(most.into());
        Ok(self.0.store.lease(due, self.0.executor.grant(now)).await?)
    }

    async fn work_on(&self, job: JobRow) -> Result<(), Error> {
        if job.kind != JobRow::REASSESS {
            return self.attempt(&Caller::System, job.id(), job.holder).await.map(drop);
        }
        self.reassess(&job.tenant).await?;
        // A sweep can outlast its lease, and is complete all the same.
        self.attempt(&Caller::System, job.id(), None).await.map(drop)
    }

    /// The outer error is the store's, and leaves the job to be taken again when its lease ends.
    async fn attempt(&self, caller: &Caller, job: Id, lease: Option<Name>) -> Result<Result<(), Error>, Error> {
        let Err(error) = self.execute(caller, RunJob { job, lease: lease.clone() }).await else { return Ok(Ok(())) };
        match error.code {
            Code::Unavailable | Code::CommitUnknown => return Err(error),
            Code::LeaseNotHeld | Code::NotPermitted | Code::Unauthenticated => return Ok(Err(error)),
            _ => {}
        }
        match self.execute(caller, FailJob { job, lease, message: error.message.clone() }).await {
            Err(other) if !matches!(other.code, Code::NotFound | Code::LeaseNotHeld) => Err(other),
            _ => Ok(Err(error)),
        }
    }

    async fn reassess(&self, tenant: &Name) -> Result<(), Error> {
        let open = Query::of(TaskRow::governed().is(true)).and(TaskRow::tenant().is(tenant.clone()));
        let mut last = None;
        loop {
            let page = open.clone().and_some(last.map(Condition::id_above)).then_by_key().take(BATCH.into());
            let tasks = self.0.store.select(page).await?;
            let Some(end) = tasks.last() else { return Ok(()) };
            last = Some(end.id());
            for result in
                join_all(tasks.iter().map(|task| self.execute(&Caller::System, Reassess { task: task.id() }))).await
            {
                match result {
                    Err(error) if matches!(error.code, Code::Unavailable | Code::CommitUnknown) => return Err(error),
                    Err(error) => tracing::error!("an approval could not be brought up to date: {error}"),
                    Ok(()) => {}
                }
            }
        }
    }

    /// Keeps the clock in step with the database's, and drops idempotency keys that have expired.
    pub(crate) fn start_housekeeping(&self) {
        let parts = Arc::downgrade(&self.0);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(HOUSEKEEPING).await;
                let Some(store) = parts.upgrade().map(|parts| parts.store.clone()) else { return };
                let tidy = async {
                    store.align_clock().await?;
                    while store.expire_claims(1000).await? == 1000 {}
                    Ok::<_, paraf_store::StoreError>(())
                };
                if let Err(error) = tidy.await {
                    tracing::warn!("housekeeping failed and will be tried again: {error}");
                }
            }
        });
    }
}

fn waiting_jobs() -> Query<JobRow> {
    Query::of(Condition::literal("retries > 0")).order_by(JobRow::available_at().ascending())
}

/// The future is boxed because a job's commit can start further jobs, which would make its type endless.
fn in_slot(slot: OwnedSemaphorePermit, work: BoxFuture<'static, Result<(), Error>>) {
    tokio::spawn(async move {
        if let Err(error) = work.await {
            tracing::warn!("a job will be taken again when its lease ends: {error}");
        }
        drop(slot);
    });
}
