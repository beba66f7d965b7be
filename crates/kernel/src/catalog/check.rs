//! What makes a directory sound: valid ids, references that lead somewhere, and no circles.

use std::iter::successors;

use paraf_expr::{Candidate, Name};

use super::{CaseType, Catalog, Delegation, Entry, Family, Group, Money, Parameter, Rate, Unit, User, UserKind};
use crate::access::{ADMIN, Entitlement, FIRST_USER, Mandate, Right};
use crate::limits;

/// Levels of units, and of managers.
const DEPTH: usize = 100;

impl Catalog {
    /// Whether the directory has exactly this entry.
    pub(crate) fn holds(&self, entry: &Entry) -> bool {
        self.current(entry).as_ref() == Some(entry)
    }

    /// Everything that would be wrong once these entries were applied.
    pub(crate) fn faults_after(&self, entries: &[Entry]) -> Vec<String> {
        let mut merged = self.clone();
        entries.iter().for_each(|entry| merged.apply(entry.clone()));
        let mut faults = Vec::new();
        for entry in entries {
            let mut check = Check { catalog: &merged, found: Vec::new() };
            match entry {
                Entry::User(user) => check.user(user),
                Entry::Unit(unit) => check.unit(unit),
                Entry::Calendar { id, .. } => check.calendar(id),
                Entry::Rate(rate) => check.rate(rate),
                Entry::Group(group) => check.group(group),
                Entry::CaseType(kind) => check.case_type(kind),
                _ => {}
            }
            faults.extend(check.found.iter().map(|fault| format!("{}: {fault}", entry.key())));
        }
        faults.extend(self.lockout(&merged).map(str::to_owned));
        faults
    }

    /// Why nobody could change the directory again.
    fn lockout(&self, merged: &Self) -> Option<&'static str> {
        let has_password = |user: &&User| self.passwords.contains_key(&user.id);
        // A program that embeds the engine may vouch for its administrators, and give them no password.
        let vouched = !self.administrators().iter().any(has_password);
        let left = merged.administrators();
        if !left.iter().any(|user| vouched || has_password(user)) {
            return Some("no active user who can sign in would be left with the role admin");
        }
        // Once the rule is on, a first credential needs a second person too.
        let has_token = |user: &User| self.tokens.values().any(|token| token.user == user.id && !token.revoked);
        let has_subject = |user: &User| self.logins.get(&user.id).is_some_and(|login| login.subject.is_some());
        let able: Vec<_> = left
            .into_iter()
            .filter(|user| vouched || has_password(user) || has_token(user) || has_subject(user))
            .collect();
        let can_confirm = able.len() > 1 && able.iter().any(|user| user.kind == UserKind::Person);
        (merged.settings.guard_credentials() && !can_confirm)
            .then_some("a second person needs two active administrators who can sign in, one of them a person")
    }

    fn administrators(&self) -> Vec<&User> {
        let administers = |user: &&User| user.roles.iter().any(|grant| grant.role == ADMIN && grant.scope.is_none());
        let holders = self.members.get(&Candidate::Role(ADMIN.into())).into_iter().flatten();
        holders.filter_map(|id| self.user(id)).filter(|user| user.active).filter(administers).collect()
    }

    pub(crate) fn delegation_faults(&self, delegation: &Delegation) -> Vec<String> {
        let mut check = Check { catalog: self, found: Vec::new() };
        check.delegation(delegation);
        check.found
    }
}

struct Check<'a> {
    catalog: &'a Catalog,
    found: Vec<String>,
}

