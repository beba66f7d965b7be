//! Locking external tasks for workers. A lock is in the task's row alone; the command that ends the task checks it.

use std::time::Duration;

use paraf_expr::Name;
use paraf_kernel::access::{Caller, Permission, Tenants};
use paraf_kernel::commands::{ReadWork, Selection, WorkView};
use paraf_kernel::process::{Event, WaitKind};
use paraf_kernel::{Change, Code, Error, Id, limits};
use paraf_store::rows::ExternalTaskRow;
use paraf_store::{Condition, Grant, Query};
use tokio::time::{Instant, timeout_at};

use crate::Engine;
use crate::lists::within;

const MOST_TASKS: usize = 1000;
const MOST_TOPICS: usize = 500;
/// How soon a waiting worker sees tasks that other replicas made, and locks that ran out.
const POLL: Duration = Duration::from_millis(250);

pub struct FetchAndLock {
    pub worker: Name,
    /// No more than 1,000 are given.
    pub max_tasks: usize,
    /// Whether a topic's tasks come by priority, and not by age.
    pub use_priority: bool,
    pub topics: Vec<Topic>,
    /// How long to wait if there is nothing yet.
    pub wait: Duration,
}

pub struct Topic {
    pub name: Name,
    pub lock_for: Duration,
    pub filter: Query<ExternalTaskRow>,
    pub variables: Selection,
}

pub struct LockedTask {
    /// Its `available_at` is when the lock ends.
    pub row: ExternalTaskRow,
    pub work: WorkView,
    /// Which of the request's topics it is for.
    pub topic: usize,
}

impl Engine {
    pub async fn fetch_and_lock(&self, caller: &Caller, fetch: &FetchAndLock) -> Result<Vec<LockedTask>, Error> {
        limits::name("the worker's id", &fetch.worker)?;
        if fetch.topics.len() > MOST_TOPICS || fetch.topics.iter().any(|topic| topic.lock_for.is_zero()) {
            return Err(
                Code::InvalidRequest.because("a fetch takes up to 500 topics, each with a lock duration above 0")
            );
        }
        let deadline = Instant::now() + fetch.wait;
        loop {
            let arrival = self.0.work_arrived.notified();
            let locked = self.lock_available(caller, fetch).await?;
            if !locked.is_empty() || Instant::now() >= deadline {
                return Ok(locked);
            }
            drop(timeout_at(deadline.min(Instant::now() + POLL), arrival).await);
        }
    }

    /// Lets any worker fetch the task again at once.
    pub async fn unlock(&self, caller: &Caller, task: Id) -> Result<(), Error> {
        let tenants = self.worker_tenants(caller).await?;
        let query = Query::of(Condition::id_is(task)).and_some(within(&tenants, ExternalTaskRow::tenant()));
        if self.0.store.unlock(query).await? == 0 {
            return Err(Error::not_found("external task", task));
        }
        self.0.work_arrived.notify_waiters();
        Ok(())
    }

    pub(crate) fn announce_work(&self, change: &Change) {
        let is_work = |event: &Event| match event {
            Event::WaitOpened { wait, .. } => wait.external_task().is_some(),
            Event::WaitChanged { kind, .. } => matches!(kind, WaitKind::ExternalTask(_)),
            _ => false,
        };
        if change.roots.iter().flat_map(|root| &root.events).any(is_work) {
            self.0.work_arrived.notify_waiters();
        }
    }

    async fn worker_tenants(&self, caller: &Caller) -> Result<Tenants, Error> {
        self.with_access(caller, |access| access.require(Permission::Run).map(|()| access.tenants())).await
    }

    async fn lock_available(&self, caller: &Caller, fetch: &FetchAndLock) -> Result<Vec<LockedTask>, Error> {
        let tenants = self.worker_tenants(caller).await?;
        let mut rows = Vec::new();
        // Each fetch begins with another topic, so that a busy one cannot starve the rest.
        let first = usize::from_le_bytes(crate::entropy::random()) % fetch.topics.len().max(1);
        for (index, topic) in fetch.topics.iter().enumerate().cycle().skip(first).take(fetch.topics.len()) {
            let room = fetch.max_tasks.min(MOST_TASKS) - rows.len();
            if room > 0 {
                rows.extend(self.lock_topic(fetch, topic, &tenants, room).await?.into_iter().map(|row| (row, index)));
            }
        }
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        rows.sort_by_key(|(row, _)| (std::cmp::Reverse(if fetch.use_priority { row.priority } else { 0 }), row.id()));
        let wanted = |(row, index): &(ExternalTaskRow, usize)| (row.id(), fetch.topics[*index].variables.clone());
        let work = self.execute(caller, ReadWork { tasks: rows.iter().map(wanted).collect() }).await?;
        Ok(rows
            .into_iter()
            .zip(work)
            .filter_map(|((row, topic), work)| Some(LockedTask { row, work: work?, topic }))
            .collect())
    }

    async fn lock_topic(
        &self,
        fetch: &FetchAndLock,
        topic: &Topic,
        tenants: &Tenants,
        room: usize,
    ) -> Result<Vec<ExternalTaskRow>, Error> {
        type Row = ExternalTaskRow;
        let now = self.0.store.now();
        let mut query = (topic.filter.clone())
            .and(Row::topic().is(topic.name.clone()))
            .and(Row::available_at().at_most(now))
            .and(Condition::literal("(retries IS NULL OR retries > 0)"))
            .and_some(within(tenants, Row::tenant()));
        if fetch.use_priority {
            query = query.order_by(Row::priority().descending());
        }
        let query = query.order_by(Row::available_at().ascending()).take(room as u64);
        Ok(self.0.store.lease(query, Grant { holder: fetch.worker.clone(), until: now.plus(topic.lock_for) }).await?)
    }
}
