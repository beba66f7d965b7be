//! Reads YAML 1.2 or JSON into JSON values. Numbers keep every digit, and each value keeps its place in the file.

mod scalar;
mod tree;

use std::collections::HashMap;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::{Diagnostic, Source};

/// The one document of a YAML or JSON file.
#[derive(Debug)]
pub struct Yaml {
    value: Value,
    place: Place,
}

/// Where a value starts, and where its items or entries do. An entry starts at its key.
#[derive(Debug, Default)]
pub(crate) struct Place {
    offset: usize,
    items: Vec<Place>,
    entries: HashMap<String, Place>,
}

pub fn parse(source: &Source) -> Result<Yaml, Diagnostic> {
    tree::build(&source.text).map_err(|fault| source.error(fault.offset, None, fault.message))
}

/// Reads a file as a `T`. An error names the field and its line.
pub fn read<T: DeserializeOwned>(source: &Source) -> Result<T, Diagnostic> {
    let yaml = parse(source)?;
    serde_path_to_error::deserialize(&yaml.value).map_err(|error| {
        let pointer = error.path().iter().fold(String::new(), |parent, segment| match segment {
            Segment::Seq { index } => format!("{parent}/{index}"),
            Segment::Map { key } | Segment::Enum { variant: key } => child_pointer(&parent, key),
            Segment::Unknown => parent,
        });
        let cause = error.inner().to_string();
        let cause = match yaml.value.pointer(&pointer) {
            Some(found @ (Value::Number(_) | Value::Bool(_))) if cause.ends_with("expected a string") => {
                format!("expected text; put {found} in quotes")
            }
            // serde_json says no more than this of a number that does not fit its field.
            Some(found) if cause == "invalid number" => format!("expected a whole number in range, found {found}"),
            _ => cause,
        };
        let message = if pointer.is_empty() { cause } else { format!("{}: {cause}", error.path()) };
        source.error(yaml.offset(&pointer), None, message)
    })
}

impl Yaml {
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// The byte offset of the value that a JSON pointer names, or else of the nearest one around it.
    pub fn offset(&self, json_pointer: &str) -> usize {
        self.place.offset_of(json_pointer)
    }

    pub(crate) fn place(&self) -> &Place {
        &self.place
    }
}

/// What an alias brings has no places of its own, and stands where the alias does.
impl Place {
    pub(crate) fn item(&self, index: usize) -> &Self {
        self.items.get(index).unwrap_or(self)
    }

    pub(crate) fn entry(&self, key: &str) -> &Self {
        self.entries.get(key).unwrap_or(self)
    }

    pub(crate) fn offset_of(&self, json_pointer: &str) -> usize {
        let mut place = self;
        for token in json_pointer.split('/').skip(1) {
            let item = token.parse().ok().and_then(|index: usize| place.items.get(index));
            match item.or_else(|| place.entries.get(&token.replace("~1", "/").replace("~0", "~"))) {
                Some(child) => place = child,
                None => break,
            }
        }
        place.offset
    }
}

pub fn child_pointer(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}
