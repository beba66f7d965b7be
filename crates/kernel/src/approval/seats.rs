//! Keeps what follows from a request's open seats in step with them: candidates, claims and blocks.

use super::Panel;
use crate::audit::AuditEvent;
use crate::{Decided, Id, Tx};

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
            Some(block) => events.push(AuditEvent::RequestBlocked { task: Some(task), step: Some(step()), block }),
            None => events.push(AuditEvent::RequestUnblocked { task: Some(task), step: Some(step()) }),
        }
        events.into_iter().for_each(|event| self.note(id, event));
        Ok(())
    }
}
