//! Takes a step apart key by key, so that a key which nothing reads is an error.

use anyhow::{Context, Result, anyhow, bail};
use paraf_engine::Name;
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

    pub fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.has(key))
    }

    pub fn optional<T: DeserializeOwned>(&mut self, key: &'static str) -> Result<Option<T>> {
        self.asked.push(key);
        self.left.shift_remove(key).map(|value| typed(key, &value)).transpose()
    }

    /// Text that people write without quotes even where it is a number, such as a business key or an error's code.
    pub fn code(&mut self, key: &'static str) -> Result<Option<Name>> {
        let text = |value: Value| if value.is_number() { Ok(value.to_string().into()) } else { typed(key, &value) };
        self.optional(key)?.map(text).transpose()
    }

    pub fn required<T: DeserializeOwned>(&mut self, key: &'static str) -> Result<T> {
        self.optional(key)?.with_context(|| format!("`{key}` is missing"))
    }

    /// For an action that has no options of its own.
    pub fn nothing(&mut self, action: &'static str) -> Result<()> {
        let is_empty = self.required::<Value>(action)?.as_object().is_some_and(Map::is_empty);
        if is_empty { Ok(()) } else { bail!("write `{action}: {{}}`, with `reason` beside it") }
    }

    /// Refuses an unknown key before the others are read.
    pub fn allow_only(&self, keys: &[&'static str]) -> Result<()> {
        let mut unknown = self.left.clone();
        unknown.retain(|key, _| !keys.contains(&key.as_str()));
        Self { left: unknown, asked: keys.to_vec() }.finish()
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
        Value::String(text) if !needs_quotes(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(", ")),
        Value::Object(entries) if !entries.is_empty() => {
            let entries: Vec<_> = entries.iter().map(|(key, value)| format!("{key}: {}", show(value))).collect();
            format!("{{ {} }}", entries.join(", "))
        }
        other => other.to_string(),
    }
}

/// Without them the text `1` would look the same as the number.
fn needs_quotes(text: &str) -> bool {
    let is_other_value = serde_json::from_str::<Value>(text).is_ok();
    is_other_value || text.is_empty() || text.trim() != text || text.contains(|c: char| c.is_control() || c == ',')
}
