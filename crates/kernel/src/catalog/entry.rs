//! What a catalog is stored as.

use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

use super::{CaseType, Controls, Delegation, Group, Login, Proposal, Rate, Series, Settings, Timetable, Unit, User};
use crate::RootId;
use crate::access::Scope;
use crate::chain::Digest;

/// One stored item of a catalog. Items are replaced and never removed, so a replica catches up by reading those
/// that are newer than its copy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Entry {
    User(User),
    Unit(Unit),
    Calendar { id: Name, calendar: Timetable },
    Rate(Rate),
    Delegation(Delegation),
    CaseType(CaseType),
    Settings(Settings),
    Proposals { proposer: Name, open: Vec<Proposal> },
    Password { user: Name, hash: Name },
    Token(Token),
    Series(Series),
    Controls(Controls),
    Group(Group),
    Tenant { id: Name, catalog: RootId, name: Option<Name> },
    Login(Login),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Token {
    pub id: Name,
    pub user: Name,
    pub label: Name,
    /// Of the whole token, which is random and so needs no slow hash.
    pub digest: Digest,
    pub issued_at: Time,
    pub expires_at: Option<Time>,
    pub revoked: bool,
    pub scope: Option<Scope>,
}

impl Token {
    pub fn is_valid(&self, now: Time) -> bool {
        !self.revoked && self.expires_at.is_none_or(|end| now < end)
    }
}

impl Entry {
    /// What a chain covers can never be erased, so personal details stay out of it.
    pub fn audited(&self) -> Self {
        match self {
            Self::User(user) => Self::User(User { name: None, email: None, ..user.clone() }),
            other => other.clone(),
        }
    }

    pub fn is_of_directory(&self) -> bool {
        matches!(self, Self::User(_) | Self::Unit(_) | Self::Calendar { .. } | Self::Rate(_))
            || matches!(self, Self::Delegation(_) | Self::CaseType(_) | Self::Group(_) | Self::Settings(_))
    }

    pub fn key(&self) -> String {
        match self {
            Self::User(user) => format!("user/{}", user.id),
            Self::Unit(unit) => format!("unit/{}", unit.id),
            Self::Calendar { id, .. } => format!("calendar/{id}"),
            Self::Rate(rate) => {
                let (first, second, since) = rate.key();
                format!("rate/{first}/{second}/{since}")
            }
            Self::Delegation(delegation) => format!("delegation/{}", delegation.id),
            Self::CaseType(kind) => format!("case-type/{}", kind.id),
            Self::Group(group) => format!("group/{}", group.id),
            Self::Controls(controls) => format!("controls/{}", controls.definition),
            Self::Settings(_) => "settings".to_owned(),
            Self::Proposals { proposer, .. } => format!("proposals/{proposer}"),
            Self::Password { user, .. } => format!("password/{user}"),
            Self::Login(login) => format!("login/{}", login.user),
            Self::Token(token) => format!("token/{}", token.id),
            Self::Series(series) => format!("{}/{}", series.family.name(), series.key),
            Self::Tenant { id, .. } => format!("tenant/{id}"),
        }
    }
}
