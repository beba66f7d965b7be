//! Changes that wait for a second administrator, and how a change is shown to people.

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Catalog, Entry};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    pub id: Name,
    pub proposer: Name,
    pub proposed_at: Time,
    pub replacements: Vec<Replacement>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Replacement {
    pub before: Option<Entry>,
    pub after: Entry,
}

/// How one entry differs, without secrets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// Such as `user/ann`.
    pub entry: String,
    pub is_new: bool,
    pub fields: Vec<FieldDifference>,
}

/// The values are JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldDifference {
    pub field: String,
    pub before: String,
    pub after: String,
}

impl Replacement {
    pub fn difference(&self) -> Difference {
        let (before, after) = (self.before.as_ref().map(fields).unwrap_or_default(), fields(&self.after));
        let value = |of: &Map<String, Value>, field: &str| of.get(field).cloned().unwrap_or_default();
        let names = after.keys().chain(before.keys().filter(|field| !after.contains_key(*field)));
        let fields = names.filter_map(|field| {
            let (old, new) = (value(&before, field), value(&after, field));
            let differs = old != new && field != "id" && !(old.is_null() && new == json!([]));
            differs.then(|| FieldDifference { field: field.clone(), before: old.to_string(), after: new.to_string() })
        });
        Difference { entry: self.after.key(), is_new: self.before.is_none(), fields: fields.collect() }
    }
}

fn fields(entry: &Entry) -> Map<String, Value> {
    let shown = match entry {
        Entry::User(user) => json!(user),
        Entry::Unit(unit) => json!(unit),
        Entry::Calendar { calendar, .. } => json!(calendar),
        Entry::Rate(rate) => json!(rate),
        Entry::Group(group) => json!(group),
        Entry::CaseType(kind) => json!(kind),
        Entry::Settings(settings) => json!(settings),
        Entry::Token(token) => {
            json!({ "user": token.user, "label": token.label, "expiresAt": token.expires_at, "scope": token.scope })
        }
        _ => Value::Null,
    };
    if let Value::Object(fields) = shown { fields } else { Map::new() }
}

impl Catalog {
    /// What an entry of the directory, or a password, would replace.
    pub(crate) fn current(&self, entry: &Entry) -> Option<Entry> {
        Some(match entry {
            Entry::User(user) => Entry::User(self.user(&user.id)?.clone()),
            Entry::Unit(unit) => Entry::Unit((**self.units.get(&unit.id)?).clone()),
            Entry::Calendar { id, .. } => {
                Entry::Calendar { id: id.clone(), calendar: self.calendars.get(id)?.timetable.clone() }
            }
            Entry::Rate(rate) => Entry::Rate(self.rates.get(&rate.key())?.clone()),
            Entry::CaseType(kind) => Entry::CaseType((**self.case_types.get(&kind.id)?).clone()),
            Entry::Group(group) => Entry::Group((**self.groups.get(&group.id)?).clone()),
            Entry::Settings(_) => Entry::Settings(self.settings),
            Entry::Password { user, .. } => {
                Entry::Password { user: user.clone(), hash: self.passwords.get(user)?.clone() }
            }
            _ => return None,
        })
    }

    pub(crate) fn replacement(&self, after: Entry) -> Replacement {
        Replacement { before: self.current(&after), after }
    }

    pub fn open_proposals(&self) -> impl Iterator<Item = &Proposal> {
        self.proposals.values().flat_map(|open| open.iter())
    }
}
