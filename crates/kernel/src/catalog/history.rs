//! Who held what authority and when, worked out from the audited changes to the directory.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use jiff::tz::TimeZone;
use paraf_expr::{Name, Time};

use super::{Catalog, Delegation, Entry, Grant, Unit, User, days};

/// Takes a catalog's changes in order, and tells what was held at any time within a period.
pub struct History {
    period: Range<Time>,
    filter: HoldingFilter,
    zone: TimeZone,
    /// The units as they stand so far.
    units: Catalog,
    /// The filter's unit, and all that were above it during the period.
    above: BTreeSet<Name>,
    last_change: Time,
    /// In the order in which they were given, whether or not their holders were active.
    holdings: Vec<Holding>,
    /// For each entry's key, the holdings that it gives now, and for which time it gives them.
    current: BTreeMap<String, Vec<(usize, Holding)>>,
    active: BTreeMap<Name, Vec<Range<Time>>>,
}

#[derive(Clone, Debug, Default)]
pub struct HoldingFilter {
    pub user: Option<Name>,
    /// Also finds those who stood in for a holder of the role.
    pub role: Option<Name>,
    /// Leaves out what is bound to other units.
    pub unit: Option<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Holding {
    pub user: Name,
    pub power: Power,
    during: Range<Time>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Power {
    Role(Grant),
    Group(Name),
    OwnerOf(Name),
    ManagerOf(Name),
    SubstituteFor(Name),
    Delegation(Delegation),
}

fn forever() -> Range<Time> {
    Time::from_millis(i64::MIN)..Time::from_millis(i64::MAX)
}

fn overlap(one: &Range<Time>, other: &Range<Time>) -> Option<Range<Time>> {
    Some(one.start.max(other.start)..one.end.min(other.end)).filter(|shared| !shared.is_empty())
}

impl Holding {
    pub fn from(&self) -> Time {
        self.during.start
    }

    /// None while no end is known.
    pub fn until(&self) -> Option<Time> {
        Some(self.during.end).filter(|&end| end != forever().end)
    }

    fn stands_in_for(&self) -> Option<&Name> {
        match &self.power {
            Power::SubstituteFor(holder) | Power::Delegation(Delegation { holder, .. }) => Some(holder),
            _ => None,
        }
    }

    fn has_role(&self, role: &Name) -> bool {
        matches!(&self.power, Power::Role(grant) if grant.role == *role)
    }
}

impl History {
    pub fn new(period: Range<Time>, filter: HoldingFilter, zone: TimeZone) -> Self {
        let (units, above, holdings, current, active) = Default::default();
        Self { period, filter, zone, units, above, last_change: forever().start, holdings, current, active }
    }

    pub fn apply(&mut self, at: Time, entry: Entry) {
        // Replicas' clocks differ a little, and the chain's order is what counts.
        let at = at.max(self.last_change);
        self.pass_to(at);
        let given = self.given_by(&entry);
        let current = self.current.entry(entry.key()).or_default();
        for (n, _) in current.extract_if(.., |(_, held)| !given.contains(held)) {
            self.holdings[n].during.end = self.holdings[n].during.end.min(at);
        }
        for holding in given {
            if !current.iter().any(|(_, held)| *held == holding) {
                current.push((self.holdings.len(), holding.clone()));
                self.holdings.push(Holding { during: holding.during.start.max(at)..holding.during.end, ..holding });
            }
        }
        match entry {
            Entry::User(user) => {
                let spans = self.active.entry(user.id).or_default();
                match spans.last_mut().filter(|span| span.end == forever().end) {
                    Some(open) if !user.active => open.end = at,
                    None if user.active => spans.push(at..forever().end),
                    _ => {}
                }
            }
            Entry::Unit(_) => self.units.apply(entry),
            _ => {}
        }
    }

    /// Nobody holds anything while inactive, or for somebody who is.
    pub fn finish(mut self) -> Vec<Holding> {
        self.pass_to(forever().end);
        let mut found = std::mem::take(&mut self.holdings);
        found = found.iter().flat_map(|held| self.while_active(held, Some(&held.user))).collect();
        found = found.iter().flat_map(|held| self.while_active(held, held.stands_in_for())).collect();
        found.retain(|held| overlap(&held.during, &self.period).is_some() && self.concerns_unit(&held.power));
        if let Some(role) = &self.filter.role {
            let holders: BTreeSet<_> = found.iter().filter(|it| it.has_role(role)).map(|it| it.user.clone()).collect();
            found.retain(|held| held.has_role(role) || held.stands_in_for().is_some_and(|it| holders.contains(it)));
        }
        found.retain(|held| self.filter.user.as_ref().is_none_or(|user| held.user == *user));
        found
    }

    fn pass_to(&mut self, time: Time) {
        if let Some(unit) = &self.filter.unit
            && overlap(&(self.last_change..time), &self.period).is_some()
        {
            self.above.extend(self.units.ancestry(unit).map(|unit| unit.id.clone()));
        }
        self.last_change = time;
    }

    fn given_by(&self, entry: &Entry) -> Vec<Holding> {
        let lasting = |user: &Name, power| Holding { user: user.clone(), power, during: forever() };
        match entry {
            Entry::User(User { id, roles, groups, manager, absent, .. }) => {
                let own = roles.iter().cloned().map(Power::Role).chain(groups.iter().cloned().map(Power::Group));
                let managing = manager.iter().map(|manager| lasting(manager, Power::ManagerOf(id.clone())));
                let substituting = absent.iter().filter_map(|absence| {
                    let (user, during) = (absence.substitute.clone()?, days(absence.from, absence.until, &self.zone));
                    Some(Holding { user, power: Power::SubstituteFor(id.clone()), during })
                });
                own.map(|power| lasting(id, power)).chain(managing).chain(substituting).collect()
            }
            Entry::Unit(Unit { id, owner: Some(owner), .. }) => vec![lasting(owner, Power::OwnerOf(id.clone()))],
            Entry::Delegation(given @ Delegation { to, from, until, revoked: false, .. }) => {
                vec![Holding { user: to.clone(), power: Power::Delegation(given.clone()), during: *from..*until }]
            }
            _ => Vec::new(),
        }
    }

    fn while_active(&self, held: &Holding, user: Option<&Name>) -> Vec<Holding> {
        let Some(user) = user else { return vec![held.clone()] };
        let shared = self.active.get(user).into_iter().flatten().filter_map(|span| overlap(span, &held.during));
        shared.map(|during| Holding { during, ..held.clone() }).collect()
    }

    fn concerns_unit(&self, power: &Power) -> bool {
        let bound = match power {
            Power::Role(Grant { scope, .. }) | Power::Delegation(Delegation { scope, .. }) => scope.as_ref(),
            Power::OwnerOf(unit) => Some(unit),
            _ => None,
        };
        self.filter.unit.is_none() || bound.is_none_or(|unit| self.above.contains(unit))
    }
}
