//! Cases: exception work with an owner and a deadline, and no fixed route.
//!
//! A case that the engine opens lies in its document's root, so the two commit together. Any other is a root of its own.

mod action;
mod causes;
mod deadline;
mod parties;
mod state;
mod status;
mod view;

pub use action::{Action, CaseEvent, Cause, Link, Opening};
pub use deadline::Deadline;
pub(crate) use parties::Part;
pub use state::{Case, CaseTask, Cases, TASK_NODE};
pub use status::{Severity, Status};
pub use view::{CaseTaskView, CaseView};
