//! The methods of `java.util.List` and `java.util.Map`.

use super::{Answer, Change, index, int};
use crate::error::{Evaluated, fail};
use crate::process::coerce::{describe, opened};
use crate::process::operators::java_equals;
use crate::syntax::MAX_DEPTH;
use crate::{Name, Value};

pub(super) fn call_on_list(items: &[Value], name: &str, arguments: &[Value]) -> Answer {
    Ok(Some(match (name, arguments) {
        ("size", []) => int(items.len()),
        ("isEmpty", []) => items.is_empty().into(),
        ("get", [at]) => items[index(at, items.len())?].clone(),
        ("contains", [item]) => find(items, item).is_some().into(),
        ("containsAll", [others]) => list(others)?.iter().all(|item| find(items, item).is_some()).into(),
        ("indexOf", [item]) => int(find(items, item)),
        ("lastIndexOf", [wanted]) => int(items.iter().rposition(|item| java_equals(item, wanted))),
        ("subList", [start, end]) => {
            let end = index(end, items.len() + 1)?;
            Value::List(items[index(start, end + 1)?..end].into())
        }
        ("toArray", []) => Value::List(items.into()),
        _ => return Ok(None),
    }))
}

pub(super) fn call_on_map(entries: &[(Name, Value)], name: &str, arguments: &[Value]) -> Option<Value> {
    Some(match (name, arguments) {
        ("size", []) => int(entries.len()),
        ("isEmpty", []) => entries.is_empty().into(),
        ("get", [key]) => entry(entries, key).cloned().unwrap_or(Value::Null),
        ("getOrDefault", [key, default]) => entry(entries, key).unwrap_or(default).clone(),
        ("containsKey", [key]) => entry(entries, key).is_some().into(),
        ("containsValue", [wanted]) => entries.iter().any(|(_, value)| java_equals(value, wanted)).into(),
        ("keySet", []) => Value::List(entries.iter().map(|(key, _)| key.clone().into()).collect()),
        ("values", []) => Value::List(entries.iter().map(|(_, value)| value.clone()).collect()),
        // A Java object that came as JSON is a map here, and its getters read the fields.
        (_, []) => {
            let field = name.strip_prefix("get").or(name.strip_prefix("is"))?;
            let (first, rest) = field.split_at_checked(1)?;
            entry(entries, &(first.to_lowercase() + rest).into())?.clone()
        }
        _ => return None,
    })
}

pub(super) fn change_list(items: &[Value], name: &str, arguments: &[Value]) -> Evaluated<Option<Change>> {
    let end = items.len();
    let (range, new, result) = match (name, arguments) {
        ("add", [item]) => (end..end, vec![member(item)?], true.into()),
        ("add", [at, item]) => {
            let at = index(at, end + 1)?;
            (at..at, vec![member(item)?], Value::Null)
        }
        ("addAll", [others]) => list(others).map(|new| (end..end, new.to_vec(), (!new.is_empty()).into()))?,
        ("set", [at, item]) => {
            let at = index(at, end)?;
            (at..at + 1, vec![member(item)?], items[at].clone())
        }
        ("remove", [at]) if at.as_i64().is_some() => {
            index(at, end).map(|at| (at..at + 1, vec![], items[at].clone()))?
        }
        ("remove", [item]) => {
            find(items, item).map_or((0..0, vec![], false.into()), |at| (at..at + 1, vec![], true.into()))
        }
        ("clear", []) => (0..end, vec![], Value::Null),
        _ => return Ok(None),
    };
    let changed = Value::List([&items[..range.start], &new, &items[range.end..]].concat().into());
    Ok(Some(Change { changed, result: Some(result) }))
}

pub(super) fn change_map(entries: &[(Name, Value)], name: &str, arguments: &[Value]) -> Evaluated<Option<Change>> {
    let (key, new) = match (name, arguments) {
        ("put", [Value::String(key), value]) => (key, Some((key.clone(), member(value)?))),
        ("remove", [Value::String(key)]) => (key, None),
        _ => return Ok(None),
    };
    let mut entries = entries.to_vec();
    let end = entries.len();
    let range = entries.iter().position(|(known, _)| known == key).map_or(end..end, |at| at..at + 1);
    let old = entries.splice(range, new).next().map_or(Value::Null, |(_, value)| value);
    Ok(Some(Change { changed: Value::Map(entries.into()), result: Some(old) }))
}

pub(in crate::process) fn entry<'a>(entries: &'a [(Name, Value)], key: &Value) -> Option<&'a Value> {
    let key = key.as_str()?;
    entries.iter().find(|(known, _)| known == key).map(|(_, value)| value)
}

fn find(items: &[Value], wanted: &Value) -> Option<usize> {
    items.iter().position(|item| java_equals(item, wanted))
}

fn list(value: &Value) -> Evaluated<std::sync::Arc<[Value]>> {
    match opened(value.clone())? {
        Value::List(items) => Ok(items),
        other => fail!("expected a list, found {}", describe(&other)),
    }
}

/// A value that is to go into a collection. A loop could otherwise nest collections without end.
fn member(value: &Value) -> Evaluated<Value> {
    if depth(value) < MAX_DEPTH {
        Ok(value.clone())
    } else {
        fail!("collections cannot nest more than {MAX_DEPTH} deep")
    }
}

pub(in crate::process) fn depth(value: &Value) -> usize {
    match value {
        Value::List(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Map(entries) => 1 + entries.iter().map(|(_, value)| depth(value)).max().unwrap_or(0),
        _ => 0,
    }
}
