//! Collects the differences between what an `expect` says and what was found.

use anyhow::{Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::fields::{Fields, show};

pub struct Comparison {
    pub fields: Fields,
    compared: usize,
    differences: Vec<String>,
}

impl Comparison {
    pub fn new(fields: Fields) -> Self {
        Self { fields, compared: 0, differences: Vec::new() }
    }

    pub fn exactly<T: PartialEq + Serialize + DeserializeOwned>(&mut self, key: &'static str, found: T) -> Result<()> {
        if let Some(expected) = self.fields.optional(key)? {
            self.add(key, expected, found);
        }
        Ok(())
    }

    pub fn add<T: PartialEq + Serialize>(&mut self, key: &str, expected: T, found: T) {
        self.note(key, expected == found, expected, found);
    }

    /// For what is not compared by equality.
    pub fn note(&mut self, key: &str, holds: bool, expected: impl Serialize, found: impl Serialize) {
        self.compared += 1;
        if !holds {
            let (expected, found) = (show(&json!(expected)), show(&json!(found)));
            self.differences.push(format!("expected {key}: {expected}\nfound    {key}: {found}"));
        }
    }

    pub fn finish(self, example_key: &str) -> Result<()> {
        self.fields.finish()?;
        ensure!(self.compared > 0, "this `expect` checks nothing; give it a key such as `{example_key}`");
        ensure!(self.differences.is_empty(), "{}", self.differences.join("\n"));
        Ok(())
    }
}
