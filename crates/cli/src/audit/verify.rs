//! `paraf audit verify`.

use std::fs;
use std::io::{self, Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use paraf_engine::export::BundleCheck;
use paraf_engine::seal::{Anchor, Checkpoint, PublicKey};
use paraf_engine::{Clock, FaultList, Store, Verification};

use crate::settings::DatabaseOptions;
use crate::{counted, exit_status};

#[derive(Args)]
pub struct Options {
    /// Check this bundle from 'paraf audit export', or its evidence.json, and no database
    #[arg(long, value_name = "FILE", conflicts_with = "checkpoint")]
    bundle: Option<PathBuf>,

    /// The public key that checkpoints must be signed with [default: public.pem in the audit folder]
    #[arg(long, env = "PARAF_AUDIT_PUBLIC_KEY", value_name = "FILE|HEX")]
    public_key: Option<String>,

    /// A checkpoint that the database must lead on from [default: checkpoint.json in the audit folder]
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,

    #[command(flatten)]
    database: DatabaseOptions,
}

pub async fn run(Options { bundle, public_key, checkpoint, database }: Options) -> Result<ExitCode> {
    let key = public_key.as_deref().map(super::public_key).transpose()?;
    if let Some(bundle) = bundle {
        return verify_bundle(&bundle, key);
    }
    let settings = database.resolve()?;
    let store = Store::open_existing(&settings.database, Clock::real()).await?;
    let mut files = settings.seal_files()?;
    if let Some(checkpoint) = checkpoint {
        ensure!(checkpoint.exists(), "there is no checkpoint at {}", checkpoint.display());
        files.checkpoint = checkpoint;
    }
    let anchor = Anchor { key: key.map_or_else(|| files.public(), |key| Ok(Some(key)))?, copy: files.copy()? };
    let found = Verification::against(&store, &anchor).await?;
    ensure!(found.roots > 0 || found.faults.count > 0, "the database holds no Paraf data");

    let out = &mut stdout();
    write_faults(out, &found.faults)?;
    found
        .breaks
        .iter()
        .rev()
        .filter_map(Checkpoint::describe_break)
        .try_for_each(|line| writeln!(out, "break: {line}"))?;
    found.unchecked.iter().try_for_each(|what| writeln!(out, "not checked: {what}"))?;
    write_checkpoint(out, found.checkpoint.as_ref())?;
    match found.unsealed.since {
        None => writeln!(out, "not yet sealed: nothing")?,
        Some(since) => {
            let (links, chains) =
                (counted(found.unsealed.entries, "link"), counted(found.unsealed.chains, "audit chain"));
            writeln!(out, "not yet sealed: {links} of {chains}, the oldest from {since}")?;
        }
    }
    write_erased(out, found.erased)?;
    let (records, links) = (counted(found.roots, "record"), counted(found.entries, "chain link"));
    let (checkpoints, faults) = (counted(found.checkpoints, "checkpoint"), counted(found.faults.count, "fault"));
    writeln!(out, "{records}, {links} and {checkpoints} verified: {faults}")?;
    Ok(exit_status(found.faults.count == 0))
}

fn verify_bundle(path: &Path, key: Option<PublicKey>) -> Result<ExitCode> {
    let file = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let found = BundleCheck::of(&file, key).with_context(|| path.display().to_string())?;
    let out = &mut stdout();
    write_faults(out, &found.faults)?;
    found
        .last_break
        .iter()
        .filter_map(Checkpoint::describe_break)
        .try_for_each(|line| writeln!(out, "break: {line}"))?;
    found.unchecked.iter().try_for_each(|what| writeln!(out, "not checked: {what}"))?;
    found.notes.iter().try_for_each(|note| writeln!(out, "left out: {note}"))?;
    write_checkpoint(out, found.checkpoint.as_ref())?;
    write_erased(out, found.erased)?;
    let (documents, links) = (counted(found.documents, "document"), counted(found.entries, "chain link"));
    writeln!(out, "{documents} and {links} verified: {}", counted(found.faults.count, "fault"))?;
    // Without the key, a forged bundle could vouch for itself.
    Ok(exit_status(found.faults.count == 0 && found.unchecked.is_empty()))
}

fn write_erased(out: &mut impl Write, parts: u64) -> io::Result<()> {
    if parts > 0 { writeln!(out, "erased on the record: {}", counted(parts, "part")) } else { Ok(()) }
}

fn write_faults(out: &mut impl Write, faults: &FaultList) -> io::Result<()> {
    faults.listed.iter().try_for_each(|fault| writeln!(out, "altered: {fault}"))?;
    match faults.count - faults.listed.len() as u64 {
        0 => Ok(()),
        more => writeln!(out, "altered: {more} more"),
    }
}

fn write_checkpoint(out: &mut impl Write, checkpoint: Option<&Checkpoint>) -> io::Result<()> {
    match checkpoint {
        Some(Checkpoint { number, at, key, .. }) => {
            writeln!(out, "sealed: by checkpoint {number} at {at}, with the key {key}")
        }
        None => writeln!(out, "sealed: nothing"),
    }
}
