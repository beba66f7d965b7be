//! JUEL's conversions between types.

use std::borrow::Cow;

use crate::error::{Evaluated, fail, quoted};
use crate::{EvalError, Time, Value};

pub(super) fn boolean(value: &Value) -> Evaluated<bool> {
    match value {
        Value::Null => Ok(false),
        Value::Boolean(flag) => Ok(*flag),
        Value::String(text) => Ok(text.eq_ignore_ascii_case("true")),
        _ => Err(mismatch(value, "Boolean")),
    }
}

pub(super) fn long(value: &Value) -> Evaluated<i64> {
    let number = match value {
        Value::Null => Some(0),
        Value::Double(number) => Some(*number as i64),
        Value::String(text) if text.is_empty() => Some(0),
        Value::String(text) => text.parse().ok(),
        _ => value.as_i64(),
    };
    number.ok_or_else(|| mismatch(value, "Long"))
}

/// Narrows as Java's `intValue` does: a Double saturates and a Long wraps.
pub(super) fn integer(value: &Value) -> Evaluated<i32> {
    match value {
        Value::Double(number) => Ok(*number as i32),
        _ => long(value).map(|number| number as i32),
    }
}

pub(super) fn double(value: &Value) -> Evaluated<f64> {
    let number = match value {
        Value::Null => Some(0.0),
        Value::Double(number) => Some(*number),
        Value::String(text) if text.is_empty() => Some(0.0),
        Value::String(text) => parse_double(text.trim_ascii()),
        _ => value.as_i64().map(|number| number as f64),
    };
    number.ok_or_else(|| mismatch(value, "Double"))
}

fn parse_double(text: &str) -> Option<f64> {
    match text.trim_start_matches(['+', '-']) {
        "NaN" | "Infinity" => text.parse().ok(),
        // Rust would also take "inf" and "nan", in any case.
        word if word.starts_with(char::is_alphabetic) => None,
        _ => text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text).parse().ok(),
    }
}

pub(super) fn text(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

pub(super) fn date(value: &Value) -> Evaluated<Time> {
    match value {
        Value::Date(time) => Ok(*time),
        _ => Err(mismatch(value, "Date")),
    }
}

/// Deserialises an Object, so that an expression can look inside it.
pub(super) fn opened(value: Value) -> Evaluated<Value> {
    let Value::Object(object) = &value else { return Ok(value) };
    match object.content() {
        Some(content) => Ok(content),
        None => fail!(
            "cannot read the {} that is serialised as {}; send it as valid application/json",
            quoted(&object.type_name),
            quoted(&object.format)
        ),
    }
}

/// Names a value for a message.
pub(super) fn describe(value: &Value) -> String {
    match value {
        Value::Null => "null".into(),
        Value::String(text) => format!("the String {}", quoted(text)),
        Value::Boolean(_) | Value::Short(_) | Value::Integer(_) | Value::Long(_) | Value::Double(_) => {
            format!("the {} {value}", value.type_name())
        }
        Value::List(_) => "a list".into(),
        Value::Map(_) => "a map".into(),
        _ => format!("a value of type {}", value.type_name()),
    }
}

fn mismatch(value: &Value, wanted: &str) -> EvalError {
    EvalError(format!("cannot convert {} to a {wanted}", describe(value)))
}
