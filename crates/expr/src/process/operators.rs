//! JUEL's operators, with the coercions that each applies.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::coerce::{self, describe, opened};
use crate::Value;
use crate::error::{Evaluated, fail};
use crate::syntax::{Arithmetic, Order, Unary};

pub(super) fn unary(operator: Unary, value: Value) -> Evaluated<Value> {
    Ok(match operator {
        Unary::Not => (!coerce::boolean(&value)?).into(),
        Unary::Empty => Value::Boolean(match opened(value)? {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            Value::Map(entries) => entries.is_empty(),
            _ => false,
        }),
        Unary::Negate => match value {
            Value::Short(number) => Value::Short(number.wrapping_neg()),
            Value::Integer(number) => Value::Integer(number.wrapping_neg()),
            _ if is_fractional(&value) => Value::Double(-coerce::double(&value)?),
            _ => Value::Long(coerce::long(&value)?.wrapping_neg()),
        },
    })
}

pub(super) fn arithmetic(operator: Arithmetic, left: &Value, right: &Value) -> Evaluated<Value> {
    if let (Value::Null, Value::Null) = (left, right) {
        return Ok(Value::Long(0));
    }
    let doubles = |apply: fn(f64, f64) -> f64| Ok(Value::Double(apply(coerce::double(left)?, coerce::double(right)?)));
    let longs = |apply: fn(i64, i64) -> i64| Ok(Value::Long(apply(coerce::long(left)?, coerce::long(right)?)));
    match (operator, is_fractional(left) || is_fractional(right)) {
        (Arithmetic::Divide, _) => doubles(|a, b| a / b),
        (Arithmetic::Add, true) => doubles(|a, b| a + b),
        (Arithmetic::Add, false) => longs(i64::wrapping_add),
        (Arithmetic::Subtract, true) => doubles(|a, b| a - b),
        (Arithmetic::Subtract, false) => longs(i64::wrapping_sub),
        (Arithmetic::Multiply, true) => doubles(|a, b| a * b),
        (Arithmetic::Multiply, false) => longs(i64::wrapping_mul),
        (Arithmetic::Remainder, true) => doubles(|a, b| a % b),
        (Arithmetic::Remainder, false) if coerce::long(right)? == 0 => fail!("division by zero"),
        (Arithmetic::Remainder, false) => longs(i64::wrapping_rem),
    }
}

/// The `==` operator.
pub(super) fn equal(left: &Value, right: &Value) -> Evaluated<bool> {
    Ok(match (left, right) {
        (Value::Null, _) | (_, Value::Null) => left == right,
        (Value::Double(_), _) | (_, Value::Double(_)) => {
            compare_doubles(coerce::double(left)?, coerce::double(right)?).is_eq()
        }
        _ if left.as_i64().or(right.as_i64()).is_some() => coerce::long(left)? == coerce::long(right)?,
        (Value::Boolean(_), _) | (_, Value::Boolean(_)) => coerce::boolean(left)? == coerce::boolean(right)?,
        (Value::String(_), _) | (_, Value::String(_)) => coerce::text(left) == coerce::text(right),
        _ => java_equals(left, right),
    })
}

/// Java's `equals`, which converts nothing: an Integer never equals a Long.
pub(super) fn java_equals(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Double(a), Value::Double(b)) => compare_doubles(*a, *b).is_eq(),
        (Value::List(a), Value::List(b)) => a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| java_equals(a, b)),
        (Value::Map(a), Value::Map(b)) => {
            let b: HashMap<_, _> = b.iter().map(|(key, value)| (key, value)).collect();
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| java_equals(a, b)))
        }
        (Value::Object(object), other) | (other, Value::Object(object)) => {
            left == right || object.content().is_some_and(|content| java_equals(&content, other))
        }
        _ => left == right,
    }
}

pub(super) fn order(operator: Order, left: &Value, right: &Value) -> Evaluated<bool> {
    let inclusive = operator.holds(Ordering::Equal);
    let ordering = match (left, right) {
        (Value::Null, _) | (_, Value::Null) => return Ok(inclusive && left == right),
        // JUEL takes `>=` to be "not less", so it holds for NaN.
        (Value::Double(_), _) | (_, Value::Double(_)) => {
            coerce::double(left)?.partial_cmp(&coerce::double(right)?).unwrap_or(Ordering::Equal)
        }
        _ if left.as_i64().or(right.as_i64()).is_some() => coerce::long(left)?.cmp(&coerce::long(right)?),
        (Value::String(_), _) | (_, Value::String(_)) => {
            coerce::text(left).encode_utf16().cmp(coerce::text(right).encode_utf16())
        }
        (Value::Boolean(a), Value::Boolean(b)) => a.cmp(b),
        (Value::Date(a), Value::Date(b)) => a.cmp(b),
        _ => return fail!("cannot order {} and {}", describe(left), describe(right)),
    };
    Ok(operator.holds(ordering))
}

/// Java's `Double.compare`: NaN equals itself and comes last, and -0.0 comes before 0.0.
pub(super) fn compare_doubles(a: f64, b: f64) -> Ordering {
    if a.is_nan() || b.is_nan() { a.is_nan().cmp(&b.is_nan()) } else { a.total_cmp(&b) }
}

fn is_fractional(value: &Value) -> bool {
    matches!(value, Value::Double(_)) || value.as_str().is_some_and(|text| text.contains(['.', 'e', 'E']))
}
