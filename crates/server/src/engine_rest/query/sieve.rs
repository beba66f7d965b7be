//! Turns one parameter into a filter. A resource offers stems such as `assignee`, and each stands for all the
//! parameters that begin with it: `assigneeIn`, `assigneeLike` and so on.

use paraf_engine::store::{Column, Row};
use paraf_engine::{Code, Condition, Error, Id, MAX_ROWS, Time};
use serde_json::{Map, Value};

use super::Item;
use super::asked::is_set;
use super::operand::{Operand, Operator, compare, pattern};
use super::variable_filters::{Held, VariableFilter};
use crate::engine_rest::wire;

pub(in crate::engine_rest) struct Sieve<'s, R> {
    pub(super) name: &'s str,
    pub(super) given: &'s Value,
    /// The query that the parameter is in.
    pub(super) siblings: &'s Map<String, Value>,
    pub(super) historic: bool,
    pub now: Time,
    /// The name as it came, before any alias.
    pub(super) original: &'s str,
    /// Once the parameter has been recognised. All of them must hold, or in an `orQueries` entry any.
    pub(super) found: Option<Result<Vec<Filter<R>>, Error>>,
}

pub(super) enum Filter<R> {
    Column(Condition<R>),
    /// The condition leaves out rows that have no item which could pass.
    Check(Check, Option<Condition<R>>),
}

pub(super) enum Check {
    Shown(Box<dyn Fn(&Item) -> bool + Send + Sync>),
    Variable(VariableFilter),
}

impl Check {
    pub fn passes(&self, item: &Item, held: &Held) -> bool {
        match self {
            Self::Shown(passes) => passes(item),
            Self::Variable(filter) => filter.passes(item, held),
        }
    }
}

/// How a field is compared.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Exactly,
    IgnoringCase,
    AsDate,
}

