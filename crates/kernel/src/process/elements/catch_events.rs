//! Waiting for events: on their own, in a receive task, behind a gateway, on a boundary or for an event subprocess.

use paraf_model::{Node, NodeIx, NodeKind, Trigger};

use crate::process::{At, Ending, Run, Variables, WaitKind, Work, jobs};
use crate::{Code, Decided, Id};

impl<'a> Run<'_, 'a> {
    pub(in crate::process) fn arm_all(&mut self, owner: At<'a>, events: &[NodeIx]) -> Decided<()> {
        events.iter().try_for_each(|&event| self.arm(owner.to(&owner.graph()[event])))
    }

    /// Errors, escalations and cancellations need no wait: their throwers look for them in the graph.
    pub(in crate::process) fn arm(&mut self, event: At<'a>) -> Decided<()> {
        let kind = match event.node.trigger() {
            Some(Trigger::Message(name)) => WaitKind::Message(self.name(event, "the message's name", name)?),
            Some(Trigger::Signal(name)) => WaitKind::Signal(self.name(event, "the signal's name", name)?),
            Some(Trigger::Conditional(_)) => WaitKind::Condition,
            Some(Trigger::Timer(kind, expression)) => {
                let schedule = self.timer(event, *kind, expression)?;
                return self.schedule(event, Work::Timer(schedule));
            }
            _ => return Ok(()),
        };
        self.open(event, kind);
        Ok(())
    }

    /// The token or instance that a wait belongs to, and the event that it is for. None once it has closed.
    pub fn waiting(&self, id: Id) -> Decided<Option<(At<'a>, &'a Node)>> {
        let wait = self.runtime(id.root).waits.get(&id.n);
        let Some((wait, token)) = wait.and_then(|wait| Some((wait, wait.token?))) else { return Ok(None) };
        let owner = self.at(id.root.with(token))?;
        Ok(Some((owner, owner.definition.node(&wait.node)?)))
    }

    /// What a wait was waiting for has happened.
    pub fn fire(&mut self, wait: Id) -> Decided<()> {
        let Some((owner, event)) = self.waiting(wait)? else { return Ok(()) };
        if interrupts(event) {
            self.fulfil(wait);
        } else if self.runtime(wait.root).waits[&wait.n].job().is_some() {
            // A subscription stays as it is, and a timer is replaced by its next occurrence.
            jobs::repeat(self.tx, wait);
        }
        if event.id == owner.node.id { self.leave(owner) } else { self.catch(owner, event) }
    }

    /// Makes variables local to the scope that a wait's event will run in.
    pub fn set_in_triggered_scope(&mut self, owner: At<'a>, event: &'a Node, variables: &Variables) -> Decided<()> {
        match (&event.kind, event.parent.map(|parent| &owner.graph()[parent])) {
            _ if variables.is_empty() => Ok(()),
            (NodeKind::Start { .. }, Some(subprocess)) if subprocess.async_before => {
                let message =
                    format!("'{}' starts asynchronously, so a message cannot set its variables", subprocess.id);
                Err(Code::InvalidRequest.because(message).into())
            }
            (NodeKind::Start { .. }, Some(subprocess)) => {
                variables.iter().try_for_each(|(name, value)| self.note_author(owner, name, value))?;
                self.payload = Some((subprocess.id.clone(), variables.clone()));
                Ok(())
            }
            _ if event.id == owner.node.id => self.set_all_local(owner, variables),
            _ => {
                variables.iter().try_for_each(|(name, value)| self.note_author(owner, name, value))?;
                let outside = self.outside(owner);
                variables.iter().try_for_each(|(name, value)| self.set_in(outside, name, value.clone()))
            }
        }
    }

    pub(in crate::process) fn take_payload(&mut self, at: At<'a>) -> Decided<()> {
        let Some((_, variables)) = self.payload.take_if(|(subprocess, _)| *subprocess == at.node.id) else {
            return Ok(());
        };
        variables.into_iter().try_for_each(|(name, value)| self.set_in(at, &name, value))
    }

    /// Starts what follows an event that was caught for `owner`.
    pub(super) fn catch(&mut self, owner: At<'a>, event: &'a Node) -> Decided<()> {
        match (&event.kind, event.parent) {
            (NodeKind::Start { interrupting, .. }, Some(subprocess)) => {
                if *interrupting {
                    self.interrupt(owner.id)?;
                }
                self.begin(owner.to(&owner.graph()[subprocess]));
            }
            _ => {
                let outside = self.outside(owner);
                if interrupts(event) {
                    self.cancel(owner.id, &Ending::Interrupted)?;
                }
                self.begin(outside.to(event));
            }
        }
        Ok(())
    }
}

fn interrupts(event: &Node) -> bool {
    !matches!(event.kind, NodeKind::Boundary { interrupting: false, .. } | NodeKind::Start { interrupting: false, .. })
}
