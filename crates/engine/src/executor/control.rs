//! Sizing, starting, pausing and stopping the job executor.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::join_all;
use paraf_kernel::access::Caller;
use paraf_kernel::commands::PauseExecutor;
use paraf_kernel::{Code, Error};
use paraf_store::Query;
use paraf_store::rows::ClaimRow;
use tokio::sync::Notify;

use crate::calls::{Kind, Pool};
use crate::{Engine, Replied};

const POLL: Duration = Duration::from_millis(250);
/// How often the database is asked about a pause, and how long it is left alone after a failure.
const RESPITE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub struct ExecutorSettings {
    /// Jobs in progress. They mostly wait for a commit, so many make for full batches.
    pub slots: u32,
    /// How long the work of a replica that has died waits. A job that outlasts it is still applied once.
    pub lease: Duration,
}

#[derive(Clone, Copy, Debug)]
pub struct ExecutorStatus {
    /// Whether this engine takes jobs now.
    pub running: bool,
    pub paused: bool,
    pub slots: u32,
    pub busy: u32,
}

impl Default for ExecutorSettings {
    fn default() -> Self {
        Self { slots: 512, lease: Duration::from_secs(10) }
    }
}

impl Engine {
    /// Call it before [`Self::start_jobs`].
    pub fn configure_executor(&self, settings: ExecutorSettings) -> Result<(), Error> {
        let executor = &self.0.executor;
        if !(1..=100_000).contains(&settings.slots) || !(1..=3600).contains(&settings.lease.as_secs()) {
            return Err(
                Code::InvalidRequest.because("the executor has 1 to 100,000 slots, and a lease of 1 to 3,600 seconds")
            );
        }
        executor.slots.forget_permits(usize::MAX);
        executor.slots.add_permits(settings.slots as usize);
        *executor.settings.write() = settings;
        Ok(())
    }

    /// Runs jobs and delegates in the background from now on, except while operators have paused that.
    pub fn start_jobs(&self) {
        let executor = &self.0.executor;
        if executor.started.swap(true, Relaxed) {
            return;
        }
        executor.starts.fetch_add(1, Relaxed);
        self.keep_going(&Arc::default(), RESPITE, |engine| async move { engine.notice_pause().await.map(|()| false) });
        self.keep_going(&executor.wake, POLL, |engine| async move { engine.dispatch_due_jobs().await });
        self.keep_going(&executor.pushes.wake, POLL, |engine| async move { engine.dispatch_pushes().await });
        for kind in Kind::ALL {
            self.keep_going(
                &self.pool(kind).wake,
                POLL,
                move |engine| async move { engine.dispatch_calls(kind).await },
            );
        }
    }

    /// Takes no more jobs, and waits for the jobs and delegates in progress.
    pub async fn stop_jobs(&self) {
        let executor = &self.0.executor;
        executor.started.store(false, Relaxed);
        drop(executor.slots.acquire_many(executor.settings().slots).await);
        join_all(executor.pools.iter().chain([&executor.pushes]).map(Pool::idle)).await;
    }

    /// [`Self::stop_jobs`] without the wait: what is in progress is given back, for another replica to take at once.
    pub async fn release_jobs(&self) {
        self.0.executor.started.store(false, Relaxed);
        self.0.executor.releasing.notify_waiters();
        self.stop_jobs().await;
    }

    /// Other replicas follow within a second. Jobs in progress end, and the pause outlasts a restart.
    pub async fn pause_jobs(&self, caller: &Caller, key: Option<&str>, paused: bool) -> Result<Replied<()>, Error> {
        let replied = self.execute_once(caller, key, PauseExecutor { paused }).await?;
        self.notice_pause().await.map(|()| replied)
    }

    /// Call it before [`Self::start_jobs`], so that no job slips through a pause.
    pub async fn notice_pause(&self) -> Result<(), Error> {
        let paused = self.0.store.count(Query::of(ClaimRow::key().is(PauseExecutor::key()))).await? > 0;
        if self.0.executor.paused.swap(paused, Relaxed) && !paused {
            self.0.executor.wake.notify_one();
        }
        Ok(())
    }

    pub fn executor_status(&self) -> ExecutorStatus {
        let executor = &self.0.executor;
        let (slots, paused) = (executor.settings().slots, executor.paused.load(Relaxed));
        ExecutorStatus { running: self.runs_jobs(), paused, slots, busy: executor.busy.load(Relaxed) }
    }

    pub(crate) fn runs_jobs(&self) -> bool {
        self.0.executor.is_running()
    }

    /// `step` says whether there may be more to do at once. The loop does not keep the engine alive.
    fn keep_going<F>(&self, wake: &Arc<Notify>, poll: Duration, step: impl Fn(Engine) -> F + Send + 'static)
    where
        F: Future<Output = Result<bool, Error>> + Send,
    {
        let (parts, wake) = (Arc::downgrade(&self.0), wake.clone());
        let start = self.0.executor.starts.load(Relaxed);
        let goes_on = move |Engine(parts): &Engine| {
            parts.executor.started.load(Relaxed) && parts.executor.starts.load(Relaxed) == start
        };
        tokio::spawn(async move {
            while let Some(engine) = parts.upgrade().map(Engine).filter(goes_on) {
                match step(engine).await {
                    Ok(true) => {}
                    Ok(false) => drop(tokio::time::timeout(poll, wake.notified()).await),
                    // The store has logged the cause.
                    Err(_) => tokio::time::sleep(RESPITE).await,
                }
            }
        });
    }
}
