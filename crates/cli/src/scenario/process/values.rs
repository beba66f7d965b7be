//! Variables as a scenario writes them: YAML's own types, and `{ $date: ... }` and the like for the others.

use anyhow::{Context, Result, bail};
use paraf_engine::model::timer;
use paraf_engine::process::Variables;
use paraf_engine::{Time, TimeZone, Value};
use serde_json::{Map, Value as Json, json};

use crate::scenario::fields::typed;

pub type Written = Map<String, Json>;

pub fn variables(written: &Written, zone: &TimeZone) -> Result<Variables> {
    let entry = |(name, json): (&String, _)| Ok((name.into(), read(json, zone).with_context(|| format!("`{name}`"))?));
    written.iter().map(entry).collect()
}

fn read(json: &Json, zone: &TimeZone) -> Result<Value> {
    Ok(match (tagged(json), json) {
        (Some((tag @ "$date", text)), _) => Value::Date(timer::date(&typed::<String>(tag, text)?, zone)?),
        (Some(("$json", content)), _) => Value::Json(content.to_string().into()),
        (Some((tag @ "$xml", text)), _) => Value::Xml(typed::<String>(tag, text)?.into()),
        (Some((tag @ "$short", number)), _) => Value::Short(typed(tag, number)?),
        (Some((tag @ "$integer", number)), _) => Value::Integer(typed(tag, number)?),
        (Some((tag @ "$long", number)), _) => Value::Long(typed(tag, number)?),
        (Some((tag @ "$double", number)), _) => Value::Double(typed(tag, number)?),
        (Some((tag, _)), _) => {
            bail!("unknown type `{tag}`; the types are $date, $json, $xml, $short, $integer, $long and $double")
        }
        (None, Json::Array(items)) => Value::List(items.iter().map(|item| read(item, zone)).collect::<Result<_>>()?),
        (None, Json::Object(entries)) => {
            let entry = |(key, value): (&String, _)| Ok((key.into(), read(value, zone)?));
            Value::Map(entries.iter().map(entry).collect::<Result<_>>()?)
        }
        (None, plain) => Value::from_json(plain),
    })
}

/// Whether the variables that are expected have those values, and what to show of them if not.
pub fn compare(expected: &Written, found: &Variables, zone: &TimeZone) -> Result<(bool, Written)> {
    let (mut holds, mut shown) = (true, Written::new());
    for (name, wanted) in variables(expected, zone)? {
        let (as_written, value) = (&expected[name.as_str()], found.get(&name));
        let is_typed = tagged(as_written).is_some();
        let fits =
            value.is_some_and(|value| same(&wanted, value) && (!is_typed || wanted.type_name() == value.type_name()));
        holds &= fits;
        let written = value.map(|value| if fits { as_written.clone() } else { write(value, is_typed, zone) });
        shown.extend(written.map(|written| (name.to_string(), written)));
    }
    Ok((holds, shown))
}

/// Numbers compare by value, and JSON by content.
fn same(expected: &Value, found: &Value) -> bool {
    match (expected, found) {
        (Value::Json(_), _) => same(&Value::from_json(&expected.to_json()), found),
        (_, Value::Json(_) | Value::Object(_) | Value::Bytes(_) | Value::File(_)) => {
            same(expected, &Value::from_json(&found.to_json()))
        }
        (Value::List(expected), Value::List(found)) => {
            expected.len() == found.len() && expected.iter().zip(found.iter()).all(|(a, b)| same(a, b))
        }
        (Value::Map(expected), Value::Map(found)) => {
            let found: Variables = found.iter().cloned().collect();
            expected.len() == found.len() && expected.iter().all(|(key, a)| found.get(key).is_some_and(|b| same(a, b)))
        }
        (Value::Double(real), whole) | (whole, Value::Double(real)) if whole.as_i64().is_some() => {
            whole.as_i64().is_some_and(|whole| whole as f64 == *real)
        }
        _ => expected == found || (expected.as_i64().is_some() && expected.as_i64() == found.as_i64()),
    }
}

fn write(value: &Value, with_type: bool, zone: &TimeZone) -> Json {
    let tag = format!("${}", value.type_name().to_lowercase());
    match value {
        Value::Date(time) => json!({ tag: local(*time, zone) }),
        Value::Json(_) | Value::Xml(_) => json!({ tag: value.to_json() }),
        Value::Short(_) | Value::Integer(_) | Value::Long(_) | Value::Double(_) if with_type => {
            json!({ tag: value.to_json() })
        }
        Value::List(items) => items.iter().map(|item| write(item, false, zone)).collect(),
        Value::Map(entries) => entries.iter().map(|(key, value)| (key.as_str(), write(value, false, zone))).collect(),
        _ => value.to_json(),
    }
}

/// A time with the offset that it has in the scenario's zone.
pub fn local(time: Time, zone: &TimeZone) -> String {
    time.timestamp().display_with_offset(time.in_zone(zone).offset()).to_string()
}

fn tagged(json: &Json) -> Option<(&str, &Json)> {
    let (key, value) = json.as_object().filter(|entries| entries.len() == 1)?.iter().next()?;
    key.starts_with('$').then_some((key, value))
}