impl<'s, R: Row> Sieve<'s, R> {
    /// Takes each irregular name for the regular one beside it.
    pub fn aliases(&mut self, pairs: &[(&str, &'static str)]) {
        self.name = pairs.iter().find(|(from, _)| *from == self.name).map_or(self.name, |(_, to)| to);
    }

    /// Parameters that others read with [`Self::sibling`].
    pub fn options(&mut self, names: &[&str]) {
        self.take(names.contains(&self.name), |_| Ok(Vec::new()));
    }

    /// Whether the same query has that flag set.
    pub fn sibling(&self, name: &str) -> bool {
        is_set(self.siblings, name) == Ok(true)
    }

    /// Camunda's flags narrow a list when they are true, and do nothing when they are false.
    pub fn flag(&mut self, name: &str, condition: impl FnOnce() -> Condition<R>) {
        self.when(name, || Filter::Column(condition()));
    }

    /// A flag that asks for items whose field has this value.
    pub fn flag_field(&mut self, name: &str, field: &'static str, value: impl Into<Value>) {
        self.when(name, || {
            let wanted = value.into();
            shown(move |item| values(item.field(field)).contains(&wanted))
        });
    }

    /// A flag that asks for items that have the field, or lack it.
    pub fn flag_present(&mut self, name: &str, field: &'static str, present: bool) {
        self.when(name, || shown(move |item| values(item.field(field)).iter().any(|it| !it.is_null()) == present));
    }

    pub fn column<T: Operand>(&mut self, stem: &str, column: Column<R, T>) {
        let Some(operator) = self.operator(stem) else { return };
        let condition = self.texts(operator).and_then(|texts| operator.on(column, &texts));
        self.found = condition.transpose().map(|condition| Ok(vec![Filter::Column(condition?)]));
    }

    /// An id that Paraf cannot have issued matches nothing.
    pub fn ids(&mut self, stem: &str, among: impl FnOnce(Vec<Id>) -> Condition<R>) {
        let operator = self.operator(stem).filter(|it| it.takes_list() || *it == Operator::Is);
        let Some(operator) = operator else { return };
        self.take(true, |sieve| {
            Ok(vec![Filter::Column(among(sieve.read_ids(operator)?).holds(!operator.is_negated()))])
        });
    }

    /// For ids of things inside the rows: only their roots' rows are read.
    pub fn inner_ids(&mut self, stem: &str, field: &'static str) {
        let operator = self.operator(stem).filter(|it| matches!(it, Operator::Is | Operator::In));
        let Some(operator) = operator else { return };
        self.take(true, |sieve| {
            let mut ids = sieve.read_ids(operator)?;
            ids.sort_unstable();
            let near = Condition::root_among(ids.iter().map(|id| id.root));
            let passes = move |item: &Item| item.id(field).is_some_and(|id| ids.binary_search(&id).is_ok());
            Ok(vec![Filter::Check(Check::Shown(Box::new(passes)), Some(near))])
        });
    }

    /// For what has no column: a field of the item as it is shown, or one of its facts.
    pub fn field(&mut self, stem: &str, field: &'static str) {
        self.compared(stem, field, Reading::Exactly);
    }

    /// For the fields whose filters are named as they are.
    pub fn fields(&mut self, names: &[&'static str]) {
        names.iter().for_each(|name| self.field(name, name));
    }

    pub fn field_ignoring_case(&mut self, stem: &str, field: &'static str) {
        self.compared(stem, field, Reading::IgnoringCase);
    }

    pub fn date_field(&mut self, stem: &str, field: &'static str) {
        self.compared(stem, field, Reading::AsDate);
    }

    /// Where the checks that are offered take one text, only the rows for which `near` holds of it are read.
    pub fn near(&mut self, offer: impl FnOnce(&mut Self), near: impl FnOnce(&str) -> Option<Condition<R>>) {
        if self.found.is_none() {
            offer(self);
            if let Some(Ok([Filter::Check(_, condition)])) =
                self.found.as_mut().map(|found| found.as_mut().map(Vec::as_mut_slice))
            {
                *condition = self.given.as_str().filter(|_| self.name.ends_with("Id")).and_then(near);
            }
        }
    }

    /// For the few bounds in history that leave their own time out.
    pub fn with_exclusive_bounds(&mut self, offer: impl FnOnce(&mut Self)) {
        let historic = std::mem::take(&mut self.historic);
        offer(self);
        self.historic = historic;
    }

    /// A filter of its own kind. It is given one text, or with `is_list` any number.
    pub fn custom(&mut self, name: &str, is_list: bool, make: impl FnOnce(Vec<String>) -> Result<Condition<R>, Error>) {
        let operator = if is_list { Operator::In } else { Operator::Is };
        self.take(self.name == name, |sieve| Ok(vec![Filter::Column(make(sieve.texts(operator)?)?)]));
    }

    /// Offers filters on the columns of another table, which `link` leads to.
    pub fn via<Other: Row>(
        &mut self,
        link: impl Fn(Condition<Other>) -> Condition<R>,
        offer: impl FnOnce(&mut Sieve<'s, Other>),
    ) {
        if self.found.is_some() {
            return;
        }
        let Self { name, given, siblings, historic, original, now, .. } = *self;
        let mut other = Sieve { name, given, siblings, historic, original, now, found: None };
        offer(&mut other);
        let linked = |filter| match filter {
            Filter::Column(condition) => Filter::Column(link(condition)),
            Filter::Check(check, near) => Filter::Check(check, near.map(&link)),
        };
        self.found = other.found.map(|found| Ok(found?.into_iter().map(linked).collect()));
    }

    /// Bounds as `gt_2025-01-31T10:00:00.000+0000`, or as objects with an operator and a value.
    pub fn date_bounds(&mut self, name: &str, column: Column<R, Time>) {
        self.take(self.name == name, |sieve| {
            let bound = |[_, operator, value]: [Value; 3]| {
                let operator = Operator::named(operator.as_str().unwrap_or_default())?;
                let condition = operator.on(column, &[text(name, &value)?])?;
                condition.map(Filter::Column).ok_or_else(|| invalid(name, "takes the operators gt and lt"))
            };
            sieve.expressions(false)?.into_iter().map(bound).collect()
        });
    }

    /// Each is a name, an operator and a value.
    pub(super) fn expressions(&self, named: bool) -> Result<Vec<[Value; 3]>, Error> {
        let form = if named {
            "has entries of the form NAME_OPERATOR_VALUE"
        } else {
            "has entries of the form OPERATOR_VALUE"
        };
        let read = |entry: &Value| {
            let Some(text) = entry.as_str() else {
                return Ok(["name", "operator", "value"].map(|key| entry[key].clone()));
            };
            let text = format!("{}{text}", if named { "" } else { "_" });
            // Names and values may have underscores too.
            let mut splits =
                text.match_indices('_').filter_map(|(at, _)| Some((&text[..at], text[at + 1..].split_once('_')?)));
            let (name, (operator, value)) = splits
                .find(|(_, (operator, _))| Operator::named(operator).is_ok())
                .ok_or_else(|| invalid(self.original, form))?;
            Ok([name, operator, value].map(Value::from))
        };
        self.list()?.iter().map(read).collect()
    }

    pub(super) fn take(&mut self, fits: bool, make: impl FnOnce(&Self) -> Result<Vec<Filter<R>>, Error>) {
        if fits && self.found.is_none() {
            self.found = Some(make(self));
        }
    }

    fn when(&mut self, name: &str, filter: impl FnOnce() -> Filter<R>) {
        self.take(self.name == name, |sieve| Ok(Vec::from_iter(is_set(sieve.siblings, sieve.original)?.then(filter))));
    }

    fn operator(&self, stem: &str) -> Option<Operator> {
        Operator::of_suffix(self.name.strip_prefix(stem).filter(|_| self.found.is_none())?, self.historic)
    }

    fn list(&self) -> Result<Vec<Value>, Error> {
        let list = match self.given {
            Value::String(text) => text.split(',').map(Value::from).collect(),
            other => values(other).to_vec(),
        };
        let too_many = || Code::TooLarge.because(format!("{} may list {MAX_ROWS} values", self.original));
        (list.len() as u64 <= MAX_ROWS).then_some(list).ok_or_else(too_many)
    }

    fn texts(&self, operator: Operator) -> Result<Vec<String>, Error> {
        let given = if operator.takes_list() { self.list()? } else { vec![self.given.clone()] };
        given.iter().map(|value| text(self.original, value)).collect()
    }

    fn read_ids(&self, operator: Operator) -> Result<Vec<Id>, Error> {
        Ok(self.texts(operator)?.iter().filter_map(|id| id.rsplit(':').next()?.parse().ok()).collect())
    }

    fn compared(&mut self, stem: &str, field: &'static str, reading: Reading) {
        let Some(operator) = self.operator(stem) else { return };
        let fold =
            move |text: &str| if reading == Reading::IgnoringCase { text.to_lowercase() } else { text.to_owned() };
        self.take(true, |sieve| {
            let read = |text: &String| match reading {
                Reading::AsDate => Ok(<Time as Operand>::parse(text)?.map(wire::date).unwrap_or_default()),
                _ => Ok(fold(text)),
            };
            let mut wanted = sieve.texts(operator)?.iter().map(read).collect::<Result<Vec<_>, Error>>()?;
            wanted.sort_unstable();
            let like =
                matches!(operator, Operator::Like | Operator::NotLike).then(|| pattern(&wanted[0])).transpose()?;
            let matches = move |found: &Value| {
                let text = found.as_str().map_or_else(|| found.to_string(), fold);
                match (&like, found) {
                    (Some(like), _) => like.is_match(&text),
                    _ if operator.takes_list() => wanted.binary_search(&text).is_ok(),
                    (_, Value::Number(_)) => {
                        wanted[0].parse().ok().and_then(|it| compare(found, &it)).is_some_and(|it| operator.accepts(it))
                    }
                    _ => operator.accepts(text.cmp(&wanted[0])),
                }
            };
            let passes = move |found: &Value| !found.is_null() && matches(found) != operator.is_negated();
            Ok(vec![shown(move |item| values(item.field(field)).iter().any(&passes))])
        });
    }
}

fn shown<R>(passes: impl Fn(&Item) -> bool + Send + Sync + 'static) -> Filter<R> {
    Filter::Check(Check::Shown(Box::new(passes)), None)
}

fn values(field: &Value) -> &[Value] {
    field.as_array().map_or(std::slice::from_ref(field), Vec::as_slice)
}

fn text(name: &str, value: &Value) -> Result<String, Error> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(invalid(name, "takes text or a number")),
    }
}

pub(super) fn invalid(name: &str, rule: &str) -> Error {
    Code::InvalidRequest.because(format!("{name} {rule}"))
}
