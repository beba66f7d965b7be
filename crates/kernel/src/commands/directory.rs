//! Merging users, units, calendars, rates, case types and settings into the directory.

use std::collections::{BTreeMap, BTreeSet};

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use super::{CalendarPatch, SettingsPatch, UnitPatch, UserPatch};
use crate::access::{DEFAULT_TENANT, Permission};
use crate::audit::AuditEvent;
use crate::catalog::{Absence, CaseType, Catalog, Changes, Difference, Entry, Group, Login, Rate, Replacement, User};
use crate::{Code, Command, Decided, Error, Tx};

/// Merges by id: a field that is left out keeps its value, and null clears it. A fault anywhere changes nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MergeDirectory {
    pub calendars: BTreeMap<Name, CalendarPatch>,
    pub rates: Vec<Rate>,
    pub units: Vec<UnitPatch>,
    pub users: Vec<UserPatch>,
    /// Each replaces the type of its id whole.
    #[serde(rename = "caseTypes")]
    pub case_types: Vec<CaseType>,
    /// Each replaces the group of its id whole.
    pub groups: Vec<Group>,
    pub settings: SettingsPatch,
}

/// Sets or clears the caller's own absence.
#[derive(Clone, Debug, Serialize)]
pub struct SetAbsence {
    pub absence: Option<Absence>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Merged {
    /// What has taken effect.
    pub changes: Vec<Difference>,
    /// What waits for a second administrator, and as which proposal.
    pub proposed: Vec<Difference>,
    pub proposal: Option<Name>,
    /// The people whom a sync has deactivated.
    pub leavers: Vec<Name>,
    /// Those whom a sync lists, and who are inactive all the same.
    pub still_inactive: Vec<Name>,
}

impl Command for MergeDirectory {
    type Reply = Merged;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Merged> {
        tx.access.require(Permission::Administer)?;
        tx.merge(self.entries(tx.access.home)?, false)
    }
}

impl Command for SetAbsence {
    type Reply = Merged;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Merged> {
        let user = tx.access.signed_in()?;
        if !user.active {
            return Err(Code::UserInactive.because("an inactive user cannot set an absence").into());
        }
        let changed = User { absent: self.absence.clone(), ..user.clone() };
        if let Some(id) = changed.substitute().filter(|id| !tx.access.home.user(id).is_some_and(|it| it.active)) {
            return Err(Code::InvalidDirectory.because(format!("the substitute '{id:.255}' is no active user")).into());
        }
        tx.merge(vec![Entry::User(changed)], false)
    }
}

impl MergeDirectory {
    pub(super) fn entries(&self, catalog: &Catalog) -> Result<Vec<Entry>, Error> {
        let lifted = self.users.iter().filter_map(|patch| patch.lifted_bound(catalog)).collect();
        Error::from_faults(Code::InvalidDirectory, lifted).map_or(Ok(()), Err)?;
        let calendars = self.calendars.clone().into_iter();
        Ok((calendars.map(|(id, patch)| Entry::Calendar { calendar: patch.over(&id, catalog), id }))
            .chain(self.rates.iter().cloned().map(Entry::Rate))
            .chain(self.units.iter().cloned().map(|patch| Entry::Unit(patch.over(catalog))))
            .chain(self.users.iter().cloned().map(|patch| Entry::User(patch.over(catalog))))
            .chain(self.case_types.iter().cloned().map(Entry::CaseType))
            .chain(self.groups.iter().cloned().map(Entry::Group))
            .chain([Entry::Settings(self.settings.over(catalog.settings))])
            .collect())
    }
}

impl Tx<'_> {
    /// Makes the changes that the caller may make alone, and proposes the rest. The system needs no second person.
    pub(super) fn merge(&mut self, entries: Vec<Entry>, dry_run: bool) -> Decided<Merged> {
        let catalog = self.access.home;
        self.stored(catalog.root)?;
        let mut keys = BTreeSet::new();
        let repeated = entries.iter().map(Entry::key).filter(|key| !keys.insert(key.clone()));
        let repeated = repeated.map(|key| format!("{key}: it is listed twice")).collect();
        let wanted: Vec<_> = entries.into_iter().filter(|entry| !catalog.holds(entry)).collect();
        self.check_directory(&wanted, repeated)?;

        let (mut at_once, mut waiting) = (Vec::new(), Vec::new());
        for after in wanted {
            let allowed = if self.access.is_system() { Some(after.clone()) } else { catalog.without_raise(&after) };
            if allowed.as_ref() != Some(&after) {
                waiting.push(Replacement { before: allowed.clone().or_else(|| catalog.current(&after)), after });
            }
            at_once.extend(allowed.filter(|entry| !catalog.holds(entry)));
        }
        if !waiting.is_empty() {
            self.check_directory(&at_once, Vec::new())?;
        }
        let mut merged = Merged {
            changes: at_once.iter().map(|entry| catalog.replacement(entry.clone()).difference()).collect(),
            proposed: waiting.iter().map(Replacement::difference).collect(),
            ..Merged::default()
        };
        if !dry_run {
            self.enact(at_once)?;
            merged.proposal = (!waiting.is_empty()).then(|| self.propose(waiting)).transpose()?;
        }
        Ok(merged)
    }

