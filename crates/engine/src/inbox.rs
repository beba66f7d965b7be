//! Pages of a person's tasks and of requests. Rows nominate; the kernel says what the caller may see.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use paraf_expr::{Name, Time};
use paraf_kernel::access::{Access, Caller, Permission};
use paraf_kernel::approval::RequestView;
use paraf_kernel::commands::{ReadInbox, ReadRequests, TaskView};
use paraf_kernel::{Error, Id};
use paraf_store::rows::{CandidateRow, ParticipantRow, RequestRow, TaskRow};
use paraf_store::{Condition, Query};

use crate::Engine;
use crate::lists::candidate_keys;

/// How many nominees one call looks at before it gives a short page.
const EXAMINED: usize = 2000;

#[derive(Clone, Copy, Debug)]
pub struct Paging {
    /// The `next` of the page before.
    pub after: Option<Id>,
    pub limit: usize,
}

pub struct Page<T> {
    pub items: Vec<T>,
    /// Present where there may be more, even after a short or empty page.
    pub next: Option<Id>,
}

/// Whose inbox it is.
struct Owner {
    id: Name,
    tenants: BTreeSet<Name>,
    keys: BTreeSet<Name>,
}

impl Owner {
    /// The tasks of all whom they may stand in for are nominated too.
    fn of(access: &Access<'_>, now: Time) -> Result<Self, Error> {
        let user = access.signed_in()?;
        let tenants = user.tenants.iter().chain([&access.home.tenant]).cloned().collect();
        let delegators = access.home.delegations_to(&user.id, now).filter_map(|given| access.home.user(&given.holder));
        let holders = delegators.chain(access.home.substituted_by(&user.id)).chain([user]);
        Ok(Self { id: user.id.clone(), tenants, keys: holders.flat_map(candidate_keys).collect() })
    }
}

impl Engine {
    /// The open tasks, approvals and plain ones, that the caller may act on now, oldest instance first.
    pub async fn inbox(&self, caller: &Caller, paging: Paging) -> Result<Page<TaskView>, Error> {
        let now = self.0.store.now();
        let owner = self.with_access(caller, move |access| Owner::of(access, now)).await?;
        let (mut items, mut after, mut examined) = (Vec::new(), paging.after, 0);
        loop {
            let room = paging.limit - items.len();
            let tasks = self.nominees(&owner, after, room.max(32)).await?;
            let (last, exhausted) = (tasks.last().copied(), tasks.len() < room.max(32));
            examined += tasks.len();
            let found = self.execute(caller, ReadInbox { tasks, actionable: true }).await?;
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

    /// One query for each way of being a candidate, so that each reads only its first rows.
    async fn nominees(&self, owner: &Owner, after: Option<Id>, most: usize) -> Result<Vec<Id>, Error> {
        let store = &self.0.store;
        let ways = owner.tenants.iter().flat_map(|tenant| owner.keys.iter().map(move |key| (tenant, key)));
        let proposed: Vec<_> = ways
            .map(|(tenant, key)| {
                let query =
                    Query::of(CandidateRow::candidate().is(key.clone())).and(CandidateRow::tenant().is(tenant.clone()));
                store.select(query.and_some(after.map(Condition::id_above)).then_by_key().take(most as u64))
            })
            .collect();
        let assigned = Query::of(TaskRow::assignee().is(owner.id.clone()))
            .and(TaskRow::tenant().among(owner.tenants.iter().cloned()))
            .and_some(after.map(Condition::id_above));
        let (proposed, assigned) =
            tokio::try_join!(try_join_all(proposed), store.select(assigned.then_by_key().take(most as u64)))?;
        let proposed = proposed.iter().flatten().map(|row| row.root.with(row.n));
        Ok(proposed.chain(assigned.iter().map(TaskRow::id)).collect::<BTreeSet<_>>().into_iter().take(most).collect())
    }

    /// The requests that the caller made, decided on or may audit, newest document first.
    pub async fn requests(
        &self,
        caller: &Caller,
        filter: Query<RequestRow>,
        paging: Paging,
    ) -> Result<Page<RequestView>, Error> {
        let query = filter.and_some(self.with_access(caller, visible_requests).await?);
        let query = query.and_some(paging.after.map(Condition::id_below)).then_by_key_descending();
        let rows = self.0.store.select(query.take(paging.limit as u64 + 1)).await?;
        let requests: Vec<Id> = rows.iter().take(paging.limit).map(|row| row.root.with(row.n)).collect();
        let next = requests.last().copied().filter(|_| rows.len() > paging.limit);
        Ok(Page { items: self.execute(caller, ReadRequests { requests }).await?, next })
    }
}

fn visible_requests(access: &Access<'_>) -> Result<Vec<Condition<RequestRow>>, Error> {
    let mut scope = vec![RequestRow::tenant().is(access.home.tenant.clone())];
    if !access.may(Permission::Audit) {
        let user = access.signed_in()?;
        let own =
            RequestRow::root().found_in(ParticipantRow::root(), ParticipantRow::participant().is(user.id.clone()));
        let audited: Vec<_> =
            access.home.units.keys().filter(|unit| access.may_in(Permission::Audit, Some(unit))).cloned().collect();
        scope.push(if audited.is_empty() { own } else { own.or(RequestRow::unit().among(audited)) });
    }
    Ok(scope)
}
