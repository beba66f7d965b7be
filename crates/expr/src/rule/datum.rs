//! The values that rules compute with.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use smol_str::ToSmolStr;

use crate::error::{Evaluated, fail, quoted};
use crate::{EvalError, Name, exact_decimal};

#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    /// The path that was absent or null.
    Missing(Name),
    Boolean(bool),
    Number(Decimal),
    Text(Name),
    List(Arc<[Datum]>),
    Record(Arc<BTreeMap<Name, Datum>>),
    Candidates(Vec<Candidate>),
}

/// Someone whom a rule proposes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Candidate {
    User(Name),
    Group(Name),
    Role(Name),
}

impl Datum {
    /// Fails, naming the field, if a number cannot be held exactly.
    pub fn from_json(json: &Json) -> Result<Self, EvalError> {
        Self::read(json, &Path::Root)
    }

    fn read(json: &Json, path: &Path) -> Evaluated<Self> {
        Ok(match json {
            Json::Null => Self::Missing(path.to_smolstr()),
            Json::Bool(flag) => Self::Boolean(*flag),
            Json::Number(number) => {
                Self::Number(exact_decimal(number.as_str()).map_err(|error| EvalError(format!("{path}: {error}")))?)
            }
            Json::String(text) => Self::Text(text.into()),
            Json::Array(items) => {
                let items = items.iter().enumerate().map(|(index, item)| Self::read(item, &Path::Item(path, index)));
                Self::List(items.collect::<Evaluated<_>>()?)
            }
            Json::Object(fields) => {
                let fields =
                    fields.iter().map(|(key, field)| Ok((key.into(), Self::read(field, &Path::Field(path, key))?)));
                Self::Record(Arc::new(fields.collect::<Evaluated<_>>()?))
            }
        })
    }

    /// A missing value becomes null.
    pub fn to_json(&self) -> Json {
        match self {
            Self::Missing(_) => Json::Null,
            Self::Boolean(flag) => (*flag).into(),
            Self::Number(number) => number.to_string().parse().map_or(Json::Null, Json::Number),
            Self::Text(text) => text.as_str().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Record(fields) => fields.iter().map(|(key, field)| (key.as_str(), field.to_json())).collect(),
            Self::Candidates(candidates) => serde_json::json!(candidates),
        }
    }

    pub(super) fn present(self) -> Evaluated<Self> {
        if let Self::Missing(_) = self { Err(self.is_not("a value")) } else { Ok(self) }
    }

    pub(super) fn boolean(&self) -> Evaluated<bool> {
        if let Self::Boolean(flag) = self { Ok(*flag) } else { Err(self.is_not("true or false")) }
    }

    pub(super) fn number(&self) -> Evaluated<Decimal> {
        if let Self::Number(number) = self { Ok(*number) } else { Err(self.is_not("a number")) }
    }

    pub(super) fn text(&self) -> Evaluated<&str> {
        if let Self::Text(text) = self { Ok(text) } else { Err(self.is_not("text")) }
    }

    pub(super) fn list(&self) -> Evaluated<&[Self]> {
        if let Self::List(items) = self { Ok(items) } else { Err(self.is_not("a list")) }
    }

    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::Missing(_) => true,
            Self::Boolean(_) | Self::Number(_) => false,
            Self::Text(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Record(fields) => fields.is_empty(),
            Self::Candidates(candidates) => candidates.is_empty(),
        }
    }

    pub(super) fn equals(&self, other: &Self) -> Evaluated<bool> {
        match self {
            Self::Boolean(flag) => Ok(*flag == other.boolean()?),
            Self::Number(number) => Ok(*number == other.number()?),
            Self::Text(text) => Ok(text == other.text()?),
            _ => Err(self.is_not("a number, text or a boolean to compare")),
        }
    }

    pub(super) fn gather(&self, into: &mut Vec<Candidate>) -> Evaluated<()> {
        match self {
            Self::Candidates(candidates) => into.extend_from_slice(candidates),
            Self::List(items) => items.iter().try_for_each(|item| item.gather(into))?,
            Self::Text(text) => {
                return fail!("{}; write user({}), group(..) or role(..)", self.is_not("candidates"), quoted(text));
            }
            _ => return Err(self.is_not("candidates")),
        }
        Ok(())
    }

    pub(super) fn is_not(&self, expected: &str) -> EvalError {
        EvalError(match self {
            Self::Missing(path) => format!("{path} is missing"),
            found => format!("expected {expected}, found {}", found.describe()),
        })
    }

    pub(super) fn describe(&self) -> String {
        match self {
            Self::Missing(_) => "null".into(),
            Self::Boolean(flag) => flag.to_string(),
            Self::Number(number) => format!("the number {number}"),
            Self::Text(text) => format!("the text {}", quoted(text)),
            Self::List(_) => "a list".into(),
            Self::Record(_) => "a record".into(),
            Self::Candidates(_) => "candidates".into(),
        }
    }
}

enum Path<'a> {
    Root,
    Field(&'a Path<'a>, &'a str),
    Item(&'a Path<'a>, usize),
}

impl Path<'_> {
    /// Keeps to the last few steps and cuts keys short, since every null holds a copy of its path.
    fn write(&self, steps: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => f.write_str("document"),
            _ if steps == 0 => f.write_str(".."),
            Self::Field(parent, key) => parent.write(steps - 1, f).and_then(|()| write!(f, ".{key:.40}")),
            Self::Item(parent, index) => parent.write(steps - 1, f).and_then(|()| write!(f, "[{index}]")),
        }
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(5, f)
    }
}
