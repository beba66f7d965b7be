//! Takes a step apart key by key, so that a key which nothing reads is an error.

use anyhow::{Context, Result, anyhow, bail};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub struct Fields {
    left: Map<String, Value>,
    asked: Vec<&'static str>,
}

impl Fields {
    pub fn of(value: &Value) -> Result<Self> {
        let left = value.as_object().with_context(|| format!("expected keys with values, found {}", show(value)))?;
        Ok(Self { left: left.clone(), asked: Vec::new() })
    }

    pub fn has(&self, key: &str) -> bool {
        self.left.contains_key(key)
    }

    pub fn optional<T: DeserializeOwned>(&mut self, key: &'static str) -> Result<Option<T>> {
        self.asked.push(key);
        self.left.shift_remove(key).map(|value| typed(key, &value)).transpose()
    }

    pub fn required<T: DeserializeOwned>(&mut self, key: &'static str) -> Result<T> {
        self.optional(key)?.with_context(|| format!("`{key}` is missing"))
    }

    /// Refuses the first of `planned` that is present.
    pub fn refuse_planned(&self, what: &str, planned: &[&str]) -> Result<()> {
        match planned.iter().find(|key| self.has(key)) {
            Some(key) => bail!("this version of Paraf does not have the {what} `{key}`"),
            None => Ok(()),
        }
    }

    /// Refuses any key that was not asked for.
    pub fn finish(&self) -> Result<()> {
        match self.left.keys().next() {
            Some(key) => bail!("unknown key `{key}`; the keys here are {}", self.asked.join(", ")),
            None => Ok(()),
        }
    }
}

pub fn typed<T: DeserializeOwned>(key: &str, value: &Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| match error.path().iter().next() {
        Some(_) => anyhow!("`{key}`: {error}"),
        None => anyhow!("`{key}`: {}", error.inner()),
    })
}

/// A value as a scenario file would write it on one line.
pub fn show(value: &Value) -> String {
    match value {
        Value::String(text) if !text.is_empty() && !text.contains(|c: char| c.is_control() || c == ',') => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) if !entries.is_empty() => {
            let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key}: {}", show(value))).collect();
            format!("{{ {} }}", entries.join(", "))
        }
        other => other.to_string(),
    }
}