    pub(super) fn check_directory(&self, entries: &[Entry], mut faults: Vec<String>) -> Decided<()> {
        faults.extend(self.access.home.faults_after(entries));
        faults.extend(namesakes(self, entries)?);
        Error::from_faults(Code::InvalidDirectory, faults).map_or(Ok(()), |error| Err(error.into()))
    }

    /// Stores and audits entries that have been checked.
    pub(super) fn enact(&mut self, entries: Vec<Entry>) -> Decided<()> {
        let catalog = self.access.home;
        let moves_authority = entries.iter().any(Entry::is_of_directory);
        let mut changes = Changes::since(self.now);
        entries.iter().filter(|entry| entry.is_of_directory()).for_each(|entry| changes.note(catalog, entry));
        entries.into_iter().try_for_each(|entry| self.change_catalog(catalog, entry))?;
        if moves_authority {
            self.sweep_at(catalog.root, self.now, changes);
        }
        Ok(())
    }

    /// For the directory and for new credentials, whose secrets stay out of the chain.
    pub(super) fn change_catalog(&mut self, catalog: &Catalog, entry: Entry) -> Decided<()> {
        let event = match &entry {
            Entry::Password { user, .. } => AuditEvent::PasswordSet { user: user.clone() },
            Entry::Token(token) => AuditEvent::TokenIssued {
                token: token.id.clone(),
                user: token.user.clone(),
                expires_at: token.expires_at,
                scope: token.scope.clone().map(Box::new),
            },
            other => AuditEvent::DirectoryChanged { entry: Box::new(other.audited()) },
        };
        if let Entry::User(user @ User { active: false, .. }) = &entry
            && catalog.user(&user.id).is_some_and(|before| before.active)
        {
            let login = catalog.login(&user.id);
            self.put(catalog, Entry::Login(Login { deactivations: login.deactivations.wrapping_add(1), ..login }))?;
        }
        self.put(catalog, entry)?;
        self.audit(catalog.root, None, event);
        Ok(())
    }
}

/// Tasks name users by id alone, so no two users who take part in one tenant may share an id.
fn namesakes(tx: &Tx<'_>, changed: &[Entry]) -> Decided<Vec<String>> {
    let (home, default) = (&tx.access.home.tenant, tx.catalog(DEFAULT_TENANT)?);
    let mut faults = Vec::new();
    for entry in changed {
        let Entry::User(user) = entry else { continue };
        let mut clashes = default.user(&user.id).is_some_and(|visitor| visitor.tenants.contains(home));
        for tenant in user.tenants.iter().filter(|&tenant| default.tenants.contains_key(tenant)) {
            clashes |= tx.catalog(tenant)?.user(&user.id).is_some();
        }
        faults
            .extend(clashes.then(|| format!("{}: another user of that id takes part in the same tenant", entry.key())));
    }
    Ok(faults)
}
