//! What a form shows, and what becomes of the values that are submitted to it.

use jiff::tz::TimeZone;
use paraf_expr::{Expression, Name, Time, Value};
use paraf_model::{Form, FormField};

use super::context::Context;
use super::{At, FormRef, Run, TaskDetails, Variables};
use crate::{Code, Decided, Error, Stop};

/// That of a date field which names none.
pub const DATE_PATTERN: &str = "dd/MM/yyyy";

/// Works out an expression of a form. The variables come before those of any instance.
pub(crate) type Evaluate<'e> = &'e mut dyn FnMut(&Expression, &Variables) -> Decided<Value>;

/// A form at one place in a process.
pub(crate) struct Filling<'f> {
    pub form: Option<&'f Form>,
    pub zone: &'f TimeZone,
    pub evaluate: Evaluate<'f>,
}

impl<'f> Filling<'f> {
    pub fn key(&mut self) -> Decided<Option<Name>> {
        self.text(self.form.and_then(|form| form.key.as_ref()))
    }

    pub fn reference(&mut self) -> Decided<Option<FormRef>> {
        let Some(form) = self.form else { return Ok(None) };
        let version = self.text(form.version.as_ref())?.and_then(|version| version.trim().parse().ok());
        let binding = form.binding.clone().unwrap_or_else(|| "latest".into());
        Ok(self.text(form.reference.as_ref())?.map(|key| FormRef { key, binding, version }))
    }

    /// Each field with its value, and the name of its type. A date is shown as text in the field's pattern.
    pub fn shown(&mut self, known: &Variables) -> Decided<Vec<(Name, Value, &'static str)>> {
        let mut shown = Vec::new();
        for field in self.fields() {
            let value = match known.get(&field.id) {
                Some(value) => value.clone(),
                None => self.value(field.default.as_ref(), &Variables::new())?,
            };
            let value = match (field.kind.as_str(), self.converted(field, value)?) {
                ("date", Value::Date(time)) => {
                    self.zone.to_datetime(time.timestamp()).strftime(&strftime(field)).to_string().into()
                }
                ("date", _) => "".into(),
                (_, value) => value,
            };
            let kind = match field.kind.as_str() {
                "long" => "Long",
                "boolean" => "Boolean",
                "string" | "enum" => "String",
                _ => value.type_name(),
            };
            shown.push((field.id.clone(), value, kind));
        }
        Ok(shown)
    }

    /// Checks and converts what was submitted. As in Camunda, a field that was left out gets its default even where
    /// its variable has a value.
    pub fn accept(&mut self, submitted: &Variables, known: &Variables) -> Decided<Variables> {
        let mut accepted = Variables::new();
        let business_key = self.form.and_then(|form| form.business_key.as_ref());
        for field in self.fields().iter().filter(|field| Some(&field.id) != business_key) {
            let given = submitted.get(&field.id);
            for (constraint, config) in &field.constraints {
                check(field, constraint, config, given.map_or(&Value::Null, Value::plain), known)?;
            }
            let value = match given {
                Some(value) if value.is_transient() => self.converted(field, value.plain().clone())?.transient(),
                Some(value) => self.converted(field, value.clone())?,
                None if field.default.is_none() => continue,
                None => self.value(field.default.as_ref(), &accepted).and_then(|it| Ok(self.converted(field, it)?))?,
            };
            accepted.insert(field.id.clone(), value);
        }
        Ok(submitted.clone().into_iter().chain(accepted).collect())
    }

