//! The events of requests, executions and cases. Only what is named here leaves the audit record.

use paraf_expr::{Candidate, Name};
use serde::Serialize;

use super::derive::Teller;
use super::{Event, Kind, Revision};
use crate::audit::{AuditEvent, Audited};
use crate::case::{Action, CaseEvent};

impl Teller<'_> {
    pub(super) fn audited(&mut self, Audited { event, request, .. }: &Audited) {
        use AuditEvent as A;
        let (kind, outcome, attempt) = match event {
            A::Case(event) => return self.case_event(event),
            A::RequestSubmitted { .. } => (Kind::RequestSubmitted, None, None),
            A::RequestApproved { .. } => (Kind::RequestApproved, None, None),
            A::RequestRejected => (Kind::RequestRejected, None, None),
            A::ChangesRequested => (Kind::RequestChangesRequested, None, None),
            A::RequestCancelled { .. } => (Kind::RequestCancelled, None, None),
            A::RequestExpired => (Kind::RequestExpired, None, None),
            A::RequestSuperseded { .. } => (Kind::RequestSuperseded, None, None),
            A::RequestExecuted => (Kind::RequestExecuted, None, None),
            A::RequestUnknown => (Kind::RequestUnknown, None, None),
            A::RequestReleased => (Kind::RequestReleased, None, None),
            A::RequestReopened { .. } => (Kind::RequestReopened, None, None),
            A::RequestMoved { .. } => (Kind::RequestMoved, None, None),
            A::RequestBlocked { block, .. } => (Kind::RequestBlocked, word(&block.code), None),
            A::RequestUnblocked { .. } => (Kind::RequestUnblocked, None, None),
            A::TaskReminded { .. } => (Kind::TaskReminded, None, None),
            A::TaskOverdue { .. } => (Kind::TaskOverdue, None, None),
            A::TaskEscalated { .. } => (Kind::TaskEscalated, None, None),
            A::QuestionAsked { .. } => (Kind::TaskAsked, None, None),
            A::QuestionAnswered { .. } => (Kind::TaskAnswered, None, None),
            A::SentBack { .. } => (Kind::TaskSentBack, None, None),
            A::TaskSettled { outcome, .. } => (Kind::TaskCompleted, Some(outcome.clone()), None),
            A::DecisionRecorded { verdict, .. } => (Kind::DecisionRecorded, word(verdict), None),
            A::DecisionRefused { reasons, .. } => {
                (Kind::DecisionRefused, reasons.first().and_then(|reason| word(&reason.code)), None)
            }
            A::DecisionVoided { .. } => (Kind::DecisionVoided, None, None),
            A::DecisionTakenBack { .. } => (Kind::DecisionTakenBack, None, None),
            A::CorrectionApplied { .. } => (Kind::CorrectionApplied, None, None),
            A::ExecutionBegun { attempt, .. } => (Kind::ExecutionBegun, None, Some(attempt.n)),
            A::ExecutionRefused { reason, .. } => (Kind::ExecutionRefused, word(&reason.code), None),
            A::LeaseLapsed { attempt } => (Kind::ExecutionLapsed, None, Some(attempt.n)),
            A::ExecutionReported { attempt, finding } => {
                (Kind::ExecutionReported, word(&finding.outcome), Some(attempt.n))
            }
            A::ExecutionCalledOff { .. } => (Kind::ExecutionCalledOff, None, None),
            _ => return,
        };
        let about = match event.task() {
            Some(task) => self.of_governed_task(task.n),
            None => self.of_request(request.map(|request| request.n)),
        };
        self.tell(kind, Event { outcome, attempt, ..about });
    }

    fn case_event(&mut self, CaseEvent { action, case, .. }: &CaseEvent) {
        let mut event = self.of_case(case.n);
        let mut given_to = |owner: &Option<Name>, group: &Option<Name>| {
            (event.assignee, event.candidates) = (owner.clone(), group.iter().cloned().map(Candidate::Group).collect());
        };
        let kind = match action {
            Action::Opened { opening, .. } => {
                given_to(&opening.owner, &opening.group);
                Kind::CaseOpened
            }
            Action::Assigned { owner, group } => {
                given_to(owner, group);
                Kind::CaseAssigned
            }
            Action::Escalated { to, .. } => {
                event.candidates.push(to.clone());
                Kind::CaseEscalated
            }
            Action::StatusChanged { status } => {
                event.outcome = word(status);
                Kind::CaseStatusChanged
            }
            Action::Classified { severity, .. } => {
                event.outcome = word(severity);
                Kind::CaseClassified
            }
            Action::TaskCompleted { task } => {
                event.task = Some(task.n);
                Kind::TaskCompleted
            }
            Action::Commented => Kind::CaseCommented,
            Action::Overdue => Kind::CaseOverdue,
            Action::Resolved => Kind::CaseResolved,
            Action::Closed => Kind::CaseClosed,
            Action::Reopened { .. } => Kind::CaseReopened,
            _ => return,
        };
        self.tell(kind, event);
    }

    pub(super) fn has_completed(&self, n: u32) -> bool {
        self.change.audited.iter().any(|audited| match &audited.event {
            AuditEvent::TaskSettled { task, .. }
            | AuditEvent::Case(CaseEvent { action: Action::TaskCompleted { task }, .. }) => task.n == n,
            _ => false,
        })
    }

    pub(super) fn has_escalated(&self) -> bool {
        self.change.audited.iter().any(|audited| matches!(audited.event, AuditEvent::TaskEscalated { .. }))
    }

    pub(super) fn of_governed_task(&self, n: u32) -> Event {
        let seat = self.state.document.as_ref().and_then(|document| document.seat(n));
        let event = match (seat, self.state.cases.task(self.change.id.with(n))) {
            (Some((request, step, _)), _) => {
                Event { element: Some(step.key.clone()), ..self.of_request(Some(request.n)) }
            }
            (None, Some((case, _))) => self.of_case(case.n),
            (None, None) => self.common.clone(),
        };
        Event { task: Some(n), ..event }
    }

    fn of_case(&self, n: u32) -> Event {
        let cause = self.state.cases.get(n).and_then(|case| case.opening.cause.as_ref());
        Event { case: Some(n), ..self.of_request(cause.map(|cause| cause.request.n)) }
    }

    fn of_request(&self, n: Option<u32>) -> Event {
        let Some(request) = n.and_then(|n| self.state.document.as_ref()?.request(n)) else {
            return self.common.clone();
        };
        let submission = &request.submission;
        let revision = Revision {
            n: request.n,
            document_type: submission.document_type.clone(),
            document_id: submission.document_id.clone(),
            revision: submission.revision,
            correlation_id: submission.correlation_id.clone(),
        };
        Event { definition: Some(submission.definition), request: Some(revision.into()), ..self.common.clone() }
    }
}

/// A variant's name as the audit record spells it.
fn word(variant: &impl Serialize) -> Option<Name> {
    serde_json::to_value(variant).ok()?.as_str().map(Name::from)
}
