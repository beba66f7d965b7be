//! `paraf executor`.

use clap::Subcommand;
use serde_json::json;

use super::{Call, Filters, post};

#[derive(Subcommand)]
pub enum Executor {
    /// Show whether jobs run
    Status,
    /// Have all replicas take no more jobs, timers, delegates or executions
    Pause,
    /// End the pause
    Resume,
}

impl TryFrom<Executor> for Call {
    type Error = anyhow::Error;

    fn try_from(command: Executor) -> anyhow::Result<Self> {
        Ok(match command {
            Executor::Status => Filters::NONE.of(&["executor"]),
            Executor::Pause => post(&["executor", "pause"], json!({})),
            Executor::Resume => post(&["executor", "resume"], json!({})),
        })
    }
}
