//! What a reader is shown of a document: its summary, and of its sensitive fields those that they need.

use paraf_expr::Name;
use paraf_model::approval::Sensitive;
use serde_json::Value;

use super::{Acting, Document, Panel, Request};
use crate::access::Permission;
use crate::catalog::User;
use crate::{Decided, Id, Record, RootId, Tx};

impl Tx<'_> {
    /// A request's document as the caller may see it. The caller must have sight of the request.
    pub(crate) fn shown_json(&self, root: RootId, request: &Request) -> Decided<Value> {
        self.masked(root, request, self.json(root, &request.submission)?)
    }

    /// Masks the sensitive paths that the caller does not need, in a request's document or in a service's result.
    pub(crate) fn masked(&self, root: RootId, request: &Request, mut value: Value) -> Decided<Value> {
        let submission = &request.submission;
        // An auditor can export the document whole in any case.
        if self.access.may_in(Permission::Export, submission.unit.as_deref()) {
            return Ok(value);
        }
        let (user, (document, _)) = (self.access.signed_in()?, self.request(root.with(request.n))?);
        // Submitting a revision does not reveal the ones before it.
        let mut so_far = document.submissions().filter(|made| made.revision <= submission.revision);
        if so_far.any(|made| made.requester == user.id || made.created_by.as_ref() == Some(&user.id)) {
            return Ok(value);
        }
        let sensitive = &self.approval(submission.definition)?.1.document.sensitive;
        if sensitive.is_empty() || self.is_executor(root, request, user)? {
            return Ok(value);
        }
        for field in sensitive {
            if !self.needs(root, document, request, user, field)? {
                field.mask(&mut value);
            }
        }
        Ok(value)
    }

    /// Who needs a field in a revision needs it in the earlier ones too, to see what has changed.
    fn needs(
        &self,
        root: RootId,
        document: &Document,
        request: &Request,
        user: &User,
        field: &Sensitive,
    ) -> Decided<bool> {
        let covers = |grant| self.access.home.covers(grant, request.submission.unit.as_deref());
        let by_role = user.roles.iter().any(|grant| field.roles.contains(&grant.role) && covers(grant));
        let steps = document.requests.iter().filter(|later| later.n >= request.n).flat_map(|later| &later.steps);
        let seats = steps.filter(|step| field.steps.contains(&step.key)).flat_map(|step| &step.seats);
        if by_role || seats.flat_map(|seat| &seat.decisions).any(|decision| decision.involves(&user.id)) {
            return Ok(true);
        }
        for (_, seat) in document.latest().open_seats().filter(|(step, _)| field.steps.contains(&step.key)) {
            if Panel::of(self, root.with(seat.task))?.check(user, Acting::Somehow, None).is_ok() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// It is personal data, and so is read from the document each time and is part of no event or stored reply.
    pub(crate) fn summary(&self, id: Id) -> Decided<Option<Name>> {
        Ok(self.content_or_remains(id.root, &self.request(id)?.1.submission)?.summary)
    }

    /// Has the row by which a summary or a case's title is searched follow it.
    pub(crate) fn index_summary(&mut self, request: Id, before: Option<Name>, after: Option<Name>) {
        if before != after {
            self.record(Record::Summary { request, text: after, new: before.is_none() });
        }
    }
}
