//! A command line as a document: what is proposed, and what is presented again just before it runs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use paraf_engine::chain::Digest;
use serde_json::{Map, Value, json};

use crate::approvals::{attachment, data};

#[derive(Args)]
pub struct Proposal {
    /// The code of the approval definition
    #[arg(long, env = "PARAF_DEFINITION", value_name = "CODE")]
    definition: String,

    /// Names this one action. The same command with the same id waits for the same request, and never runs twice
    #[arg(long)]
    id: Option<String>,

    /// Why it should run
    #[arg(long)]
    reason: Option<String>,

    /// Where its data came from
    #[arg(long, value_name = "TEXT")]
    source: Vec<String>,

    /// What it will cause
    #[arg(long, value_name = "TEXT")]
    consequence: Vec<String>,

    /// A file that the command reads. The approver sees it, and a change to it voids the approval
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,

    /// More fields for the document, in JSON or YAML, such as an amount to route by
    #[arg(long, value_name = "FILE")]
    fields: Option<PathBuf>,

    /// The program and its arguments. No shell reads them
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
}

impl Proposal {
    pub fn is_resumable(&self) -> bool {
        self.id.is_some()
    }

    pub fn arguments(&self) -> &[String] {
        &self.command
    }

    pub fn submission(&self) -> Result<Value> {
        let id = self.id.clone().unwrap_or_else(paraf_engine::random_secret);
        let attachments = self.attach.iter().map(|path| attachment(path)).collect::<Result<Vec<_>>>()?;
        Ok(json!({
            "definition": self.definition, "documentId": id, "document": self.document()?.1, "attachments": attachments,
            "proposal": { "reason": self.reason, "sources": self.source, "consequences": self.consequence },
        }))
    }

    /// The program to run, and the body to begin with. All files are read afresh.
    pub fn presentation(&self) -> Result<(PathBuf, Value)> {
        let (program, document) = self.document()?;
        let attachments = self.attach.iter().map(|path| digest(path)).collect::<Result<Vec<_>>>()?;
        Ok((program, json!({ "document": document, "attachments": attachments })))
    }

    fn document(&self) -> Result<(PathBuf, Value)> {
        let name = &self.command[0];
        let program = which::which(name).with_context(|| format!("cannot find the program {name}"))?;
        // A fingerprint has the hashes of attachments without their names, so two files could swap contents.
        let files = self.attach.iter().map(|path| Ok((path.display().to_string(), json!(digest(path)?))));
        let mut document = self.more_fields()?;
        let own = [
            ("command", json!(self.command)),
            ("program", serde_json::to_value(&program)?),
            ("programSha256", json!(digest(&program)?)),
            ("files", files.collect::<Result<Map<_, _>>>()?.into()),
            ("directory", serde_json::to_value(std::env::current_dir()?)?),
            ("host", json!(rustix::system::uname().nodename().to_string_lossy())),
        ];
        for (field, value) in own {
            ensure!(document.insert(field.to_owned(), value).is_none(), "--fields cannot set `{field}`");
        }
        Ok((program, document.into()))
    }

    fn more_fields(&self) -> Result<Map<String, Value>> {
        let Some(path) = &self.fields else { return Ok(Map::new()) };
        data(path)?.as_object().cloned().with_context(|| format!("{} must map names to values", path.display()))
    }
}

fn digest(path: &Path) -> Result<Digest> {
    Ok(Digest::of(&fs::read(path).with_context(|| format!("cannot read {}", path.display()))?))
}
