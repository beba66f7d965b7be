//! Events that are caught: on their own, by a receive task, or on an activity's boundary.

use paraf_expr::Value;
use paraf_model::timer::Schedule;
use paraf_model::{Node, NodeKind, Trigger};

use crate::Decided;
use crate::process::{Run, WaitKind, Work};

impl<'a> Run<'_, 'a> {
    pub(in crate::process) fn set_initiator(&mut self, start: &Node) -> Decided<()> {
        let NodeKind::Start { initiator: Some(name), .. } = &start.kind else { return Ok(()) };
        self.set(self.instance, name, self.tx.access.person().cloned().map_or(Value::Null, Value::String))
    }

    pub(in crate::process) fn arm_boundaries(&mut self, token: u32, activity: &'a Node) -> Decided<()> {
        let graph = self.graph();
        activity.boundaries.iter().map(|&boundary| &graph[boundary]).try_for_each(|boundary| match &boundary.kind {
            NodeKind::Boundary { trigger, .. } => self.arm(token, boundary, trigger),
            _ => Ok(()),
        })
    }

    pub(super) fn arm(&mut self, token: u32, event: &'a Node, trigger: &Trigger) -> Decided<()> {
        match trigger {
            Trigger::Message(name) => {
                let name = self.name(token, event, "the message's name", name)?;
                self.open(token, event, WaitKind::Message(name));
                Ok(())
            }
            Trigger::Timer(kind, expression) => {
                let text = crate::process::jobs::timer_text(self.evaluate(token, event, expression)?);
                let schedule = Schedule::start(*kind, &text, self.tx.now, self.tx.zone);
                self.schedule(token, event, Work::Timer(schedule.map_err(|error| self.fault(event, error))?))
            }
        }
    }

    /// What a message or timer wait was waiting for has happened.
    pub fn fire(&mut self, n: u32, token: u32) -> Decided<()> {
        let wait = &self.runtime().waits[&n];
        let event = self.node(&wait.node)?;
        let scope = self.runtime().tokens[&token].scope;
        let NodeKind::Boundary { interrupting, .. } = event.kind else {
            self.fulfil(n);
            return self.leave(token);
        };
        if interrupting {
            self.fulfil(n);
            self.remove(token, true);
        } else if wait.job().is_some() {
            // A message subscription stays as it is, and a timer is replaced by its next occurrence.
            crate::process::jobs::repeat(self.tx, self.root.with(n));
        }
        self.arrive(scope, event);
        Ok(())
    }
}
