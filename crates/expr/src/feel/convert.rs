//! Between process variables and FEEL's values, as Camunda maps them.

use dsntk_feel::FeelNumber;
use dsntk_feel::context::FeelContext;
use dsntk_feel_temporal::{FeelDateTime, FeelTime};

use super::{FeelName, FeelValue, NULL, library, zone};
use crate::{Time, Value};

/// JSON becomes lists and contexts, and a date becomes a date and time without a zone.
pub(super) fn to_feel(value: &Value) -> FeelValue {
    match value {
        Value::Null => NULL,
        Value::Transient(marked) => to_feel(marked),
        Value::Boolean(truth) => FeelValue::Boolean(*truth),
        Value::Short(_) | Value::Integer(_) | Value::Long(_) => value.as_i64().map_or(NULL, number),
        Value::Double(double) => format!("{double:e}").parse().map_or(NULL, FeelValue::Number),
        Value::String(text) => FeelValue::String(text.to_string()),
        Value::Date(time) => zone::wall_time(*time, false).map_or(NULL, FeelValue::DateTime),
        Value::List(items) => FeelValue::List(items.iter().map(to_feel).collect()),
        Value::Map(entries) => context(entries.iter().map(|(key, value)| (key.as_str().into(), to_feel(value)))),
        Value::Json(_) | Value::Object(_) | Value::Xml(_) | Value::Bytes(_) | Value::File(_) => {
            from_json(&value.to_json())
        }
    }
}

fn from_json(json: &serde_json::Value) -> FeelValue {
    use serde_json::Value as Json;
    match json {
        // From its text, so that no digit is lost.
        Json::Number(number) => number.as_str().parse().map_or(NULL, FeelValue::Number),
        Json::Array(items) => FeelValue::List(items.iter().map(from_json).collect()),
        Json::Object(members) => context(members.iter().map(|(key, value)| (key.into(), from_json(value)))),
        plain => to_feel(&Value::from_json(plain)),
    }
}

/// A whole number becomes a Long and any other a Double. What has no variable type becomes its text.
pub(super) fn from_feel(value: &FeelValue) -> Value {
    match value {
        FeelValue::Null(_) | FeelValue::FunctionDefinition(..) => Value::Null,
        FeelValue::Boolean(truth) => Value::Boolean(*truth),
        FeelValue::Number(number) => whole(*number).map_or_else(|| Value::Double(double(*number)), Value::Long),
        FeelValue::String(text) => text.as_str().into(),
        FeelValue::DateTime(moment) => match zone::instant(moment) {
            Some(millis) if Time::from_millis(millis).millis() == millis => Value::Date(Time::from_millis(millis)),
            _ => moment.to_string().into(),
        },
        FeelValue::List(items) => Value::List(items.iter().map(from_feel).collect()),
        FeelValue::Context(entries) => {
            Value::Map(entries.iter().map(|(key, value)| (key.as_str().into(), from_feel(value))).collect())
        }
        other => other.to_string().into(),
    }
}

pub(super) fn number(whole: impl Into<FeelNumber>) -> FeelValue {
    FeelValue::Number(whole.into())
}

pub(super) fn whole(number: FeelNumber) -> Option<i64> {
    i64::try_from(number).ok().filter(|&whole| FeelNumber::from(whole) == number)
}

pub(super) fn double(number: FeelNumber) -> f64 {
    number.to_string().parse().unwrap_or(f64::NAN)
}

pub(super) fn context(entries: impl IntoIterator<Item = (FeelName, FeelValue)>) -> FeelValue {
    let mut context = FeelContext::new();
    entries.into_iter().for_each(|(key, value)| context.set_entry(&key, value));
    FeelValue::Context(context)
}

/// A date, time or duration in ISO 8601, or a date in Camunda's format.
pub(super) fn temporal(text: &str) -> FeelValue {
    match library::temporal(text.to_owned()) {
        FeelValue::Null(_) => text.parse().map_or(NULL, |time| to_feel(&Value::Date(time))),
        read => read,
    }
}

pub(super) fn at_midnight(value: &FeelValue) -> Option<FeelValue> {
    let FeelValue::Date(day) = value else { return None };
    Some(FeelValue::DateTime(FeelDateTime::new(day.clone(), FeelTime::local(0, 0, 0, 0))))
}
