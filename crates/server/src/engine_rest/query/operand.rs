//! The comparisons that filters make, and the values that they take.

use std::cmp::Ordering;

use paraf_engine::store::{Column, Field, Row};
use paraf_engine::{Code, Condition, Error, Name, RootId, Time};
use regex_lite::Regex;
use serde_json::Value;

use crate::engine_rest::wire;

const LONGEST_PATTERN: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Is,
    IsNot,
    In,
    NotIn,
    Like,
    NotLike,
    Below,
    AtMost,
    Above,
    AtLeast,
}

impl Operator {
    /// From how a filter's name ends. History counts a bound's own time in.
    pub fn of_suffix(suffix: &str, historic: bool) -> Option<Self> {
        Some(match suffix {
            "" => Self::Is,
            "NotEqual" => Self::IsNot,
            "In" | "s" | "sIn" => Self::In,
            "NotIn" => Self::NotIn,
            "Like" => Self::Like,
            "NotLike" => Self::NotLike,
            "Before" if !historic => Self::Below,
            "After" if !historic => Self::Above,
            "Before" | "LowerThanOrEquals" => Self::AtMost,
            "After" | "HigherThanOrEquals" => Self::AtLeast,
            _ => return None,
        })
    }

    pub fn named(name: &str) -> Result<Self, Error> {
        Ok(match name {
            "eq" => Self::Is,
            "neq" => Self::IsNot,
            "gt" => Self::Above,
            "gteq" => Self::AtLeast,
            "lt" => Self::Below,
            "lteq" => Self::AtMost,
            "like" => Self::Like,
            "notLike" => Self::NotLike,
            _ => {
                let known = "eq, neq, gt, gteq, lt, lteq, like and notLike";
                return Err(Code::InvalidRequest.because(format!("'{name}' is not one of the operators {known}")));
            }
        })
    }

    pub fn takes_list(self) -> bool {
        matches!(self, Self::In | Self::NotIn)
    }

    pub fn is_negated(self) -> bool {
        matches!(self, Self::IsNot | Self::NotIn | Self::NotLike)
    }

    /// For all but patterns. A negated operator answers as its opposite.
    pub fn accepts(self, found: Ordering) -> bool {
        match self {
            Self::Below => found.is_lt(),
            Self::AtMost => found.is_le(),
            Self::Above => found.is_gt(),
            Self::AtLeast => found.is_ge(),
            _ => found.is_eq(),
        }
    }

    /// None where the column's type has no such comparison.
    pub fn on<R: Row, T: Operand>(self, column: Column<R, T>, texts: &[String]) -> Result<Option<Condition<R>>, Error> {
        if let (Self::Like | Self::NotLike, [text]) = (self, texts) {
            return Ok(T::like(column, text).map(|like| like.holds(self == Self::Like)));
        }
        let mut values = texts.iter().filter_map(|text| T::parse(text).transpose()).collect::<Result<Vec<_>, _>>()?;
        let condition = match (self, values.pop()) {
            (_, None) => Condition::never(),
            (Self::Below, Some(value)) => column.below(value),
            (Self::AtMost, Some(value)) => column.at_most(value),
            (Self::Above, Some(value)) => column.above(value),
            (Self::AtLeast, Some(value)) => column.at_least(value),
            (_, Some(value)) if values.is_empty() => column.is(value),
            (_, Some(value)) => column.among(values.into_iter().chain([value])),
        };
        Ok(Some(condition.holds(!self.is_negated())))
    }
}

/// The type of a column that a filter can name.
pub(in crate::engine_rest) trait Operand: Field {
    /// None for what no row can have.
    fn parse(text: &str) -> Result<Option<Self>, Error>;

    fn like<R: Row>(_: Column<R, Self>, _pattern: &str) -> Option<Condition<R>> {
        None
    }
}

impl Operand for Name {
    fn parse(text: &str) -> Result<Option<Self>, Error> {
        Ok(Some(text.into()))
    }

    fn like<R: Row>(column: Column<R, Self>, pattern: &str) -> Option<Condition<R>> {
        Some(column.like(pattern))
    }
}

impl Operand for Time {
    /// An offset's plus sign that was not escaped in a query string has become a space.
    fn parse(text: &str) -> Result<Option<Self>, Error> {
        wire::parse_date(text).or_else(|error| wire::parse_date(&text.replace(' ', "+")).map_err(|_| error)).map(Some)
    }
}

impl Operand for RootId {
    fn parse(text: &str) -> Result<Option<Self>, Error> {
        Ok(wire::definition_id(text).ok())
    }
}

impl Operand for i64 {
    fn parse(text: &str) -> Result<Option<Self>, Error> {
        text.trim()
            .parse()
            .map(Some)
            .map_err(|_| Code::InvalidRequest.because(format!("'{text}' is not a whole number")))
    }
}

impl Operand for u32 {
    fn parse(text: &str) -> Result<Option<Self>, Error> {
        Ok(i64::parse(text)?.and_then(|number| number.try_into().ok()))
    }
}

/// What SQL's `LIKE` matches.
pub(super) fn pattern(like: &str) -> Result<Regex, Error> {
    let too_long = || Code::TooLarge.because(format!("a pattern may have {LONGEST_PATTERN} bytes"));
    let (mut text, mut rest) = (String::from("(?s)^"), like.chars());
    while let Some(character) = rest.next() {
        match character {
            '%' => text += ".*",
            '_' => text += ".",
            '\\' => text += &regex_lite::escape(&rest.next().unwrap_or('\\').to_string()),
            _ => text += &regex_lite::escape(&character.to_string()),
        }
    }
    (like.len() <= LONGEST_PATTERN).then(|| Regex::new(&(text + "$")).ok()).flatten().ok_or_else(too_long)
}

/// None for values of different kinds.
pub(super) fn compare(found: &Value, wanted: &Value) -> Option<Ordering> {
    match (found, wanted) {
        (Value::Null, Value::Null) => Some(Ordering::Equal),
        (Value::Bool(a), Value::Bool(b)) => Some(a.cmp(b)),
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        (Value::Number(a), Value::Number(b)) => match a.as_i64().zip(b.as_i64()) {
            Some((a, b)) => Some(a.cmp(&b)),
            None => a.as_f64()?.partial_cmp(&b.as_f64()?),
        },
        _ => None,
    }
}
