//! What lies ahead of a request that has just been submitted, step by step, as the directory stands now.

use paraf_expr::{Name, Time};
use rust_decimal::Decimal;
use serde::Serialize;

use super::Block;
use crate::Reason;
use crate::catalog::Grant;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StepForecast {
    pub key: Name,
    pub name: Option<Name>,
    pub kind: StepKind,
    /// The parallel step that it lies in.
    pub within: Option<Name>,
    pub course: Course,
    pub guard: Option<GuardForecast>,
    pub candidate_rule: Option<Name>,
    /// As if the step opened now.
    pub remind_at: Option<Time>,
    pub due_at: Option<Time>,
    pub escalations: Vec<Escalation>,
    pub seats: Vec<SeatForecast>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum StepKind {
    Approval,
    Parallel,
    Service,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Course {
    Applies,
    /// It applies despite its guard, because the cap on unattended approvals is reached.
    OverCap,
    /// Its guard is false, or that of its parallel step.
    PassedOver,
    /// Only a rejection, a change request, a timeout or another answer of a service leads to it.
    Detour,
}

#[derive(Clone, Debug, Serialize)]
pub struct GuardForecast {
    pub rule: Name,
    pub holds: bool,
    pub read: Vec<Reading>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Reading {
    pub expression: Name,
    pub value: serde_json::Value,
}

#[derive(Clone, Debug, Serialize)]
pub struct Escalation {
    pub at: Option<Time>,
    pub to: Name,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SeatForecast {
    /// The value that it stands for, in a step with `forEach`.
    pub each: Option<Name>,
    pub deciders: Vec<Decider>,
    pub refused: Vec<Refused>,
    /// False where people are left out, because there are too many or the caller may not see them.
    pub complete: bool,
    pub quorum: Option<QuorumForecast>,
    pub block: Option<Block>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decider {
    pub user: Name,
    pub on_behalf_of: Option<Name>,
    pub grant: Option<Grant>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Refused {
    pub user: Name,
    pub reasons: Vec<Reason>,
}

/// In votes, or in weights where the quorum has them.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QuorumForecast {
    pub needed: Decimal,
    pub available: Decimal,
    pub one_rejection_rejects: bool,
}
