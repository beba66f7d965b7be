//! `paraf check`: validates models and definitions without a database, and reports on migrating a folder of them.

mod inventory;
mod replies;
mod report;
mod text;

use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use paraf_engine::model::Format;

use crate::{counted, exit_status};
use inventory::Inventory;
use report::Report;

pub fn run(paths: &[PathBuf], json: bool) -> Result<ExitCode> {
    let inventory = Inventory::of(paths)?;
    let report = Report::of(&inventory);
    let mut out = BufWriter::new(stdout().lock());
    if json {
        writeln!(out, "{}", serde_json::to_string_pretty(&report)?)?;
    } else {
        let has_models = inventory.files.iter().any(|file| file.format != Format::Approval);
        let migrating = has_models && paths.iter().any(|path| path.is_dir());
        // The report has each of a model's diagnostics in its place.
        for file in inventory.files.iter().filter(|file| !migrating || file.format == Format::Approval) {
            file.excerpts().try_for_each(|excerpt| writeln!(out, "{excerpt}\n"))?;
        }
        if migrating {
            text::report(&mut out, &report)?;
        }
        text::left_out(&mut out, &inventory)?;
    }
    out.flush()?;
    ensure!(report.checked + report.errors > 0, "found no BPMN or DMN model or approval definition to check");
    if !json {
        let (files, warnings) = (counted(report.checked, "file"), counted(report.warnings, "warning"));
        writeln!(out, "{files} checked: {}, {warnings}", counted(report.errors, "error"))?;
        out.flush()?;
    }
    Ok(exit_status(report.errors == 0))
}
