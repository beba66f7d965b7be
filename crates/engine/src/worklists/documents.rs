//! The conditions on requests that all lists share: what the caller asks for, and what they may see.

use paraf_expr::Name;
use paraf_kernel::access::{Access, Permission};
use paraf_kernel::approval::Priority;
use paraf_kernel::{Code, Error, RootId};
use paraf_store::rows::{ParticipantRow, RequestRow, SummaryRow};
use paraf_store::{Condition, Query};
use rust_decimal::Decimal;

use crate::Engine;

#[derive(Clone, Debug, Default)]
pub struct DocumentFilter {
    pub document_type: Option<Name>,
    pub document_id: Option<Name>,
    pub correlation_id: Option<Name>,
    pub requester: Option<Name>,
    /// The document's unit, or one above it.
    pub unit: Option<Name>,
    pub priority: Option<Priority>,
    pub amount: Option<AmountRange>,
    /// A part of the summary, in any letter case.
    pub summary: Option<String>,
}

/// Documents in this currency. Both bounds are included, and nothing is converted.
#[derive(Clone, Debug)]
pub struct AmountRange {
    pub currency: Name,
    pub least: Option<Decimal>,
    pub most: Option<Decimal>,
}

impl DocumentFilter {
    pub(super) fn conditions(&self, access: &Access<'_>) -> Result<Vec<Condition<RequestRow>>, Error> {
        let units = self.unit.as_ref().map(|top| RequestRow::unit().among(units_below(access, top)));
        let summarised = |part: &String| SummaryRow::folded().contains(&part.to_lowercase());
        let conditions = [
            self.document_type.clone().map(|kind| RequestRow::document_type().is(kind)),
            self.document_id.clone().map(|id| RequestRow::document_id().is(id)),
            self.correlation_id.clone().map(|id| RequestRow::correlation_id().is(id)),
            self.requester.clone().map(|id| RequestRow::requester().is(id)),
            self.priority.map(|priority| RequestRow::priority().is(priority.rank())),
            self.amount.as_ref().map(AmountRange::condition).transpose()?,
            units,
            self.summary.as_ref().map(|part| Condition::has("summaries.n = requests.n", summarised(part))),
        ];
        Ok(conditions.into_iter().flatten().collect())
    }

    /// The indexed condition that leaves only a few documents, if the filter has one.
    pub(super) fn lookup(&self) -> Option<Condition<RequestRow>> {
        let by_id = self.document_id.clone().map(|id| RequestRow::document_id().is(id));
        by_id.or_else(|| self.correlation_id.clone().map(|id| RequestRow::correlation_id().is(id)))
    }
}

impl Engine {
    /// The documents that a filter names by id. They are read first, because PostgreSQL without statistics would test
    /// a subquery for each row of the list.
    pub(super) async fn named_documents(&self, filter: &DocumentFilter) -> Result<Option<Vec<RootId>>, Error> {
        let Some(lookup) = filter.lookup() else { return Ok(None) };
        Ok(Some(self.0.store.select(Query::of(lookup)).await?.iter().map(|row| row.root).collect()))
    }
}

impl AmountRange {
    pub(super) fn condition(&self) -> Result<Condition<RequestRow>, Error> {
        if self.least.iter().chain(&self.most).any(|bound| *bound < Decimal::ZERO) {
            return Err(Code::InvalidRequest.because("a bound on the amount cannot be negative"));
        }
        let least = self.least.map(|least| RequestRow::amount().at_least(RequestRow::amount_key(least)));
        let most = self.most.map(|most| RequestRow::amount().at_most(RequestRow::amount_key(most)));
        Ok(least.into_iter().chain(most).fold(RequestRow::currency().is(self.currency.clone()), Condition::and))
    }
}

/// The requests of a tenant that a caller may list.
pub(super) enum Sight {
    All,
    /// Those of the units that they audit, and those that they take part in.
    Units(Vec<Name>, Name),
    Own(Name),
}

impl Sight {
    pub fn of(access: &Access<'_>) -> Result<Self, Error> {
        if access.may(Permission::Audit) {
            return Ok(Self::All);
        }
        let user = access.signed_in()?.id.clone();
        let audited = access.home.units.keys().filter(|unit| access.may_in(Permission::Audit, Some(unit)));
        let audited: Vec<_> = audited.cloned().collect();
        Ok(if audited.is_empty() { Self::Own(user) } else { Self::Units(audited, user) })
    }

    pub fn condition(&self) -> Condition<RequestRow> {
        let own = |user: &Name| Condition::has_row(ParticipantRow::participant().is(user.clone()));
        match self {
            Self::All => Condition::always(),
            Self::Units(units, user) => RequestRow::unit().among(units.iter().cloned()).or(own(user)),
            Self::Own(user) => own(user),
        }
    }
}

/// The requests of the caller's tenant that match a filter and that the caller may list.
pub(super) fn listed(access: &Access<'_>, filter: &DocumentFilter) -> Result<Condition<RequestRow>, Error> {
    let seen = RequestRow::tenant().is(access.home.tenant.clone()).and(Sight::of(access)?.condition());
    Ok(filter.conditions(access)?.into_iter().fold(seen, Condition::and))
}

/// The same, but only of the units that the caller audits.
pub(super) fn audited(access: &Access<'_>, filter: &DocumentFilter) -> Result<Condition<RequestRow>, Error> {
    let seen = match Sight::of(access)? {
        Sight::All => Condition::always(),
        Sight::Units(units, _) => RequestRow::unit().among(units),
        Sight::Own(_) => return Err(Code::NotPermitted.because("this needs the role operator, auditor or admin")),
    };
    Ok(filter.conditions(access)?.into_iter().fold(seen, Condition::and))
}

/// With that unit itself.
pub(super) fn units_below(access: &Access<'_>, top: &Name) -> Vec<Name> {
    access.home.units.keys().filter(|unit| access.home.ancestry(unit).any(|above| above.id == *top)).cloned().collect()
}
