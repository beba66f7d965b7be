//! Spin's JSON nodes.

use serde_json::Value as Json;

use super::{Answer, Change, index, int, json_path, spin_xml};
use crate::error::{Evaluated, fail, quoted};
use crate::process::coerce::{opened, text};
use crate::{EvalError, Value, read_json};

/// The functions `JSON`, `XML`, and `S`, which takes either.
pub(in crate::process) fn function(name: &str, value: Value) -> Evaluated<Value> {
    if name == "XML" || (name == "S" && spin_xml::is_xml(&value)) { spin_xml::wrap(value) } else { wrap(value) }
}

pub(in crate::process) fn wrap(value: Value) -> Evaluated<Value> {
    match opened(value)? {
        Value::Null => fail!("cannot read null as JSON"),
        xml if spin_xml::is_xml(&xml) => fail!("expected JSON, found XML; read it with XML(x) or S(x)"),
        Value::String(text) => Ok(node(&parse(&text)?)),
        json @ Value::Json(_) => Ok(json),
        other => Ok(node(&other.to_json())),
    }
}

pub(super) fn call(source: &str, name: &str, arguments: &[Value]) -> Answer {
    let json = parse(source)?;
    let is_value = !json.is_array() && !json.is_object();
    let plain = |fits: bool, expected| if fits { Ok(Value::from_json(&json)) } else { is_not(&json, expected) };
    Ok(Some(match (name, arguments) {
        ("prop", [key]) => json.get(&*text(key)).map_or_else(|| no_property(&text(key)), |member| Ok(node(member)))?,
        ("hasProp", [key]) => json.get(&*text(key)).is_some().into(),
        ("fieldNames", []) => match &json {
            Json::Object(members) => Value::List(members.keys().map(|key| key.as_str().into()).collect()),
            Json::Array(_) => Value::List([].into()),
            _ => return is_not(&json, "an object"),
        },
        ("elements" | "elementList", []) => Value::List(array(&json)?.iter().map(node).collect()),
        ("contains", [item]) => array(&json)?.contains(&item.to_json()).into(),
        ("indexOf", [item]) => int(position(array(&json)?, item)?),
        ("value", []) => plain(is_value, "a plain value")?,
        ("stringValue", []) => plain(json.is_string(), "a string")?,
        ("numberValue", []) => plain(json.is_number(), "a number")?,
        ("boolValue", []) => plain(json.is_boolean(), "a boolean")?,
        ("mapTo", [_]) => Value::from_json(&json),
        ("isValue", []) => is_value.into(),
        ("isNull", []) => json.is_null().into(),
        ("isString", []) => json.is_string().into(),
        ("isNumber", []) => json.is_number().into(),
        ("isBoolean", []) => json.is_boolean().into(),
        ("isArray", []) => json.is_array().into(),
        ("isObject", []) => json.is_object().into(),
        // A query is answered at once, so it is already its `element`.
        ("jsonPath", [path]) => node(&json_path::query(&json, &text(path))?),
        ("element", []) => node(&json),
        _ => return Ok(None),
    }))
}

pub(super) fn change(source: &str, name: &str, arguments: &[Value]) -> Evaluated<Option<Change>> {
    let edit = |edit: &dyn Fn(&mut Json) -> Evaluated<()>| {
        let mut json = parse(source)?;
        edit(&mut json)?;
        Ok(Some(Change { changed: node(&json), result: None }))
    };
    let edit_array = |change: &dyn Fn(&mut Vec<Json>) -> Evaluated<()>| {
        edit(&|json| if let Json::Array(items) = json { change(items) } else { is_not(json, "an array") })
    };
    match (name, arguments) {
        ("prop", [key, value]) => edit(&|json| {
            let Json::Object(members) = json else { return is_not(json, "an object") };
            members.insert(text(key).into(), value.to_json());
            Ok(())
        }),
        ("deleteProp", [key]) => edit(&|json| {
            let removed = json.as_object_mut().and_then(|members| members.shift_remove(&*text(key)));
            removed.map_or_else(|| no_property(&text(key)), |_| Ok(()))
        }),
        ("append", [item]) => edit_array(&|items| {
            items.push(item.to_json());
            Ok(())
        }),
        ("insertAt", [at, item]) => {
            edit_array(&|items| index(at, items.len() + 1).map(|at| items.insert(at, item.to_json())))
        }
        ("removeAt", [at]) => edit_array(&|items| index(at, items.len()).map(|at| drop(items.remove(at)))),
        ("remove", [item]) => edit_array(&|items| position(items, item).map(|at| drop(items.remove(at)))),
        _ => Ok(None),
    }
}

fn parse(text: &str) -> Evaluated<Json> {
    read_json(text).map_err(|cause| EvalError(format!("{} is not JSON: {cause}", quoted(text))))
}

fn node(json: &Json) -> Value {
    Value::Json(json.to_string().into())
}

fn array(json: &Json) -> Evaluated<&[Json]> {
    json.as_array().map_or_else(|| is_not(json, "an array"), |items| Ok(items.as_slice()))
}

fn position(items: &[Json], item: &Value) -> Evaluated<usize> {
    let wanted = item.to_json();
    match items.iter().position(|item| *item == wanted) {
        Some(at) => Ok(at),
        None => fail!("the JSON array does not hold {}", quoted(&wanted.to_string())),
    }
}

fn no_property<T>(key: &str) -> Evaluated<T> {
    fail!("the JSON has no property {}; test for it with hasProp", quoted(key))
}

fn is_not<T>(json: &Json, expected: &str) -> Evaluated<T> {
    fail!("expected {expected}, found the JSON {}", quoted(&json.to_string()))
}
