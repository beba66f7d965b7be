//! `paraf audit resume`.

use std::io::{Write, stdout};
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use paraf_engine::seal::Resume;
use paraf_engine::{Clock, Store};

use crate::settings::DatabaseOptions;

#[derive(Args)]
pub struct Options {
    /// Who takes responsibility
    #[arg(long, value_name = "NAME")]
    by: String,

    /// What happened. Every auditor of every tenant will read it
    #[arg(long, value_name = "TEXT")]
    reason: String,

    /// The public key of a signing key that is lost or is being replaced
    #[arg(long, value_name = "FILE|HEX")]
    former_key: Option<String>,

    #[command(flatten)]
    database: DatabaseOptions,
}

pub async fn run(Options { by, reason, former_key, database }: Options) -> Result<ExitCode> {
    let (settings, former_key) = (database.resolve()?, former_key.as_deref().map(super::public_key).transpose()?);
    let store = Store::open_existing(&settings.database, Clock::real()).await?;
    let checkpoint = Resume { by: by.into(), reason, former_key }.run(&store, settings.seal_files()?).await?;
    writeln!(stdout(), "break: {}", checkpoint.describe_break().unwrap_or_default())?;
    if former_key.is_some() {
        writeln!(
            stdout(),
            "Restart every server with the new key, and give auditors its public key, {}.",
            checkpoint.key
        )?;
    }
    Ok(ExitCode::SUCCESS)
}
