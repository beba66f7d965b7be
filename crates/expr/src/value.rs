//! The typed values of process variables.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Name, Time};

/// A value with one of Camunda's variable types. Stored by position: add variants at the end only.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Null,
    Boolean(bool),
    Short(i16),
    Integer(i32),
    Long(i64),
    Double(f64),
    String(Name),
    Date(Time),
    Bytes(Arc<[u8]>),
    /// The text of a JSON document, as it was given.
    Json(Arc<str>),
    Xml(Arc<str>),
    Object(Arc<Object>),
    File(Arc<File>),
    List(Arc<[Value]>),
    /// Entries in the order in which they were given.
    Map(Arc<[(Name, Value)]>),
    /// Handed to the engine for one command only, and never stored. Expressions see the value inside.
    Transient(Arc<Value>),
}

impl Value {
    /// The type's name in Camunda's REST API.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "Null",
            Self::Boolean(_) => "Boolean",
            Self::Short(_) => "Short",
            Self::Integer(_) => "Integer",
            Self::Long(_) => "Long",
            Self::Double(_) => "Double",
            Self::String(_) => "String",
            Self::Date(_) => "Date",
            Self::Bytes(_) => "Bytes",
            Self::Json(_) => "Json",
            Self::Xml(_) => "Xml",
            Self::File(_) => "File",
            Self::Object(_) | Self::List(_) | Self::Map(_) => "Object",
            Self::Transient(value) => value.type_name(),
        }
    }

    pub fn transient(self) -> Self {
        if self.is_transient() { self } else { Self::Transient(Arc::new(self)) }
    }

    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Transient(_))
    }

    /// The value without its mark as transient.
    pub fn plain(&self) -> &Self {
        if let Self::Transient(value) = self { value.plain() } else { self }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The value of a Short, an Integer or a Long.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::Short(number) => Some(number.into()),
            Self::Integer(number) => Some(number.into()),
            Self::Long(number) => Some(number),
            _ => None,
        }
    }

    /// Roughly how many bytes the value holds.
    pub fn size(&self) -> usize {
        let held = match self {
            Self::String(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::Json(text) | Self::Xml(text) => text.len(),
            Self::Object(object) => object.type_name.len() + object.serialized.len(),
            Self::File(file) => file.name.len() + file.content.len(),
            Self::Transient(value) => value.size(),
            Self::List(items) => items.iter().map(Self::size).sum(),
            Self::Map(entries) => entries.iter().map(|(key, value)| key.len() + value.size()).sum(),
            _ => 0,
        };
        size_of::<Self>() + held
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<Name> for Value {
    fn from(text: Name) -> Self {
        Self::String(text)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Boolean(flag)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Long(number)
    }
}

/// A serialised Java object. Paraf hands it back unchanged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub type_name: String,
    pub format: String,
    pub serialized: String,
    #[serde(skip)]
    pub(crate) parsed: Parsed,
}

/// An object's content once it has been read, so that a loop which reads it in each step parses it once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parsed(pub std::sync::OnceLock<Option<Value>>);

impl PartialEq for Parsed {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub media_type: Option<String>,
    pub encoding: Option<String>,
    pub content: Vec<u8>,
}
