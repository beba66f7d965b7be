//! The Java methods that can be called on values.

mod collection;
pub(super) mod date;
mod date_pattern;
mod json_path;
mod pattern;
pub(super) mod spin;
mod spin_xml;
mod string;

pub(super) use collection::{depth, entry};

use super::budget::Budget;
use super::coerce;
use super::operators::{compare_doubles, java_equals};
use crate::error::{Evaluated, fail};
use crate::{TimeZone, Value};

/// `None` if there is no method with that name and number of arguments.
type Answer = Evaluated<Option<Value>>;

/// What a method such as `add` makes of the value that it is called on.
pub(super) struct Change {
    pub changed: Value,
    /// `None` if the method returns the changed value, so that calls can be chained.
    pub result: Option<Value>,
}

/// Calls a method that leaves its receiver as it is.
pub(super) fn call(receiver: &Value, name: &str, arguments: &[Value], zone: &TimeZone, budget: &mut Budget) -> Answer {
    if let Some(answer) = crate::feel::result_method(receiver, name, arguments) {
        return answer.map(Some);
    }
    match (receiver, name, arguments) {
        (Value::String(_), "toString", []) => Ok(Some(receiver.clone())),
        (_, "toString", []) => Ok(Some(receiver.in_zone(zone).to_string().into())),
        (_, "equals", [other]) => Ok(Some(java_equals(receiver, other).into())),
        (Value::Boolean(_), "booleanValue", []) => Ok(Some(receiver.clone())),
        (Value::Short(_) | Value::Integer(_) | Value::Long(_) | Value::Double(_), ..) => {
            number(receiver, name, arguments)
        }
        (Value::String(text), "concat", [date @ Value::Date(_)]) => {
            string::call(text, name, &[date.in_zone(zone).to_string().into()], budget)
        }
        (Value::String(text), ..) => string::call(text, name, arguments, budget),
        (Value::Date(time), ..) => date::call_on_date(*time, name, arguments),
        (Value::List(items), ..) => collection::call_on_list(items, name, arguments),
        (Value::Map(entries), ..) => Ok(collection::call_on_map(entries, name, arguments)),
        (Value::Json(text), ..) => spin::call(text, name, arguments),
        (Value::Xml(text), ..) => spin_xml::call(text, name, arguments, budget),
        _ => Ok(None),
    }
}

/// Calls a method that changes its receiver, if `name` is one.
pub(super) fn change(receiver: &Value, name: &str, arguments: &[Value]) -> Evaluated<Option<Change>> {
    match receiver {
        Value::List(items) => collection::change_list(items, name, arguments),
        Value::Map(entries) => collection::change_map(entries, name, arguments),
        Value::Json(text) => spin::change(text, name, arguments),
        _ => Ok(None),
    }
}

/// Whether `name` is a method of a collection or a Spin node. Methods are pure, so trying them is harmless.
pub(super) fn exists(receiver: &Value, name: &str) -> bool {
    // Every node has the same methods, and a small one is quick to parse.
    let receiver = match receiver {
        Value::Json(_) => &Value::Json("null".into()),
        Value::Xml(_) => &Value::Xml("<a/>".into()),
        other => other,
    };
    let arguments = [Value::from(""), Value::from("")];
    (0..=arguments.len()).map(|count| &arguments[..count]).any(|arguments| {
        !matches!(call(receiver, name, arguments, &TimeZone::UTC, &mut Budget::default()), Ok(None))
            || !matches!(change(receiver, name, arguments), Ok(None))
    })
}

fn number(number: &Value, name: &str, arguments: &[Value]) -> Answer {
    Ok(Some(match (name, arguments, number) {
        ("shortValue", [], _) => Value::Short(coerce::integer(number)? as i16),
        ("intValue", [], _) => Value::Integer(coerce::integer(number)?),
        ("longValue", [], _) => Value::Long(coerce::long(number)?),
        ("doubleValue", [], _) => Value::Double(coerce::double(number)?),
        ("isNaN", [], Value::Double(number)) => number.is_nan().into(),
        ("isInfinite", [], Value::Double(number)) => number.is_infinite().into(),
        ("compareTo", [other], Value::Double(number)) => {
            Value::Integer(compare_doubles(*number, coerce::double(other)?) as i32)
        }
        ("compareTo", [other], _) => Value::Integer(coerce::long(number)?.cmp(&coerce::long(other)?) as i32),
        _ => return Ok(None),
    }))
}

/// A length or an index as Java gives it, with -1 for "not found".
fn int(number: impl Into<Option<usize>>) -> Value {
    Value::Integer(number.into().map_or(-1, |number| number.try_into().unwrap_or(i32::MAX)))
}

/// An argument as an index below `bound`.
fn index(argument: &Value, bound: usize) -> Evaluated<usize> {
    let index = coerce::long(argument)?;
    match usize::try_from(index) {
        Ok(index) if index < bound => Ok(index),
        _ => fail!("index {index} is out of bounds"),
    }
}
