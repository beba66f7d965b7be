//! `paraf check`: validates models and definitions without a database.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use paraf_engine::model::{Format, Severity, Source, compile, yaml};

use crate::{counted, exit_status, files};

const DEFINITION_KEYS: [&str; 3] = ["submitters", "document", "nodes"];
const DIRECTORY_KEYS: [&str; 4] = ["calendars", "rates", "units", "users"];

#[derive(Default)]
struct Tally {
    checked: u64,
    errors: u64,
    warnings: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Named,
    FoundInFolder,
}

pub fn run(paths: &[PathBuf]) -> Result<ExitCode> {
    let mut tally = Tally::default();
    for path in paths {
        if path.is_dir() {
            let known = |file: &&PathBuf| Format::of(&file.to_string_lossy()).is_some();
            files::below(path)?.iter().filter(known).try_for_each(|file| tally.add(file, Origin::FoundInFolder))?;
        } else {
            tally.add(path, Origin::Named)?;
        }
    }
    let Tally { checked, errors, warnings } = tally;
    ensure!(checked + errors > 0, "found no BPMN model or approval definition to check");
    let (files, warnings) = (counted(checked, "file"), counted(warnings, "warning"));
    writeln!(stdout(), "{files} checked: {}, {warnings}", counted(errors, "error"))?;
    Ok(exit_status(errors == 0))
}

impl Tally {
    /// A file that cannot be checked is an error, and the other files are still checked.
    fn add(&mut self, path: &Path, origin: Origin) -> Result<()> {
        let reports = self.check(path, origin).unwrap_or_else(|error| {
            self.errors += 1;
            vec![format!("error: {error:#}")]
        });
        Ok(reports.iter().try_for_each(|report| writeln!(stdout(), "{report}"))?)
    }

    fn check(&mut self, path: &Path, origin: Origin) -> Result<Vec<String>> {
        let (name, bytes) = (path.to_string_lossy(), files::read(path)?);
        let format = Format::of(&name).with_context(|| {
            format!("{name}: unknown format; expected a name that ends in .bpmn, .bpmn20.xml, .yaml, .yml or .json")
        })?;
        let source = Source::decode(&name, &bytes).map_err(anyhow::Error::msg)?;
        if format == Format::Approval
            && let Some(kind) = other_kind(path, &source, origin)
        {
            return Ok(vec![format!("skipped {name}: {kind}")]);
        }
        self.checked += 1;
        let diagnostics = compile(format, &name, &bytes).diagnostics;
        for diagnostic in &diagnostics {
            match diagnostic.severity {
                Severity::Error => self.errors += 1,
                Severity::Warning => self.warnings += 1,
            }
        }
        Ok(diagnostics.iter().map(|diagnostic| source.render(diagnostic) + "\n").collect())
    }
}

/// What a YAML or JSON file is, if not a definition. One that cannot be parsed may be a definition.
fn other_kind(path: &Path, source: &Source, origin: Origin) -> Option<&'static str> {
    if files::is_scenario_file(path) {
        return Some("a scenario file, for paraf test");
    }
    let yaml = yaml::parse(source).ok()?;
    let has_any = |keys: &[&str]| keys.iter().any(|key| yaml.value().get(key).is_some());
    if has_any(&DEFINITION_KEYS) {
        None
    } else if has_any(&DIRECTORY_KEYS) {
        Some("a directory file")
    } else {
        (origin == Origin::FoundInFolder).then_some("not an approval definition")
    }
}