    fn fields(&self) -> &'f [FormField] {
        self.form.map_or(&[], |form| &form.fields)
    }

    fn value(&mut self, source: Option<&Name>, extra: &Variables) -> Decided<Value> {
        let Some(source) = source else { return Ok(Value::Null) };
        let broken =
            |cause| Code::ExecutionFailed.because(format!("the form's expression {source} is broken: {cause}"));
        (self.evaluate)(&Expression::parse(source).map_err(|error| broken(error.message))?, extra)
    }

    fn text(&mut self, source: Option<&Name>) -> Decided<Option<Name>> {
        Ok(Some(self.value(source, &Variables::new())?).filter(|it| *it != Value::Null).map(|it| it.to_string().into()))
    }

    fn converted(&self, field: &FormField, value: Value) -> Result<Value, Error> {
        let text = value.to_string();
        let converted = match (field.kind.as_str(), &value) {
            (_, Value::Null) | ("date", Value::Date(_)) => Some(value),
            ("string", _) => Some(text.as_str().into()),
            ("enum", _) => field.choices.iter().find(|(id, _)| *id == text).map(|(id, _)| Value::String(id.clone())),
            ("long", _) => text.trim().trim_end_matches(".0").parse().ok().map(Value::Long),
            ("boolean", Value::Boolean(_) | Value::String(_)) => {
                Some(Value::Boolean(text.eq_ignore_ascii_case("true")))
            }
            ("date", Value::String(_)) if text.trim().is_empty() => Some(Value::Null),
            ("date", Value::String(_)) => {
                let civil = jiff::civil::DateTime::strptime(strftime(field), text.trim());
                civil.and_then(|civil| self.zone.to_timestamp(civil)).ok().map(|it| Value::Date(Time::from(it)))
            }
            ("boolean" | "date", _) => None,
            _ => Some(value),
        };
        converted.ok_or_else(|| invalid(field, &format!("it is not a value of this {} field", field.kind)))
    }
}

/// The field's Java pattern, of which the numeric parts are known.
fn strftime(field: &FormField) -> String {
    let parts =
        [("%", "%%"), ("yyyy", "%Y"), ("mm", "%M"), ("MM", "%m"), ("dd", "%d"), ("HH", "%H"), ("ss", "%S"), ("'", "")];
    let pattern = field.date_pattern.as_deref().unwrap_or(DATE_PATTERN);
    parts.iter().fold(pattern.to_owned(), |pattern, (java, own)| pattern.replace(java, own))
}

/// Camunda's `max` excludes its bound, while `min` includes it.
fn check(field: &FormField, constraint: &str, config: &str, given: &Value, known: &Variables) -> Result<(), Error> {
    let bound = config.trim().parse::<f64>().ok();
    let (text, is_null) = (given.to_string(), *given == Value::Null);
    let (number, length) = (text.trim().parse::<f64>().ok().zip(bound), text.encode_utf16().count() as f64);
    let holds = match constraint {
        "required" if is_null => known.get(&field.id).is_some_and(|value| *value != Value::Null),
        "required" => !text.is_empty(),
        "readonly" => is_null,
        "min" => is_null || number.is_some_and(|(number, bound)| number >= bound),
        "max" => is_null || number.is_some_and(|(number, bound)| number < bound),
        "minlength" => is_null || bound.is_some_and(|bound| length >= bound),
        "maxlength" => is_null || bound.is_some_and(|bound| length <= bound),
        _ => return Err(invalid(field, &format!("Paraf cannot run its constraint `{constraint}`"))),
    };
    let config = if config.is_empty() { String::new() } else { format!("({config})") };
    if holds { Ok(()) } else { Err(invalid(field, &format!("validation of {constraint}{config} failed"))) }
}

fn invalid(field: &FormField, cause: &str) -> Error {
    Code::ExecutionFailed.because(format!("invalid value for the form field '{}': {cause}", field.id))
}

impl<'a> Run<'_, 'a> {
    pub fn with_form<T>(&mut self, at: At<'a>, fill: impl FnOnce(&mut Filling<'_>) -> Decided<T>) -> Decided<T> {
        let zone = self.tx.zone;
        let mut evaluate = |expression: &Expression, extra: &Variables| {
            Context { extra: Some(extra), ..Context::at(at) }.expression(self, expression)
        };
        fill(&mut Filling { form: at.node.form.as_deref(), zone, evaluate: &mut evaluate })
    }

    /// Those of a task that is about to open. A faulty reference to its form must not stop it.
    pub(super) fn first_details(&mut self, at: At<'a>) -> Decided<TaskDetails> {
        match self.with_form(at, |filling| filling.reference()) {
            Err(Stop::Fail(_)) => Ok(TaskDetails::default()),
            other => Ok(TaskDetails { form: other?, ..TaskDetails::default() }),
        }
    }
}
