//! Seals the heads of the audit chains in signed checkpoints, so that whoever can write to the database still cannot
//! rewrite its past unnoticed. `docs/audit.md` has the formats.

mod checkpoint;
mod files;
mod keys;
mod lineage;
mod resume;
mod sealer;
mod tree;

use std::sync::Arc;
use std::time::Duration;

pub use checkpoint::{Break, Checkpoint, Reference, Signed};
pub use files::{Anchor, SealFiles};
pub use keys::PublicKey;
pub(crate) use lineage::{Back, Lineage};
pub use resume::Resume;
pub use sealer::{Round, Sealer};
pub(crate) use tree::{Tree, head_digest, page_digest};

use crate::{Engine, Error};

const INTERVAL: Duration = Duration::from_secs(5);
/// How many rounds pass before the log repeats a complaint.
const REMINDER: u32 = 120;

impl Engine {
    /// Seals what is new every few seconds from now on. An engine takes one sealer, the first.
    pub fn start_sealing(&self, sealer: Sealer) {
        if !self.use_sealer(sealer) {
            return;
        }
        let parts = Arc::downgrade(&self.0);
        tokio::spawn(async move {
            let mut reported = (None, 0);
            while let Some(engine) = parts.upgrade().map(Engine) {
                let complaint = engine.seal().await.map_or_else(|error| Some(error.message), |round| round.complaint());
                drop(engine);
                reported.1 += 1;
                if reported.0 != complaint || reported.1 > REMINDER {
                    complaint.iter().for_each(|complaint| tracing::error!("{complaint}"));
                    reported = (complaint, 0);
                }
                tokio::time::sleep(INTERVAL).await;
            }
        });
    }

    /// Seals only on [`Self::seal`] and before an export. False if the engine has a sealer already.
    pub fn use_sealer(&self, sealer: Sealer) -> bool {
        self.0.sealer.set(sealer).is_ok()
    }

    /// Seals what is new now, if the engine has a sealer.
    pub async fn seal(&self) -> Result<Round, Error> {
        match self.0.sealer.get() {
            Some(sealer) => sealer.seal().await,
            None => Ok(Round::default()),
        }
    }
}

impl Round {
    pub fn complaint(&self) -> Option<String> {
        let (root, fault) = self.refused.first_key_value()?;
        Some(format!(
            "audit chains that contradict their seals are left unsealed ({} in all; in {root}, {fault}). Run 'paraf audit verify'",
            self.refused.len()
        ))
    }
}
