//! The cases that the engine opens: one for each cause, however often that is seen.

use paraf_expr::Name;

use super::{Action, Case, CaseEvent, Cause, Deadline, Opening, Severity};
use crate::approval::{BlockCode, Request};
use crate::audit::AuditEvent;
use crate::chain::Sealed;
use crate::{Decided, Id, Tx};

impl Request {
    fn causes(&self) -> impl Iterator<Item = (BlockCode, Option<&Name>)> {
        let of_steps = self.open_seats().filter_map(|(step, seat)| Some((seat.block.as_ref()?.code, Some(&step.key))));
        of_steps.chain(self.holds().map(|hold| (hold.code, None)))
    }
}

impl Tx<'_> {
    /// A case is open for as long as its cause lasts, and then until its tasks have ended.
    pub(crate) fn keep_cases(&mut self, id: Id) -> Decided<()> {
        let causes: Vec<_> = self.request(id)?.1.causes().map(|(code, step)| (code, step.cloned())).collect();
        let mut over = Vec::new();
        for case in self.root(id.root).cases.of_request(id.n).filter(|case| case.is_open()) {
            let is_over = case.follows_cause && !self.cause_lasts(case)? && case.open_tasks().next().is_none();
            over.extend(is_over.then_some(id.root.with(case.n)));
        }
        over.into_iter().for_each(|case| self.tell_request(id, case, Action::Resolved));
        causes.into_iter().try_for_each(|(code, step)| self.raise_case(id, code, step))
    }

    pub(crate) fn cause_lasts(&self, case: &Case) -> Decided<bool> {
        let Some(Cause { request, code, step }) = &case.opening.cause else { return Ok(false) };
        Ok(self.request(*request)?.1.causes().any(|cause| cause == (*code, step.as_ref())))
    }

    pub(crate) fn raise_case(&mut self, id: Id, code: BlockCode, step: Option<Name>) -> Decided<()> {
        let (cause, root) = (Some(Cause { request: id, code, step: step.clone() }), self.root(id.root));
        let (catalog, submission) = (self.catalog(&root.tenant)?, &self.request(id)?.1.submission);
        if let Some(known) = root.cases.iter().find(|case| case.opening.cause == cause) {
            if !known.is_open() {
                let deadline = Deadline::of(catalog, &known.opening, None, self.now);
                self.tell_request(id, id.root.with(known.n), Action::Reopened { deadline });
            }
            return Ok(());
        }
        // A new revision must not reset the owner and the deadline. Another unit has other people, and its own case.
        let is_forerunner = |case: &&Case| {
            let is_alike = |it: &Cause| it.request.n < id.n && (it.code, &it.step) == (code, &step);
            case.is_open() && case.opening.unit == submission.unit && case.opening.cause.as_ref().is_some_and(is_alike)
        };
        if let Some(case) = root.cases.iter().find(is_forerunner) {
            self.tell_request(id, id.root.with(case.n), Action::CarriedOver { to: id });
            return Ok(());
        }
        let kind = Name::from(code.to_string());
        let configured = catalog.case_types.get(&kind);
        let in_doubt = matches!(code, BlockCode::OutcomeUnknown | BlockCode::ConflictingReport);
        let opening = Opening {
            key: None,
            title: None,
            by: None,
            cause,
            unit: submission.unit.clone(),
            severity: configured.and_then(|it| it.severity).unwrap_or(if in_doubt {
                Severity::High
            } else {
                Severity::Medium
            }),
            priority: configured.and_then(|it| it.priority).unwrap_or(submission.priority),
            owner: configured.and_then(|it| it.owner.clone()),
            group: configured.and_then(|it| it.group.clone()),
            kind,
        };
        let (deadline, case) =
            (Deadline::of(catalog, &opening, None, self.now), id.root.with(self.next_number(id.root)));
        self.tell_request(id, case, Action::Opened { opening: Box::new(opening), deadline });
        Ok(())
    }

    fn tell_request(&mut self, request: Id, case: Id, action: Action) {
        self.note(request, AuditEvent::Case(CaseEvent { action, case, comment: None }));
    }

    /// About no request, so that a document's makers and approvers do not read it in their trail.
    pub(crate) fn note_case(&mut self, case: Id, action: Action, comment: Option<Sealed>) {
        self.audit(case.root, None, AuditEvent::Case(CaseEvent { action, case, comment }));
    }
}
