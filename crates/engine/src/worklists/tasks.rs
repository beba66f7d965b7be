//! Pages of open tasks, approvals, plain ones and those of cases.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use paraf_expr::{Candidate, Name, Time};
use paraf_kernel::access::{Access, Caller, Permission};
use paraf_kernel::case::TASK_NODE;
use paraf_kernel::commands::{ReadInbox, TaskView};
use paraf_kernel::{Error, Id, RootId};
use paraf_store::rows::{CandidateRow, ParticipantRow, RequestRow, TaskRow};
use paraf_store::{Condition, Order, Query};

use super::documents::Sight;
use super::{DocumentFilter, Page, Paging};
use crate::Engine;
use crate::lists::candidate_keys;

/// How many nominees one call looks at before it gives a short page.
const EXAMINED: usize = 2000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Whose {
    /// Those that the caller may act on now.
    #[default]
    Mine,
    /// Of those, the ones that the caller holds.
    Claimed,
    /// Of those, the ones that the caller may act on as a delegate or substitute.
    StandingIn,
    /// All that the caller may see.
    All,
}

#[derive(Clone, Debug, Default)]
pub struct TaskFilter {
    pub whose: Whose,
    /// Those that are offered to this group or role.
    pub queue: Option<Candidate>,
    pub claimed_by: Option<Name>,
    pub step: Option<Name>,
    /// That of a service step.
    pub topic: Option<Name>,
    pub overdue: Option<bool>,
    pub escalated: Option<bool>,
    /// Any part of it leaves only approvals.
    pub document: DocumentFilter,
}

/// The queries that nominate tasks. There is one for each way in, so that each reads only its first rows.
#[derive(Default)]
struct Ways {
    offered: Vec<Query<CandidateRow>>,
    tasks: Vec<Query<TaskRow>>,
    /// Whether the index that finds the tasks has another order than the list.
    sorted: bool,
}

impl Engine {
    /// The open tasks that the caller may act on now, oldest instance first.
    pub async fn inbox(&self, caller: &Caller, paging: Paging) -> Result<Page<TaskView>, Error> {
        self.tasks(caller, TaskFilter::default(), paging).await
    }

    /// Oldest instance first.
    pub async fn tasks(&self, caller: &Caller, filter: TaskFilter, paging: Paging) -> Result<Page<TaskView>, Error> {
        let (now, whose) = (self.0.store.now(), filter.whose);
        let named = self.named_documents(&filter.document).await?;
        let ways = self.with_access(caller, move |access| filter.ways(access, named.as_deref(), now)).await?;
        let (mut items, mut after, mut examined) = (Vec::new(), paging.after, 0);
        loop {
            let room = paging.limit - items.len();
            let tasks = self.nominees(&ways, after, room.max(32)).await?;
            let (last, exhausted) = (tasks.last().copied(), tasks.len() < room.max(32));
            examined += tasks.len();
            let mut found = self.execute(caller, ReadInbox { tasks, actionable: whose != Whose::All }).await?;
            found.retain(|task| whose != Whose::StandingIn || !task.stands_in_for.is_empty());
            let overflows = found.len() > room;
            items.extend(found.into_iter().take(room));
            after = if items.len() == paging.limit { items.last().map(|task: &TaskView| task.id) } else { last };
            if exhausted && !overflows {
                return Ok(Page { items, next: None });
            }
            if items.len() == paging.limit || examined >= EXAMINED {
                return Ok(Page { items, next: after });
            }
        }
    }

    async fn nominees(&self, ways: &Ways, after: Option<Id>, most: usize) -> Result<Vec<Id>, Error> {
        let (store, mut offered, mut tasks) = (&self.0.store, Vec::new(), Vec::new());
        for way in ways.offered.iter().cloned() {
            offered.push(store.select(way.and_some(after.map(Condition::id_above)).then_by_key().take(most as u64)));
        }
        for way in ways.tasks.iter().cloned() {
            let rest = after.map(Condition::id_above);
            let page = match ways.sorted {
                true => way.and_some(rest.map(Condition::unindexed)).order_by(Order::literal("root + 0, n")),
                false => way.and_some(rest).then_by_key(),
            };
            tasks.push(store.select(page.take(most as u64)));
        }
        let (offered, tasks) = tokio::try_join!(try_join_all(offered), try_join_all(tasks))?;
        let offered = offered.iter().flatten().map(|row| row.root.with(row.n));
        let all: BTreeSet<_> = offered.chain(tasks.iter().flatten().map(TaskRow::id)).collect();
        Ok(all.into_iter().take(most).collect())
    }
}

