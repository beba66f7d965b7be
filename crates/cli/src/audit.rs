//! `paraf audit verify`: checks that a database's journals and audit chains are as they were written.

use std::io::{Write, stdout};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use paraf_engine::{Clock, Store, Verification};

use crate::{counted, exit_status};

pub async fn verify(database: &str) -> Result<ExitCode> {
    let store = Store::open_existing(database, Clock::real()).await?;
    let Verification { roots, entries, faults } = Verification::of(&store).await?;
    ensure!(roots > 0 || !faults.is_empty(), "the database holds no Paraf data");
    faults.iter().try_for_each(|fault| writeln!(stdout(), "altered: {fault}"))?;
    let (records, links) = (counted(roots, "record"), counted(entries, "chain link"));
    writeln!(stdout(), "{records} and {links} verified: {}", counted(faults.len() as u64, "fault"))?;
    Ok(exit_status(faults.is_empty()))
}
