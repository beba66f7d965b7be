//! `paraf db`: backup, restore, and the move from SQLite to PostgreSQL.

mod progress;
mod sealing;

use std::io::{Write, stdout};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Subcommand;
use paraf_engine::store::postgres_name;
use paraf_engine::store::transfer::{self, Source};
use paraf_engine::{Clock, Store, Verification};

use crate::settings::DatabaseOptions;
use crate::{counted, exit_status};

#[derive(Subcommand)]
pub enum Db {
    /// Write one snapshot of the database to a new file, while servers go on
    Backup {
        file: String,
        #[command(flatten)]
        database: DatabaseOptions,
    },
    /// Fill a new SQLite file or an empty PostgreSQL database from a backup
    Restore {
        file: String,
        #[command(flatten)]
        database: DatabaseOptions,
    },
    /// Copy a SQLite database whose server has stopped into an empty PostgreSQL database
    Move {
        /// The postgres:// URL
        #[arg(long, env = "PARAF_MOVE_TO", hide_env_values = true, value_name = "URL")]
        to: String,
        #[command(flatten)]
        database: DatabaseOptions,
    },
}

impl Db {
    pub async fn run(self) -> Result<ExitCode> {
        if let Self::Backup { file, .. } | Self::Restore { file, .. } = &self {
            ensure!(!file.contains("://"), "a backup is a file, and no URL");
        }
        let is_sound = match self {
            Self::Backup { file, database } => copy(&database.resolve()?.database, Source::Live, &file).await?,
            Self::Restore { file, database } => {
                let settings = database.resolve()?;
                let files = settings.seal_files()?;
                let is_sound = copy(&file, Source::Live, &settings.database).await?;
                sealing::advise(&settings.database, files).await?;
                is_sound
            }
            Self::Move { to, database } => {
                ensure!(postgres_name(&to).is_some(), "--to takes a valid postgres:// URL");
                let mut settings = database.resolve()?;
                let old_files = settings.seal_files()?;
                let from = std::mem::replace(&mut settings.database, to);
                let new_files = settings.seal_files()?;
                let is_sound = copy(&from, Source::Stopped, &settings.database).await?;
                sealing::carry_over(&old_files, &new_files)?;
                sealing::advise(&settings.database, new_files).await?;
                writeln!(stdout(), "Start the servers on the PostgreSQL URL, and none on {from} again.")?;
                is_sound
            }
        };
        Ok(exit_status(is_sound))
    }
}

/// Says whether the copy passes verification. One that does not is kept, because its faults are the original's.
async fn copy(from: &str, source: Source, to: &str) -> Result<bool> {
    let (from, to) = (from.to_owned(), to.to_owned());
    let copied = tokio::task::spawn_blocking(move || {
        let mut meter = progress::Meter::new();
        transfer::copy(&from, source, &to, &mut |progress| meter.show(&progress))
    });
    let copied = copied.await??;
    eprintln!("verifying records and chains");
    let store = Store::open_existing(&copied.location, Clock::real()).await?;
    let found = Verification::of(&store).await?;
    drop(store);
    let (rows, tables) = (counted(copied.rows, "row"), counted(copied.tables as u64, "table"));
    copied.publish()?;

    let out = &mut stdout();
    writeln!(out, "{rows} of {tables} copied; the counts and digests of both sides agree")?;
    found.faults.listed.iter().try_for_each(|fault| writeln!(out, "fault: {fault}"))?;
    let (records, links) = (counted(found.roots, "record"), counted(found.entries, "chain link"));
    writeln!(out, "{records} and {links} verified: {}", counted(found.faults.count, "fault"))?;
    if found.faults.count > 0 {
        writeln!(out, "The copy is complete and was kept: the original has the same faults.")?;
    }
    Ok(found.faults.count == 0)
}
