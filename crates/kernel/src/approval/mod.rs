//! Approvals: requests on a document's revisions, and the user tasks with a policy that decide them.
//!
//! A command checks its caller, records what they did as audit events, and calls `advance`, which works out all that
//! follows from the request as it then stands.

mod advance;
mod attempts;
mod authority;
mod block;
mod deadlines;
mod disclosure;
mod document;
mod eligibility;
mod evidence;
mod execution;
mod forecast;
mod foresee;
mod hindrance;
mod inquiry;
mod lifecycle;
mod lookup;
mod managers;
mod quorum;
mod route;
mod rules;
mod seats;
mod separation;
mod step;
mod unattended;
mod view;
mod waits;

pub use block::{Block, BlockCode};
pub(crate) use block::{CONFLICT, REFUSED};
pub use document::{Attached, Document, Proposal, Remedy, Request, Submission};
pub(crate) use eligibility::{Acting, Panel};
pub use evidence::{Authority, Evidence, StandIn};
pub use execution::{Attempt, Dispatch, Drift, Execution, Executor, Finding, Outcome, Witness};
pub use forecast::{
    Course, Decider, Escalation, GuardForecast, QuorumForecast, Reading, Refused, SeatForecast, StepForecast, StepKind,
};
pub use hindrance::{Hindrance, Measure, Waiting};
pub use inquiry::{Heard, Inquiry};
pub(crate) use inquiry::{Objection, read_reply};
pub use lifecycle::State;
pub use paraf_model::Verdict;
pub use paraf_model::approval::Priority;
pub use quorum::{Tally, Voter};
pub(crate) use route::{Routing, Walk};
pub(crate) use rules::{RuleFacts, ids};
pub(crate) use separation::conflicts;
pub use step::{Clock, Decision, Seat, SeatKind, Step};
pub use unattended::Usage;
pub use view::{RequestView, SeatView, StepView};
