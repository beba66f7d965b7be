//! `paraf audit`: works on the database or on a bundle, with or without a server.

mod export;
mod resume;
mod verify;

use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Subcommand;
use paraf_engine::seal::PublicKey;

#[derive(Subcommand)]
pub enum Audit {
    /// Check that nothing in a database's record, or in a bundle of evidence, was altered
    Verify(verify::Options),
    /// Write the evidence for a document, or for a unit and a period, as a bundle that verifies offline
    Export(export::Options),
    /// Go on sealing after a restore from a backup or the loss of the key. This stays on the record
    Resume(resume::Options),
}

impl Audit {
    pub async fn run(self) -> Result<ExitCode> {
        match self {
            Self::Verify(options) => verify::run(options).await,
            Self::Export(options) => export::run(options).await,
            Self::Resume(options) => resume::run(options).await,
        }
    }
}

/// The key itself, or the path of its file.
fn public_key(given: &str) -> Result<PublicKey> {
    if let Some(key) = PublicKey::parse(given) {
        return Ok(key);
    }
    let text = fs::read(given).with_context(|| format!("cannot read the public key {given}"))?;
    PublicKey::parse(&String::from_utf8_lossy(&text)).with_context(|| format!("{given} is not an Ed25519 public key"))
}
