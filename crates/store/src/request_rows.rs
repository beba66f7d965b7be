//! The rows by which a document's requests, decisions and corrections are found.

use std::collections::BTreeSet;

use paraf_expr::{Name, Time};
use paraf_kernel::approval::Request;
use paraf_kernel::audit::{AuditEvent, Audited};
use paraf_kernel::case::Cases;
use paraf_kernel::{Id, Root, RootChange, RootId};

use crate::Commit;
use crate::rows::{ActRow, DispatchRow, OperationRow, ParticipantRow, RequestRow, SummaryRow};
use crate::table::{Action, Row};

impl Commit {
    pub(crate) fn requests(&mut self, root: RootId, before: &Root, after: &Root) {
        let (tenant, old_cases, cases) = (&after.tenant, &before.cases, &after.cases);
        let [before, after] =
            [before, after].map(|root| root.document.as_ref().map_or(&[][..], |document| &document.requests));
        for (index, request) in after.iter().enumerate() {
            let earlier = before.get(index);
            let row = |request| request_row(root, tenant, request);
            self.keep(earlier.map(row), Some(row(request)));
            let row = |request| dispatch_row(root, tenant, request);
            self.keep(earlier.and_then(row), row(request));
            let row = |request, cases| operation_row(root, tenant, request, cases);
            self.keep(earlier.and_then(|earlier| row(earlier, old_cases)), row(request, cases));
        }
        let participants = |requests: &[Request]| -> BTreeSet<Name> {
            requests.iter().flat_map(Request::participants).cloned().collect()
        };
        let row = |participant: &Name| ParticipantRow { participant: participant.clone(), root };
        self.replace_set(&participants(before), &participants(after), row);
    }

    pub(crate) fn acts(&mut self, change: &RootChange, at: Time) {
        let Some(link) = &change.audit else { return };
        for (place, Audited { event, request, .. }) in (0..).zip(&change.audited) {
            let (kind, actor, holder) = match event {
                AuditEvent::DecisionRecorded { evidence, .. } => {
                    (ActRow::DECISION, &evidence.actor, &evidence.on_behalf_of)
                }
                AuditEvent::DecisionRefused { evidence, .. } => {
                    (ActRow::REFUSAL, &evidence.actor, &evidence.on_behalf_of)
                }
                AuditEvent::CorrectionApplied { by, .. } => (ActRow::CORRECTION, by, &None),
                _ => continue,
            };
            let Some(Id { root, n: request }) = *request else { continue };
            let (actor, kind, holder) = (actor.clone(), kind.into(), holder.clone());
            self.write(Action::Insert, ActRow { actor, at, root, seq: link.seq, place, request, kind, holder });
        }
    }

    pub(crate) fn summary(&mut self, Id { root, n }: Id, text: Option<&Name>, new: bool) {
        let Some(text) = text else { return self.delete(SummaryRow::TABLE, root, n) };
        let row = SummaryRow { root, n, folded: text.to_lowercase().into() };
        self.write(if new { Action::Insert } else { Action::Update }, row);
    }

    pub(crate) fn keep<R: Row + PartialEq>(&mut self, earlier: Option<R>, row: Option<R>) {
        match (earlier, row) {
            (None, Some(row)) => self.write(Action::Insert, row),
            (Some(earlier), Some(row)) if earlier != row => self.write(Action::Update, row),
            (Some(earlier), None) => self.write(Action::Delete, earlier),
            _ => {}
        }
    }
}

/// Whether the step of an open approval task has escalated.
pub(crate) fn is_escalated(root: &Root, task: u32) -> bool {
    let seat = root.document.as_ref().and_then(|document| document.latest().seat(task));
    seat.is_some_and(|(step, _)| step.clock.escalated)
}

fn request_row(root: RootId, tenant: &Name, request: &Request) -> RequestRow {
    let submission = &request.submission;
    RequestRow {
        root,
        n: request.n,
        definition: submission.definition,
        revision: submission.revision,
        submitted_at: request.submitted_at,
        priority: submission.priority.rank(),
        unattended: request.unattended,
        proposed: request.proposal.is_some(),
        tenant: tenant.clone(),
        state: request.state.name().into(),
        blocked: request.block().map(|block| block.code.to_string().into()),
        document_type: submission.document_type.clone(),
        document_id: submission.document_id.clone(),
        requester: submission.requester.clone(),
        unit: submission.unit.clone(),
        correlation_id: submission.correlation_id.clone(),
        currency: submission.amount.as_ref().map(|money| money.currency.clone()),
        amount: submission.amount.as_ref().map(|money| RequestRow::amount_key(money.amount)),
    }
}

fn dispatch_row(root: RootId, tenant: &Name, request: &Request) -> Option<DispatchRow> {
    let (dispatch, definition) = (request.dispatch()?, request.submission.definition_code.clone());
    Some(DispatchRow {
        root,
        n: request.n,
        by_engine: dispatch.by_engine,
        available_at: dispatch.at,
        tenant: tenant.clone(),
        definition,
        holder: None,
    })
}

fn operation_row(root: RootId, tenant: &Name, request: &Request, cases: &Cases) -> Option<OperationRow> {
    let (waiting, amount) = (request.waiting(cases)?, request.submission.amount.as_ref());
    let case = waiting.case.as_ref();
    Some(OperationRow {
        root,
        n: request.n,
        since: waiting.since,
        expires_at: request.expires_at.filter(|_| !request.state.has_ended()).map_or(i64::MAX, Time::millis),
        mildness: OperationRow::mildness_of(case.map(|case| case.severity)),
        stuck: waiting.hindrance.needs_a_person(),
        tenant: tenant.clone(),
        hindrance: waiting.hindrance.to_string().into(),
        owner: case.and_then(|case| case.owner.clone()),
        owning_group: case.and_then(|case| case.group.clone()),
        currency: amount.map(|money| money.currency.clone()),
        amount: amount.map(|money| RequestRow::amount_key(money.amount)),
    })
}
