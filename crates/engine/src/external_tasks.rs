//! Locking external tasks for workers. A lock is in the task's row alone; the command that ends the task checks it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use paraf_expr::Name;
use paraf_kernel::access::{Access, Caller, Right};
use paraf_kernel::commands::{ReadWork, Selection, WorkView};
use paraf_kernel::{Code, Error, Id, limits};
use paraf_store::rows::ExternalTaskRow;
use paraf_store::{Condition, Grant, Order, Query};
use tokio::time::{Instant, timeout_at};

use crate::engine::WithAccess;
use crate::lists::{of_processes, within};
use crate::{Engine, Replied};

const MOST_TASKS: usize = 1000;
const MOST_TOPICS: usize = 500;
/// How soon a waiting worker sees locks that ran out, and tasks of which no word has come.
const POLL: Duration = Duration::from_millis(250);

/// The tasks that a caller may work on.
type Scope = Vec<Condition<ExternalTaskRow>>;

pub struct FetchAndLock {
    pub worker: Name,
    /// No more than 1,000 are given.
    pub max_tasks: usize,
    /// Whether tasks come by priority across all the topics, and not by age within each.
    pub use_priority: bool,
    /// Orders the tasks of all topics, after their priority if that counts.
    pub by_age: Option<Age>,
    pub topics: Vec<Topic>,
    /// How long to wait if there is nothing yet.
    pub wait: Duration,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Age {
    OldestFirst,
    NewestFirst,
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

impl FetchAndLock {
    fn rank(&self, row: &ExternalTaskRow) -> (Reverse<i64>, i64) {
        let direction = self.by_age.map_or(0, |age| if age == Age::OldestFirst { 1 } else { -1 });
        (Reverse(if self.use_priority { row.priority } else { 0 }), direction * row.created_at.millis())
    }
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
            self.step_aside()?;
            drop(timeout_at(deadline.min(Instant::now() + POLL), arrival).await);
        }
    }

    /// A repeat under the same key gives those of the first reply's tasks that the worker still holds.
    pub async fn fetch_once(
        &self,
        caller: &Caller,
        key: Option<&str>,
        request: impl serde::Serialize,
        fetch: &FetchAndLock,
    ) -> Result<Replied<Vec<LockedTask>>, Error> {
        type Row = ExternalTaskRow;
        let mut locked = Vec::new();
        let work = async {
            locked = self.fetch_and_lock(caller, fetch).await?;
            Ok(Vec::from_iter(locked.iter().map(|task| (task.row.id(), task.topic))))
        };

        let first = self.do_once(caller, key, ("fetch", request), work).await?;
        if !first.repeated {
            return Ok(Replied { reply: locked, repeated: false });
        }
        let held = Query::of(Row::holder().is(fetch.worker.clone())).and_some(self.worker_scope(caller).await?);
        // Two replicas raced under one key, and the other won.
        for lost in locked.iter().filter(|task| first.reply.iter().all(|(id, _)| *id != task.row.id())) {
            self.0.store.unlock(held.clone().and(Condition::id_is(lost.row.id()))).await?;
        }
        let held = held.and(Row::root().among(first.reply.iter().map(|(id, _)| id.root)));
        let rows = self.0.store.select(held.and(Row::available_at().above(self.0.store.now()))).await?;
        let topics = BTreeMap::from_iter(first.reply);
        let rows = rows.into_iter().filter_map(|row| topics.get(&row.id()).map(|&topic| (row, topic)));
        Ok(Replied { reply: self.with_work(caller, fetch, rows.collect()).await?, repeated: true })
    }

    /// Lets any worker fetch the task again at once.
    pub async fn unlock(&self, caller: &Caller, task: Id) -> Result<(), Error> {
        let query = Query::of(Condition::id_is(task)).and_some(self.worker_scope(caller).await?);
        if self.0.store.unlock(query).await? == 0 {
            return Err(Error::not_found("external task", task));
        }
        self.announce_work();
        Ok(())
    }

    /// Locks one task that no other worker holds or, with `only_held`, extends the worker's own lock on it.
    pub async fn lock(
        &self,
        caller: &Caller,
        task: Id,
        worker: Name,
        lock_for: Duration,
        only_held: bool,
    ) -> Result<(), Error> {
        type Row = ExternalTaskRow;
        limits::name("the worker's id", &worker)?;
        if lock_for.is_zero() {
            return Err(Code::InvalidRequest.because("a lock's duration must be above 0"));
        }
        let (now, query) =
            (self.0.store.now(), Query::of(Condition::id_is(task)).and_some(self.worker_scope(caller).await?));
        let (own, lapsed) = (Row::holder().is(worker.clone()), Row::available_at().at_most(now));
        let free = if only_held { own.and(lapsed.negated()) } else { own.or(lapsed).or(Row::holder().is_null()) };
        let grant = Grant { holder: worker.clone(), until: now.plus(lock_for) };
        if self.0.store.lock(query.clone().and(free).and(Row::suspended().is(false)), grant).await? > 0 {
            return Ok(());
        }
        Err(match self.0.store.select(query).await?.pop() {
            None => Error::not_found("external task", task),
            Some(row) if row.suspended => Code::Suspended.because(format!("the external task {task} is suspended")),
            Some(row) if row.holder.as_ref() == Some(&worker) => {
                Code::LeaseNotHeld.because("a lock that has run out is not extended")
            }
            Some(_) => Code::LeaseNotHeld
                .because(format!("the worker '{worker}' does not hold the lock on the external task {task}")),
        })
    }

