//! Changes to single entries of the directory. A field that is left out keeps its value, and null clears it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use paraf_expr::Name;
use serde::{Deserialize, Deserializer, Serialize};

use crate::catalog::{Absence, Catalog, Grant, Parameter, Settings, Timetable, Unit, User, UserKind};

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
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub permissions: Patch<Vec<crate::access::Entitlement>>,
    /// By role, the bounds of which the source says nothing, as a sheet without their columns. None may be lifted.
    #[serde(default, rename = "unstatedBounds", skip_serializing_if = "BTreeMap::is_empty")]
    pub unstated_bounds: BTreeMap<Name, BTreeSet<Bound>>,
}

/// What can narrow a role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    Scope,
    Commodity,
    Limit,
}

impl Bound {
    pub const ALL: [Self; 3] = [Self::Scope, Self::Commodity, Self::Limit];

    pub fn name(self) -> &'static str {
        match self {
            Self::Scope => "scope",
            Self::Commodity => "commodity",
            Self::Limit => "limit",
        }
    }

    fn narrows(self, grant: &Grant) -> bool {
        match self {
            Self::Scope => grant.scope.is_some(),
            Self::Commodity => grant.commodity.is_some(),
            Self::Limit => grant.limit.is_some(),
        }
    }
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
    /// Merged by name.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub parameters: Patch<BTreeMap<Name, Option<Parameter>>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct CalendarPatch {
    pub zone: Option<Name>,
    pub hours: Option<BTreeMap<Name, Vec<Name>>>,
    #[serde(deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub holidays: Patch<BTreeSet<Date>>,
    /// Added to those that the calendar has.
    pub more_holidays: BTreeSet<Date>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SettingsPatch {
    pub second_person_publishes: Option<bool>,
    pub second_person_raises: Option<bool>,
    pub history_level: Option<crate::catalog::HistoryLevel>,
}

fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Patch<T>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

impl UserPatch {
    /// Names the first bound that the user would lose only because the source does not state it.
    pub(super) fn lifted_bound(&self, catalog: &Catalog) -> Option<String> {
        let held = &catalog.user(&self.id)?.roles;
        self.roles.iter().flatten().flatten().find_map(|wanted| {
            let mut unstated = self.unstated_bounds.get(&wanted.role)?.iter().filter(|bound| !bound.narrows(wanted));
            let of_role = || held.iter().filter(|grant| grant.role == wanted.role);
            if of_role().any(|grant| catalog.includes(grant, wanted)) {
                return None;
            }
            let bound = unstated.find(|bound| of_role().any(|grant| bound.narrows(grant)))?.name();
            Some(format!(
                "user/{}: the role {} has a {bound}, and the file has no column for it; \
                 add the column `{bound}`, in which a blank lifts it",
                self.id, wanted.role
            ))
        })
    }

    pub(super) fn over(self, catalog: &Catalog) -> User {
        let before = catalog.user(&self.id).cloned().unwrap_or_else(|| User { active: true, ..User::default() });
        User {
            id: self.id,
            kind: self.kind.unwrap_or(before.kind),
            active: self.active.unwrap_or(before.active),
            permissions: self.permissions.map_or(before.permissions, Option::unwrap_or_default),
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
    pub(super) fn over(self, catalog: &Catalog) -> Unit {
        let before = catalog.units.get(&self.id).map(|unit| (**unit).clone()).unwrap_or_default();
        let mut parameters = if matches!(self.parameters, Some(None)) { BTreeMap::new() } else { before.parameters };
        for (name, value) in self.parameters.flatten().unwrap_or_default() {
            match value {
                Some(value) => parameters.insert(name, value),
                None => parameters.remove(&name),
            };
        }
        Unit {
            id: self.id,
            kind: self.kind.unwrap_or(before.kind),
            name: self.name.unwrap_or(before.name),
            parent: self.parent.unwrap_or(before.parent),
            owner: self.owner.unwrap_or(before.owner),
            calendar: self.calendar.unwrap_or(before.calendar),
            parameters,
        }
    }
}

impl CalendarPatch {
    pub(super) fn over(self, id: &str, catalog: &Catalog) -> Timetable {
        let before = catalog.calendars.get(id).map(|calendar| calendar.timetable.clone()).unwrap_or_default();
        let mut holidays = self.holidays.map_or(before.holidays, Option::unwrap_or_default);
        holidays.extend(self.more_holidays);
        Timetable { zone: self.zone.unwrap_or(before.zone), hours: self.hours.unwrap_or(before.hours), holidays }
    }
}

impl SettingsPatch {
    pub(super) fn over(self, before: Settings) -> Settings {
        Settings {
            second_person_publishes: self.second_person_publishes.unwrap_or(before.second_person_publishes),
            second_person_raises: self.second_person_raises.unwrap_or(before.second_person_raises),
            history_level: self.history_level.unwrap_or(before.history_level),
        }
    }
}
