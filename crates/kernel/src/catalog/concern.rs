//! Which open approvals a change to the directory can concern. Where that is in doubt, it is all of them.
//!
//! What follows for a seat depends on users in two ways only: on those whom its candidates stand for, with their
//! stand-ins, and on the managers that its rules go up to.

use std::collections::BTreeSet;

use jiff::tz::TimeZone;
use paraf_expr::{Candidate, Climb, Name, Time};
use serde::{Deserialize, Serialize};

use super::{Catalog, Entry, Unit, User};

/// Users and memberships that a job lists. With more, going over everything is about as quick.
const LISTED: usize = 1000;

/// What has changed since open approvals were last brought up to date.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    /// Absences and delegations that begin or end after this are changes too.
    since: Time,
    everything: bool,
    /// The changed users, and the groups and roles that they were in.
    parties: BTreeSet<Candidate>,
    /// Those who have another manager.
    moved: BTreeSet<Name>,
}

/// The open approvals that must be looked at.
#[derive(Debug, Default)]
pub struct Concern {
    /// Those whose tasks list one of these.
    pub candidates: BTreeSet<Candidate>,
    moved: Lines,
    changed: Lines,
}

/// Some users, and all who have them as a manager at any remove.
type Lines = BTreeSet<Name>;

/// Whose pending requests of one definition are concerned, whatever their tasks list.
pub enum Requesters<'c> {
    All,
    Among(BTreeSet<&'c Name>),
}

impl Changes {
    pub(crate) fn since(since: Time) -> Self {
        Self { since, ..Self::default() }
    }

    /// Notes an entry that is about to replace what the catalog has.
    pub(crate) fn note(&mut self, catalog: &Catalog, entry: &Entry) {
        match entry {
            Entry::User(user) => self.note_user(catalog.user(&user.id), user),
            Entry::Delegation(delegation) => drop(self.parties.insert(Candidate::User(delegation.holder.clone()))),
            Entry::Unit(unit) => {
                let unnamed = |unit: &Unit| Unit { name: None, ..unit.clone() };
                self.everything |= catalog.units.get(&unit.id).is_none_or(|before| unnamed(before) != unnamed(unit));
            }
            // A group's entry has its name and its rights on processes. Its members are in theirs.
            Entry::Group(_) => {}
            _ => self.everything = true,
        }
        self.bound();
    }

    fn note_user(&mut self, before: Option<&User>, after: &User) {
        let unnamed = |user: &User| User { name: None, email: None, ..user.clone() };
        if self.everything || before.is_some_and(|before| unnamed(before) == unnamed(after)) {
            return;
        }
        self.parties.extend(before.into_iter().flat_map(User::memberships));
        self.parties.insert(Candidate::User(after.id.clone()));
        if before.and_then(|before| before.manager.as_ref()) != after.manager.as_ref() {
            self.moved.insert(after.id.clone());
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.since = self.since.min(other.since);
        self.everything |= other.everything;
        self.parties.extend(other.parties.iter().cloned());
        self.moved.extend(other.moved.iter().cloned());
        self.bound();
    }

    fn bound(&mut self) {
        if self.everything || self.parties.len() > LISTED {
            *self = Self { everything: true, ..Self::since(self.since) };
        }
    }

    /// None where all open approvals are concerned. The catalog is the one that has these changes.
    pub(crate) fn concern<'c>(&'c self, catalog: &'c Catalog, now: Time, zone: &TimeZone) -> Option<Concern> {
        let named = self.parties.iter().filter_map(|it| if let Candidate::User(id) = it { Some(id) } else { None });
        let turned = catalog.turns(zone).filter(|&(_, turn)| self.since < turn && turn <= now).map(|(id, _)| id);
        let with_those_relieved = |id: &'c Name| {
            let delegated = catalog.delegations_to(id, now).map(|delegation| &delegation.holder);
            delegated.chain(catalog.substituted_by(id).map(|holder| &holder.id)).chain([id])
        };
        let own: BTreeSet<&Name> = named.chain(turned).collect();
        let changed: BTreeSet<_> = own.into_iter().flat_map(with_those_relieved).collect();
        let mut candidates = self.parties.clone();
        for &id in &changed {
            candidates.extend(catalog.user(id).into_iter().flat_map(User::memberships));
            candidates.insert(Candidate::User(id.clone()));
        }
        (!self.everything && candidates.len() <= LISTED).then(|| Concern {
            candidates,
            moved: lines(catalog, &self.moved.iter().collect()),
            changed: lines(catalog, &changed),
        })
    }
}

impl Concern {
    pub fn requesters(&self, climbs: &BTreeSet<Climb>) -> Requesters<'_> {
        let lines = |climb: &Climb| if climb.weighs_authority { &self.changed } else { &self.moved };
        if climbs.iter().any(|climb| !climb.from_requester && !lines(climb).is_empty()) {
            return Requesters::All;
        }
        Requesters::Among(climbs.iter().flat_map(lines).collect())
    }
}

/// The chains of today serve, because up to its lowest changed link a chain is what it was.
fn lines(catalog: &Catalog, heads: &BTreeSet<&Name>) -> Lines {
    if heads.is_empty() {
        return Lines::new();
    }
    let reports: BTreeSet<_> =
        catalog.users.values().filter_map(|user| Some((user.manager.as_ref()?, Some(&user.id)))).collect();
    let (mut found, mut open) = (Lines::new(), Vec::from_iter(heads.iter().copied()));
    while let Some(id) = open.pop() {
        if found.insert(id.clone()) {
            open.extend(reports.range((id, None)..).take_while(|(manager, _)| *manager == id).filter_map(|it| it.1));
        }
    }
    found
}
