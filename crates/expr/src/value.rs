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
}

/// A serialised Java object. Paraf hands it back unchanged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub type_name: String,
    pub format: String,
    pub serialized: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub media_type: Option<String>,
    pub encoding: Option<String>,
    pub content: Vec<u8>,
}
