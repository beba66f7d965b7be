//! `paraf events`: the feed, and the receivers with what is parked for them.

use anyhow::Result;
use clap::Subcommand;
use serde_json::json;

use super::{Call, Filters, post};

#[derive(Subcommand)]
pub enum Events {
    /// Read a page of the feed, as in cursor=now types=paraf.task.* wait=30
    List(Filters),
    /// List the receivers, with their backlogs and failures
    Receivers(Filters),
    /// List the events that a receiver has refused, and those that wait behind them
    Parked {
        receiver: String,
        #[command(flatten)]
        filters: Filters,
    },
    /// Try a parked event again at once, or all
    Replay { receiver: String, position: Option<u64> },
    /// Give up a parked event, so that those behind it go on
    Discard { receiver: String, position: u64 },
    /// Deliver again from a cursor of the feed, or from the oldest event
    Rewind { receiver: String, cursor: Option<String> },
    /// Forget a receiver that is no longer configured, so that its events can expire
    Remove { receiver: String },
}

impl TryFrom<Events> for Call {
    type Error = anyhow::Error;

    fn try_from(command: Events) -> Result<Self> {
        let on = |receiver: String, action, body| post(&["receivers", &receiver, action], body);
        Ok(match command {
            Events::List(filters) => filters.of(&["events"]),
            Events::Receivers(filters) => filters.of(&["receivers"]),
            Events::Parked { receiver, filters } => filters.of(&["receivers", &receiver, "parked"]),
            Events::Replay { receiver, position } => on(receiver, "replay", json!({ "position": position })),
            Events::Discard { receiver, position } => on(receiver, "discard", json!({ "position": position })),
            Events::Rewind { receiver, cursor } => on(receiver, "rewind", json!({ "cursor": cursor })),
            Events::Remove { receiver } => on(receiver, "remove", json!({})),
        })
    }
}
