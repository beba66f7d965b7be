//! `paraf directory import`: reads files here, and has a running server merge them in the caller's name.

use std::env;
use std::io::{Write, stdout};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::Args;
use paraf_engine::File;
use paraf_engine::access::FIRST_USER;
use paraf_engine::import::{DecimalMark, Import, Reading};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, RequestBuilder, Url};
use serde::Deserialize;
use serde_json::Value;

use crate::{counted, files};

pub const SIGN_IN_HELP: &str = "It signs in with the token in PARAF_TOKEN, or as --user with PARAF_PASSWORD.";

const PATIENCE: Duration = Duration::from_secs(600);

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
    /// The server
    #[arg(long, env = "PARAF_URL", default_value = "http://127.0.0.1:8080")]
    url: Url,
    /// Whose password PARAF_PASSWORD is: ID, or TENANT/ID
    #[arg(long, env = "PARAF_USER", default_value = FIRST_USER)]
    user: String,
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
    let unreachable =
        || format!("no reply from {} (--url names a running server)", options.url.origin().ascii_serialization());
    let response =
        options.request()?.body(serde_json::to_vec(&import.directory)?).send().await.with_context(unreachable)?;
    let (status, body) = (response.status(), response.bytes().await.with_context(unreachable)?);
    let foreign = || format!("the reply, with status {status}, is not Paraf's; check --url");
    if status.is_success() {
        return report(&serde_json::from_slice(&body).with_context(foreign)?, options.dry_run);
    }
    let problem: Value = serde_json::from_slice(&body).with_context(foreign)?;
    if problem["code"] != "INVALID_DIRECTORY" {
        bail!("{}", problem["detail"].as_str().with_context(foreign)?);
    }
    let faults = problem["reasons"].as_array().into_iter().flatten().filter_map(|reason| reason["message"].as_str());
    Ok(refused(faults.map(|fault| import.places.locate(fault).map_or(fault.to_owned(), |found| found.to_string()))))
}

impl Options {
    fn request(&self) -> Result<RequestBuilder> {
        let base = self.url.as_str().trim_end_matches('/');
        let mut url = format!("{base}/api/v1/directory?dryRun={}&sync={}", self.dry_run, self.sync);
        url.extend(self.max_leavers.map(|most| format!("&maxLeavers={most}")));
        let request = Client::builder().timeout(PATIENCE).build()?.patch(url).header(CONTENT_TYPE, "application/json");
        match (env::var("PARAF_TOKEN"), env::var("PARAF_PASSWORD")) {
            (Ok(token), _) => Ok(request.bearer_auth(token.trim())),
            (_, Ok(password)) => Ok(request.basic_auth(&self.user, Some(password))),
            _ => bail!("set PARAF_TOKEN to an administrator's token, or PARAF_PASSWORD to the password of --user"),
        }
    }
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
