//! Whether a seat is somebody's to decide: candidacy, and the scope and limit of their role or delegation.

use paraf_expr::Candidate;
use paraf_model::Verdict;
use paraf_model::approval::Delegating;

use super::{Authority, Panel, Request, Seat, SeatKind};
use crate::catalog::{Catalog, Delegation, Grant, Money, Rate, User, UserKind};
use crate::{Code, Reason};

impl Panel<'_> {
    /// Adds to `reasons` where there is none.
    pub(super) fn authority(&self, user: &User, reasons: &mut Vec<Reason>) -> Option<Authority> {
        let id = &user.id;
        if let Some(why) = self.excluded_from_seat(user) {
            reasons.push(Code::NotACandidate.reason(format!("{id} {why}")));
            return None;
        }
        let named = |candidates: &[Candidate]| candidates.iter().find(|candidate| user.is_named_by(candidate)).cloned();
        let unbounded = |candidate, appointed| {
            Some(Authority { holder: id.clone(), candidate, grant: None, rate: None, appointed, stand_in: None })
        };
        let as_manager = self.grants_as_manager(user);
        if !as_manager.is_empty() && named(&self.proposed).or(named(&self.escalated)).is_some() {
            return self.granted(user, &as_manager, reasons);
        }
        if let Some(candidate) = named(&self.proposed) {
            return unbounded(candidate, false);
        }
        let (escalated, appointed) = (named(&self.escalated), self.seat.appointed.contains(id));
        let mut grants: Vec<_> = user.grants_among(&self.proposed).chain(user.grants_among(&self.escalated)).collect();
        let by_hand = grants.is_empty() && escalated.is_none();
        if by_hand && !appointed {
            reasons.push(Code::NotACandidate.reason(format!("{id} is not a candidate for this step")));
            return None;
        }
        // Being brought in lifts no bound of the role that the step is routed by.
        if escalated.is_some() || appointed {
            grants.extend(user.grants_among(&self.roles));
        }
        match escalated {
            Some(candidate) if grants.is_empty() => unbounded(candidate, false),
            None if by_hand && self.roles.is_empty() => unbounded(Candidate::User(id.clone()), true),
            _ => self.granted(user, &grants, reasons).map(|authority| Authority { appointed: by_hand, ..authority }),
        }
    }

    pub(super) fn excluded_from_seat(&self, user: &User) -> Option<&'static str> {
        let (id, seat) = (&user.id, self.seat);
        let signs = |other: &Seat| {
            matches!(other.kind, SeatKind::Signer(_)) && other.task != seat.task && other.appointed.contains(id)
        };
        let votes = || self.electorate.is_empty() || self.electorate.iter().any(|voter| voter.user == *id);
        if user.kind == UserKind::Service && seat.kind != SeatKind::Service {
            Some("is a service account, and only people decide")
        } else if seat.relieved.contains(id) {
            Some("has had their place in this step reassigned")
        } else if self.step.seats.iter().any(signs) {
            Some("has been added as a signer, and has a task of their own")
        } else {
            (self.has_closed_electorate() && !votes()).then_some("has no vote in this step")
        }
    }

    pub(super) fn granted(&self, user: &User, grants: &[&Grant], reasons: &mut Vec<Reason>) -> Option<Authority> {
        let (id, commodity) = (&user.id, &self.request.submission.commodity);
        let covers = |grant: &&Grant| {
            self.catalog.covers(grant, self.unit()) && (grant.commodity.is_none() || grant.commodity == *commodity)
        };
        let in_scope: Vec<_> = grants.iter().copied().filter(covers).collect();
        if in_scope.is_empty() {
            let why = format!("{id} has no role for this step that covers the document's unit and commodity");
            reasons.push(Code::OutOfScope.reason(why));
        }
        let mut tried = if in_scope.is_empty() { grants } else { &in_scope }.iter();
        let sufficient = tried.find_map(|grant| Some((*grant, self.within(grant.limit.as_ref())?)));
        if sufficient.is_none() && !grants.is_empty() {
            reasons.push(
                Code::OverAuthorityLimit.reason(format!("the limit of {id} does not cover the document's amount")),
            );
        }
        let (grant, rate) = sufficient.filter(|_| !in_scope.is_empty())?;
        let candidate = Candidate::Role(grant.role.clone());
        Some(Authority {
            holder: id.clone(),
            candidate,
            grant: Some(grant.clone()),
            rate,
            appointed: false,
            stand_in: None,
        })
    }

    pub(super) fn unit(&self) -> Option<&str> {
        self.seat.unit(self.request, self.catalog)
    }

    /// Gives the rate that it took, if any. A limit covers nothing where the document has no amount, or there is no rate.
    fn within(&self, limit: Option<&Money>) -> Option<Option<Rate>> {
        let Some(limit) = limit else { return Some(None) };
        let amount = self.request.submission.amount.as_ref()?;
        if amount.currency == limit.currency {
            return (amount.amount <= limit.amount).then_some(None);
        }
        let rate = self.facts.rate(&limit.currency)?;
        rate.is_within(amount, limit).ok()?.then_some(Some(rate))
    }

    /// Without a verdict, whether it serves for any.
    pub(super) fn serves(&self, delegation: &Delegation, verdict: Option<Verdict>) -> bool {
        let Delegation { scope, definitions, actions, limit, approved_by, .. } = delegation;
        let allowed = match self.approval.delegation {
            Delegating::Allowed => true,
            Delegating::Approved => approved_by.is_some(),
            Delegating::Forbidden => false,
        };
        let above = |scope: &paraf_expr::Name| {
            self.unit().is_some_and(|unit| self.catalog.ancestry(unit).any(|up| up.id == *scope))
        };
        allowed
            && scope.as_ref().is_none_or(above)
            && (definitions.is_empty() || definitions.contains(&self.request.submission.definition_code))
            && (actions.is_empty() || verdict.is_none_or(|verdict| actions.contains(&verdict)))
            && self.within(limit.as_ref()).is_some()
    }
}

impl Seat {
    /// A seat for a value that is a unit is for that unit.
    pub(crate) fn unit<'a>(&'a self, request: &'a Request, catalog: &Catalog) -> Option<&'a str> {
        match &self.kind {
            SeatKind::Value(unit) if catalog.units.contains_key(unit) => Some(unit),
            _ => request.submission.unit.as_deref(),
        }
    }
}
