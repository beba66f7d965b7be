//! The job executor. Jobs are leased from the database, highest priority first.

mod control;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicU64};

use futures_util::future::BoxFuture;
use paraf_expr::{Name, Time};
use paraf_kernel::access::Caller;
use paraf_kernel::commands::{FailJob, MayOperate, RunJob};
use paraf_kernel::process::Job;
use paraf_kernel::{Code, Error, Id, RootId};
use paraf_store::rows::JobRow;
use paraf_store::{Condition, Grant, Query, StoreError};
use parking_lot::RwLock;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at};
use tracing::Instrument;

use crate::Engine;
use crate::calls::{Kind, Pool};
use crate::logging::discreetly;
use crate::trace;

pub use control::{ExecutorSettings, ExecutorStatus};

const BATCH: u32 = 128;

/// How an attempt ended. The outer error is the store's, and leaves the work to be taken again when its lease ends.
pub(crate) type Verdict = Result<Result<(), Error>, Error>;

pub(crate) struct Executor {
    settings: RwLock<ExecutorSettings>,
    started: AtomicBool,
    paused: AtomicBool,
    busy: AtomicU32,
    /// Has all work in progress give its lease back.
    releasing: Notify,
    pub slots: Arc<Semaphore>,
    pub wake: Arc<Notify>,
    /// No job that is known to wait in the queue has a higher priority.
    pub backlog: AtomicI64,
    pub pools: [Pool; 2],
    pub pushes: Pool,
    name: String,
    leases: AtomicU64,
    /// How often it was started, so that the loops of an earlier start end.
    starts: AtomicU64,
}

impl Executor {
    pub fn new() -> Self {
        Self {
            settings: RwLock::default(),
            started: false.into(),
            paused: false.into(),
            busy: 0.into(),
            releasing: Notify::new(),
            slots: Arc::new(Semaphore::new(ExecutorSettings::default().slots as usize)),
            wake: Arc::default(),
            backlog: i64::MAX.into(),
            pools: Kind::ALL.map(|_| Pool::new()),
            pushes: Pool::new(),
            name: hex::encode(crate::entropy::random::<6>()),
            leases: 0.into(),
            starts: 0.into(),
        }
    }

    pub fn is_running(&self) -> bool {
        self.started.load(Relaxed) && !self.paused.load(Relaxed)
    }

    fn settings(&self) -> ExecutorSettings {
        *self.settings.read()
    }

    /// Ticks whenever a lease that begins now is to be renewed.
    pub fn renewals(&self) -> Interval {
        let period = self.settings().lease / 4;
        let mut renewals = interval_at(Instant::now() + period, period);
        renewals.set_missed_tick_behavior(MissedTickBehavior::Delay);
        renewals
    }

    pub fn grant(&self, now: Time) -> Grant {
        Grant {
            holder: smol_str::format_smolstr!("{}-{:x}", self.name, self.leases.fetch_add(1, Relaxed)),
            until: now.plus(self.settings().lease),
        }
    }
}

impl Engine {
    /// Runs every job and delegate that is due, and those that follow from them, and says how many. For virtual time.
    pub async fn run_due_jobs(&self) -> Result<usize, Error> {
        let mut count = 0;
        while self.run_due_job().await? {
            count += 1;
        }
        Ok(count)
    }

    /// Runs the most urgent job that is due, or else such a delegate or execution, and says whether there was one.
    pub async fn run_due_job(&self) -> Result<bool, Error> {
        match self.0.store.lease_jobs(1, &self.grant()).await?.pop() {
            Some(job) => self.work_on(job).await.map(|()| true),
            None => Ok(self.make_due_call().await? || self.make_due_push().await?),
        }
    }

    /// When the next job or delegate falls due, or the next lease ends.
    pub async fn next_job_time(&self) -> Result<Option<Time>, Error> {
        let mut times = vec![self.0.store.next_job_time().await?, self.next_push_time().await?];
        for kind in Kind::ALL {
            times.push(self.next_call_time(kind).await?);
        }
        Ok(times.into_iter().flatten().min())
    }

    /// Runs a job now for an operator. A failure costs it a retry, as it would in the executor.
    pub async fn execute_job(&self, caller: &Caller, job: Id) -> Result<(), Error> {
        let request = Query::of(Condition::id_is(job)).and(JobRow::kind().is(Job::CONNECTOR));
        if self.0.store.select(request).await?.is_empty() {
            return self.attempt(caller, job, None).await?;
        }
        self.execute(caller, MayOperate(job)).await?;
        self.make_request_now(caller, job).await?
    }

    pub(crate) fn grant(&self) -> Grant {
        self.0.executor.grant(self.0.store.now())
    }

    pub(crate) fn extended(&self, holder: &Name) -> Grant {
        Grant { holder: holder.clone(), until: self.0.store.now().plus(self.0.executor.settings().lease) }
    }

