//! Puts together what several rows or files say of one entry. Lists add up, and other values must agree.

use std::collections::{BTreeMap, HashMap};

use paraf_expr::Name;
use paraf_kernel::catalog::{Entry, Rate};
use paraf_kernel::commands::{CalendarPatch, MergeDirectory, SettingsPatch, UnitPatch, UserPatch};
use paraf_kernel::limits::MEMBERSHIPS;

pub(super) enum Piece {
    User(UserPatch),
    Unit(UnitPatch),
    Rate(Rate),
    Calendar(Name, CalendarPatch),
    CaseType(paraf_kernel::catalog::CaseType),
    Group(paraf_kernel::catalog::Group),
    Settings(SettingsPatch),
}

#[derive(Default)]
pub(super) struct Combined {
    directory: MergeDirectory,
    /// Where each entry is in its list.
    positions: HashMap<String, usize>,
}

type Agreed = Result<(), String>;
type Patch<T> = Option<Option<T>>;

impl Piece {
    /// As the directory's faults name the entry.
    pub fn key(&self) -> String {
        match self {
            Self::User(user) => format!("user/{}", user.id),
            Self::Unit(unit) => format!("unit/{}", unit.id),
            Self::Rate(rate) => Entry::Rate(rate.clone()).key(),
            Self::Calendar(id, _) => format!("calendar/{id}"),
            Self::CaseType(kind) => Entry::CaseType(kind.clone()).key(),
            Self::Group(group) => format!("group/{}", group.id),
            Self::Settings(_) => "settings".to_owned(),
        }
    }
}

impl Combined {
    pub fn add(&mut self, key: &str, piece: Piece) -> Agreed {
        let MergeDirectory { calendars, rates, units, users, case_types, groups, settings } = &mut self.directory;
        let positions = &mut self.positions;
        match piece {
            Piece::User(more) => {
                let user = slot(positions, key, users, || UserPatch { id: more.id.clone(), ..UserPatch::default() });
                agree("kind", &mut user.kind, more.kind)?;
                agree("active", &mut user.active, more.active)?;
                fill("name", &mut user.name, more.name)?;
                fill("email", &mut user.email, more.email)?;
                fill("manager", &mut user.manager, more.manager)?;
                fill("absence", &mut user.absent, more.absent)?;
                for (role, bounds) in more.unstated_bounds {
                    user.unstated_bounds.entry(role).or_default().extend(bounds);
                }
                gather(&mut user.groups, more.groups)?;
                gather(&mut user.roles, more.roles)?;
                gather(&mut user.permissions, more.permissions)?;
                gather(&mut user.tenants, more.tenants)
            }
            Piece::Unit(more) => {
                let unit = slot(positions, key, units, || UnitPatch { id: more.id.clone(), ..UnitPatch::default() });
                fill("kind", &mut unit.kind, more.kind)?;
                fill("name", &mut unit.name, more.name)?;
                fill("parent", &mut unit.parent, more.parent)?;
                fill("owner", &mut unit.owner, more.owner)?;
                fill("calendar", &mut unit.calendar, more.calendar)?;
                match (&mut unit.parameters, more.parameters) {
                    (Some(Some(known)), Some(Some(more))) => agree_by_name(known, more),
                    (known, more) => fill("parameters", known, more),
                }
            }
            Piece::Rate(more) => {
                agree("rate", &mut Some(slot(positions, key, rates, || more.clone()).clone()), Some(more))
            }
            Piece::Calendar(id, more) => {
                let calendar = calendars.entry(id).or_default();
                calendar.more_holidays.extend(more.more_holidays);
                agree("zone", &mut calendar.zone, more.zone)?;
                agree("hours", &mut calendar.hours, more.hours)?;
                fill("holidays", &mut calendar.holidays, more.holidays)
            }
            Piece::CaseType(more) => {
                agree("definition", &mut Some(slot(positions, key, case_types, || more.clone()).clone()), Some(more))
            }
            Piece::Group(more) => {
                agree("definition", &mut Some(slot(positions, key, groups, || more.clone()).clone()), Some(more))
            }
            Piece::Settings(more) => {
                agree("historyLevel", &mut settings.history_level, more.history_level)?;
                agree("secondPersonPublishes", &mut settings.second_person_publishes, more.second_person_publishes)?;
                agree("secondPersonRaises", &mut settings.second_person_raises, more.second_person_raises)
            }
        }
    }

    pub fn finish(self) -> MergeDirectory {
        self.directory
    }
}

fn slot<'a, T>(
    positions: &mut HashMap<String, usize>,
    key: &str,
    list: &'a mut Vec<T>,
    new: impl Fn() -> T,
) -> &'a mut T {
    let position = *positions.entry(key.to_owned()).or_insert_with(|| {
        list.push(new());
        list.len() - 1
    });
    &mut list[position]
}

fn agree<T: PartialEq>(field: &str, known: &mut Option<T>, more: Option<T>) -> Agreed {
    match more {
        Some(more) if known.as_ref().is_some_and(|known| *known != more) => {
            return Err(format!("an earlier row or file gives another value for {field}"));
        }
        Some(more) => *known = Some(more),
        None => {}
    }
    Ok(())
}

fn agree_by_name<T: PartialEq>(known: &mut BTreeMap<Name, Option<T>>, more: BTreeMap<Name, Option<T>>) -> Agreed {
    more.into_iter().try_for_each(|(name, value)| agree(&name, known.entry(name.clone()).or_default(), value))
}

/// A blank clears a field only where no other row fills it.
fn fill<T: PartialEq>(field: &str, known: &mut Patch<T>, more: Patch<T>) -> Agreed {
    more.map_or(Ok(()), |more| agree(field, known.get_or_insert_default(), more))
}

fn gather<T: PartialEq>(known: &mut Patch<Vec<T>>, more: Patch<Vec<T>>) -> Agreed {
    let Some(more) = more else { return Ok(()) };
    let list = known.get_or_insert_default().get_or_insert_default();
    for item in more.into_iter().flatten() {
        if list.len() > MEMBERSHIPS {
            return Err(format!("it has over {MEMBERSHIPS} roles, groups or tenants"));
        }
        if !list.contains(&item) {
            list.push(item);
        }
    }
    Ok(())
}
