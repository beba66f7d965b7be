//! The shapes that Camunda gives to a decision's result, which is a list with a map of outputs for each row.

use crate::error::{Evaluated, fail};
use crate::{EvalError, Name, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultMapper {
    SingleEntry,
    SingleResult,
    CollectEntries,
    ResultList,
}

impl ResultMapper {
    pub fn apply(self, rows: &[Value]) -> Result<Value, EvalError> {
        let name = match self {
            Self::SingleEntry => "singleEntry",
            Self::SingleResult => "singleResult",
            Self::CollectEntries => "collectEntries",
            Self::ResultList => return Ok(Value::List(rows.into())),
        };
        if self != Self::CollectEntries && rows.len() > 1 {
            return fail!("the result has {} rules, but `{name}` takes at most one", rows.len());
        }
        let outputs = || rows.iter().flat_map(entries);
        if self != Self::SingleResult
            && let Some((one, _)) = outputs().next()
            && let Some((other, _)) = outputs().find(|(other, _)| other != one)
        {
            return fail!("the result has the outputs '{one}' and '{other}', but `{name}` takes at most one");
        }
        let mut values = outputs().map(|(_, value)| value.clone());
        Ok(match self {
            Self::SingleEntry => values.next().unwrap_or(Value::Null),
            Self::SingleResult => rows.first().cloned().unwrap_or(Value::Null),
            _ => Value::List(values.collect()),
        })
    }
}

/// The methods of Camunda's `DmnDecisionResult` and of its rows. `None` if it has no such method.
pub(crate) fn result_method(receiver: &Value, name: &str, arguments: &[Value]) -> Option<Evaluated<Value>> {
    let output = |row, wanted| entries(row).iter().find(|(name, _)| name == wanted).map(|(_, value)| value.clone());
    Some(Ok(match (receiver, name, arguments) {
        (Value::List(rows), "getSingleEntry", []) => return Some(ResultMapper::SingleEntry.apply(rows)),
        (Value::List(rows), "getSingleResult", []) => return Some(ResultMapper::SingleResult.apply(rows)),
        (Value::Map(_), "getSingleEntry", []) => {
            return Some(ResultMapper::SingleEntry.apply(std::slice::from_ref(receiver)));
        }
        (Value::List(_), "getResultList", []) | (Value::Map(_), "getEntryMap", []) => receiver.clone(),
        (Value::List(rows), "getFirstResult", []) => rows.first().cloned().unwrap_or(Value::Null),
        (Value::List(rows), "collectEntries", [Value::String(wanted)]) => {
            Value::List(rows.iter().filter_map(|row| output(row, wanted)).collect())
        }
        (Value::Map(entries), "getFirstEntry", []) => entries.first().map_or(Value::Null, |(_, value)| value.clone()),
        (Value::Map(_), "getEntry", [Value::String(wanted)]) => output(receiver, wanted).unwrap_or(Value::Null),
        _ => return None,
    }))
}

fn entries(row: &Value) -> &[(Name, Value)] {
    if let Value::Map(entries) = row { entries } else { &[] }
}
