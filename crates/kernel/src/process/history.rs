//! Activity and variable history, read from a root's journal.

use std::collections::BTreeMap;

use paraf_expr::{Name, Time};

use super::{DecisionRecord, Event, JournalEntry, Phase, Runtime, Stored, WaitKind};
use crate::RootId;

/// Records are keyed by their numbers, which is the order in which they began.
#[derive(Debug, Default)]
pub struct History {
    pub activities: BTreeMap<u32, ActivityRecord>,
    pub variables: BTreeMap<u32, VariableRecord>,
    pub decisions: BTreeMap<u32, DecisionRecord>,
    /// What the journal says is running now.
    pub runtime: Runtime,
}

#[derive(Clone, Debug)]
pub struct ActivityRecord {
    pub instance: u32,
    pub definition: RootId,
    pub scope: u32,
    pub node: Name,
    pub started: Time,
    pub ended: Option<Time>,
    pub canceled: bool,
    /// The instance that it called.
    pub called: Option<u32>,
    pub task: Option<u32>,
    pub assignee: Option<Name>,
}

/// A variable with the last value that it had.
#[derive(Clone, Debug)]
pub struct VariableRecord {
    pub instance: u32,
    pub scope: u32,
    /// The task that it is local to, whose token is then its scope.
    pub task: Option<u32>,
    pub name: Name,
    pub value: Stored,
    pub created: Time,
    pub removed: bool,
}

impl History {
    pub fn replay_entry(&mut self, entry: &JournalEntry) {
        self.replay(&entry.events, entry.at);
    }

    pub fn replay(&mut self, events: &[Event], at: Time) {
        for event in events {
            self.note(event, at);
            self.runtime.apply(event);
        }
    }

    fn note(&mut self, event: &Event, at: Time) -> Option<()> {
        match event {
            Event::TokenPlaced { n, token } if token.phase == Phase::Active => {
                let (instance, running) = self.runtime.instance_of(token.scope)?;
                let record = ActivityRecord {
                    instance,
                    definition: running.definition,
                    scope: self
                        .runtime
                        .scopes(token.scope)
                        .find(|n| self.activities.contains_key(n))
                        .unwrap_or(instance),
                    node: token.node.clone(),
                    started: at,
                    ended: None,
                    canceled: false,
                    called: None,
                    task: None,
                    assignee: None,
                };
                self.activities.insert(*n, record);
            }
            Event::TokenRemoved { n, canceled } => {
                let record = self.activities.get_mut(n).filter(|record| record.ended.is_none())?;
                (record.ended, record.canceled) = (Some(at), *canceled);
            }
            Event::TokenMoved { n, token } => {
                let (instance, running) = self.runtime.instance_of(token.scope)?;
                let scope = self.runtime.scopes(token.scope).find(|n| self.activities.contains_key(n));
                let record = self.activities.get_mut(n).filter(|record| record.ended.is_none())?;
                (record.definition, record.node) = (running.definition, token.node.clone());
                record.scope = scope.unwrap_or(instance);
            }
            Event::PhaseChanged { n, .. } => {
                self.activities.get_mut(n)?.ended.get_or_insert(at);
            }
            Event::InstanceStarted { n, instance } => self.activities.get_mut(&instance.caller?)?.called = Some(*n),
            Event::WaitOpened { n, wait } => self.note_task(*n, wait.token?, &wait.kind)?,
            Event::WaitChanged { n, kind } => {
                let wait = self.runtime.waits.get(n).filter(|wait| !self.runtime.is_leftover(wait))?;
                self.note_task(*n, wait.token?, kind)?
            }
            Event::VariableSet { n, scope, name, value } => {
                let (instance, _) = self.runtime.instance_of(*scope)?;
                let created = self.variables.get(n).map_or(at, |earlier| earlier.created);
                let (name, value, owner) = (name.clone(), value.clone(), self.runtime.owner(*scope));
                let (scope, task) = (owner.unwrap_or(*scope), owner.map(|_| *scope));
                self.variables
                    .insert(*n, VariableRecord { instance, scope, task, name, value, created, removed: false });
            }
            Event::VariableRemoved { scope, name } => {
                let variable = self.runtime.variables.get(&(*scope, name.clone()))?;
                self.variables.get_mut(&variable.n)?.removed = true;
            }
            Event::VariableGiven { .. } => {}
            Event::DecisionEvaluated { n, evaluation } => drop(self.decisions.insert(*n, (**evaluation).clone())),
            _ => {}
        }
        Some(())
    }

    fn note_task(&mut self, n: u32, token: u32, kind: &WaitKind) -> Option<()> {
        if let WaitKind::Task(task) = kind {
            let record = self.activities.get_mut(&token)?;
            (record.task, record.assignee) = (Some(n), task.assignee.clone());
        }
        Some(())
    }
}
