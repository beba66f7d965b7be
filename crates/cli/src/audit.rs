//! `paraf audit verify`: checks that a database's journals and audit chains are as they were written.

use std::fs;
use std::io::{Write, stdout};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use paraf_engine::{Clock, Store, Verification};

use crate::{counted, exit_status};

const NO_DATA: &str = "the database holds no Paraf data; check --database";

pub async fn verify(database: &str) -> Result<ExitCode> {
    // Opening a missing or empty file would make a new database, which is intact.
    if !database.contains("://") {
        let file = fs::metadata(database).with_context(|| format!("cannot open the database {database}"))?;
        ensure!(file.len() > 0, NO_DATA);
    }
    let store = Store::open(database, Clock::real()).await?;
    let Verification { roots, entries, faults } = Verification::of(&store).await?;
    ensure!(roots > 0, NO_DATA);
    faults.iter().try_for_each(|fault| writeln!(stdout(), "altered: {fault}"))?;
    let (records, links) = (counted(roots, "record"), counted(entries, "chain link"));
    writeln!(stdout(), "{records} and {links} verified: {}", counted(faults.len() as u64, "fault"))?;
    Ok(exit_status(faults.is_empty()))
}
