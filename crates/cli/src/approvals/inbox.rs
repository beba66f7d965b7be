//! `paraf inbox`: messages that wait, and dead letters.

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use serde_json::json;

use super::{Call, Filters, Reasoned, data, post};

#[derive(Subcommand)]
pub enum Inbox {
    /// Send the message, or the list of messages, in a JSON or YAML file
    Send { file: PathBuf },
    /// List messages; state=dead gives the dead letters
    List(Filters),
    /// Show a message with its payload
    Show { id: String },
    /// List the attempts to deliver a message
    Attempts {
        id: String,
        #[command(flatten)]
        filters: Filters,
    },
    /// Have a dead or waiting message correlated anew, in your name
    Retry {
        #[command(flatten)]
        on: Reasoned,
        /// Send it to this instance, whatever its keys say
        #[arg(long, value_name = "ID")]
        instance: Option<String>,
    },
    /// Give up a dead or waiting message
    Discard(Reasoned),
}

impl TryFrom<Inbox> for Call {
    type Error = anyhow::Error;

    fn try_from(command: Inbox) -> Result<Self> {
        Ok(match command {
            Inbox::Send { file } => post(&["inbox"], data(&file)?),
            Inbox::List(filters) => filters.of(&["inbox"]),
            Inbox::Show { id } => Filters::NONE.of(&["inbox", &id]),
            Inbox::Attempts { id, filters } => filters.of(&["inbox", &id, "attempts"]),
            Inbox::Retry { on, instance } => on.post("inbox", "retry", json!({ "instance": instance })),
            Inbox::Discard(on) => on.post("inbox", "discard", json!({})),
        })
    }
}
