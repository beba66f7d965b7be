//! The lives of tasks, jobs, external tasks and incidents.

use std::collections::BTreeSet;

use paraf_expr::Name;

use super::{History, Mark};
use crate::Id;
use crate::process::{Event, Task, WaitKind};

#[derive(Clone, Debug)]
pub struct WaitRecord {
    /// None for a task of no process.
    pub instance: Option<u32>,
    pub token: Option<u32>,
    pub node: Name,
    /// As it was opened, and after each change.
    pub states: Vec<WaitState>,
    pub ended: Option<Mark>,
    pub canceled: bool,
    /// Who reported on an external task, and in which command.
    pub workers: Vec<(u32, Name)>,
}

#[derive(Clone, Debug)]
pub struct WaitState {
    pub mark: Mark,
    pub kind: WaitKind,
}

impl WaitRecord {
    pub fn began(&self) -> &Mark {
        &self.states[0].mark
    }

    pub fn last(&self) -> &WaitKind {
        &self.states[self.states.len() - 1].kind
    }

    /// Its states, if it is a plain task. An approval task is only for its policy to show.
    pub fn tasks(&self) -> impl Iterator<Item = (&Mark, &Task)> {
        self.states.iter().filter_map(|state| match &state.kind {
            WaitKind::Task(task) if !task.governed => Some((&state.mark, &**task)),
            _ => None,
        })
    }
}

impl History {
    /// Those that its governed tasks have made.
    pub fn requests(&self) -> BTreeSet<Id> {
        let request = |state: &WaitState| if let WaitKind::Approval(it) = &state.kind { it.request() } else { None };
        self.waits.values().flat_map(|wait| &wait.states).filter_map(request).collect()
    }

    pub(super) fn note_wait(&mut self, event: &Event, mark: &Mark) -> Option<()> {
        let state = |kind: &WaitKind| WaitState { mark: mark.clone(), kind: kind.clone() };
        match event {
            Event::WaitOpened { n, wait } => {
                let record = WaitRecord {
                    instance: wait.token.and_then(|token| self.runtime.instance_of(token)).map(|(n, _)| n),
                    token: wait.token,
                    node: wait.node.clone(),
                    states: vec![state(&wait.kind)],
                    ended: None,
                    canceled: false,
                    workers: Vec::new(),
                };
                self.waits.insert(*n, record);
            }
            Event::WaitChanged { n, kind } => self.waits.get_mut(n)?.states.push(state(kind)),
            Event::WaitRebound { n, token, node } => {
                let record = self.waits.get_mut(n)?;
                (record.token, record.node) = (Some(*token), node.clone());
            }
            Event::WorkReported { n, worker } => self.waits.get_mut(n)?.workers.push((mark.command, worker.clone())),
            Event::WaitClosed { n, canceled } => {
                let record = self.waits.get_mut(n)?;
                (record.ended, record.canceled) = (Some(mark.clone()), *canceled);
                if matches!(record.last(), WaitKind::Incident(_)) {
                    self.just_resolved.push(*n);
                } else if *canceled {
                    self.cancel_incidents(|it| matches!(it.last(), WaitKind::Incident(it) if it.cause == *n));
                }
            }
            Event::TokenRemoved { n, canceled: true } => self.cancel_incidents(|it| it.token == Some(*n)),
            _ => {}
        }
        Some(())
    }

    /// An incident closes before its cause does, so only the later event tells whether it was solved or swept away.
    fn cancel_incidents(&mut self, is_swept: impl Fn(&WaitRecord) -> bool) {
        for n in &self.just_resolved {
            self.waits.entry(*n).and_modify(|record| record.canceled |= is_swept(record));
        }
    }
}
