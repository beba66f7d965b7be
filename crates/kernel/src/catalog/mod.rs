//! A tenant's catalog: its directory, its credentials and the versions of its definitions.
//!
//! A catalog is held in memory whole. Its version is that of its root, and every commit checks it.

mod calendar;
mod callee;
mod case_type;
mod check;
mod concern;
mod controls;
mod definition;
mod delegation;
mod directory;
mod entry;
mod grantees;
mod history;
mod login;
mod money;
mod parameter;
mod proposal;
mod raising;
mod settings;
mod versions;

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::sync::Arc;

use paraf_expr::{Candidate, Datum, Name, Time};

pub use calendar::{Calendar, Timetable, days};
pub(crate) use callee::Callee;
pub use case_type::{CaseEscalation, CaseType};
pub use concern::{Changes, Concern, Requesters};
pub use controls::{Controls, JobControl, TimeToLive};
pub use definition::{Definition, DefinitionInfo, Deployment, Family, Release, Series};
pub use delegation::{Absence, Delegation};
pub use directory::{Grant, Group, Unit, User, UserKind};
pub use entry::{Entry, Token};
pub use history::{History, Holding, HoldingFilter, Power};
pub use login::Login;
pub use money::{Money, Rate};
pub use parameter::Parameter;
pub use proposal::{Difference, FieldDifference, Proposal, Replacement};
pub use settings::{HistoryLevel, Settings};
pub use versions::{Act, Asked, Standing, Status};

use crate::RootId;

#[derive(Clone, Debug, Default)]
pub struct Catalog {
    pub root: RootId,
    pub tenant: Name,
    pub version: u64,
    /// Shared, as `members` is, so that the copy for a new token or definition does not grow with the directory.
    pub users: Arc<BTreeMap<Name, Arc<User>>>,
    pub units: BTreeMap<Name, Arc<Unit>>,
    /// Users may also be in groups that have no entry.
    pub groups: BTreeMap<Name, Arc<Group>>,
    pub controls: BTreeMap<RootId, Arc<Controls>>,
    pub calendars: BTreeMap<Name, Arc<Calendar>>,
    /// By the two currencies in alphabetical order, then by date.
    pub rates: BTreeMap<(Name, Name, jiff::civil::Date), Rate>,
    pub delegations: BTreeMap<Name, Arc<Delegation>>,
    pub case_types: BTreeMap<Name, Arc<CaseType>>,
    pub settings: Settings,
    /// The open ones, by proposer.
    pub proposals: BTreeMap<Name, Arc<[Proposal]>>,
    /// Hashes in PHC form, by user.
    pub passwords: BTreeMap<Name, Name>,
    pub tokens: BTreeMap<Name, Arc<Token>>,
    pub logins: BTreeMap<Name, Arc<Login>>,
    pub series: BTreeMap<(Family, Name), Arc<Series>>,
    /// The catalogs of the other tenants. Only the default tenant's catalog lists them.
    pub tenants: BTreeMap<Name, RootId>,
    pub tenant_names: BTreeMap<Name, Option<Name>>,
    /// Every currency in which a limit has been given.
    pub limit_currencies: BTreeSet<Name>,
    /// Who is in each group and role.
    members: Arc<BTreeMap<Candidate, BTreeSet<Name>>>,
    grantees: grantees::Grantees,
    /// Whose absences name each substitute.
    absentees: BTreeMap<Name, BTreeSet<Name>>,
    /// Whether the settings are stored, or still the defaults.
    has_settings: bool,
    given: delegation::ByEnd,
    received: delegation::ByEnd,
}

impl Catalog {
    pub fn new(root: RootId, tenant: Name) -> Self {
        Self { root, tenant, ..Self::default() }
    }

