//! How a request's route runs on the graph: opening steps, following verdicts, and ending.

use paraf_expr::Name;
use paraf_model::approval::Content;

use super::{Document, Panel, Request, State, Submission, Verdict};
use crate::audit::AuditEvent;
use crate::process::{At, Event, Run, Task, WaitKind};
use crate::{Code, Decided, Error, Id, RootId, Tx};

impl<'a> Run<'_, 'a> {
    /// A route has no subprocesses, so the scope around a step is the request's own instance.
    fn request_of(&self, at: At<'a>) -> Id {
        at.id.root.with(self.runtime(at.id.root).tokens[&at.id.n].scope)
    }

    pub(crate) fn open_step(&mut self, at: At<'a>) -> Decided<()> {
        let (id, key) = (self.request_of(at), &at.node.id);
        let (_, request) = self.tx.request(id)?;
        if request.submission.passed_over.contains(key) {
            return self.follow(at, Verdict::Approve);
        }
        let since_last_visit = request.standing().skip_while(|(step, _)| step.key != *key);
        let voided: Vec<_> = since_last_visit.map(|(step, _)| (id.root.with(step.task), step.key.clone())).collect();
        for (task, step) in voided {
            self.audit(id, AuditEvent::DecisionVoided { task, step });
        }
        let Panel { candidates, block, .. } = Panel::convene(self.tx, id, key)?;
        let task = Task {
            name: at.node.name.clone(),
            candidates: candidates.clone(),
            priority: Task::NORMAL_PRIORITY,
            governed: true,
            ..Task::default()
        };
        let task = self.open(at, WaitKind::Task(Box::new(task)));
        self.audit(id, AuditEvent::TaskOpened { task, step: key.clone(), candidates });
        if let Some(block) = block {
            self.audit(id, AuditEvent::RequestBlocked { task, step: key.clone(), block });
        }
        Ok(())
    }

    pub(crate) fn follow(&mut self, at: At<'a>, verdict: Verdict) -> Decided<()> {
        self.leave_by(
            at,
            &[at.graph().flow_on(at.node, verdict).expect("an approval step has a flow for each verdict")],
        )
    }

    pub(crate) fn conclude(&mut self, at: At<'a>, verdict: Verdict) -> Decided<()> {
        let event = match verdict {
            Verdict::Approve => AuditEvent::RequestApproved,
            Verdict::Reject => AuditEvent::RequestRejected,
            Verdict::RequestChange => AuditEvent::ChangesRequested,
        };
        self.audit(self.request_of(at), event);
        self.leave(at)
    }

    fn audit(&mut self, request: Id, event: AuditEvent) {
        self.tx.audit(request.root, Some(request.n), event);
    }
}

impl Tx<'_> {
    /// Requests are seen only from their own tenant, whose directory is the one that governs them.
    pub(crate) fn document(&self, root: RootId) -> Decided<Option<&Document>> {
        let own = self.find(root)?.filter(|root| self.access.is_system() || root.tenant == self.access.home.tenant);
        Ok(own.and_then(|root| root.document.as_deref()))
    }

    pub(crate) fn request(&self, id: Id) -> Decided<(&Document, &Request)> {
        let found = self.document(id.root)?.and_then(|document| Some((document, document.request(id.n)?)));
        found.ok_or_else(|| Error::not_found("request", id).into())
    }

    /// A submitted document as its definition reads it.
    pub(crate) fn content(&self, root: RootId, submission: &Submission) -> Decided<Content> {
        let approval = self.definition(submission.definition)?.graph.approval.as_ref();
        let document = self.json(root, submission)?;
        let content = approval.and_then(|approval| approval.document.read(&document).ok());
        content.ok_or_else(|| Code::Internal.because("a stored document no longer fits its definition").into())
    }

    pub(crate) fn json(&self, root: RootId, submission: &Submission) -> Decided<serde_json::Value> {
        let stored = self.unseal(root, &submission.content)?;
        Ok(serde_json::from_slice(stored).map_err(|error| Code::Internal.because(error.to_string()))?)
    }

    /// Ends a request from outside its route, and closes its open steps.
    pub(crate) fn withdraw(&mut self, id: Id, event: AuditEvent) -> Decided<()> {
        let was = self.request(id)?.1.state;
        let next = State::after(&event).expect("a request is withdrawn by an event that ends it");
        if !was.can_become(next) {
            let (was, next) = (was.name(), next.name());
            return Err(Code::IllegalTransition.because(format!("a request that is {was} cannot be {next}")).into());
        }
        if was == State::Pending {
            Run::new(self).cancel_from_outside(id, None)?;
        }
        self.audit(id.root, Some(id.n), event);
        Ok(())
    }

    pub(crate) fn assign(&mut self, task: Id, mut changed: Task, assignee: Option<Name>) {
        changed.assignee = assignee;
        self.emit(task.root, Event::WaitChanged { n: task.n, kind: WaitKind::Task(Box::new(changed)) });
    }

    /// Brings an open step's candidates, claim and block up to date with the directory.
    pub(crate) fn reassess(&mut self, id: Id) -> Decided<()> {
        let Some((request, step)) = self.document(id.root)?.and_then(|document| document.step(id.n)) else {
            return Ok(());
        };
        let Some(task) = self.root(id.root).runtime.waits.get(&id.n).and_then(|wait| wait.task()) else {
            return Ok(());
        };
        let (request, key, task) = (id.root.with(request.n), &step.key, task.clone());
        let panel = Panel::convene(self, request, key)?;
        let holder = panel.holder(task.assignee.as_ref()).cloned();
        let mut events = Vec::new();
        if let Some(lapsed) = task.assignee.clone().filter(|_| holder.is_none()) {
            events.push(AuditEvent::TaskReleased { task: id, step: key.clone(), holder: lapsed });
        }
        if panel.candidates != step.candidates {
            let candidates = panel.candidates.clone();
            events.push(AuditEvent::CandidatesChanged { task: id, step: key.clone(), candidates });
        }
        let task_changed = !events.is_empty();
        match panel.block {
            same if same == step.block => {}
            Some(block) => events.push(AuditEvent::RequestBlocked { task: id, step: key.clone(), block }),
            None => events.push(AuditEvent::RequestUnblocked { task: id, step: key.clone() }),
        }
        if task_changed {
            self.assign(id, Task { candidates: panel.candidates, ..task }, holder);
        }
        for event in events {
            self.audit(id.root, Some(request.n), event);
        }
        Ok(())
    }
}
