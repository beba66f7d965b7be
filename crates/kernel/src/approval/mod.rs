//! Approvals: requests on a document's revisions, and the user tasks with a policy that decide them.

mod document;
mod eligibility;
mod lifecycle;
mod rules;
mod step;
mod view;

pub use document::{Block, BlockCode, Decision, Document, Evidence, Request, Step, Submission};
pub use eligibility::Authority;
pub(crate) use eligibility::Panel;
pub use lifecycle::State;
pub use paraf_model::Verdict;
pub(crate) use rules::RuleFacts;
pub use view::{RequestView, StepView};
