//! Walks a definition's values, noting each fault with its line and step, and carrying on.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::sync::Arc;

use paraf_expr::exact_decimal;
use rust_decimal::Decimal;
use serde_json::Value;

use crate::diagnostic::{MAX_ERRORS, cut_short};
use crate::yaml::{Place, Yaml};
use crate::{Beside, Diagnostic, Source};

const MAX_ID_CHARS: usize = 255;

pub(super) struct Reader<'a> {
    source: &'a Source,
    yaml: &'a Yaml,
    beside: Beside<'a>,
    diagnostics: RefCell<Vec<Diagnostic>>,
    errors: Cell<usize>,
    /// The keys that each kind of mapping may have.
    #[cfg(test)]
    pub mappings: RefCell<std::collections::BTreeSet<std::collections::BTreeSet<String>>>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source, yaml: &'a Yaml, beside: Beside<'a>) -> Self {
        Self {
            source,
            yaml,
            beside,
            diagnostics: RefCell::default(),
            errors: Cell::new(0),
            #[cfg(test)]
            mappings: RefCell::default(),
        }
    }

    pub fn root(&self) -> Field<'_> {
        Field { reader: self, value: self.yaml.value(), key: "", place: self.yaml.place(), step: None }
    }

    pub fn has_errors(&self) -> bool {
        self.errors.get() > 0
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        cut_short(self.source, self.diagnostics.into_inner(), self.errors.get())
    }
}

/// A value and its place. A method that returns `None` for a value that is there has reported why.
#[derive(Clone)]
pub(super) struct Field<'a> {
    reader: &'a Reader<'a>,
    pub value: &'a Value,
    /// The key of this value, or of the list that holds it.
    pub key: &'a str,
    place: &'a Place,
    step: Option<&'a str>,
}

impl<'a> Field<'a> {
    pub fn error(&self, message: impl Display) {
        self.error_within("", message);
    }

    /// Reports an error at a JSON pointer that starts from this value.
    pub fn error_within(&self, pointer: &str, message: impl Display) {
        let Reader { source, diagnostics, errors, .. } = self.reader;
        if errors.replace(errors.get() + 1) < MAX_ERRORS {
            let offset = self.place.offset_of(pointer);
            diagnostics.borrow_mut().push(source.error(offset, self.step, message.to_string()));
        }
    }

    pub fn refuse<T>(&self, message: impl Display) -> Option<T> {
        self.error(message);
        None
    }

    pub fn expected<T>(&self, what: impl Display) -> Option<T> {
        let found = match self.value {
            Value::Null => "nothing".into(),
            Value::Array(items) if items.is_empty() => "an empty list".into(),
            Value::Array(_) => "a list".into(),
            Value::Object(_) => "a mapping".into(),
            scalar => format!("{:.60}", scalar.to_string()),
        };
        match self.key {
            "" => self.refuse(format_args!("expected {what}, found {found}")),
            key => self.refuse(format_args!("`{key}`: expected {what}, found {found}")),
        }
    }

    /// The content of a file that comes with the definition.
    pub fn beside(&self, name: &str) -> Option<Arc<[u8]>> {
        (self.reader.beside)(name)
    }

    /// Names the step in every fault at or below this value.
    pub fn in_step(self, step: Option<&'a str>) -> Self {
        Self { step, ..self }
    }

    pub fn get(&self, key: &'a str) -> Option<Self> {
        self.value.get(key).map(|value| self.child(key, value))
    }

    pub fn require(&self, key: &'a str, what: &str) -> Option<Self> {
        self.get(key).or_else(|| self.refuse(format_args!("`{key}` is missing: expected {what}")))
    }

    fn child(&self, key: &'a str, value: &'a Value) -> Self {
        Self { value, key, place: self.place.entry(key), ..*self }
    }

    /// The entries of a mapping or the items of a list. Anything else has none.
    pub fn children(&self) -> Vec<Self> {
        let item = |(index, value)| Self { value, place: self.place.item(index), ..*self };
        match self.value {
            Value::Object(entries) => entries.iter().map(|(key, value)| self.child(key, value)).collect(),
            Value::Array(items) => items.iter().enumerate().map(item).collect(),
            _ => Vec::new(),
        }
    }

    pub fn entries(&self) -> Option<Vec<Self>> {
        if self.value.is_object() { Some(self.children()) } else { self.expected("a mapping of keys to values") }
    }

    pub fn items(&self) -> Option<Vec<Self>> {
        if self.value.is_array() { Some(self.children()) } else { self.expected("a list") }
    }

    /// Succeeds for any mapping, having reported the keys that it may not have.
    pub fn mapping(&self, known: &[&str]) -> Option<()> {
        #[cfg(test)]
        self.reader.mappings.borrow_mut().insert(known.iter().map(|key| key.to_string()).collect());
        for entry in self.entries()?.iter().filter(|entry| !known.contains(&entry.key)) {
            entry.error(unknown("key", entry.key, known));
        }
        Some(())
    }

    pub fn text(&self) -> Option<&'a str> {
        match self.value {
            Value::String(text) if text.contains(|c: char| c.is_control() && !c.is_whitespace()) => {
                self.expected("text with no control characters")
            }
            Value::String(text) if !text.trim().is_empty() => Some(text),
            Value::Number(_) | Value::Bool(_) => self.expected("text in quotes"),
            _ => self.expected("text"),
        }
    }

    /// Text that is stored and looked up as a key.
    pub fn id(&self) -> Option<&'a str> {
        let text = self.text()?;
        if text.chars().count() > MAX_ID_CHARS {
            return self.refuse(format_args!("`{}` is longer than {MAX_ID_CHARS} characters", self.key));
        }
        if text.trim() != text || text.contains(char::is_control) {
            return self.expected("one line with no space at either end");
        }
        Some(text)
    }

    pub fn choice<T: Copy>(&self, what: &str, options: &[(&str, T)]) -> Option<T> {
        let names: Vec<_> = options.iter().map(|option| option.0).collect();
        let Some(text) = self.value.as_str() else { return self.expected(one_of(&names)) };
        let chosen = options.iter().find(|option| option.0 == text);
        chosen.map(|option| option.1).or_else(|| self.refuse(unknown(what, text, &names)))
    }

    pub fn whole(&self) -> Option<u32> {
        let number = self.value.as_u64().and_then(|number| u32::try_from(number).ok());
        number.filter(|&number| number > 0).or_else(|| self.expected("a whole number, 1 or more"))
    }

    pub fn positive(&self) -> Option<Decimal> {
        let number = self.value.as_number().and_then(|number| exact_decimal(number.as_str()).ok());
        number.filter(|number| *number > Decimal::ZERO).or_else(|| self.expected("a number above 0"))
    }
}

/// Says that a name is not known, and what was probably meant or else what is allowed.
pub(super) fn unknown(what: &str, name: &str, known: &[&str]) -> String {
    match nearest(name, known) {
        Some(meant) => format!("unknown {what} `{name}`; did you mean `{meant}`?"),
        None => format!("unknown {what} `{name}`; expected {}", one_of(known)),
    }
}

pub(super) fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    if name.len() > MAX_ID_CHARS {
        return None;
    }
    let name = name.to_lowercase();
    let scored = known.iter().map(|&option| (strsim::jaro(&name, &option.to_lowercase()), option));
    scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, option)| option)
}

fn one_of(names: &[&str]) -> String {
    const SHOWN: usize = 12;
    let more = if names.len() > SHOWN { ", ..." } else { "" };
    format!("one of {}{more}", names[..names.len().min(SHOWN)].join(", "))
}
