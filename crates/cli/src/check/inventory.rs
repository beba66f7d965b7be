//! Sorts the files that `paraf check` is given, and compiles those that are Paraf's.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use paraf_engine::model::{Compiled, Format, Source, compile_with, yaml};
use serde::Serialize;

use crate::files;

const DEFINITION_KEYS: [&str; 4] = ["code", "submitters", "document", "nodes"];
const DIRECTORY_KEYS: [&str; 5] = ["calendars", "rates", "units", "users", "settings"];
const CASE_ENDINGS: [&str; 3] = [".cmmn", ".cmmn10.xml", ".cmmn11.xml"];

#[derive(Default)]
pub struct Inventory {
    pub files: Vec<Checked>,
    /// Why a file could not be checked. The others still are.
    pub failures: Vec<String>,
    pub skipped: Vec<Skipped>,
}

pub struct Checked {
    pub name: String,
    pub format: Format,
    pub compiled: Compiled,
    /// None where the bytes are not text.
    source: Option<Source>,
}

#[derive(Serialize)]
pub struct Skipped {
    pub path: String,
    pub reason: Skip,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Skip {
    Scenario,
    Directory,
    /// YAML or JSON of some other program.
    Unrelated,
    Cmmn,
    Generated,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Named,
    FoundInFolder,
}

impl Inventory {
    pub fn of(paths: &[PathBuf]) -> Result<Self> {
        let (mut inventory, mut all, mut seen) = (Self::default(), Vec::new(), HashSet::new());
        for path in paths {
            if path.is_dir() {
                let found = files::below(path)?;
                found.generated.iter().for_each(|folder| inventory.skip(folder, Skip::Generated));
                all.extend(found.files.into_iter().map(|file| (file, Origin::FoundInFolder)));
            } else {
                all.push((path.clone(), Origin::Named));
            }
        }
        for (path, origin) in all.iter().filter(|(path, _)| seen.insert(path)) {
            if let Err(error) = inventory.add(path, *origin) {
                inventory.failures.push(format!("{error:#}"));
            }
        }
        Ok(inventory)
    }

    fn add(&mut self, path: &Path, origin: Origin) -> Result<()> {
        let name = path.to_string_lossy().into_owned();
        let format = Format::of(&name);
        if format.is_none() && origin == Origin::FoundInFolder {
            if CASE_ENDINGS.iter().any(|ending| name.to_ascii_lowercase().ends_with(ending)) {
                self.skip(path, Skip::Cmmn);
            }
            return Ok(());
        }
        let bytes = files::read(path)?;
        let format = format.with_context(|| {
            format!(
                "{name}: unknown format; expected a name that ends in .bpmn, .bpmn20.xml, .dmn, .yaml, .yml or .json"
            )
        })?;
        let source = Source::decode(&name, &bytes).ok();
        match (format == Format::Approval).then(|| other_kind(path, source.as_ref(), &bytes, origin)).flatten() {
            Some(reason) => self.skip(path, reason),
            None => {
                let compiled = compile_with(format, &name, &bytes, &|named| files::beside(path, named));
                self.files.push(Checked { compiled, name, format, source });
            }
        }
        Ok(())
    }

    fn skip(&mut self, path: &Path, reason: Skip) {
        self.skipped.push(Skipped { path: path.to_string_lossy().into_owned(), reason });
    }
}

impl Checked {
    /// Each diagnostic, with the line that it points at.
    pub fn excerpts(&self) -> impl Iterator<Item = String> {
        self.compiled.diagnostics.iter().map(|diagnostic| match &self.source {
            Some(source) => source.render(diagnostic),
            None => format!("error: {diagnostic}"),
        })
    }
}

/// What a YAML or JSON file is, if not a definition. Other programs' files share a key with a definition now and then,
/// and need not be readable.
fn other_kind(path: &Path, source: Option<&Source>, bytes: &[u8], origin: Origin) -> Option<Skip> {
    if files::is_scenario_file(path) {
        return Some(Skip::Scenario);
    }
    let yaml = source.and_then(|source| yaml::parse(source).ok());
    let text = source.map_or_else(|| String::from_utf8_lossy(bytes), |source| source.text.as_str().into());
    let has = |key: &&&str| match &yaml {
        Some(yaml) => yaml.value().get(**key).is_some(),
        None => text.lines().any(|line| begins_with_key(line, key)),
    };
    let count = |keys: &[&str]| keys.iter().filter(has).count();
    if count(&DEFINITION_KEYS) >= 2 {
        None
    } else if yaml.is_some() && count(&DIRECTORY_KEYS) > 0 {
        Some(Skip::Directory)
    } else {
        (origin == Origin::FoundInFolder).then_some(Skip::Unrelated)
    }
}

/// As a key at the top of a YAML file does, or any key in JSON.
fn begins_with_key(line: &str, key: &str) -> bool {
    let quoted = line.trim_start_matches([' ', '\t', '{']).strip_prefix('"');
    quoted.unwrap_or(line).strip_prefix(key).is_some_and(|rest| rest.starts_with([':', '"']))
}
