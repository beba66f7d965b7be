//! Merging users, units, calendars and rates into the directory.

use std::collections::{BTreeMap, BTreeSet};

use paraf_expr::Name;
use serde::{Deserialize, Deserializer, Serialize};

use crate::access::{DEFAULT_TENANT, Permission};
use crate::audit::AuditEvent;
use crate::catalog::{Absence, Catalog, Entry, Grant, Parameter, Rate, Timetable, Unit, User, UserKind};
use crate::{Code, Command, Decided, Error, Tx};

/// Merges by id: a field that is left out keeps its value, and null clears it. A fault anywhere changes nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MergeDirectory {
    pub calendars: BTreeMap<Name, Timetable>,
    pub rates: Vec<Rate>,
    pub units: Vec<UnitPatch>,
    pub users: Vec<UserPatch>,
}

/// Absent, null or a value.
type Patch<T> = Option<Option<T>>;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UserPatch {
    pub id: Name,
    pub kind: Option<UserKind>,
    pub active: Option<bool>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub name: Patch<Name>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub email: Patch<Name>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub manager: Patch<Name>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub groups: Patch<Vec<Name>>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub roles: Patch<Vec<Grant>>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub tenants: Patch<Vec<Name>>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub absent: Patch<Absence>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UnitPatch {
    pub id: Name,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub kind: Patch<Name>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub name: Patch<Name>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub parent: Patch<Name>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub owner: Patch<Name>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub calendar: Patch<Name>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub parameters: Patch<BTreeMap<Name, Parameter>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Merged {
    /// How many entries are new or different.
    pub changed: usize,
}

fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Patch<T>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

impl Command for MergeDirectory {
    type Reply = Merged;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Merged> {
        tx.access.require(Permission::Administer)?;
        let catalog = tx.access.home;
        tx.stored(catalog.root)?;
        let entries = self.entries(catalog);
        let mut keys = BTreeSet::new();
        let repeated = entries.iter().map(Entry::key).filter(|key| !keys.insert(key.clone()));
        let mut faults: Vec<_> = repeated.map(|key| format!("{key}: it is listed twice")).collect();
        let changed: Vec<_> = entries.into_iter().filter(|entry| !catalog.holds(entry)).collect();
        faults.extend(catalog.faults_after(&changed));
        faults.extend(namesakes(tx, &changed)?);
        if let Some(error) = Error::from_faults(Code::InvalidDirectory, faults) {
            return Err(error.into());
        }
        let merged = Merged { changed: changed.len() };
        changed.into_iter().try_for_each(|entry| tx.change_directory(catalog, entry))?;
        if merged.changed > 0 {
            tx.sweep_at(catalog.root, tx.now);
        }
        Ok(merged)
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

impl MergeDirectory {
    fn entries(&self, catalog: &Catalog) -> Vec<Entry> {
        let calendars =
            self.calendars.iter().map(|(id, calendar)| Entry::Calendar { id: id.clone(), calendar: calendar.clone() });
        let rates = self.rates.iter().cloned().map(Entry::Rate);
        let units = self.units.iter().cloned().map(|patch| Entry::Unit(patch.over(catalog)));
        calendars
            .chain(rates)
            .chain(units)
            .chain(self.users.iter().cloned().map(|patch| Entry::User(patch.over(catalog))))
            .collect()
    }
}

impl UserPatch {
    fn over(self, catalog: &Catalog) -> User {
        let before = catalog.user(&self.id).cloned().unwrap_or_else(|| User { active: true, ..User::default() });
        User {
            id: self.id,
            kind: self.kind.unwrap_or(before.kind),
            active: self.active.unwrap_or(before.active),
            name: self.name.unwrap_or(before.name),
            email: self.email.unwrap_or(before.email),
            manager: self.manager.unwrap_or(before.manager),
            groups: self.groups.map_or(before.groups, Option::unwrap_or_default),
            roles: self.roles.map_or(before.roles, Option::unwrap_or_default),
            tenants: self.tenants.map_or(before.tenants, Option::unwrap_or_default),
            absent: self.absent.unwrap_or(before.absent),
        }
    }
}

impl UnitPatch {
    fn over(self, catalog: &Catalog) -> Unit {
        let before = catalog.units.get(&self.id).map(|unit| (**unit).clone()).unwrap_or_default();
        Unit {
            id: self.id,
            kind: self.kind.unwrap_or(before.kind),
            name: self.name.unwrap_or(before.name),
            parent: self.parent.unwrap_or(before.parent),
            owner: self.owner.unwrap_or(before.owner),
            calendar: self.calendar.unwrap_or(before.calendar),
            parameters: self.parameters.map_or(before.parameters, Option::unwrap_or_default),
        }
    }
}

impl Tx<'_> {
    pub(super) fn change_directory(&mut self, catalog: &Catalog, entry: Entry) -> Decided<()> {
        let audited = entry.audited();
        self.put(catalog, entry)?;
        self.audit(catalog.root, None, AuditEvent::DirectoryChanged { entry: Box::new(audited) });
        Ok(())
    }
}
