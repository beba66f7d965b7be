//! Who stands in for whom: delegations, which their holders give, and substitutions, which come from absences.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use super::calendar::{day_of, days};
use super::{Catalog, Money, User};
use crate::approval::Verdict;

/// Lets `to` decide for `holder`, from `from` until just before `until`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delegation {
    pub id: Name,
    pub holder: Name,
    pub to: Name,
    pub from: Time,
    pub until: Time,
    /// A unit, which includes those below it.
    pub scope: Option<Name>,
    /// The keys of approval definitions. Empty means all.
    pub definitions: Vec<Name>,
    /// Empty means all.
    pub actions: Vec<Verdict>,
    pub limit: Option<Money>,
    pub approved_by: Option<Name>,
    pub revoked: bool,
    pub given_at: Time,
}

/// Whole days in the engine's zone. `until` is the last day away.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Absence {
    pub from: Date,
    pub until: Date,
    pub substitute: Option<Name>,
}

/// For each user, the ids of delegations by their end, so that those which are over are never looked at.
#[derive(Clone, Debug, Default)]
pub(super) struct ByEnd(BTreeMap<Name, BTreeSet<(Time, Name)>>);

impl Delegation {
    pub fn is_in_force(&self, now: Time) -> bool {
        !self.revoked && (self.from..self.until).contains(&now)
    }
}

impl User {
    /// Only while it lasts.
    pub fn absence(&self, now: Time, zone: &TimeZone) -> Option<&Absence> {
        self.absent.as_ref().filter(|absence| (absence.from..=absence.until).contains(&day_of(now, zone)))
    }

    pub(crate) fn substitute(&self) -> Option<&Name> {
        self.absent.as_ref()?.substitute.as_ref()
    }
}

impl Catalog {
    /// The delegations in force that a user has received.
    pub fn delegations_to(&self, user: &str, now: Time) -> impl Iterator<Item = &Delegation> {
        self.unended(&self.received, user, now).filter(move |delegation| delegation.is_in_force(now))
    }

    /// The delegations in force that a user has given.
    pub fn delegations_of(&self, holder: &str, now: Time) -> impl Iterator<Item = &Delegation> {
        self.unended(&self.given, holder, now).filter(move |delegation| delegation.is_in_force(now))
    }

    /// Every delegation that a user has given, less those that were over by `since`. Revoked ones are among them.
    pub(crate) fn given_by(&self, holder: &str, since: Time) -> impl Iterator<Item = &Delegation> {
        self.unended(&self.given, holder, since)
    }

    /// Everybody whose absence names this substitute, whenever that absence is.
    pub fn substituted_by(&self, substitute: &str) -> impl Iterator<Item = &User> {
        self.absentees.get(substitute).into_iter().flatten().filter_map(|id| self.user(id))
    }

    /// Each instant at which an absence or a delegation begins or ends, with whose it is.
    pub(crate) fn turns(&self, zone: &TimeZone) -> impl Iterator<Item = (&Name, Time)> {
        let absent = self.users.values().filter_map(|user| Some((&user.id, user.absent.as_ref()?)));
        let absences = absent.map(move |(id, away)| (id, days(away.from, away.until, zone)));
        let standing = self.delegations.values().filter(|delegation| !delegation.revoked);
        let delegations = standing.map(|delegation| (&delegation.holder, delegation.from..delegation.until));
        absences.chain(delegations).flat_map(|(id, span)| [(id, span.start), (id, span.end)])
    }

    /// A delegation's people and end never change, so the indexes only grow.
    pub(super) fn replace_delegation(&mut self, delegation: Delegation) {
        for (index, user) in [(&mut self.given, &delegation.holder), (&mut self.received, &delegation.to)] {
            index.0.entry(user.clone()).or_default().insert((delegation.until, delegation.id.clone()));
        }
        self.limit_currencies.extend(delegation.limit.iter().map(|limit| limit.currency.clone()));
        self.delegations.insert(delegation.id.clone(), delegation.into());
    }

    fn unended<'a>(&'a self, index: &'a ByEnd, user: &str, now: Time) -> impl Iterator<Item = &'a Delegation> {
        let ids = index.0.get(user).into_iter().flat_map(move |ids| ids.range((now, Name::default())..));
        ids.map(|(_, id)| &*self.delegations[id])
    }
}
