//! An approval request on the wire.

use axum::Json;
use paraf_engine::approval::{self, RequestView, SeatView, StepView};
use paraf_engine::commands::Repeatable;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::call::Call;
use super::case_view::CaseSummary;
use super::executions::{Attempt, Outcome};
use super::problem::Answer;
use super::wire::{Candidate, Money, Time, each, mirror};

/// Runs a command that replies with the request which it has changed.
pub async fn change(call: Call, command: impl Repeatable<Reply = RequestView>) -> Answer {
    call.write(command, |view| Json(ApprovalRequest::from(view))).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Remark {
    pub reason: Option<String>,
}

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
    /// When it expires, while it is pending or approved. No attempt begins after that.
    expires_at: Option<Time>,
    /// Whether it was approved with no human decision.
    unattended: bool,
    /// Names what its approval permits. It stays the same where decisions carry over.
    operation_id: String,
    /// One that waits for a second operator.
    correction: Option<WaitingCorrection>,
    cases: Vec<CaseSummary>,
    execution: Execution,
    /// The steps that approve it if all goes well.
    route: Vec<String>,
    /// Why it cannot move.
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
    /// Whether the requester owes an answer.
    asked: bool,
    escalated: bool,
    /// Whether the route has left it unsettled, or has come back to it or to an earlier step.
    void: bool,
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
    kind: SeatKind,
    /// The value or the signer that it is for.
    r#for: Option<String>,
    blocked: Option<Block>,
    /// The final count of a quorum.
    tally: Option<Tally>,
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
#[serde(rename_all = "lowercase")]
enum SeatKind {
    Main,
    Value,
    Signer,
    Service,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Execution {
    /// What approving sets off, as its definition says.
    effect: Option<String>,
    by: Executor,
    /// The one that the engine calls.
    target: Option<String>,
    /// How many have begun.
    attempts: u32,
    last_attempt: Option<Attempt>,
    /// When it is next offered, sent or probed, after a pause.
    next_try_at: Option<Time>,
    /// Whether the document was found to have changed, so that the requester must submit a new revision.
    needs_revision: bool,
}

/// Who acts on the approval. An operator always may, by hand.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Executor {
    Operators,
    Workers,
    Engine,
}

impl From<&approval::Executor> for Executor {
    fn from(executor: &approval::Executor) -> Self {
        match executor {
            approval::Executor::Operators => Self::Operators,
            approval::Executor::Workers => Self::Workers,
            approval::Executor::Target(_) => Self::Engine,
        }
    }
}

/// Exact numbers, in votes or in weights.
#[derive(Serialize, ToSchema)]
struct Tally {
    needed: String,
    approved: String,
    rejected: String,
    abstained: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct WaitingCorrection {
    id: String,
    by: String,
    /// The key of the step to reopen.
    reopen: Option<String>,
    /// The id of the definition to move to.
    move_to: Option<String>,
    /// What an attempt whose outcome is unknown is to count as.
    reconcile: Option<Outcome>,
}

#[derive(Serialize, ToSchema)]
struct Block {
    code: BlockCode,
    message: String,
}

mirror!(#[serde(rename_all = "snake_case")] RequestState of approval::State {
    Pending, Approved, Rejected, ChangesRequested, Cancelled, Expired, Superseded, Executing, Executed, Unknown
});
mirror!(#[serde(rename_all = "kebab-case")] Verdict of approval::Verdict { Approve, Reject, RequestChange, Abstain });
mirror!(#[serde(rename_all = "SCREAMING_SNAKE_CASE")] BlockCode of approval::BlockCode {
    NoEligibleApprover, RuleFailed, QuorumUnreachable, ServiceTimeout, DomainRefused, TargetUnreachable, RepeatedFailure,
    OutcomeUnknown, ConflictingReport, NoEligibleExecutor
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
            expires_at: view.expires_at.map(Time),
            unattended: view.unattended,
            operation_id: submission.operation_id.to_string(),
            correction: view.proposal.map(Into::into),
            cases: view.cases.iter().map(|case| CaseSummary::of(view.id.root, case)).collect(),
            execution: Execution {
                effect: view.effect.map(Into::into),
                by: (&submission.executor).into(),
                target: if let approval::Executor::Target(target) = submission.executor {
                    Some(target.into())
                } else {
                    None
                },
                attempts: view.execution.begun,
                last_attempt: view.execution.attempts.into_iter().next_back().map(Into::into),
                next_try_at: view.execution.not_before.map(Time),
                needs_revision: view.execution.drift.is_some(),
            },
            route: each(view.route),
            blocked: view.block.map(Into::into),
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
            asked: step.open && step.clock.running_since.is_none(),
            escalated: step.clock.escalated,
            void: step.void,
            outcome: step.outcome.map(Into::into),
            seats: each(step.seats),
        }
    }
}

impl From<SeatView> for Seat {
    fn from(SeatView { task, open, seat }: SeatView) -> Self {
        let (kind, subject) = match seat.kind {
            approval::SeatKind::Main => (SeatKind::Main, None),
            approval::SeatKind::Value(value) => (SeatKind::Value, Some(value)),
            approval::SeatKind::Signer(signer) => (SeatKind::Signer, Some(signer)),
            approval::SeatKind::Service => (SeatKind::Service, None),
        };
        Self {
            task: task.to_string(),
            open,
            kind,
            r#for: subject.map(Into::into),
            blocked: seat.block.filter(|_| open).map(Into::into),
            tally: seat.tally.map(Into::into),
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

impl From<approval::Block> for Block {
    fn from(block: approval::Block) -> Self {
        Self { code: block.code.into(), message: block.message }
    }
}

impl From<approval::Tally> for Tally {
    fn from(tally: approval::Tally) -> Self {
        let [needed, approved, rejected, abstained] =
            [tally.needed, tally.approved, tally.rejected, tally.abstained].map(|number| number.to_string());
        Self { needed, approved, rejected, abstained }
    }
}

impl From<approval::Proposal> for WaitingCorrection {
    fn from(proposal: approval::Proposal) -> Self {
        let reconcile =
            if let approval::Remedy::Reconcile { outcome, .. } = proposal.remedy { Some(outcome.into()) } else { None };
        let (reopen, move_to) = match proposal.remedy {
            approval::Remedy::Reopen(step) => (Some(step.into()), None),
            approval::Remedy::MoveToVersion(definition) => (None, Some(definition.to_string())),
            _ => (None, None),
        };
        Self { id: proposal.id.to_string(), by: proposal.by.into(), reopen, move_to, reconcile }
    }
}
