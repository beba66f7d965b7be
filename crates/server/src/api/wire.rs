//! The small wire types that many routes share.

use paraf_engine::access::DEFAULT_TENANT;
use paraf_engine::{Name, Value, approval, catalog, expr, process};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// RFC 3339, to the millisecond. Replies are in UTC.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Time(pub paraf_engine::Time);

/// An exact amount and its currency.
#[derive(Serialize, ToSchema)]
#[schema(examples("1250.00 EUR"))]
pub struct Money(String);

/// Process variables by name, as plain JSON.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[schema(value_type = std::collections::BTreeMap<String, serde_json::Value>)]
pub struct Variables(serde_json::Map<String, serde_json::Value>);

/// A user, or all who are in a group or have a role.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum Candidate {
    User(String),
    Group(String),
    Role(String),
}

impl From<catalog::Money> for Money {
    fn from(money: catalog::Money) -> Self {
        Self(money.to_string())
    }
}

impl FromIterator<(Name, Value)> for Variables {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(variables: I) -> Self {
        Self(variables.into_iter().map(|(name, value)| (name.into(), value.to_json())).collect())
    }
}

impl From<Variables> for process::Variables {
    fn from(variables: Variables) -> Self {
        variables.0.iter().map(|(name, json)| (name.into(), Value::from_json(json))).collect()
    }
}

impl From<expr::Candidate> for Candidate {
    fn from(candidate: expr::Candidate) -> Self {
        match candidate {
            expr::Candidate::User(id) => Self::User(id.into()),
            expr::Candidate::Group(id) => Self::Group(id.into()),
            expr::Candidate::Role(id) => Self::Role(id.into()),
        }
    }
}

impl From<Candidate> for expr::Candidate {
    fn from(candidate: Candidate) -> Self {
        match candidate {
            Candidate::User(id) => Self::User(id.into()),
            Candidate::Group(id) => Self::Group(id.into()),
            Candidate::Role(id) => Self::Role(id.into()),
        }
    }
}

/// The default tenant is null.
pub fn tenant(id: &str) -> Option<String> {
    (id != DEFAULT_TENANT).then(|| id.to_owned())
}

pub fn each<T, U: From<T>>(items: impl IntoIterator<Item = T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}

/// Declares an enum of the API with the same variants as one of the engine, and converts both ways.
macro_rules! mirror {
    ($(#[$attribute:meta])* $name:ident of $inner:ty { $($variant:ident),+ }) => {
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        $(#[$attribute])*
        pub enum $name {
            $($variant),+
        }

        impl From<$inner> for $name {
            fn from(inner: $inner) -> Self {
                match inner {
                    $(<$inner>::$variant => Self::$variant),+
                }
            }
        }

        impl From<$name> for $inner {
            fn from(wire: $name) -> Self {
                match wire {
                    $($name::$variant => Self::$variant),+
                }
            }
        }
    };
}

pub(super) use mirror;

mirror!(#[serde(rename_all = "lowercase")] DocumentPriority of approval::Priority { Low, Normal, High, Urgent });