impl Check<'_> {
    fn user(&mut self, user: &User) {
        let catalog = self.catalog;
        self.id("the id", &user.id);
        self.unless(!user.id.contains(['/', ':']), "the id must not contain '/' or ':'");
        self.unless(user.id != FIRST_USER || user.kind == UserKind::Service, "the first user stays a service account");
        user.name.iter().chain(&user.email).for_each(|text| self.id("the name or email", text));
        self.known("manager", user.manager.as_ref(), |id| catalog.users.contains_key(id));
        let managers = successors(Some(user), |user| catalog.user(user.manager.as_ref()?));
        self.unless(managers.take(DEPTH + 1).count() <= DEPTH, "its managers form a circle, or more than 100 levels");
        user.groups.iter().for_each(|group| self.id("a group", group));
        self.permissions(&user.permissions);
        user.tenants
            .iter()
            .for_each(|tenant| self.known("tenant", Some(tenant), |id| catalog.tenants.contains_key(id)));
        for grant in &user.roles {
            self.id("a role", &grant.role);
            self.known("unit", grant.scope.as_ref(), |id| catalog.units.contains_key(id));
            grant.commodity.iter().for_each(|commodity| self.id("a commodity", commodity));
            self.limit(grant.limit.as_ref());
            let bounded = grant.limit.is_some() || grant.commodity.is_some();
            let is_mandate = Mandate::ALL.iter().any(|mandate| grant.role == mandate.role());
            self.unless(!(is_mandate && bounded), "acting on others' behalf can have a scope, but no other bound");
        }
        let most = user.roles.len().max(user.groups.len()).max(user.tenants.len());
        self.unless(
            most <= limits::MEMBERSHIPS,
            &format!("it has over {} roles, groups or tenants", limits::MEMBERSHIPS),
        );
        let mandates = Mandate::ALL.iter().filter(|mandate| mandate.grants(user).next().is_some()).count();
        self.unless(mandates == 0 || user.kind == UserKind::Service, "only a service account acts on others' behalf");
        self.unless(mandates < 2, "no account may both submit and decide on others' behalf; give each its own");
        if let Some(absence) = &user.absent {
            self.unless(absence.from <= absence.until, "its absence ends before it begins");
            self.known("substitute", user.substitute(), |id| catalog.users.contains_key(id));
            self.unless(user.substitute() != Some(&user.id), "nobody is their own substitute");
            let substitute = user.substitute().and_then(|id| catalog.user(id));
            self.unless(substitute.is_none_or(|it| it.kind == UserKind::Person), "its substitute must be a person");
        }
    }

    fn group(&mut self, group: &Group) {
        self.id("the id", &group.id);
        group.name.iter().chain(&group.kind).for_each(|text| self.id("the name or kind", text));
        self.permissions(&group.permissions);
    }

    fn permissions(&mut self, all: &[Entitlement]) {
        self.unless(all.len() <= limits::MEMBERSHIPS, &format!("it has over {} permissions", limits::MEMBERSHIPS));
        for Entitlement { may, process, topic } in all {
            self.unless(
                process.is_some() != topic.is_some() && !may.is_empty(),
                "a permission has `may`, and either a `process` or a `topic`",
            );
            self.unless(topic.is_none() || !may.contains(&Right::Start), "a topic is not started");
            process.iter().chain(topic).for_each(|name| self.id("a process or topic", name));
        }
    }

    fn unit(&mut self, unit: &Unit) {
        let catalog = self.catalog;
        self.id("the id", &unit.id);
        unit.name.iter().chain(&unit.kind).for_each(|text| self.id("the name or kind", text));
        self.known("parent", unit.parent.as_ref(), |id| catalog.units.contains_key(id));
        self.known("owner", unit.owner.as_ref(), |id| catalog.users.contains_key(id));
        self.known("calendar", unit.calendar.as_ref(), |id| catalog.calendars.contains_key(id));
        for (name, value) in &unit.parameters {
            self.id("a parameter's name", name);
            let Parameter::Text(text) = value else { continue };
            self.found.extend(limits::at_most("a parameter", text, limits::NAME).err().map(|error| error.message));
        }
        let levels = catalog.ancestry(&unit.id).take(DEPTH + 1).count();
        self.unless(levels <= DEPTH, "its parents form a circle, or more than 100 levels");
    }

    fn case_type(&mut self, kind: &CaseType) {
        let catalog = self.catalog;
        self.id("the id", &kind.id);
        kind.name.iter().for_each(|name| self.id("the name", name));
        self.unless(
            kind.openers.len().max(kind.escalate.len()) <= limits::CASE_ITEMS,
            "it lists too many openers or escalations",
        );
        let owners =
            kind.owner.clone().map(Candidate::User).into_iter().chain(kind.group.clone().map(Candidate::Group));
        for party in owners.chain(kind.openers.iter().cloned()).chain(kind.escalate.iter().map(|step| step.to.clone()))
        {
            let (Candidate::User(id) | Candidate::Group(id) | Candidate::Role(id)) = &party;
            self.unless(catalog.members(&party).next().is_some(), &format!("'{id:.255}' stands for no user"));
        }
    }

    fn calendar(&mut self, id: &Name) {
        self.id("the id", id);
        self.found.extend_from_slice(&self.catalog.calendars[id].faults);
    }

    fn delegation(&mut self, delegation: &Delegation) {
        let Delegation { holder, to, definitions, .. } = delegation;
        let catalog = self.catalog;
        let is_person = |id| catalog.user(id).is_some_and(|user| user.active && user.kind == UserKind::Person);
        self.unless(is_person(holder), "a service account decides nothing, so it has nothing to delegate");
        self.unless(is_person(to), &format!("'{to:.255}' is not an active person in the directory"));
        self.unless(to != holder, "a delegation must name somebody else");
        self.unless(delegation.from < delegation.until, "`until` must be in the future, and after `from`");
        self.known("unit", delegation.scope.as_ref(), |id| catalog.units.contains_key(id));
        let few = definitions.len().max(delegation.actions.len()) <= limits::DELEGATED;
        self.unless(few, &format!("it may list at most {} definitions or actions", limits::DELEGATED));
        for key in definitions.iter().filter(|_| few) {
            self.known("definition", Some(key), |_| catalog.series(Family::Approval, key).is_some());
        }
        self.limit(delegation.limit.as_ref());
    }

    fn limit(&mut self, limit: Option<&Money>) {
        if let Some(limit) = limit {
            self.currency(&limit.currency);
            self.unless(!limit.amount.is_sign_negative(), "a limit must not be negative");
        }
    }

    fn rate(&mut self, rate: &Rate) {
        self.currency(&rate.from);
        self.currency(&rate.to);
        self.unless(rate.from != rate.to, "a rate needs two different currencies");
        self.unless(rate.rate > rust_decimal::Decimal::ZERO, "a rate must be above zero");
    }

    fn currency(&mut self, code: &str) {
        let plain = (1..=16).contains(&code.len())
            && code.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
        self.unless(plain, &format!("'{code}' is not a currency code in capitals, such as EUR"));
    }

    fn id(&mut self, what: &str, id: &str) {
        self.found.extend(limits::name(what, id).err().map(|error| error.message));
        self.unless(id.trim() == id, &format!("{what} must not begin or end with a space"));
    }

    fn known(&mut self, what: &str, id: Option<&Name>, exists: impl Fn(&str) -> bool) {
        self.found.extend(id.filter(|id| !exists(id)).map(|id| format!("its {what} '{id}' is unknown")));
    }

    fn unless(&mut self, holds: bool, fault: &str) {
        self.found.extend((!holds).then(|| fault.to_owned()));
    }
}
