//! Runs graphs: tokens move from node to node until each has reached a wait state.

mod context;
mod elements;
mod event;
mod flows;
mod governed;
mod history;
mod host;
pub(crate) mod incidents;
mod instances;
pub(crate) mod jobs;
mod logic;
mod methods;
mod run;
mod scopes;
mod shelves;
pub(crate) mod starts;
mod state;
pub(crate) mod variables;
mod wait;

pub(crate) use elements::Broadcast;
pub use event::{DecisionRecord, Ending, Event, JournalEntry};
pub(crate) use governed::Backlog;
pub use governed::{Authorship, Awaited};
pub use history::{ActivityRecord, History, VariableRecord};
pub(crate) use instances::Start;
pub use run::Skip;
pub(crate) use run::{At, Run};
pub use shelves::{Opened, Shelves, Sought, decode_shelves, places};
pub use state::{Instance, Phase, Runtime, Stored, Token, Variable};
pub use variables::{Variables, variable_hash};
pub use wait::{ExternalTask, Incident, Job, Task, Wait, WaitKind, Work};
