//! The types of event. They are stored by position: add to the end only.

use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($(#[$attribute:meta])? $kind:ident $name:literal)+) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Kind {
            $($(#[$attribute])? $kind),+
        }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => concat!("paraf.", $name)),+
                }
            }
        }
    };
}

kinds! {
    #[default]
    ProcessStarted "process.started"
    ProcessEnded "process.ended"
    IncidentRaised "incident.raised"
    IncidentResolved "incident.resolved"
    TaskCreated "task.created"
    TaskAssigned "task.assigned"
    TaskOffered "task.offered"
    TaskCompleted "task.completed"
    TaskCancelled "task.cancelled"
    TaskReminded "task.reminded"
    TaskOverdue "task.overdue"
    TaskEscalated "task.escalated"
    TaskAsked "task.asked"
    TaskAnswered "task.answered"
    TaskSentBack "task.sent_back"
    DecisionRecorded "decision.recorded"
    DecisionRefused "decision.refused"
    DecisionVoided "decision.voided"
    DecisionTakenBack "decision.taken_back"
    CorrectionApplied "correction.applied"
    RequestSubmitted "request.submitted"
    RequestApproved "request.approved"
    RequestRejected "request.rejected"
    RequestChangesRequested "request.changes_requested"
    RequestCancelled "request.cancelled"
    RequestExpired "request.expired"
    RequestSuperseded "request.superseded"
    RequestExecuted "request.executed"
    RequestUnknown "request.unknown"
    RequestReleased "request.released"
    RequestReopened "request.reopened"
    RequestMoved "request.moved"
    RequestBlocked "request.blocked"
    RequestUnblocked "request.unblocked"
    ExecutionBegun "execution.begun"
    ExecutionRefused "execution.refused"
    ExecutionLapsed "execution.lapsed"
    ExecutionReported "execution.reported"
    ExecutionCalledOff "execution.called_off"
    CaseOpened "case.opened"
    CaseAssigned "case.assigned"
    CaseClassified "case.classified"
    CaseStatusChanged "case.status_changed"
    CaseCommented "case.commented"
    CaseOverdue "case.overdue"
    CaseEscalated "case.escalated"
    CaseResolved "case.resolved"
    CaseClosed "case.closed"
    CaseReopened "case.reopened"
}
