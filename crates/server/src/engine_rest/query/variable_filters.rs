//! Filtering and sorting by the values of variables.

use std::collections::HashMap;

use paraf_engine::process::variable_hash;
use paraf_engine::rows::InstanceRow;
use paraf_engine::store::Row;
use paraf_engine::{Caller, Condition, Engine, Error, Found, Id, Name, Query, VariableView, had_value};
use regex_lite::Regex;
use serde_json::Value;

use super::Item;
use super::asked::is_set;
use super::operand::{Operator, compare, pattern};
use super::sieve::{Check, Filter, Sieve, invalid};
use crate::engine_rest::wire;

const DATE_LENGTH: usize = "2025-01-31T10:00:00.000+0000".len();
/// How many values the database looks for in journals. The others are only checked.
const MOST_SOUGHT: usize = 3;

/// Whose variables a filter means.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::engine_rest) enum Holder {
    /// The instance, execution or task that the item is.
    Own,
    /// The execution that the item is in.
    Execution,
    /// Any scope of the item's instance, other than a task.
    Instance,
    /// Any scope or task of the instance that the item is.
    Anywhere,
    /// The item is a variable.
    Itself,
}

pub(super) struct VariableFilter {
    holder: Holder,
    name: String,
    operator: Operator,
    kind: Kind,
    value: Value,
    like: Option<Regex>,
    fold_name: bool,
    fold_value: bool,
}

/// A filter matches only values of its own kind.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Simple,
    Date,
    Other,
}

type Variable = (Name, Value, Kind);

/// The variables around a page of items.
#[derive(Default)]
pub(super) struct Held(HashMap<(Holder, Id), Vec<Variable>>);

impl<R: Row> Sieve<'_, R> {
    pub fn variables(&mut self, name: &str, holder: Holder) {
        self.options(&["variableNamesIgnoreCase", "variableValuesIgnoreCase"]);
        self.take(self.name == name, |sieve| {
            let fold_name = is_set(sieve.siblings, "variableNamesIgnoreCase")?;
            let fold_value = is_set(sieve.siblings, "variableValuesIgnoreCase")?;
            let filter = |(place, [variable, operator, value]): (usize, [Value; 3])| {
                let variable = variable.as_str().ok_or_else(|| invalid(name, "needs a name in each entry"))?;
                let operator = Operator::named(operator.as_str().unwrap_or_default())?;
                let is_like = matches!(operator, Operator::Like | Operator::NotLike);
                // As in Camunda, text in the full form of its dates is a date.
                let date = value
                    .as_str()
                    .filter(|text| !is_like && text.len() == DATE_LENGTH)
                    .and_then(|text| wire::parse_date(text).ok());
                let (kind, fold_value) = if date.is_some() { (Kind::Date, false) } else { (Kind::Simple, fold_value) };
                let value = date.map_or_else(|| folded(&value, fold_value), |date| wire::date(date).into());
                match value {
                    Value::String(_) => {}
                    Value::Number(_) if !is_like => {}
                    Value::Bool(_) | Value::Null if matches!(operator, Operator::Is | Operator::IsNot) => {}
                    _ => return Err(invalid(name, &format!("cannot compare '{variable}' with {value} in that way"))),
                }
                let typed = date.map_or_else(|| paraf_engine::Value::from_json(&value), paraf_engine::Value::Date);
                let near = match operator == Operator::Is && !(fold_name || fold_value) {
                    // The hashes are of running instances' variables.
                    true if !sieve.historic => variable_hash(variable, &typed).map(Condition::root_has_variable),
                    true if place < MOST_SOUGHT => had_value(Some(variable), &[typed]),
                    _ => None,
                };
                let like = value.as_str().filter(|_| is_like).map(pattern).transpose()?;
                let name = if fold_name { variable.to_lowercase() } else { variable.to_owned() };
                let filter = VariableFilter { holder, name, operator, kind, value, like, fold_name, fold_value };
                Ok(Filter::Check(Check::Variable(filter), near))
            };
            sieve.expressions(true)?.into_iter().enumerate().map(filter).collect()
        });
    }
}

