//! Tells what raises somebody's authority from what does not.

use paraf_expr::Name;

use super::{Absence, Catalog, Entry, Grant, Group, Settings, Unit, User};

impl Catalog {
    /// As much of a change as one administrator may make alone. None where all of it must wait.
    pub(crate) fn without_raise(&self, wanted: &Entry) -> Option<Entry> {
        match wanted {
            Entry::Settings(wanted) => Some(Entry::Settings(Settings {
                second_person_publishes: wanted.second_person_publishes || self.settings.second_person_publishes,
                second_person_raises: wanted.second_person_raises || self.settings.second_person_raises,
                ..*wanted
            })),
            _ if !self.settings.second_person_raises => Some(wanted.clone()),
            Entry::User(wanted) => Some(Entry::User(self.user_without_raise(self.user(&wanted.id)?, wanted))),
            Entry::Unit(wanted) => {
                let held = self.units.get(&wanted.id)?;
                let (name, calendar) = (wanted.name.clone(), wanted.calendar.clone());
                let owner = unless_cleared(&held.owner, &wanted.owner);
                Some(Entry::Unit(Unit { name, calendar, owner, ..Unit::clone(held) }))
            }
            Entry::Calendar { .. } => Some(wanted.clone()),
            Entry::Group(wanted) => {
                let held = self.groups.get(&wanted.id).map_or(&[][..], |held| &held.permissions);
                Some(Entry::Group(Group { permissions: in_both(held, &wanted.permissions), ..wanted.clone() }))
            }
            _ => None,
        }
    }

    fn user_without_raise(&self, held: &User, wanted: &User) -> User {
        let within = |grant: &Grant, others: &[Grant]| others.iter().any(|other| self.includes(other, grant));
        let mut roles: Vec<_> = wanted.roles.iter().filter(|grant| within(grant, &held.roles)).cloned().collect();
        // A grant that is only to be widened stays as it is meanwhile.
        let widened = held.roles.iter().filter(|grant| within(grant, &wanted.roles) && !within(grant, &roles));
        roles.extend(widened.cloned().collect::<Vec<_>>());
        User {
            id: held.id.clone(),
            kind: held.kind,
            active: held.active && wanted.active,
            name: wanted.name.clone(),
            email: wanted.email.clone(),
            manager: unless_cleared(&held.manager, &wanted.manager),
            groups: in_both(&held.groups, &wanted.groups),
            roles,
            tenants: in_both(&held.tenants, &wanted.tenants),
            permissions: in_both(&held.permissions, &wanted.permissions),
            absent: wanted.absent.as_ref().map(|wanted| absence_without_raise(held.absent.as_ref(), wanted)),
        }
    }

    /// Whether one grant allows all that another does. Limits in different currencies are not compared.
    pub(crate) fn includes(&self, wide: &Grant, narrow: &Grant) -> bool {
        let limits = narrow.limit.as_ref().zip(wide.limit.as_ref());
        let lower = limits.is_some_and(|(low, high)| low.currency == high.currency && low.amount <= high.amount);
        wide.role == narrow.role
            && self.covers(wide, narrow.scope.as_deref())
            && (wide.commodity.is_none() || wide.commodity == narrow.commodity)
            && (wide.limit.is_none() || lower)
    }
}

/// A substitute keeps only the days that they already had.
fn absence_without_raise(held: Option<&Absence>, wanted: &Absence) -> Absence {
    let kept = held.filter(|held| wanted.substitute.is_some() && held.substitute == wanted.substitute);
    let shared = kept.map(|held| Absence {
        from: held.from.max(wanted.from),
        until: held.until.min(wanted.until),
        ..held.clone()
    });
    shared.filter(|shared| shared.from <= shared.until).unwrap_or(Absence { substitute: None, ..*wanted })
}

fn unless_cleared(held: &Option<Name>, wanted: &Option<Name>) -> Option<Name> {
    wanted.as_ref().and(held.clone())
}

fn in_both<T: Clone + PartialEq>(held: &[T], wanted: &[T]) -> Vec<T> {
    wanted.iter().filter(|name| held.contains(name)).cloned().collect()
}
