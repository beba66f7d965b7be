//! What is known of a value before there is a document.

use super::Datum;
use crate::Name;
use crate::error::quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Boolean,
    Number,
    Text,
    List,
    Record,
    Candidates,
}

/// What a schema says of documents.
pub trait Layout {
    /// An error says why no document has this field.
    fn declared(&self, path: &[Descent]) -> Result<Declared, String>;
}

/// One move from a value into it.
#[derive(Clone, Debug, PartialEq)]
pub enum Descent {
    Field(Name),
    Item,
}

#[derive(Default)]
pub struct Declared {
    /// Empty where the schema does not say.
    pub kinds: Vec<Kind>,
    /// All that the field can hold, where the schema lists it.
    pub values: Option<Vec<Datum>>,
}

#[derive(Clone)]
pub(super) struct Type {
    /// Empty for the items of an empty list, which are fit for anything.
    pub kinds: Vec<Kind>,
    pub values: Values,
    pub parts: Parts,
    /// How the rule writes it, for messages.
    pub written: Option<Name>,
}

#[derive(Clone)]
pub(super) enum Values {
    Open,
    /// The rule spells these out.
    Literal(Vec<Datum>),
    /// A schema or a table allows these alone.
    Listed(Vec<Datum>),
}

#[derive(Clone)]
pub(super) enum Parts {
    Unknown,
    OfDocument(Vec<Descent>),
    Items(Box<Type>),
}

impl Kind {
    pub(super) const DATA: &[Self] = &[Self::Boolean, Self::Number, Self::Text, Self::List, Self::Record];
    pub(super) const SCALAR: &[Self] = &[Self::Boolean, Self::Number, Self::Text];

    /// None for a missing value.
    pub fn of(datum: &Datum) -> Option<Self> {
        Some(match datum {
            Datum::Missing(_) => return None,
            Datum::Boolean(_) => Self::Boolean,
            Datum::Number(_) => Self::Number,
            Datum::Text(_) => Self::Text,
            Datum::List(_) => Self::List,
            Datum::Record(_) => Self::Record,
            Datum::Candidates(_) => Self::Candidates,
        })
    }

    pub(super) fn either(kinds: &[Self]) -> String {
        let name = |kind: &Self| match kind {
            Self::Boolean => "true or false",
            Self::Number => "a number",
            Self::Text => "text",
            Self::List => "a list",
            Self::Record => "a record",
            Self::Candidates => "candidates",
        };
        kinds.iter().map(name).collect::<Vec<_>>().join(" or ")
    }
}

impl Type {
    pub fn of(kinds: &[Kind]) -> Self {
        Self { kinds: kinds.to_vec(), values: Values::Open, parts: Parts::Unknown, written: None }
    }

    pub fn anything() -> Self {
        Self::of(&[Kind::DATA, &[Kind::Candidates]].concat())
    }

    pub fn nothing() -> Self {
        Self { values: Values::Literal(Vec::new()), ..Self::of(&[]) }
    }

    pub fn literal(datum: &Datum) -> Self {
        Self { values: Values::Literal(vec![datum.clone()]), ..Self::of(Kind::of(datum).as_slice()) }
    }

    pub fn list(items: Self) -> Self {
        Self { parts: Parts::Items(items.into()), ..Self::of(&[Kind::List]) }
    }

    pub fn named(self, written: &Name) -> Self {
        Self { written: Some(written.clone()), ..self }
    }

    pub fn may_be(&self, kinds: &[Kind]) -> bool {
        self.kinds.is_empty() || self.kinds.iter().any(|kind| kinds.contains(kind))
    }

    /// The type of something that is one or the other.
    pub fn or(mut self, other: Self) -> Self {
        if self.kinds.is_empty() || other.kinds.is_empty() {
            return if self.kinds.is_empty() { other } else { self };
        }
        self.kinds.extend(other.kinds.iter().filter(|kind| !self.kinds.contains(kind)).copied().collect::<Vec<_>>());
        let values = match (self.values, other.values) {
            (Values::Literal(mut these), Values::Literal(those)) => {
                these.extend(those);
                Values::Literal(these)
            }
            _ => Values::Open,
        };
        let parts = match (self.parts, other.parts) {
            (Parts::Items(these), Parts::Items(those)) => Parts::Items(these.or(*those).into()),
            _ => Parts::Unknown,
        };
        Self { kinds: self.kinds, values, parts, written: None }
    }

    /// As in "`document.total` (a number)".
    pub fn describe(&self) -> String {
        match (&self.written, &self.values) {
            (Some(written), _) => format!("`{written:.60}` ({})", Kind::either(&self.kinds)),
            (None, Values::Literal(only)) if only.len() == 1 => only[0].describe(),
            _ => Kind::either(&self.kinds),
        }
    }
}

pub(super) fn spell(values: &[Datum]) -> String {
    const SHOWN: usize = 12;
    let spelt = values.iter().take(SHOWN).map(|value| match value {
        Datum::Text(text) => quoted(text),
        Datum::Number(number) => number.to_string(),
        other => other.describe(),
    });
    spelt.chain((values.len() > SHOWN).then(|| "...".into())).collect::<Vec<_>>().join(", ")
}