impl VariableFilter {
    pub fn passes(&self, item: &Item, held: &Held) -> bool {
        let is_named = |name: &str| if self.fold_name { name.to_lowercase() == self.name } else { name == self.name };
        held.of(item, self.holder).iter().any(|(name, value, kind)| {
            let matches = || {
                let value = folded(value, self.fold_value);
                match &self.like {
                    Some(like) => value.as_str().is_some_and(|text| like.is_match(text)),
                    None => compare(&value, &self.value).is_some_and(|found| self.operator.accepts(found)),
                }
            };
            is_named(name) && (*kind == self.kind && matches()) != self.operator.is_negated()
        })
    }
}

impl Held {
    /// The caller has been shown the items, which entitles them to this much.
    pub async fn around(engine: &Engine, items: &[Item], historic: bool) -> Result<Self, Error> {
        let mut instances: Vec<_> = items.iter().filter_map(|item| holder_id(item, Holder::Instance)).collect();
        instances.sort_unstable();
        instances.dedup();
        let mut held = Self::default();
        for instances in instances.chunks(1000) {
            let query = Query::of(Condition::ids_around(InstanceRow::n(), instances));
            let found = match historic {
                true => engine.variable_history(&Caller::System, query).await?,
                false => engine.variables(&Caller::System, query).await?,
            };
            found.iter().for_each(|variable| held.add(variable));
        }
        let lone = items.iter().filter(|item| !historic && item.shown.get("processInstanceId") == Some(&Value::Null));
        let mut roots: Vec<_> = lone.filter_map(|item| Some(item.id("id")?.root)).collect();
        roots.dedup();
        for it in engine.lone_variables(roots).await? {
            held.insert([(Holder::Own, it.task), (Holder::Itself, it.id)], &it.name, &it.value);
        }
        Ok(held)
    }

    fn add(&mut self, Found { id, instance, item, .. }: &Found<VariableView>) {
        let own = id.root.with(item.task.unwrap_or(item.scope));
        let shared =
            [(Holder::Execution, own), (Holder::Instance, instance.id())].into_iter().filter(|_| item.task.is_none());
        self.insert(
            shared.chain([(Holder::Own, own), (Holder::Itself, *id), (Holder::Anywhere, instance.id())]),
            &item.name,
            &item.value,
        );
    }

    fn insert(&mut self, holders: impl IntoIterator<Item = (Holder, Id)>, name: &Name, value: &paraf_engine::Value) {
        use paraf_engine::Value as Typed;
        let (value, kind) = match value {
            Typed::Date(time) => (wire::date(*time).into(), Kind::Date),
            simple if variable_hash("", simple).is_some() => (simple.to_json(), Kind::Simple),
            _ => (Value::Null, Kind::Other),
        };
        for key in holders {
            self.0.entry(key).or_default().push((name.clone(), value.clone(), kind));
        }
    }

    pub fn value(&self, item: &Item, holder: Holder, name: &str) -> Value {
        self.of(item, holder).iter().find(|(own, ..)| own == name).map_or(Value::Null, |(_, value, _)| value.clone())
    }

    fn of(&self, item: &Item, holder: Holder) -> &[Variable] {
        holder_id(item, holder).and_then(|id| self.0.get(&(holder, id))).map_or(&[], Vec::as_slice)
    }
}

fn holder_id(item: &Item, holder: Holder) -> Option<Id> {
    match holder {
        Holder::Own | Holder::Itself | Holder::Anywhere => item.id("id"),
        Holder::Execution => item.id("executionId"),
        Holder::Instance => item.id("processInstanceId").or_else(|| item.id("id")),
    }
}

pub(super) fn folded(value: &Value, fold: bool) -> Value {
    value.as_str().filter(|_| fold).map_or_else(|| value.clone(), |text| text.to_lowercase().into())
}
