//! The functions that Camunda's FEEL has beyond the standard.

use dsntk_feel_temporal::FeelDate;

use super::convert::{from_feel, whole};
use super::library::{self, Given};
use super::{FeelValue, NULL, compare};
use crate::error::{Evaluated, fail};

/// `None` where the call is not to one of them.
pub(super) fn call(function: &str, given: &Given<'_>) -> Option<Evaluated<FeelValue>> {
    use FeelValue::{Boolean, Context, Date, DateTime, List, Number, String};
    let mut arguments: Vec<_> = given.iter().collect();
    // By name, `value` and `list` always come first, and `cause` last.
    arguments.sort_by_key(|(name, _)| {
        name.map(|name| (!matches!(name.as_str(), "value" | "list" | "string"), name.as_str() == "cause"))
    });
    let arguments: Vec<_> = arguments.into_iter().map(|(_, value)| value).collect();
    let alias = |standard: &str| library::call(&standard.into(), given.clone());
    Some(Ok(match (function, &arguments[..]) {
        ("is defined", [value]) => Boolean(!value.is_null()),
        ("get or else", [value, default]) => (*if value.is_null() { default } else { value }).clone(),
        ("assert", [value, condition] | [value, condition, _]) if condition.is_true() => (*value).clone(),
        ("assert", [_, _, cause]) => return Some(fail!("an assertion failed: {}", from_feel(cause))),
        ("assert", [_, _]) => return Some(fail!("an assertion failed")),
        ("is blank", [String(text)]) => Boolean(text.trim().is_empty()),
        ("trim", [String(text)]) => String(text.trim().to_owned()),
        ("extract", [String(text), String(pattern)]) => regex_lite::Regex::new(pattern).map_or(NULL, |pattern| {
            List(pattern.find_iter(text).map(|found| String(found.as_str().to_owned())).collect())
        }),
        ("is empty", [List(items)]) => Boolean(items.is_empty()),
        ("duplicate values", [List(items)]) => {
            let count = |among: &[FeelValue], item| {
                among.iter().filter(|other| compare::equal(other, item) == Some(true)).count()
            };
            let firsts = items.iter().enumerate().filter(|&(at, item)| count(&items[..at], item) == 0);
            List(firsts.filter(|&(_, item)| count(items, item) > 1).map(|(_, item)| item.clone()).collect())
        }
        ("partition", [List(items), Number(size)]) => match whole(*size).and_then(|size| size.try_into().ok()) {
            None | Some(0) => NULL,
            Some(size) => List(items.chunks(size).map(|chunk| List(chunk.to_vec())).collect()),
        },
        ("last day of month", [Date(day)]) => last_day(day),
        ("last day of month", [DateTime(moment)]) => last_day(&moment.date()),
        ("get value", [context @ Context(_), List(keys)]) => {
            let entry = keys.iter().try_fold(*context, |within, key| match (within, key) {
                (Context(entries), String(key)) => entries.get_entry(&key.into()),
                _ => None,
            });
            entry.cloned().unwrap_or(NULL)
        }
        ("number", [String(text)]) => text.trim().parse().map_or(NULL, Number),
        ("date and time", [DateTime(local), String(zone)]) if !local.time().zone().has_offset() => {
            let marker = if zone == "Z" || zone.starts_with(['+', '-']) { "" } else { "@" };
            library::temporal(format!("{local}{marker}{zone}"))
        }
        ("and", _) => alias("all"),
        ("or", _) => alias("any"),
        ("put", _) => alias("context put"),
        ("put all", contexts) => {
            library::call(&"context merge".into(), vec![(None, List(contexts.iter().copied().cloned().collect()))])
        }
        ("is blank" | "trim" | "extract" | "is empty" | "duplicate values" | "partition" | "last day of month", _) => {
            NULL
        }
        _ => return None,
    }))
}

fn last_day(of: &FeelDate) -> FeelValue {
    (28..=31).rev().find_map(|day| FeelDate::new(of.year(), of.month(), day)).map_or(NULL, FeelValue::Date)
}
