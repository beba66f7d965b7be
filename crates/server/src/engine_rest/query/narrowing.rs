//! Filters on what is read out of rows, which first leave out the rows that cannot have it.

use paraf_engine::rows::InstanceRow;
use paraf_engine::store::Row;
use paraf_engine::{Value, had_incident, had_text, had_value};

use super::Sieve;
use super::operand::compare;
use super::sieve::{Check, Filter};
use super::variable_filters::folded;
use crate::engine_rest::wire;

impl<R: Row> Sieve<'_, R> {
    /// Takes the check that `offer` makes. Only rows are read that pass what `near` makes of the same parameter.
    pub fn narrowed(&mut self, offer: impl FnOnce(&mut Self), near: impl FnOnce(&mut Self)) {
        if self.found.is_some() {
            return;
        }
        near(self);
        let filter = self.found.take().and_then(Result::ok).and_then(|mut filters| filters.pop());
        let condition = if let Some(Filter::Column(condition)) = filter { Some(condition) } else { None };
        offer(self);
        for filter in self.found.iter_mut().flatten().flatten() {
            if let Filter::Check(_, own) = filter {
                own.clone_from(&condition);
            }
        }
    }

    /// For a field whose text the journal has as it is.
    pub fn recorded(&mut self, stem: &str, field: &'static str) {
        self.narrowed(
            |sieve| sieve.field(stem, field),
            |sieve| sieve.custom(stem, false, |text| Ok(had_text(&text[0]))),
        );
    }

    /// The field, which is the value of a variable in history, has the given value and its type.
    pub fn typed_field(&mut self, name: &str, field: &'static str, ignore_case: bool) {
        self.take(self.name == name, |sieve| {
            let wanted = folded(sieve.given, ignore_case);
            let passes = move |item: &super::Item| {
                compare(&folded(item.field(field), ignore_case), &wanted).is_some_and(|order| order.is_eq())
            };
            let date = sieve.given.as_str().and_then(|text| wire::parse_date(text).ok()).map(Value::Date);
            let values: Vec<_> = date.into_iter().chain([Value::from_json(sieve.given)]).collect();
            Ok(vec![Filter::Check(Check::Shown(Box::new(passes)), had_value(None, &values).filter(|_| !ignore_case))])
        });
    }
}

impl Sieve<'_, InstanceRow> {
    /// For a time that lies within the life of its instance.
    pub fn moment(&mut self, stem: &str, field: &'static str) {
        let (is_latest, is_earliest) = (self.name.ends_with("Before"), self.name.ends_with("After"));
        let near = |sieve: &mut Self| {
            if is_latest {
                sieve.column(stem, InstanceRow::started_at());
            } else if is_earliest {
                let or_running = |ended| InstanceRow::ended_at().is_null().or(ended);
                sieve.via(or_running, |sieve| sieve.column(stem, InstanceRow::ended_at()));
            }
        };
        self.narrowed(|sieve| sieve.date_field(stem, field), near);
    }

    /// Offers filters that only what is in a running instance can pass.
    pub fn while_running(&mut self, offer: impl FnOnce(&mut Self)) {
        self.narrowed(offer, |sieve| sieve.found = Some(Ok(vec![Filter::Column(InstanceRow::ended_at().is_null())])));
    }

    /// Offers filters that only an instance which has had an incident can pass.
    pub fn after_incident(&mut self, offer: impl FnOnce(&mut Self)) {
        self.narrowed(offer, |sieve| sieve.found = Some(Ok(vec![Filter::Column(had_incident())])));
    }
}