impl TaskFilter {
    fn ways(&self, access: &Access<'_>, named: Option<&[RootId]>, now: Time) -> Result<Ways, Error> {
        let (user, sight) = (access.signed_in()?, Sight::of(access)?);
        let tenants: BTreeSet<_> = user.tenants.iter().chain([&access.home.tenant]).cloned().collect();
        let own = (self.whose != Whose::StandingIn).then_some(user);
        let keys: BTreeSet<_> = access.represented(now).into_iter().chain(own).flat_map(candidate_keys).collect();
        let held = TaskRow::assignee().is(user.id.clone());
        let offered = held.clone().or(Condition::found_by(keys.iter().cloned()));
        let inspects = access.may(Permission::Inspect);
        let oversees = self.whose == Whose::All && (inspects || !matches!(sight, Sight::Own(_)));
        let audience = match self.whose {
            Whose::Mine | Whose::StandingIn => offered,
            Whose::Claimed => held.clone(),
            Whose::All => {
                let plain = if inspects { TaskRow::governed().is(false) } else { Condition::never() };
                let of_cases =
                    if matches!(sight, Sight::Own(_)) { Condition::never() } else { TaskRow::node().is(TASK_NODE) };
                plain.or(of_request(access, sight.condition())).or(of_cases).or(offered)
            }
        };
        let wanted = self.conditions(access, now)?.into_iter().reduce(Condition::and);
        let all = wanted.clone().into_iter().fold(audience, Condition::and);
        let by = |indexed: Condition<TaskRow>| {
            Query::of(indexed).and(TaskRow::tenant().among(tenants.iter().cloned()).and(all.clone()).unindexed())
        };
        let by_keys = |keys: BTreeSet<Name>, wanted: Option<Condition<TaskRow>>| {
            let ways = tenants.iter().flat_map(|tenant| keys.iter().map(move |key| (tenant.clone(), key.clone())));
            let way = |(tenant, key)| {
                let of_task = wanted.clone().map(|wanted| Condition::has("tasks.n = candidates.n", wanted));
                let queue = CandidateRow::candidate().is(key).and(CandidateRow::tenant().is(tenant));
                // Without a filter, the first rows of the queue are the page.
                Query::of(of_task.map_or_else(|| queue.clone().narrow(), |of_task| queue.clone().and(of_task)))
            };
            ways.map(way).collect()
        };

        let mut ways = Ways::default();
        if let Some(indexed) = self.narrowest(access, named).or((self.whose == Whose::Claimed).then(|| held.clone())) {
            ways.tasks.push(by(indexed));
        } else if let Some(queue) = &self.queue {
            ways.offered = by_keys([CandidateRow::key_of(queue)].into(), Some(all.clone()));
        } else if oversees {
            ways.sorted = self.overdue == Some(true);
            ways.tasks.push(by(if ways.sorted { TaskRow::due_at().at_most(now) } else { Condition::always() }));
        } else {
            let held = if wanted.is_none() { held.narrow() } else { held };
            ways.offered = by_keys(keys, wanted);
            let own =
                TaskRow::root().found_in(ParticipantRow::root(), ParticipantRow::participant().is(user.id.clone()));
            ways.tasks.extend((self.whose == Whose::All).then_some(own).into_iter().chain([held]).map(by));
        }
        Ok(ways)
    }

    /// An indexed condition that leaves fewer tasks than a person's queues are likely to hold.
    fn narrowest(&self, access: &Access<'_>, named: Option<&[RootId]>) -> Option<Condition<TaskRow>> {
        let in_tenant = |indexed| TaskRow::tenant().is(access.home.tenant.clone()).and(indexed);
        let escalated = (self.escalated == Some(true)).then(|| Condition::literal("escalated = 1"));
        named
            .map(|roots| TaskRow::root().among(roots.iter().copied()))
            .or(self.claimed_by.clone().map(|holder| TaskRow::assignee().is(holder)))
            .or(escalated.or(self.topic.clone().map(on_topic)).map(in_tenant))
    }

    fn conditions(&self, access: &Access<'_>, now: Time) -> Result<Vec<Condition<TaskRow>>, Error> {
        let queue = self.queue.as_ref().map(|queue| Condition::found_by([CandidateRow::key_of(queue)]));
        let document = self.document.conditions(access)?.into_iter().reduce(Condition::and);
        let conditions = [
            self.claimed_by.clone().map(|holder| TaskRow::assignee().is(holder)),
            self.step.clone().map(|step| TaskRow::node().is(step)),
            self.topic.clone().map(on_topic),
            self.overdue.map(|wanted| TaskRow::due_at().is_set().and(TaskRow::due_at().at_most(now)).holds(wanted)),
            self.escalated.map(|wanted| TaskRow::escalated().is(wanted)),
            queue,
            document.map(|document| of_request(access, document)),
        ];
        Ok(conditions.into_iter().flatten().collect())
    }
}

fn on_topic(topic: Name) -> Condition<TaskRow> {
    Condition::literal("governed = 1").and(TaskRow::form_key().is(topic))
}

/// An open approval task belongs to its document's one pending request.
fn of_request(access: &Access<'_>, condition: Condition<RequestRow>) -> Condition<TaskRow> {
    let pending = Condition::has(
        "requests.state = 'pending'",
        RequestRow::tenant().is(access.home.tenant.clone()).and(condition),
    );
    TaskRow::node().is(TASK_NODE).negated().and(pending)
}
