//! Paraf's core. A [`Command`] reads [`Facts`] and records events in a [`Tx`], which yields a [`Change`] to commit.
//!
//! Nothing here does I/O, reads a clock or draws a random number. A command that lacks a fact stops with a
//! [`Need`]; the engine supplies it and runs the command again from the start.

pub mod access;
pub mod approval;
pub mod audit;
pub mod batch;
pub mod case;
pub mod catalog;
pub mod chain;
mod change;
pub mod commands;
mod error;
mod facts;
mod id;
pub mod inbox;
pub mod limits;
pub mod operation_log;
pub mod outbox;
pub mod process;
pub mod retention;
mod root;
mod tx;

pub use change::{Change, Claim, ClaimKey, Lease, Leased, Record, RootChange};
pub use error::{Code, Decided, Error, Reason, Stop};
pub use facts::{EarlierFiles, Facts, Need, Subscribers, Versioned};
pub use id::{Id, RootId};
pub use root::{Root, decode, encode};
pub use tx::{Entropy, Environment, Tx};

/// Something that a caller asks of the engine. Reads are commands too: they record nothing.
pub trait Command: Send + Sync + 'static {
    type Reply: Send + 'static;
    /// False for a read, which then waits for no other command.
    const WRITES: bool = true;

    /// The task or job that it acts on, for the log.
    fn target(&self) -> Option<Id> {
        None
    }

    /// Authorizes, then decides. It may be run several times, and only its last run counts.
    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Self::Reply>;
}
