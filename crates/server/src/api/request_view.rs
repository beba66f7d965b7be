//! An approval request on the wire.

use paraf_engine::approval::{self, RequestView, SeatView, StepView};
use serde::Serialize;
use utoipa::ToSchema;

use super::wire::{Candidate, Money, Time, each, mirror};

/// One revision of a document under approval.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApprovalRequest {
    #[serde(flatten)]
    summary: RequestSummary,
    /// The SHA-256 of the fields that matter for approval.
    fingerprint: String,
    /// The code of the approval definition.
    definition: String,
    definition_version: u32,
    created_by: Option<String>,
    editors: Vec<String>,
    correlation_id: String,
    /// When it last changed state.
    settled_at: Option<Time>,
    /// The steps that approve it if all goes well.
    route: Vec<String>,
    /// Why an open step cannot move.
    blocked: Option<Block>,
    /// Each time that a step opened, in order.
    steps: Vec<Step>,
    /// The id of the request for the document's highest revision, which may be this one.
    latest: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestSummary {
    id: String,
    state: RequestState,
    document_type: String,
    document_id: String,
    revision: u64,
    amount: Option<Money>,
    unit: Option<String>,
    requester: String,
    submitted_at: Time,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Step {
    key: String,
    /// The id of its first seat's task.
    task: String,
    open: bool,
    opened_at: Time,
    /// Null once it has closed, and while the requester owes an answer.
    due_at: Option<Time>,
    /// The event that it ended with, such as `APPROVE`.
    outcome: Option<String>,
    /// All must approve.
    seats: Vec<Seat>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Seat {
    task: String,
    open: bool,
    /// All who are proposed or appointed. Not all of them need pass the checks.
    candidates: Vec<Candidate>,
    claimed_by: Option<String>,
    decisions: Vec<Decision>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Decision {
    by: String,
    on_behalf_of: Option<String>,
    verdict: Verdict,
    at: Time,
    /// False once it has been voided or taken back.
    stands: bool,
}

#[derive(Serialize, ToSchema)]
struct Block {
    code: BlockCode,
    message: String,
}

mirror!(#[serde(rename_all = "snake_case")] RequestState of approval::State {
    Pending, Approved, Rejected, ChangesRequested, Cancelled, Expired, Superseded
});
mirror!(#[serde(rename_all = "kebab-case")] Verdict of approval::Verdict { Approve, Reject, RequestChange, Abstain });
mirror!(#[serde(rename_all = "SCREAMING_SNAKE_CASE")] BlockCode of approval::BlockCode {
    NoEligibleApprover, RuleFailed, QuorumUnreachable, ServiceTimeout
});

impl From<RequestView> for ApprovalRequest {
    fn from(view: RequestView) -> Self {
        let summary = RequestSummary::from(&view);
        let submission = view.submission;
        Self {
            summary,
            fingerprint: submission.fingerprint.to_string(),
            definition: submission.definition_code.into(),
            definition_version: submission.definition_version,
            created_by: submission.created_by.map(Into::into),
            editors: each(submission.editors),
            correlation_id: submission.correlation_id.into(),
            settled_at: view.settled_at.map(Time),
            route: each(view.route),
            blocked: view.block.map(|block| Block { code: block.code.into(), message: block.message }),
            steps: each(view.steps),
            latest: view.latest.to_string(),
        }
    }
}

impl From<&RequestView> for RequestSummary {
    fn from(view: &RequestView) -> Self {
        let submission = &view.submission;
        Self {
            id: view.id.to_string(),
            state: view.state.into(),
            document_type: submission.document_type.to_string(),
            document_id: submission.document_id.to_string(),
            revision: submission.revision,
            amount: submission.amount.clone().map(Into::into),
            unit: submission.unit.clone().map(Into::into),
            requester: submission.requester.to_string(),
            submitted_at: Time(view.submitted_at),
        }
    }
}

impl From<StepView> for Step {
    fn from(step: StepView) -> Self {
        Self {
            key: step.key.into(),
            task: step.task.to_string(),
            open: step.open,
            opened_at: Time(step.opened_at),
            due_at: step.due.map(Time),
            outcome: step.outcome.map(Into::into),
            seats: each(step.seats),
        }
    }
}

impl From<SeatView> for Seat {
    fn from(SeatView { task, open, seat }: SeatView) -> Self {
        Self {
            task: task.to_string(),
            open,
            candidates: each(seat.candidates),
            claimed_by: seat.claimed_by.map(Into::into),
            decisions: each(seat.decisions),
        }
    }
}

impl From<approval::Decision> for Decision {
    fn from(approval::Decision { by, on_behalf_of, verdict, at, stands }: approval::Decision) -> Self {
        Self {
            by: by.into(),
            on_behalf_of: on_behalf_of.map(Into::into),
            verdict: verdict.into(),
            at: Time(at),
            stands,
        }
    }
}