    async fn worker_scope(&self, caller: &Caller) -> Result<Scope, Error> {
        self.with_access(caller, scope_of).await
    }

    /// The cached directory is tried first, on the condition that it is current. That saves a busy worker a round trip.
    async fn lock_available(&self, caller: &Caller, fetch: &FetchAndLock) -> Result<Vec<LockedTask>, Error> {
        if let Some((mut scope, mut known)) = self.presume(caller, &WithAccess(scope_of)).await? {
            scope.extend(known.unconfirmed().iter().map(|&(root, version)| Condition::while_at(root, version)));
            let locked = self.lock_within(caller, fetch, scope).await?;
            if !locked.is_empty() || known.confirm().await? {
                return Ok(locked);
            }
        }
        self.lock_within(caller, fetch, self.worker_scope(caller).await?).await
    }

    async fn lock_within(&self, caller: &Caller, fetch: &FetchAndLock, scope: Scope) -> Result<Vec<LockedTask>, Error> {
        let (mut rows, most) = (Vec::new(), fetch.max_tasks.min(MOST_TASKS));
        let shares = match (fetch.use_priority || fetch.by_age.is_some()) && fetch.topics.len() > 1 {
            true => self.shares(fetch, &scope, most).await?,
            false => vec![most; fetch.topics.len()],
        };
        // Each fetch begins with another topic, so that a busy one cannot starve the rest.
        let first = usize::from_le_bytes(crate::entropy::random()) % fetch.topics.len().max(1);
        for (index, topic) in fetch.topics.iter().enumerate().cycle().skip(first).take(fetch.topics.len()) {
            let room = shares[index].min(most - rows.len());
            if room > 0 {
                let lock = Grant { holder: fetch.worker.clone(), until: self.0.store.now().plus(topic.lock_for) };
                let locked = self.0.store.lease(self.available(fetch, topic, &scope, room), lock).await?;
                rows.extend(locked.into_iter().map(|row| (row, index)));
            }
        }
        self.with_work(caller, fetch, rows).await
    }

    async fn with_work(
        &self,
        caller: &Caller,
        fetch: &FetchAndLock,
        mut rows: Vec<(ExternalTaskRow, usize)>,
    ) -> Result<Vec<LockedTask>, Error> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        rows.sort_by_key(|(row, _)| (fetch.rank(row), row.id()));
        let wanted = |(row, index): &(ExternalTaskRow, usize)| (row.id(), fetch.topics[*index].variables.clone());
        let work = self.execute(caller, ReadWork { tasks: rows.iter().map(wanted).collect() }).await?;
        Ok(rows
            .into_iter()
            .zip(work)
            .filter_map(|((row, topic), work)| Some(LockedTask { row, work: work?, topic }))
            .collect())
    }

    /// How many of the first `most` tasks each topic has.
    async fn shares(&self, fetch: &FetchAndLock, scope: &Scope, most: usize) -> Result<Vec<usize>, Error> {
        let mut best = Vec::new();
        for (index, topic) in fetch.topics.iter().enumerate() {
            let rows = self.0.store.select(self.available(fetch, topic, scope, most)).await?;
            best.extend(rows.into_iter().map(|row| (fetch.rank(&row), row.available_at, index)));
        }
        best.sort_unstable();
        let mut shares = vec![0; fetch.topics.len()];
        best.into_iter().take(most).for_each(|(.., index)| shares[index] += 1);
        Ok(shares)
    }

    fn available(&self, fetch: &FetchAndLock, topic: &Topic, scope: &Scope, most: usize) -> Query<ExternalTaskRow> {
        type Row = ExternalTaskRow;
        (topic.filter.clone())
            .and(Row::topic().is(topic.name.clone()))
            .and(Row::available_at().at_most(self.0.store.now()))
            .and(Condition::literal(Row::HAS_RETRIES))
            .and_some(scope.iter().cloned())
            .order_by(Order::literal(match (fetch.use_priority, fetch.by_age) {
                (true, None) => "priority DESC, available_at",
                (true, Some(Age::OldestFirst)) => "priority DESC, created_at",
                (true, Some(Age::NewestFirst)) => "priority DESC, created_at DESC",
                (false, None) => "available_at",
                (false, Some(Age::OldestFirst)) => "created_at",
                (false, Some(Age::NewestFirst)) => "created_at DESC",
            }))
            .take(most as u64)
    }
}

fn scope_of(access: &Access<'_>) -> Result<Scope, Error> {
    let bounded = access.bounds(Right::Work)?.map(|bounds| {
        ExternalTaskRow::topic()
            .among(bounds.topics)
            .or(of_processes(ExternalTaskRow::definition(), bounds.processes))
            .unindexed()
    });
    Ok(within(&access.tenants(), ExternalTaskRow::tenant()).into_iter().chain(bounded).collect())
}
