//! Evidence for auditors: a ZIP file that verifies with no database. `docs/audit.md` has its format.

mod archive;
mod bundle;
mod check;
mod decisions;
mod gather;
mod report;
mod selection;
mod story;

pub use check::BundleCheck;
pub use selection::{Export, Subject};

use paraf_kernel::access::Caller;
use paraf_kernel::{Code, Error};

use crate::Engine;
use crate::engine::compute;

/// Of `evidence.json`, which is held in memory.
const MOST_BYTES: usize = 256 << 20;
const MOST_DOCUMENTS: usize = 10_000;

pub struct Exported {
    pub zip: Vec<u8>,
    pub documents: u64,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

impl Engine {
    /// Seals what is new first, if this engine can. Evidence that does not verify is never handed out.
    pub async fn export(&self, caller: &Caller, export: Export) -> Result<Exported, Error> {
        let selection = self.select(caller, export).await?;
        self.seal().await?;
        let bundle = gather::gather(&self.0.store, selection).await?;
        compute(move || {
            if let Some(fault) = BundleCheck::of_evidence(&bundle, None).faults.listed.first() {
                return Err(altered(fault));
            }
            Ok(Exported { zip: archive::write(&bundle), documents: bundle.chains.len() as u64, notes: bundle.notes() })
        })
        .await?
    }
}

fn altered(fault: &str) -> Error {
    Code::Internal.because(format!("the stored evidence does not verify ({fault}); run 'paraf audit verify'"))
}

fn too_large() -> Error {
    let limits = format!("{MOST_DOCUMENTS} documents and {} MiB", MOST_BYTES >> 20);
    Code::TooLarge.because(format!("a bundle may hold {limits}; take a shorter period or a smaller unit"))
}
