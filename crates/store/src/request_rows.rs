//! The rows by which a document's requests, cases, decisions and corrections are found.

use std::collections::BTreeSet;

use paraf_expr::{Name, Time};
use paraf_kernel::approval::{Case, Request};
use paraf_kernel::audit::{AuditEvent, Audited};
use paraf_kernel::{Id, Root, RootChange, RootId};

use crate::Commit;
use crate::rows::{ActRow, CaseRow, ParticipantRow, RequestRow, SummaryRow};
use crate::table::{Action, Row};

impl Commit {
    pub(crate) fn requests(&mut self, root: RootId, before: &Root, after: &Root) {
        let tenant = &after.tenant;
        let [before, after] =
            [before, after].map(|root| root.document.as_ref().map_or(&[][..], |document| &document.requests));
        for (index, request) in after.iter().enumerate() {
            let earlier = before.get(index);
            self.keep(earlier.map(|earlier| request_row(root, tenant, earlier)), request_row(root, tenant, request));
            let row = |case: &Case| CaseRow {
                root,
                n: case.n,
                request: request.n,
                open: case.resolved_at.is_none(),
                tenant: tenant.clone(),
                kind: case.kind.to_string().into(),
            };
            for (index, case) in request.cases.iter().enumerate() {
                self.keep(earlier.and_then(|earlier| earlier.cases.get(index)).map(row), row(case));
            }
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

    fn keep<R: Row + PartialEq>(&mut self, earlier: Option<R>, row: R) {
        match earlier {
            None => self.write(Action::Insert, row),
            Some(earlier) if earlier != row => self.write(Action::Update, row),
            Some(_) => {}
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
