//! Pages of requests.

use std::collections::{BTreeMap, BTreeSet};

use paraf_kernel::access::{Access, Caller};
use paraf_kernel::approval::{BlockCode, RequestView, State};
use paraf_kernel::commands::ReadRequests;
use paraf_kernel::{Code, Error, Id};
use paraf_store::rows::{ParticipantRow, RequestRow};
use paraf_store::{Condition, Order, Query};

use super::documents::{Sight, listed};
use super::{DocumentFilter, Page, Paging};
use crate::Engine;

#[derive(Clone, Debug, Default)]
pub struct RequestFilter {
    pub document: DocumentFilter,
    pub state: Option<State>,
    pub blocked: Option<bool>,
    pub blocked_by: Option<BlockCode>,
    pub unattended: Option<bool>,
    /// Whether a correction waits for a second operator.
    pub correction_waiting: Option<bool>,
}

impl Engine {
    /// The requests that the caller made, acted on or may audit. The newest document comes first or, where the filter
    /// names a currency, the highest amount.
    pub async fn requests(
        &self,
        caller: &Caller,
        filter: RequestFilter,
        paging: Paging,
    ) -> Result<Page<RequestView>, Error> {
        let rest = match (paging.after, &filter.document.amount) {
            (Some(last), Some(_)) => Some(self.lower_than(caller, last).await?),
            (last, _) => last.map(Condition::id_below),
        };
        let query = self.with_access(caller, move |access| filter.query(access, paging.after)).await?;
        let mut rows = self.0.store.select(query.and_some(rest).then_by_key_descending().take(paging.wanted())).await?;
        let next = paging.cut(&mut rows, RequestRow::id);
        let requests = rows.iter().map(RequestRow::id).collect();
        Ok(Page { items: self.execute(caller, ReadRequests { requests }).await?, next })
    }

    /// Those of the requests that the caller may see.
    pub(super) async fn views(&self, caller: &Caller, ids: BTreeSet<Id>) -> Result<BTreeMap<Id, RequestView>, Error> {
        let views = self.execute(caller, ReadRequests { requests: ids.into_iter().collect() }).await?;
        Ok(views.into_iter().map(|view| (view.id, view)).collect())
    }

    /// The amount is read in the caller's name, so that a cursor tells nothing about a request that they cannot see.
    async fn lower_than(&self, caller: &Caller, last: Id) -> Result<Condition<RequestRow>, Error> {
        let money = self.views(caller, [last].into()).await?.remove(&last).and_then(|view| view.submission.amount);
        let gone = || Code::InvalidRequest.because("the cursor is not one of this list; start at its first page");
        Ok(Condition::beyond("(amount, root, n) <", [RequestRow::amount_key(money.ok_or_else(gone)?.amount)], last))
    }
}

impl RequestFilter {
    fn query(&self, access: &Access<'_>, after: Option<Id>) -> Result<Query<RequestRow>, Error> {
        let flags = [
            (self.correction_waiting, "proposed = 1"),
            (self.blocked, "blocked IS NOT NULL"),
            (self.blocked_by.map(|_| true), "blocked IS NOT NULL"),
            (self.unattended, "unattended = 1"),
        ];
        let state = self.state.map(|state| RequestRow::state().is(state.name()));
        let reason = self.blocked_by.map(|code| RequestRow::blocked().is(code.to_string()));
        let wanted = flags.iter().filter_map(|&(wanted, flag)| Some(Condition::literal(flag).holds(wanted?)));
        let all = wanted.chain(state.clone()).chain(reason).fold(listed(access, &self.document)?, Condition::and);

        let in_tenant = |indexed| RequestRow::tenant().is(access.home.tenant.clone()).and(indexed);
        let flagged = flags.iter().find(|(wanted, _)| *wanted == Some(true)).map(|(_, flag)| Condition::literal(flag));
        let amounts = self.document.amount.as_ref().map(|range| range.condition()).transpose()?;
        let by_amount = amounts.is_some();
        let own = if let Sight::Own(user) = Sight::of(access)? {
            let rest = after.filter(|_| !by_amount).map(|last| ParticipantRow::root().at_most(last.root));
            let documents = rest.into_iter().fold(ParticipantRow::participant().is(user), Condition::and);
            Some(RequestRow::root().found_in(ParticipantRow::root(), documents))
        } else {
            None
        };
        let indexed = self.document.lookup().or(flagged.map(in_tenant)).or(own).or(amounts.map(in_tenant)).or(state);
        let query = Query::of(all.unindexed()).and_some(indexed);
        Ok(if by_amount { query.order_by(Order::literal("amount DESC")) } else { query })
    }
}
