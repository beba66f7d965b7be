//! Types: DMN's, which let a value through or make it null, and Camunda's, which convert it or fail.

use std::sync::Arc;

use dsntk_feel::FeelType;

use super::convert::{at_midnight, context, double, from_feel, temporal, whole};
use super::{FeelName, FeelValue, NULL, compare};
use crate::Value;
use crate::error::{Evaluated, fail, quoted};

#[derive(Clone, Debug, Default)]
pub enum Type {
    #[default]
    Any,
    Simple(Arc<FeelType>),
    List(Arc<Type>),
    Range(Arc<Type>),
    Context(Arc<[(FeelName, Type)]>),
    /// By its result.
    Function(Arc<Type>),
    /// With the values and ranges that it allows.
    Limited(Arc<Type>, Arc<[FeelValue]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JavaType {
    String,
    Boolean,
    Integer,
    Long,
    Double,
    Date,
}

impl Type {
    /// By its name in FEEL, in DMN 1.1 or in Camunda.
    pub fn built_in(name: &str) -> Option<Self> {
        let simple = match name {
            "Any" => return Some(Self::Any),
            "list" => return Some(Self::List(Arc::default())),
            "range" => return Some(Self::Range(Arc::default())),
            "context" => return Some(Self::Context(Arc::default())),
            "function" => return Some(Self::Function(Arc::default())),
            "integer" | "long" | "double" => FeelType::Number,
            "dateTime" => FeelType::DateTime,
            "dayTimeDuration" => FeelType::DaysAndTimeDuration,
            "yearMonthDuration" => FeelType::YearsAndMonthsDuration,
            _ => name.parse().ok()?,
        };
        Some(Self::Simple(simple.into()))
    }

    /// Null is of every type. `strict` also holds the value to what the type allows.
    pub(super) fn admits(&self, value: &FeelValue, strict: bool) -> bool {
        match (self, value) {
            (Self::Any, _) | (_, FeelValue::Null(_)) => true,
            (Self::Simple(simple), _) => value.is_conformant(simple),
            (Self::List(item), FeelValue::List(items)) => items.iter().all(|value| item.admits(value, strict)),
            (Self::Range(item), FeelValue::Range(start, _, end, _)) => {
                item.admits(start, strict) && item.admits(end, strict)
            }
            (Self::Context(entries), FeelValue::Context(given)) => {
                entries.iter().all(|(key, kind)| given.get_entry(key).is_some_and(|value| kind.admits(value, strict)))
            }
            (Self::Function(_), FeelValue::FunctionDefinition(..)) => true,
            (Self::Limited(base, allowed), _) => {
                let is_allowed = || allowed.iter().any(|test| compare::passes(value, test) == Some(true));
                base.admits(value, strict) && (!strict || is_allowed())
            }
            _ => false,
        }
    }

    /// A value and the list of only that value stand in for each other, and a date stands for its midnight.
    pub(super) fn coerce(&self, value: FeelValue) -> FeelValue {
        if self.admits(&value, true) {
            return value;
        }
        let other = match value {
            FeelValue::List(mut items) if items.len() == 1 && self.admits(&items[0], true) => items.remove(0),
            date @ FeelValue::Date(_) if matches!(self, Self::Simple(_)) => at_midnight(&date).unwrap_or(NULL),
            single => FeelValue::List(vec![single]),
        };
        if self.admits(&other, true) { other } else { NULL }
    }

    /// Fits a variable to the input that it is for. Variables have no type for times and durations, so text is read as
    /// one, and JSON leaves out what is null.
    pub(super) fn adapt(&self, value: FeelValue) -> FeelValue {
        match (self, value) {
            (Self::Limited(base, _), value) => base.adapt(value),
            (Self::Simple(simple), FeelValue::String(text)) if **simple != FeelType::String => {
                Some(temporal(&text)).filter(|read| !read.is_null()).unwrap_or(FeelValue::String(text))
            }
            (Self::List(item), FeelValue::List(items)) => {
                FeelValue::List(items.into_iter().map(|value| item.adapt(value)).collect())
            }
            (Self::Context(entries), FeelValue::Context(mut given)) => {
                let mut declared =
                    |(key, kind): &(FeelName, Type)| (key.clone(), kind.adapt(given.remove_entry(key).unwrap_or(NULL)));
                let declared: Vec<_> = entries.iter().map(&mut declared).collect();
                context(given.iter().map(|(key, value)| (key.clone(), value.clone())).chain(declared))
            }
            (_, value) => value,
        }
    }
}

impl JavaType {
    pub fn named(name: &str) -> Option<Self> {
        let all = [Self::String, Self::Boolean, Self::Integer, Self::Long, Self::Double, Self::Date];
        all.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    fn name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Long => "long",
            Self::Double => "double",
            Self::Date => "date",
        }
    }

    pub(super) fn convert(kind: Option<Self>, value: FeelValue) -> Evaluated<FeelValue> {
        use FeelValue::{Boolean, Date, DateTime, List, Null, Number, String};
        let Some(kind) = kind else { return Ok(value) };
        let converted = match (kind, &value) {
            (_, Null(_)) | (Self::String, String(_)) | (Self::Boolean, Boolean(_)) => return Ok(value),
            (Self::Date, Date(_) | DateTime(_)) | (Self::Double, Number(_)) => return Ok(value),
            (_, List(items)) if items.len() == 1 => return Self::convert(Some(kind), items[0].clone()),
            (Self::String, DateTime(moment)) => Some(String(moment.to_string())),
            (Self::String, _) => Some(String(from_feel(&value).to_string())),
            (Self::Boolean, String(text)) => text.to_ascii_lowercase().parse().ok().map(Boolean),
            (Self::Date, String(text)) => match temporal(text) {
                moment @ DateTime(_) => Some(moment),
                other => at_midnight(&other),
            },
            (_, String(text)) => text.trim().parse().ok().filter(|&number| kind.holds(number)).map(Number),
            (_, Number(number)) => kind.holds(*number).then_some(Number(*number)),
            _ => None,
        };
        let shown = || quoted(&from_feel(&value).to_string());
        converted.map_or_else(|| fail!("{} is not a valid value of the type {}", shown(), kind.name()), Ok)
    }

    fn holds(self, number: dsntk_feel::FeelNumber) -> bool {
        match self {
            Self::Integer => whole(number).is_some_and(|whole| i32::try_from(whole).is_ok()),
            Self::Long => whole(number).is_some(),
            other => other == Self::Double,
        }
    }

    /// The variable for a value of a column. A sum may have outgrown the column's type.
    pub(super) fn variable(kind: Option<Self>, value: &FeelValue) -> Value {
        match (kind, value, from_feel(value)) {
            (Some(Self::Integer), _, Value::Long(whole)) => whole.try_into().map_or(Value::Long(whole), Value::Integer),
            (Some(Self::Double), FeelValue::Number(number), _) => Value::Double(double(*number)),
            (Some(Self::Date), _, plain) => at_midnight(value).as_ref().map_or(plain, from_feel),
            (.., plain) => plain,
        }
    }
}
