//! Long polls on requests: workers wait for approved ones, and proposers for the outcome of theirs.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::future::try_join_all;
use paraf_expr::Name;
use paraf_kernel::access::Caller;
use paraf_kernel::approval::State;
use paraf_kernel::commands::{ReadOffers, ReadRequest, RequestDetail};
use paraf_kernel::{Code, Error, Id};
use paraf_store::rows::DispatchRow;
use paraf_store::{Condition, Order, Query};
use tokio::time::{Instant, timeout_at};

use crate::Engine;

const LONGEST_WAIT: Duration = Duration::from_mins(5);
const MOST_OFFERS: usize = 100;
const MOST_DEFINITIONS: usize = 100;

/// Requests of one definition that a fetch looks at. Those of other workers' units count too.
const EXAMINED: usize = 2000;

/// How soon a wait sees what another replica did, and a pause that has ended.
const POLL: Duration = Duration::from_millis(500);

pub struct FetchApproved {
    /// Their codes.
    pub definitions: Vec<Name>,
    pub most: usize,
    /// How long to wait if there is nothing yet.
    pub wait: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Until {
    /// It is no longer pending.
    Decided,
    /// It has been executed or has ended otherwise, or its execution waits for an operator.
    Finished,
}

impl Engine {
    /// Approved requests that the caller may begin, oldest first. Each is kept from other fetches for 30 seconds, which
    /// permits nothing: only [`Begin`](crate::commands::Begin) does.
    pub async fn fetch_approved(&self, caller: &Caller, fetch: &FetchApproved) -> Result<Vec<RequestDetail>, Error> {
        if !(1..=MOST_DEFINITIONS).contains(&fetch.definitions.len()) || !(1..=MOST_OFFERS).contains(&fetch.most) {
            let bounds =
                format!("a fetch names 1 to {MOST_DEFINITIONS} definitions, and takes 1 to {MOST_OFFERS} requests");
            return Err(Code::InvalidRequest.because(bounds));
        }
        let (deadline, codes) = (deadline(fetch.wait)?, fetch.definitions.clone());
        let tenant = self.with_access(caller, move |access| {
            access.require_writing_participant()?;
            codes
                .iter()
                .try_for_each(|code| access.home.versions_of(code).map(drop))
                .map(|()| access.home.tenant.clone())
        });
        let tenant = tenant.await?;
        loop {
            let arrival = self.0.approval_arrived.notified();
            let reserved = self.reserve_offers(caller, &tenant, fetch).await?;
            if !reserved.is_empty() || self.is_wait_over(deadline) {
                return try_join_all(reserved.into_iter().map(|request| self.execute(caller, ReadRequest { request })))
                    .await;
            }
            self.step_aside()?;
            drop(timeout_at(deadline.min(Instant::now() + POLL), arrival).await);
        }
    }

    /// The request once it has come that far, or as it is after `wait`, with whether it has.
    pub async fn await_request(
        &self,
        caller: &Caller,
        request: Id,
        until: Until,
        wait: Duration,
    ) -> Result<(RequestDetail, bool), Error> {
        let (deadline, watch) = (deadline(wait)?, self.0.watchers.watch(request.root));
        loop {
            let change = watch.changed();
            let detail = self.execute(caller, ReadRequest { request }).await?;
            let (state, execution) = (detail.request.state, &detail.request.execution);
            let reached = match until {
                Until::Decided => state != State::Pending,
                Until::Finished => match state {
                    State::Approved => execution.stop().is_some(),
                    State::Unknown => execution.is_in_doubt(),
                    state => state.has_ended(),
                },
            };
            if reached || self.is_wait_over(deadline) {
                return Ok((detail, reached));
            }
            self.step_aside()?;
            drop(timeout_at(deadline.min(Instant::now() + POLL), change).await);
        }
    }

    async fn reserve_offers(&self, caller: &Caller, tenant: &Name, fetch: &FetchApproved) -> Result<Vec<Id>, Error> {
        let (store, mut reserved) = (&self.0.store, BTreeSet::new());
        // Each fetch begins with another definition, so that a busy one cannot starve the rest.
        let codes = BTreeSet::from_iter(&fetch.definitions);
        let first = usize::from_le_bytes(crate::entropy::random()) % codes.len();
        for &code in codes.iter().cycle().skip(first).take(codes.len()) {
            let free = Query::of(Condition::literal("by_engine = 0"))
                .and(DispatchRow::tenant().is(tenant.clone()))
                .and(DispatchRow::definition().is(code.clone()))
                .and(DispatchRow::available_at().at_most(store.now()))
                .order_by(Order::literal("available_at"));
            let (mut examined, mut after) = (0, None);
            while reserved.len() < fetch.most && examined < EXAMINED {
                // Each page is larger, since the ones before went to rivals or were not the caller's.
                let (room, page) = (fetch.most - reserved.len(), (fetch.most - reserved.len() + 3).max(examined));
                let rows = store.select(free.clone().and_some(after).then_by_key().take(page as u64)).await?;
                let Some(last) = rows.last() else { break };
                after = Some(Condition::beyond("(available_at, root, n) >", [last.available_at.millis()], last.id()));
                examined += rows.len();
                let offers =
                    self.execute(caller, ReadOffers { requests: rows.iter().map(DispatchRow::id).collect() }).await?;
                if !offers.is_empty() {
                    let own = Query::of(DispatchRow::root().among(offers.iter().map(|id| id.root))).and(
                        DispatchRow::available_at()
                            .at_most(store.now())
                            .and(DispatchRow::by_engine().is(false))
                            .unindexed(),
                    );
                    let leased = store.lease(own.then_by_key().take(room as u64), self.reservation()).await?;
                    reserved.extend(leased.iter().map(DispatchRow::id).filter(|id| offers.contains(id)));
                }
                if rows.len() < page {
                    break;
                }
            }
        }
        Ok(reserved.into_iter().collect())
    }
}

fn deadline(wait: Duration) -> Result<Instant, Error> {
    let too_long =
        || Code::InvalidRequest.because(format!("a call waits for {} seconds at most", LONGEST_WAIT.as_secs()));
    if wait <= LONGEST_WAIT { Ok(Instant::now() + wait) } else { Err(too_long()) }
}
