//! Keeps what follows from a request's open seats in step with them: candidates, claims, blocks, cases, and the waits
//! that become rows.

use paraf_model::NodeKind;

use super::{Panel, Request, Seat, Step};
use crate::audit::AuditEvent;
use crate::process::{Event, Job, Task, WaitKind, Work};
use crate::{Decided, Id, RootId, Tx};

impl Tx<'_> {
    /// Brings an open seat's candidates, electorate, claim and block up to date with the directory.
    pub(crate) fn refresh(&mut self, task: Id) -> Decided<()> {
        let (request, opened, seat) = self.seat(task)?;
        let (id, step) = (task.root.with(request.n), || opened.key.clone());
        let panel = Panel::convene(self, id, opened, seat)?;
        let mut events = Vec::new();
        if panel.candidates != seat.candidates {
            events.push(AuditEvent::CandidatesChanged { task, step: step(), candidates: panel.candidates.clone() });
        }
        if panel.electorate != seat.electorate {
            events.push(AuditEvent::QuorumConvened { task, step: step(), electorate: panel.electorate.clone() });
        }
        if let Some(holder) = seat.claimed_by.clone().filter(|_| panel.holder().is_none()) {
            events.push(AuditEvent::TaskReleased { task, step: step(), holder });
            events.extend(panel.direct_holder().map(|holder| AuditEvent::TaskClaimed { task, step: step(), holder }));
        }
        match panel.block() {
            same if same == seat.block => {}
            Some(block) => events.push(AuditEvent::RequestBlocked { task, step: step(), block }),
            None => events.push(AuditEvent::RequestUnblocked { task, step: step() }),
        }
        events.into_iter().for_each(|event| self.note(id, event));
        Ok(())
    }

    /// A case is open for as long as its cause lasts.
    pub(super) fn keep_cases(&mut self, id: Id) -> Decided<()> {
        let request = self.request(id)?.1;
        let blocks =
            request.open_seats().filter_map(|(step, seat)| Some((step.key.clone(), seat.block.as_ref()?.code)));
        let mut causes: Vec<_> = blocks.collect();
        let mut events = Vec::new();
        for known in &request.cases {
            let lasts = causes.extract_if(.., |(step, kind)| *step == known.step && *kind == known.kind).count() > 0;
            match (id.root.with(known.n), lasts, known.resolved_at) {
                (case, true, Some(_)) => events.push(AuditEvent::CaseReopened { case }),
                (case, false, None) => events.push(AuditEvent::CaseResolved { case }),
                _ => {}
            }
        }
        while let Some((step, kind)) = causes.pop() {
            causes.retain(|cause| *cause != (step.clone(), kind));
            events.push(AuditEvent::CaseOpened { case: id.root.with(self.next_number(id.root)), kind, step });
        }
        events.into_iter().for_each(|event| self.note(id, event));
        Ok(())
    }

    /// A document waits for a task at each open seat, and for one job, which is due at its next deadline.
    pub(super) fn keep_waits(&mut self, root: RootId) -> Decided<()> {
        let Some(request) = self.document(root)?.map(|document| document.latest()) else { return Ok(()) };
        let (waits, deadline) = (&self.root(root).runtime.waits, self.next_deadline(root, request)?);
        let mut events = Vec::new();
        for (&n, wait) in waits {
            let stays = match wait.job() {
                Some(job) => Some(job.due) == deadline,
                None => request.open_seats().any(|(_, seat)| seat.task == n),
            };
            events.extend((!stays).then_some(Event::WaitClosed { n, canceled: false }));
        }
        for (step, seat) in request.open_seats() {
            let (n, kind) = (seat.task, WaitKind::Task(Box::new(self.task_of(root, request, step, seat)?)));
            match waits.get(&n) {
                Some(wait) if wait.kind == kind => {}
                Some(_) => events.push(Event::WaitChanged { n, kind }),
                None => {
                    let wait =
                        crate::process::Wait { token: None, node: step.key.clone(), created: step.opened_at, kind };
                    events.push(Event::WaitOpened { n, wait });
                }
            }
        }
        let unset = deadline.filter(|&due| waits.values().filter_map(|wait| wait.job()).all(|job| job.due != due));
        events.into_iter().for_each(|event| self.emit(root, event));
        if let Some(due) = unset {
            self.open_wait(root, None, "deadline".into(), Job::waiting(Work::Deadline, 0, due));
        }
        Ok(())
    }

    fn task_of(&self, root: RootId, request: &Request, step: &Step, seat: &Seat) -> Decided<Task> {
        let node = self.definition(request.submission.definition)?.node(&step.key)?;
        let description = if let NodeKind::UserTask(task) = &node.kind { task.description.as_ref() } else { None };
        Ok(Task {
            name: node.name.clone(),
            description: description.map(|text| text.source().into()),
            assignee: seat.claimed_by.clone(),
            candidates: seat.candidates.clone(),
            priority: request.submission.priority.rank(),
            due: self.watch(root, request, step)?.due(),
            follow_up: None,
            // It tells a program what is asked of it, as a form's key does for a person.
            form_key: node.policy().and_then(|policy| Some(policy.service.as_ref()?.topic.clone())),
            governed: true,
        })
    }
}
