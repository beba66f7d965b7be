//! Locking external tasks for workers. A lock is in the task's row alone; the command that ends the task checks it.

use std::cmp::Reverse;
use std::time::Duration;

use paraf_expr::Name;
use paraf_kernel::access::{Caller, Permission, Tenants};
use paraf_kernel::commands::{ReadWork, Selection, WorkView};
use paraf_kernel::{Code, Error, Id, limits};
use paraf_store::rows::ExternalTaskRow;
use paraf_store::{Condition, Grant, Order, Query};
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
    /// Whether tasks come by priority across all the topics, and not by age within each.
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
            if !locked.is_empty() || self.is_wait_over(deadline) {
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

    async fn worker_tenants(&self, caller: &Caller) -> Result<Tenants, Error> {
        self.with_access(caller, |access| access.require(Permission::Run).map(|()| access.tenants())).await
    }

    async fn lock_available(&self, caller: &Caller, fetch: &FetchAndLock) -> Result<Vec<LockedTask>, Error> {
        let tenants = self.worker_tenants(caller).await?;
        let (mut rows, most) = (Vec::new(), fetch.max_tasks.min(MOST_TASKS));
        let shares = match fetch.use_priority && fetch.topics.len() > 1 {
            true => self.shares(fetch, &tenants, most).await?,
            false => vec![most; fetch.topics.len()],
        };
        // Each fetch begins with another topic, so that a busy one cannot starve the rest.
        let first = usize::from_le_bytes(crate::entropy::random()) % fetch.topics.len().max(1);
        for (index, topic) in fetch.topics.iter().enumerate().cycle().skip(first).take(fetch.topics.len()) {
            let room = shares[index].min(most - rows.len());
            if room > 0 {
                let lock = Grant { holder: fetch.worker.clone(), until: self.0.store.now().plus(topic.lock_for) };
                let locked = self.0.store.lease(self.available(fetch, topic, &tenants, room), lock).await?;
                rows.extend(locked.into_iter().map(|row| (row, index)));
            }
        }
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        rows.sort_by_key(|(row, _)| (Reverse(if fetch.use_priority { row.priority } else { 0 }), row.id()));
        let wanted = |(row, index): &(ExternalTaskRow, usize)| (row.id(), fetch.topics[*index].variables.clone());
        let work = self.execute(caller, ReadWork { tasks: rows.iter().map(wanted).collect() }).await?;
        Ok(rows
            .into_iter()
            .zip(work)
            .filter_map(|((row, topic), work)| Some(LockedTask { row, work: work?, topic }))
            .collect())
    }

    /// How many of the `most` tasks of highest priority each topic has.
    async fn shares(&self, fetch: &FetchAndLock, tenants: &Tenants, most: usize) -> Result<Vec<usize>, Error> {
        let mut best = Vec::new();
        for (index, topic) in fetch.topics.iter().enumerate() {
            let rows = self.0.store.select(self.available(fetch, topic, tenants, most)).await?;
            best.extend(rows.into_iter().map(|row| (Reverse(row.priority), row.available_at, index)));
        }
        best.sort_unstable();
        let mut shares = vec![0; fetch.topics.len()];
        best.into_iter().take(most).for_each(|(.., index)| shares[index] += 1);
        Ok(shares)
    }

    fn available(&self, fetch: &FetchAndLock, topic: &Topic, tenants: &Tenants, most: usize) -> Query<ExternalTaskRow> {
        type Row = ExternalTaskRow;
        (topic.filter.clone())
            .and(Row::topic().is(topic.name.clone()))
            .and(Row::available_at().at_most(self.0.store.now()))
            .and(Condition::literal(Row::HAS_RETRIES))
            .and_some(within(tenants, Row::tenant()))
            .order_by(Order::literal(if fetch.use_priority { "priority DESC, available_at" } else { "available_at" }))
            .take(most as u64)
    }
}
