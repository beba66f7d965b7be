//! Sees to it that sealing goes on after a restore or a move, or says what that takes.

use std::io::{Write, stdout};

use anyhow::Result;
use paraf_engine::rows::CheckpointRow;
use paraf_engine::seal::{SealFiles, Sealer};
use paraf_engine::{Clock, Query, Store};

/// The default audit folder goes by where the database is, so a move changes it.
pub fn carry_over(old: &SealFiles, new: &SealFiles) -> Result<()> {
    for file in old.copy_to(new)? {
        writeln!(stdout(), "copied {} from the former audit folder", file.display())?;
    }
    Ok(())
}

/// It signs nothing: a trial restore must not move the checkpoint of the real database on.
pub async fn advise(database: &str, files: SealFiles) -> Result<()> {
    let store = Store::open_existing(database, Clock::real()).await?;
    let key = files.key.display().to_string();
    let is_unsealed = store.count(Query::<CheckpointRow>::all()).await? == 0 && files.copy()?.is_none();
    let advice = match Sealer::with_existing_key(&store, files)? {
        None if is_unsealed => "Nothing has been sealed yet, so a server will make its own key.".to_owned(),
        None => format!(
            "Sealing needs its key, and there is none at {key}. Put it there before you start a server. If it is lost, \
             run with the same options:\n  paraf audit resume --by NAME --reason TEXT --former-key PUBLIC_KEY"
        ),
        Some(sealer) => match sealer.obstacle().await? {
            None => format!("Sealing goes on with the key {key}, which every replica needs."),
            Some(obstacle) => format!(
                "Sealing has stopped, and no execution begins: {obstacle}. Cancel the approved requests that were \
                 executed since the backup. Then run with the same options:\n  \
                 paraf audit resume --by NAME --reason TEXT"
            ),
        },
    };
    Ok(writeln!(stdout(), "{advice}")?)
}
