//! Pages of the operations queue: the requests that are blocked, or approved and not yet executed.

use std::fmt;
use std::str::FromStr;

use paraf_expr::{Name, Time};
use paraf_kernel::access::{Access, Caller};
use paraf_kernel::approval::Hindrance;
use paraf_kernel::case::Severity;
use paraf_kernel::commands::{Operation, ReadOperations};
use paraf_kernel::{Code, Error, Id};
use paraf_store::rows::OperationRow;
use paraf_store::{Condition, Order, Query};

use super::documents::audited;
use super::{DocumentFilter, Page, Paging};
use crate::Engine;

#[derive(Clone, Debug, Default)]
pub struct OperationFilter {
    pub document: DocumentFilter,
    pub hindrance: Option<Hindrance>,
    /// Whether it will not move without a person.
    pub stuck: Option<bool>,
    /// This and the next two are its case's. The severity is the least.
    pub severity: Option<Severity>,
    pub owner: Option<Name>,
    pub group: Option<Name>,
    pub waiting_before: Option<Time>,
    pub expires_before: Option<Time>,
    pub order: OperationOrder,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OperationOrder {
    /// The longest wait first.
    #[default]
    Age,
    /// The soonest first, and last those that do not expire.
    Expiry,
    /// The most severe first, and then by age.
    Severity,
    /// The highest first, in one currency.
    Amount,
}

/// Holds what its row was sorted by, so that it outlasts that row.
#[derive(Clone, Debug)]
pub struct OperationCursor {
    id: Id,
    numbers: [i64; 3],
    amount: Name,
}

impl Engine {
    pub async fn operations(
        &self,
        caller: &Caller,
        filter: OperationFilter,
        paging: Paging<OperationCursor>,
    ) -> Result<Page<Operation, OperationCursor>, Error> {
        let (named, after) = (self.named_documents(&filter.document).await?, paging.after.clone());
        let query = self.with_access(caller, move |access| filter.query(access, after.clone())).await?;
        let query = query.and_some(named.map(|roots| OperationRow::root().among(roots)));
        let mut rows = self.0.store.select(query.take(paging.wanted())).await?;
        let next = paging.cut(&mut rows, |row| OperationCursor {
            id: row.id(),
            numbers: [row.since.millis(), row.expires_at, row.mildness],
            amount: row.amount.clone().unwrap_or_default(),
        });
        let requests = rows.iter().map(OperationRow::id).collect();
        Ok(Page { items: self.execute(caller, ReadOperations { requests }).await?, next })
    }
}

impl OperationFilter {
    fn query(&self, access: &Access<'_>, after: Option<OperationCursor>) -> Result<Query<OperationRow>, Error> {
        type Row = OperationRow;
        let conditions = [
            self.hindrance.map(|hindrance| Row::hindrance().is(hindrance.to_string())),
            self.stuck.map(|stuck| Row::stuck().is(stuck)),
            self.severity.map(|least| Row::mildness().at_most(Row::mildness_of(Some(least)))),
            self.owner.clone().map(|owner| Row::owner().is(owner)),
            self.group.clone().map(|group| Row::owning_group().is(group)),
            self.waiting_before.map(|time| Row::since().below(time)),
            self.expires_before.map(|time| Row::expires_at().below(time.millis())),
        ];
        let of_request = Condition::has("requests.n = operations.n", audited(access, &self.document)?);
        let all = conditions.into_iter().flatten().fold(of_request, Condition::and);
        let query = Query::of(Row::tenant().is(access.home.tenant.clone())).and(all.unindexed());
        let (order, rest) = match self.order {
            OperationOrder::Age => {
                ("since", after.map(|at| Condition::beyond("(since, root, n) >", [at.numbers[0]], at.id)))
            }
            OperationOrder::Expiry => {
                ("expires_at", after.map(|at| Condition::beyond("(expires_at, root, n) >", [at.numbers[1]], at.id)))
            }
            OperationOrder::Severity => {
                let rest = |at: OperationCursor| {
                    Condition::beyond("(mildness, since, root, n) >", [at.numbers[2], at.numbers[0]], at.id)
                };
                ("mildness, since", after.map(rest))
            }
            OperationOrder::Amount => {
                let mixed = || Code::InvalidRequest.because("sorting by amount needs a currency");
                let query =
                    query.and(Row::currency().is(self.document.amount.as_ref().ok_or_else(mixed)?.currency.clone()));
                let rest = after.map(|at| Condition::beyond("(amount, root, n) <", [at.amount], at.id));
                return Ok(query.and_some(rest).order_by(Order::literal("amount DESC")).then_by_key_descending());
            }
        };
        Ok(query.and_some(rest).order_by(Order::literal(order)).then_by_key())
    }
}

impl fmt::Display for OperationCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [since, expiry, mildness] = self.numbers;
        write!(f, "{}_{since}_{expiry}_{mildness}_{}", self.id, self.amount)
    }
}

impl FromStr for OperationCursor {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let [id, since, expiry, mildness, amount] = text.split('_').collect::<Vec<_>>().try_into().map_err(drop)?;
        let [since, expiry, mildness] = [since, expiry, mildness].map(|number| number.parse().map_err(drop));
        Ok(Self { id: id.parse().map_err(drop)?, numbers: [since?, expiry?, mildness?], amount: amount.into() })
    }
}
