//! `paraf directory import`: reads files here, and has a running server merge them in the caller's name.

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use paraf_engine::File;

use paraf_engine::import::{DecimalMark, Import, Reading};

use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use crate::connection::Connection;
use crate::{counted, files};

#[derive(Args)]
pub struct Options {
    /// CSV, YAML, JSON or iCalendar files, which are imported together or not at all
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// List what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Deactivate the people who are not in the files
    #[arg(long)]
    sync: bool,
    /// How many people --sync may deactivate [default: a tenth of the active people, or one]
    #[arg(long, requires = "sync", value_name = "COUNT")]
    max_leavers: Option<usize>,
    /// The decimal mark of CSV files. Without it, a number such as 1.234 is refused
    #[arg(long, value_name = "point|comma")]
    decimal: Option<DecimalMark>,
    /// A CSV column to pass over; give it once for each
    #[arg(long, value_name = "HEADING")]
    ignore: Vec<String>,
    /// The calendar that takes the holidays of .ics files [default: each file's name]
    #[arg(long, value_name = "ID")]
    calendar: Option<String>,
    #[command(flatten)]
    server: Connection,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Merged {
    changes: Vec<Change>,
    proposed: Vec<Change>,
    proposal: Option<String>,
    leavers: Vec<String>,
    still_inactive: Vec<String>,
}

#[derive(Deserialize)]
struct Change {
    entry: String,
    new: bool,
    fields: Vec<Value>,
}

pub async fn import(options: Options) -> Result<ExitCode> {
    let read = |path: &PathBuf| Ok(File::new(&path.to_string_lossy(), files::read(path)?));
    let files = options.files.iter().map(read).collect::<Result<Vec<_>>>()?;
    let calendar = options.calendar.as_deref().map(Into::into);
    let import =
        match Import::read(&files, &Reading { decimal: options.decimal, ignored: options.ignore.clone(), calendar }) {
            Ok(import) => import,
            Err(error) => return Ok(refused(error.diagnostics.iter().map(ToString::to_string))),
        };
    let mut query = vec![("dryRun".into(), options.dry_run.to_string()), ("sync".into(), options.sync.to_string())];
    query.extend(options.max_leavers.map(|most| ("maxLeavers".into(), most.to_string())));
    let request = options.server.request(Method::PATCH, &["directory"], &query)?;
    let problem = match options.server.send(request.json(&import.directory)).await? {
        Ok(merged) => return report(&serde_json::from_value(merged)?, options.dry_run),
        Err(problem) => problem,
    };
    if problem["code"] != "INVALID_DIRECTORY" {
        bail!("{}", problem["detail"].as_str().unwrap_or_default());
    }
    let faults = problem["reasons"].as_array().into_iter().flatten().filter_map(|reason| reason["message"].as_str());
    Ok(refused(faults.map(|fault| import.places.locate(fault).map_or(fault.to_owned(), |found| found.to_string()))))
}

fn refused(faults: impl Iterator<Item = String>) -> ExitCode {
    faults.for_each(|fault| eprintln!("error: {fault}"));
    eprintln!("Nothing was changed.");
    ExitCode::FAILURE
}

fn report(merged: &Merged, dry_run: bool) -> Result<ExitCode> {
    let mut out = std::io::BufWriter::new(stdout());
    for (changes, note) in [(&merged.changes, ""), (&merged.proposed, " (waits for a second administrator)")] {
        for Change { entry, new, fields } in changes {
            writeln!(out, "{} {entry}{note}", if *new { "add" } else { "change" })?;
            for field in fields {
                let before = if *new { String::new() } else { format!("{} -> ", field["before"]) };
                writeln!(out, "  {}: {before}{}", field["field"].as_str().unwrap_or_default(), field["after"])?;
            }
        }
    }
    for user in &merged.still_inactive {
        writeln!(out, "note: {user} is listed and stays inactive; set `active` to bring them back")?;
    }
    let (changes, leavers) =
        (counted(merged.changes.len() as u64, "change"), counted(merged.leavers.len() as u64, "leaver"));
    writeln!(out, "{changes}, {leavers}, {} proposed", merged.proposed.len())?;
    if let Some(id) = &merged.proposal {
        writeln!(out, "Another administrator confirms with POST /api/v1/proposals/{id}/confirm")?;
    }
    if dry_run {
        writeln!(out, "This was a dry run. Nothing was changed.")?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
