//! Finding requests, their definitions and their documents.

use paraf_model::Graph;
use paraf_model::approval::{Approval, Content, Policy};

use super::{Document, Request, RuleFacts, Seat, State, Step, Submission};
use crate::audit::AuditEvent;
use crate::chain::Sealed;
use crate::commands::{optional_reason, required_reason};
use crate::{Code, Decided, Error, Id, Root, RootId, Tx};

impl<'a> Tx<'a> {
    /// Requests and cases are seen only from their own tenant, whose directory is the one that governs them.
    pub(crate) fn own_root(&self, root: RootId) -> Decided<Option<&Root>> {
        Ok(self.find(root)?.filter(|root| self.access.is_system() || root.tenant == self.access.home.tenant))
    }

    pub(crate) fn document(&self, root: RootId) -> Decided<Option<&Document>> {
        Ok(self.own_root(root)?.and_then(|root| root.document.as_deref()))
    }

    pub(crate) fn request(&self, id: Id) -> Decided<(&Document, &Request)> {
        let found = self.document(id.root)?.and_then(|document| Some((document, document.request(id.n)?)));
        found.ok_or_else(|| Error::not_found("request", id).into())
    }

    /// What a task, open or closed, belongs to.
    pub(crate) fn seat(&self, task: Id) -> Decided<(&Request, &Step, &Seat)> {
        let found = self.document(task.root)?.and_then(|document| document.seat(task.n));
        found.ok_or_else(|| Error::not_found("approval task", task).into())
    }

    pub(crate) fn approval(&self, definition: RootId) -> Decided<(&'a Graph, &'a Approval)> {
        let graph = &*self.definition(definition)?.graph;
        Ok((graph, graph.approval.as_ref().ok_or_else(|| Error::not_found("approval definition", definition))?))
    }

    pub(crate) fn policy(&self, request: &Request, step: &str) -> Decided<&'a Policy> {
        let node = self.definition(request.submission.definition)?.node(step)?;
        Ok(node.policy().ok_or_else(|| Error::not_found("approval step", step))?)
    }

    /// A submitted document as its definition reads it.
    pub(crate) fn content(&self, root: RootId, submission: &Submission) -> Decided<Content> {
        let key = (root.with(submission.content.part), submission.definition);
        if let Some(known) = self.contents.borrow().get(&key) {
            return Ok(known.clone());
        }
        let content = self.approval(submission.definition)?.1.document.read(&self.json(root, submission)?);
        let content = content.map_err(|_| Code::Internal.because("a stored document no longer fits its definition"))?;
        self.keep_content(key.0, key.1, &content);
        Ok(content)
    }

    /// So that this command need not read it again.
    pub(crate) fn keep_content(&self, part: Id, definition: RootId, content: &Content) {
        self.contents.borrow_mut().insert((part, definition), content.clone());
    }

    pub(crate) fn json(&self, root: RootId, submission: &Submission) -> Decided<serde_json::Value> {
        let stored = self.unseal(root, &submission.content)?;
        Ok(serde_json::from_slice(stored).map_err(|error| Code::Internal.because(error.to_string()))?)
    }

    /// What a request's rules see.
    pub(crate) fn rule_facts<'r>(&'r self, root: RootId, request: &'r Request) -> Decided<RuleFacts<'r>> {
        let (submission, catalog) = (&request.submission, self.catalog(&self.root(root).tenant)?);
        let Content { datum, .. } = self.content(root, submission)?;
        let facts = RuleFacts::new(
            catalog,
            datum,
            &submission.requester,
            submission.amount.as_ref(),
            submission.unit.clone(),
            request.submitted_at,
        );
        Ok(facts.with_recorded(&submission.rates))
    }

    /// Stores what somebody must write with an event.
    pub(crate) fn comment(&mut self, request: Id, text: Option<&str>) -> Result<Sealed, Error> {
        Ok(self.seal(request.root, required_reason(text)?.as_bytes(), true))
    }

    pub(crate) fn optional_comment(&mut self, request: Id, text: Option<&str>) -> Result<Option<Sealed>, Error> {
        Ok(optional_reason(text)?.map(|text| self.seal(request.root, text.as_bytes(), true)))
    }

    /// What somebody wrote, unless it has been erased.
    pub(crate) fn text_of(&self, root: RootId, text: Option<Sealed>) -> Decided<Option<String>> {
        let kept = text.filter(|text| !self.is_erased(root, text));
        kept.map(|text| Ok(String::from_utf8_lossy(self.unseal(root, &text)?).into_owned())).transpose()
    }

    /// Adds an event to a request's record.
    pub(crate) fn note(&mut self, request: Id, event: AuditEvent) {
        self.backlog.ended.extend(State::after(&event).filter(|&state| state != State::Pending).map(|_| request));
        self.audit(request.root, Some(request.n), event);
    }
}
