//! What becomes of the decisions on a request when its document or its definition changes.

use super::attachments::fingerprint;
use crate::approval::{Executor, Panel, Routing, RuleFacts, State, Submission, conflicts};
use crate::audit::AuditEvent;
use crate::catalog::Money;
use crate::{Code, Decided, Error, Id, RootId, Tx};

/// Whether two submissions ask for approval of the same thing by the same route.
pub(super) fn may_carry_over(tx: &Tx<'_>, old: &Submission, new: &Submission) -> Decided<bool> {
    Ok((old.fingerprint, &old.unit, &old.amount, &old.commodity)
        == (new.fingerprint, &new.unit, &new.amount, &new.commodity)
        // Each visit to a governed task needs an approval of its own.
        && old.process_task == new.process_task
&& old.executor == new.executor
        && (&old.passed_over, &old.seat_values) == (&new.passed_over, &new.seat_values)
        && tx.approval(old.definition)?.1.route_digest == tx.approval(new.definition)?.1.route_digest)
}

/// Whether all who have decided would pass the separation checks of the revision that is being submitted.
pub(super) fn deciders_stay_apart(tx: &Tx<'_>, old: Id, new: &Submission) -> Decided<bool> {
    let (document, request) = tx.request(old)?;
    for (step, (seat, decision)) in request.steps.iter().flat_map(|step| step.standing().map(move |cast| (step, cast)))
    {
        let panel = Panel::convene(tx, old, step, seat)?.for_requester(tx, &new.requester)?;
        for id in [&decision.by, decision.holder()] {
            let had_a_hand = new.editors.iter().chain(&new.created_by).chain([&new.requester]).any(|made| made == id);
            let barred = tx.access.home.user(id).is_none_or(|user| panel.bars(user));
            if had_a_hand || barred || conflicts(document, id).next().is_some() {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Lets the decisions on `old`, which was in the state `was`, stand for `new`.
pub(super) fn carry_over(tx: &mut Tx<'_>, old: Id, was: State, new: Id) -> Decided<()> {
    let earlier = tx.request(old)?.1;
    let approved = AuditEvent::RequestApproved { unattended: earlier.unattended, valid_until: earlier.expires_at };
    let unsettled = earlier.steps.iter().filter(|step| !step.void && step.outcome().is_none());
    let open = unsettled.flat_map(|step| &step.seats).filter(|seat| seat.outcome.is_none());
    let open: Vec<_> = open.map(|seat| old.root.with(seat.task)).collect();
    let tasks = open.into_iter().map(|task| (task, old.root.with(tx.next_number(old.root)))).collect();
    tx.note(new, AuditEvent::RequestCarriedOver { from: old, tasks });
    if was == State::Approved {
        tx.note(new, approved);
    }
    Ok(())
}

/// A request's submission as another version of its definition reads and routes it.
pub(super) fn submission_under(tx: &Tx<'_>, id: Id, definition: RootId) -> Decided<Submission> {
    let (request, (graph, approval)) = (tx.request(id)?.1, tx.approval(definition)?);
    let old = &request.submission;
    let invalid = |faults| Error::from_faults(Code::InvalidDocument, faults).expect("a refusal has a fault");
    let content = approval.document.read(&tx.json(id.root, old)?).map_err(invalid)?;
    if (&approval.document.kind, &content.unit) != (&old.document_type, &old.unit) {
        return Err(Code::InvalidDocument.because("that version gives the document another type or unit").into());
    }
    let (catalog, code) = (tx.access.home, &old.definition_code);
    if catalog.version_in_effect(code, tx.now)?.definition != definition {
        return Err(Code::IllegalTransition.because(format!("that version of {code} is no longer in effect")).into());
    }
    catalog.check_governs(code, &old.document_type, old.unit.as_ref(), tx.now)?;
    let amount = content.amount.map(|(amount, currency)| Money { amount, currency });
    let recorded = if amount == old.amount { &old.rates[..] } else { &[] };
    let facts = RuleFacts::new(
        tx.access.home,
        content.datum,
        &old.requester,
        amount.as_ref(),
        content.unit,
        request.submitted_at,
    );
    let facts = facts.with_recorded(recorded);
    let Routing { route, passed_over, seat_values } = Routing::of(graph, &facts)?;
    Ok(Submission {
        definition,
        definition_version: tx.definition(definition)?.info.version,
        definition_checksum: tx.definition(definition)?.info.checksum,
        fingerprint: fingerprint(content.fingerprint, old.attachments.iter().map(|attached| attached.sha256)),
        rates: facts.rates_to_record(),
        amount,
        commodity: content.commodity,
        priority: content.priority,
        executor: Executor::of(approval),
        probed: approval.execution.status.is_some(),
        route,
        passed_over,
        seat_values,
        ..old.clone()
    })
}