    /// Without renewals, long work would lose its lease in every attempt, and so could neither end nor fail.
    pub(crate) async fn under_lease<F: Future<Output = Result<(), StoreError>>>(
        &self,
        holder: &Name,
        renewals: &mut Interval,
        renew: impl Fn(Grant) -> F,
        work: impl Future<Output = Verdict>,
    ) -> Verdict {
        let keep_lease = async {
            loop {
                renewals.tick().await;
                if let Err(error) = renew(self.extended(holder)).await {
                    tracing::warn!("a lease could not be renewed: {error}");
                }
            }
        };
        tokio::select! {
            verdict = work => return verdict,
            never = keep_lease => return never,
            () = self.0.executor.releasing.notified() => {}
        }
        renew(Grant { holder: holder.clone(), until: self.0.store.now() }).await?;
        Err(Code::Unavailable.because("the server is stopping"))
    }

    async fn dispatch_due_jobs(&self) -> Result<bool, Error> {
        let batch = (self.0.executor.settings().slots / 4).clamp(1, BATCH);
        let mut slots = self.0.executor.slots.clone().acquire_many_owned(batch).await.expect("it is never closed");
        if !self.runs_jobs() {
            return Ok(false);
        }
        let jobs = self.0.store.lease_jobs(batch as usize, &self.grant()).await?;
        let last_of_full_batch = jobs.get(batch as usize - 1).map(|job| job.priority);
        self.count_acquired("queue", jobs.len());

        self.0.executor.backlog.store(last_of_full_batch.unwrap_or(i64::MIN), Relaxed);
        for job in jobs {
            let engine = self.clone();
            self.in_slot(
                slots.split(1).expect("a slot was taken for each"),
                job.root,
                Box::pin(async move { engine.work_on(job).await }),
            );
        }
        Ok(last_of_full_batch.is_some())
    }

    async fn work_on(&self, job: JobRow) -> Result<(), Error> {
        if job.kind == Job::BATCH {
            return self.step_batch(job.root).await;
        }
        if job.kind != Job::REASSESS {
            return self.attempt(&Caller::System, job.id(), job.holder).await.map(drop);
        }
        self.as_holder(job.id(), job.holder.as_ref(), async { self.sweep(&job).await.map(Ok) }).await??;
        // A sweep that has lost its lease is complete all the same.
        self.attempt(&Caller::System, job.id(), None).await.map(drop)
    }

    pub(crate) async fn attempt(&self, caller: &Caller, job: Id, lease: Option<Name>) -> Verdict {
        let work = async {
            let result = self.execute(caller, RunJob { job, lease: lease.clone() }).await;
            let failure = |message| FailJob { job, lease: lease.clone(), message, hopeless: false };
            judge(result, |message| self.execute(caller, failure(message))).await
        };
        self.as_holder(job, lease.as_ref(), work).await
    }

    async fn as_holder(&self, job: Id, holder: Option<&Name>, work: impl Future<Output = Verdict>) -> Verdict {
        let Some(holder) = holder else { return work.await };
        let renew = |grant| async move { self.0.store.renew_job(job, &grant).await };
        self.under_lease(holder, &mut self.0.executor.renewals(), renew, work).await
    }
}

/// Has `record` put an attempt's failure on record, unless it is not the work's own.
pub(crate) async fn judge<F>(result: Result<(), Error>, record: impl FnOnce(String) -> F) -> Verdict
where
    F: Future<Output = Result<(), Error>>,
{
    let Err(error) = result else { return Ok(Ok(())) };
    match error.code {
        Code::Unavailable | Code::CommitUnknown => return Err(error),
        Code::LeaseNotHeld | Code::NotPermitted | Code::Governed | Code::Unauthenticated => return Ok(Err(error)),
        _ => {}
    }
    match record(error.message.clone()).await {
        Err(other) if !matches!(other.code, Code::NotFound | Code::LeaseNotHeld) => Err(other),
        _ => Ok(Err(error)),
    }
}

impl Engine {
    /// The future is boxed because a job's commit can start further jobs, which would make its type endless.
    pub(crate) fn in_slot(
        &self,
        slot: OwnedSemaphorePermit,
        root: RootId,
        work: BoxFuture<'static, Result<(), Error>>,
    ) {
        self.0.executor.busy.fetch_add(1, Relaxed);
        let (engine, work) = (self.clone(), work.instrument(trace::background("job")));
        tokio::spawn(async move {
            if let Err(error) = work.await {
                let about = engine.span_of(root).await;
                about.in_scope(|| {
                    tracing::warn!("a job will be taken again when its lease ends: {}", discreetly(&error))
                });
            }
            engine.0.executor.busy.fetch_sub(1, Relaxed);
            drop(slot);
        });
    }
}
