//! Equality, order and ranges. `None` is FEEL's null: the values cannot be compared.

use std::cmp::Ordering;
use std::mem::discriminant;

use dsntk_feel::IntervalType;

use super::FeelValue;
use super::zone::instant;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    pub(super) fn holds(self, left: &FeelValue, right: &FeelValue) -> Option<bool> {
        match self {
            Self::Equal => equal(left, right),
            Self::Unequal => equal(left, right).map(|equal| !equal),
            Self::Less => order(left, right).map(Ordering::is_lt),
            Self::AtMost => order(left, right).map(Ordering::is_le),
            Self::Greater => order(left, right).map(Ordering::is_gt),
            Self::AtLeast => order(left, right).map(Ordering::is_ge),
        }
    }

    pub(super) fn bound(self, end: FeelValue) -> FeelValue {
        let bound = match self {
            Self::Equal => FeelValue::UnaryEqual,
            Self::Unequal => FeelValue::UnaryNotEqual,
            Self::Less => FeelValue::UnaryLess,
            Self::AtMost => FeelValue::UnaryLessOrEqual,
            Self::Greater => FeelValue::UnaryGreater,
            Self::AtLeast => FeelValue::UnaryGreaterOrEqual,
        };
        bound(end.into())
    }
}

pub(crate) fn as_bound(value: &FeelValue) -> Option<(Comparison, &FeelValue)> {
    Some(match value {
        FeelValue::UnaryEqual(end) => (Comparison::Equal, end),
        FeelValue::UnaryNotEqual(end) => (Comparison::Unequal, end),
        FeelValue::UnaryLess(end) => (Comparison::Less, end),
        FeelValue::UnaryLessOrEqual(end) => (Comparison::AtMost, end),
        FeelValue::UnaryGreater(end) => (Comparison::Greater, end),
        FeelValue::UnaryGreaterOrEqual(end) => (Comparison::AtLeast, end),
        _ => return None,
    })
}

fn is_range(value: &FeelValue) -> bool {
    value.is_range() || as_bound(value).is_some()
}

pub(super) fn range(start: FeelValue, end: FeelValue, included: [bool; 2]) -> FeelValue {
    let [from, to] = included.map(|included| if included { IntervalType::Closed } else { IntervalType::Opened });
    FeelValue::Range(start.into(), from, end.into(), to)
}

/// Whether `input` is the value, lies in the range, meets the bound, or does so for an item of the list.
pub(super) fn passes(input: &FeelValue, test: &FeelValue) -> Option<bool> {
    match test {
        FeelValue::Range(start, from, end, to) => {
            let within = |inner, outer, kind: &IntervalType| match kind {
                _ if kind.undefined() => Some(true),
                IntervalType::Closed => Comparison::AtMost.holds(inner, outer),
                _ => Comparison::Less.holds(inner, outer),
            };
            Some(within(start, input, from)? & within(input, end, to)?)
        }
        FeelValue::List(items) => {
            Some(equal(input, test) == Some(true) || items.iter().any(|item| passes(input, item) == Some(true)))
        }
        _ => match as_bound(test) {
            Some((comparison, end)) => comparison.holds(input, end),
            None => Some(equal(input, test) == Some(true)),
        },
    }
}

pub(super) fn equal(left: &FeelValue, right: &FeelValue) -> Option<bool> {
    use FeelValue::{Boolean, Context, DateTime, List, Null, Number, String};
    match (left, right) {
        (Null(_), other) | (other, Null(_)) => Some(other.is_null()),
        (Boolean(left), Boolean(right)) => Some(left == right),
        (String(left), String(right)) => Some(left == right),
        (Number(left), Number(right)) => Some(left == right),
        (DateTime(_), DateTime(_)) => order(left, right).map(Ordering::is_eq),
        (List(left), List(right)) => Some(
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| equal(left, right) == Some(true)),
        ),
        (Context(left), Context(right)) if left.len() == right.len() => {
            let mut entries = left.iter().zip(right.iter());
            let differing = |((key, left), (other, right))| {
                Some(if key == other { equal(left, right) } else { Some(false) }).filter(|same| *same != Some(true))
            };
            entries.find_map(differing).unwrap_or(Some(true))
        }
        _ if discriminant(left) == discriminant(right) || (is_range(left) && is_range(right)) => {
            Some(dsntk_feel_evaluator::evaluate_equals(left, right))
        }
        _ => None,
    }
}

pub(super) fn order(left: &FeelValue, right: &FeelValue) -> Option<Ordering> {
    use FeelValue::{Date, DateTime, DaysAndTimeDuration, Number, String, Time, YearsAndMonthsDuration};
    match (left, right) {
        (Number(left), Number(right)) => left.partial_cmp(right),
        (String(left), String(right)) => left.partial_cmp(right),
        (Date(left), Date(right)) => left.partial_cmp(right),
        (Time(left), Time(right)) => left.partial_cmp(right),
        // The library compares the days before it looks at the zones.
        (DateTime(left), DateTime(right)) => match (instant(left), instant(right)) {
            (Some(left), Some(right)) => Some(left.cmp(&right)),
            _ => left.partial_cmp(right),
        },
        (DaysAndTimeDuration(left), DaysAndTimeDuration(right)) => left.partial_cmp(right),
        (YearsAndMonthsDuration(left), YearsAndMonthsDuration(right)) => left.partial_cmp(right),
        _ => None,
    }
}