    pub fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::User(user) => self.replace_user(user),
            Entry::Unit(unit) => drop(self.units.insert(unit.id.clone(), unit.into())),
            Entry::Calendar { id, calendar } => drop(self.calendars.insert(id, Arc::new(calendar.into()))),
            Entry::Rate(rate) => drop(self.rates.insert(rate.key(), rate)),
            Entry::CaseType(kind) => drop(self.case_types.insert(kind.id.clone(), kind.into())),
            Entry::Group(group) => drop(self.groups.insert(group.id.clone(), group.into())),
            Entry::Controls(controls) => drop(self.controls.insert(controls.definition, controls.into())),
            Entry::Delegation(delegation) => self.replace_delegation(delegation),
            Entry::Settings(settings) => (self.settings, self.has_settings) = (settings, true),
            Entry::Proposals { proposer, open } => drop(self.proposals.insert(proposer, open.into())),
            Entry::Password { user, hash } => drop(self.passwords.insert(user, hash)),
            Entry::Login(login) => drop(self.logins.insert(login.user.clone(), login.into())),
            Entry::Token(token) => drop(self.tokens.insert(token.id.clone(), token.into())),
            Entry::Series(series) => drop(self.series.insert((series.family, series.key.clone()), series.into())),
            Entry::Tenant { id, catalog, name } => {
                self.tenant_names.insert(id.clone(), name);
                self.tenants.insert(id, catalog);
            }
        }
    }

    /// Whether an entry with the same key is stored.
    pub fn contains(&self, entry: &Entry) -> bool {
        match entry {
            Entry::User(user) => self.users.contains_key(&user.id),
            Entry::Unit(unit) => self.units.contains_key(&unit.id),
            Entry::Calendar { id, .. } => self.calendars.contains_key(id),
            Entry::Rate(rate) => self.rates.contains_key(&rate.key()),
            Entry::Delegation(delegation) => self.delegations.contains_key(&delegation.id),
            Entry::CaseType(kind) => self.case_types.contains_key(&kind.id),
            Entry::Group(group) => self.groups.contains_key(&group.id),
            Entry::Controls(controls) => self.controls.contains_key(&controls.definition),
            Entry::Settings(_) => self.has_settings,
            Entry::Proposals { proposer, .. } => self.proposals.contains_key(proposer),
            Entry::Password { user, .. } => self.passwords.contains_key(user),
            Entry::Login(login) => self.logins.contains_key(&login.user),
            Entry::Token(token) => self.tokens.contains_key(&token.id),
            Entry::Series(series) => self.series(series.family, &series.key).is_some(),
            Entry::Tenant { id, .. } => self.tenants.contains_key(id),
        }
    }

    fn replace_user(&mut self, user: User) {
        let members = Arc::make_mut(&mut self.members);
        for left in self.users.get(&user.id).into_iter().flat_map(|before| before.memberships()) {
            members.entry(left).or_default().remove(&user.id);
        }
        for joined in user.memberships() {
            members.entry(joined).or_default().insert(user.id.clone());
        }
        self.grantees.replace(self.users.get(&user.id).map(Arc::as_ref), &user);
        if let Some(relieved) = self.users.get(&user.id).and_then(|before| before.substitute()) {
            self.absentees.entry(relieved.clone()).or_default().remove(&user.id);
        }
        if let Some(substitute) = user.substitute() {
            self.absentees.entry(substitute.clone()).or_default().insert(user.id.clone());
        }
        self.limit_currencies
            .extend(user.roles.iter().flat_map(|grant| &grant.limit).map(|limit| limit.currency.clone()));
        Arc::make_mut(&mut self.users).insert(user.id.clone(), user.into());
    }

    pub fn user(&self, id: &str) -> Option<&User> {
        self.users.get(id).map(Arc::as_ref)
    }

    /// The users whom a candidate stands for.
    pub fn members<'a>(&'a self, candidate: &'a Candidate) -> impl Iterator<Item = &'a User> {
        let named = if let Candidate::User(id) = candidate { Some(id) } else { None };
        named.into_iter().chain(self.members.get(candidate).into_iter().flatten()).filter_map(|id| self.user(id))
    }

    /// A unit and those above it.
    pub fn ancestry(&self, unit: &str) -> impl Iterator<Item = &Unit> {
        successors(self.units.get(unit), |unit| self.units.get(unit.parent.as_ref()?)).map(Arc::as_ref)
    }

    /// The unit's own parameter, or else that of its nearest parent.
    pub fn parameter(&self, unit: &str, name: &str) -> Option<Datum> {
        self.ancestry(unit).find_map(|unit| unit.parameters.get(name)).map(Datum::from)
    }

    /// The unit's own calendar, or else that of its nearest parent.
    pub fn calendar_of(&self, unit: Option<&str>) -> Option<&Calendar> {
        self.ancestry(unit?).find_map(|unit| self.calendars.get(unit.calendar.as_ref()?)).map(Arc::as_ref)
    }

    /// A scoped grant covers nothing that has no unit.
    pub fn covers(&self, grant: &Grant, unit: Option<&str>) -> bool {
        grant.scope.as_ref().is_none_or(|scope| unit.is_some_and(|unit| self.ancestry(unit).any(|up| up.id == *scope)))
    }

    /// Whether an active user is named by one of the candidates, or has one of their roles for the unit.
    pub fn is_among(&self, user: &User, candidates: &[Candidate], unit: Option<&str>) -> bool {
        let named = candidates.iter().any(|candidate| user.is_named_by(candidate));
        user.active && (named || user.grants_among(candidates).any(|grant| self.covers(grant, unit)))
    }

    /// The latest rate between two currencies on that day in UTC, whichever way round it was given.
    pub fn rate(&self, one: &Name, other: &Name, on: Time) -> Option<&Rate> {
        let day = jiff::tz::TimeZone::UTC.to_datetime(on.timestamp()).date();
        let key = |day| (one.min(other).clone(), one.max(other).clone(), day);
        self.rates.range(key(jiff::civil::Date::MIN)..=key(day)).next_back().map(|(_, rate)| rate)
    }

    pub fn series(&self, family: Family, key: &Name) -> Option<&Series> {
        self.series.get(&(family, key.clone())).map(Arc::as_ref)
    }

    pub fn has_approvals(&self) -> bool {
        self.series.keys().any(|(family, _)| *family == Family::Approval)
    }

    pub fn latest(&self, family: Family, key: &Name) -> Option<&Release> {
        self.series(family, key)?.releases.last()
    }
}
