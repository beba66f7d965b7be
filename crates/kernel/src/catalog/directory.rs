//! The organisation: people, their authority, and the units that they work in.

use std::collections::BTreeMap;

use paraf_expr::{Candidate, Name};
use serde::{Deserialize, Serialize};

use super::{Absence, Money, Parameter};
use crate::access::Entitlement;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct User {
    pub id: Name,
    pub kind: UserKind,
    pub active: bool,
    pub name: Option<Name>,
    pub email: Option<Name>,
    pub manager: Option<Name>,
    pub groups: Vec<Name>,
    pub roles: Vec<Grant>,
    /// Other tenants in whose processes a user of the default tenant takes part, with the same roles.
    pub tenants: Vec<Name>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub absent: Option<Absence>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub permissions: Vec<Entitlement>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub id: Name,
    pub name: Option<Name>,
    pub kind: Option<Name>,
    /// Each of its members has them.
    #[serde(default)]
    pub permissions: Vec<Entitlement>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UserKind {
    #[default]
    Person,
    /// A program. It may submit, and never decides.
    Service,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    pub role: Name,
    /// A unit, which includes those below it. Without one the role holds everywhere.
    #[serde(default, deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    pub scope: Option<Name>,
    #[serde(default, deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    pub limit: Option<Money>,
    /// Without one the role holds for whatever is bought.
    #[serde(default, deserialize_with = "not_blank", skip_serializing_if = "Option::is_none")]
    pub commodity: Option<Name>,
}

/// A scope or limit that somebody forgot to fill in must not mean that there is none.
fn not_blank<'de, T: Deserialize<'de>, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    let blank = || serde::de::Error::custom("give a value, or leave the key out for a role without this bound");
    Option::deserialize(deserializer)?.map(Some).ok_or_else(blank)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub id: Name,
    pub kind: Option<Name>,
    pub name: Option<Name>,
    pub parent: Option<Name>,
    pub owner: Option<Name>,
    pub calendar: Option<Name>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub parameters: BTreeMap<Name, Parameter>,
}

impl Group {
    /// Entries are never removed, so this is what deleting one leaves.
    pub fn is_blank(&self) -> bool {
        self.name.is_none() && self.kind.is_none() && self.permissions.is_empty()
    }
}

impl User {
    /// The groups and roles that the user is in.
    pub fn memberships(&self) -> impl Iterator<Item = Candidate> {
        let roles = self.roles.iter().map(|grant| Candidate::Role(grant.role.clone()));
        self.groups.iter().cloned().map(Candidate::Group).chain(roles)
    }

    /// Whether a candidate names the user or one of their groups. Such a candidate has no scope or limit.
    pub fn is_named_by(&self, candidate: &Candidate) -> bool {
        match candidate {
            Candidate::User(id) => self.id == *id,
            Candidate::Group(group) => self.groups.contains(group),
            Candidate::Role(_) => false,
        }
    }

    /// The user's grants of the roles among `candidates`.
    pub fn grants_among<'a>(&'a self, candidates: &'a [Candidate]) -> impl Iterator<Item = &'a Grant> {
        let named =
            |grant: &Grant, candidate: &Candidate| matches!(candidate, Candidate::Role(role) if *role == grant.role);
        self.roles.iter().filter(move |grant| candidates.iter().any(|candidate| named(grant, candidate)))
    }
}
