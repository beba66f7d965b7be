//! Paths to a document's fields, and sets of them.

use std::collections::HashMap;
use std::fmt;

use paraf_expr::Name;
use serde_json::Value;

/// How deep a document may nest, and so how long a path can usefully be.
pub(super) const MAX_DEPTH: usize = 64;

/// A dotted path from a definition, such as `vendor.id`.
#[derive(Debug)]
pub(super) struct Path(pub Vec<Name>);

impl Path {
    pub fn parse(text: &str) -> Option<Self> {
        let keys: Vec<Name> = text.split('.').map(Name::from).collect();
        // Brackets and stars belong to other path languages. Taken as a key, they would match nothing.
        let is_plain =
            |key: &Name| !key.is_empty() && key != "$" && key.trim() == key && !key.contains(['[', ']', '*']);
        (keys.len() <= MAX_DEPTH && keys.iter().all(is_plain)).then_some(Self(keys))
    }

    pub fn find<'a>(&self, document: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(document, |value, key| value.get(key.as_str()))
    }

    pub fn hops(&self) -> impl Iterator<Item = Hop<'_>> {
        self.0.iter().map(|key| Hop::Key(key))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&describe(self.hops()))
    }
}

/// One move from a value into it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hop<'a> {
    Key(&'a str),
    Item(usize),
}

/// Names a field in a message, as in `lines[0].amount`.
pub(super) fn describe<'a>(hops: impl IntoIterator<Item = Hop<'a>>) -> String {
    let name = hops.into_iter().fold(String::new(), |name, hop| match hop {
        Hop::Key(key) if name.is_empty() => key.into(),
        Hop::Key(key) => format!("{name}.{key}"),
        Hop::Item(index) => format!("{name}[{index}]"),
    });
    if name.is_empty() { "the document".into() } else { format!("`{name}`") }
}

/// A part of a document. In a list, it applies to each item.
#[derive(Debug)]
pub(super) enum Selection {
    All,
    Fields(HashMap<Name, Selection>),
}

impl Selection {
    pub fn nothing() -> Self {
        Self::Fields(HashMap::new())
    }

    pub fn add(&mut self, path: &[Name]) {
        match (self, path) {
            (Self::All, _) => {}
            (selection, []) => *selection = Self::All,
            (Self::Fields(fields), [key, rest @ ..]) => {
                fields.entry(key.clone()).or_insert_with(Self::nothing).add(rest)
            }
        }
    }

    pub fn field(&self, key: &str) -> Option<&Self> {
        match self {
            Self::All => Some(self),
            Self::Fields(fields) => fields.get(key),
        }
    }

    pub fn of(&self, value: &Value) -> Value {
        match (self, value) {
            (Self::Fields(fields), Value::Object(members)) => members
                .iter()
                .filter_map(|(key, member)| Some((key.clone(), fields.get(key.as_str())?.of(member))))
                .collect(),
            (Self::Fields(_), Value::Array(items)) => items.iter().map(|item| self.of(item)).collect(),
            _ => value.clone(),
        }
    }

    /// Whether everything at and below a path is selected.
    pub fn covers(&self, path: &Path) -> bool {
        matches!(path.0.iter().try_fold(self, |selection, key| selection.field(key)), Some(Self::All))
    }
}
