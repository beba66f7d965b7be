//! Runs graphs: tokens move from node to node until each has reached a wait state.

mod elements;
mod event;
mod flows;
mod history;
mod host;
pub(crate) mod incidents;
pub(crate) mod jobs;
mod run;
pub(crate) mod starts;
mod state;
pub(crate) mod variables;
mod wait;

pub use event::{Ending, Event, JournalEntry};
pub use history::{ActivityRecord, History, VariableRecord};
pub(crate) use run::{Run, Start};
pub use state::{Instance, Phase, Runtime, Stored, Token, Variable};
pub use variables::{Variables, variable_hash};
pub use wait::{ExternalTask, Incident, Job, Task, Wait, WaitKind, Work};
