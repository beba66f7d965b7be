//! What has happened in a root, read from its journal.

mod waits;

use std::collections::{BTreeMap, BTreeSet};

use paraf_expr::{Name, Time};

pub use waits::{WaitRecord, WaitState};

use super::{DecisionRecord, Event, JournalEntry, Phase, Runtime, Stored, WaitKind};
use crate::RootId;
use crate::catalog::HistoryLevel;

/// Records are keyed by their numbers, which is the order in which they began.
#[derive(Debug, Default)]
pub struct History {
    pub instances: BTreeMap<u32, InstanceRecord>,
    pub waits: BTreeMap<u32, WaitRecord>,
    pub activities: BTreeMap<u32, ActivityRecord>,
    pub variables: BTreeMap<u32, VariableRecord>,
    pub decisions: BTreeMap<u32, DecisionRecord>,
    /// What the journal says is running now.
    pub runtime: Runtime,
    /// Everybody whose command has changed the root.
    pub actors: BTreeSet<Name>,
    /// Of the last event.
    mark: Option<Mark>,
    /// The incidents that this command has closed.
    just_resolved: Vec<u32>,
}

/// Where in the journal something happened.
#[derive(Clone, Debug)]
pub struct Mark {
    /// The number of the event, and that of its command.
    pub event: u32,
    pub command: u32,
    pub at: Time,
    pub actor: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct InstanceRecord {
    pub definition: RootId,
    pub level: HistoryLevel,
    /// The event with which its first activity began.
    pub entered: Option<u32>,
    pub ended: Option<Mark>,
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
    /// Each value that it was given, the last one too.
    pub updates: Vec<(Mark, Stored)>,
}

impl History {
    pub fn replay_entry(&mut self, entry: &JournalEntry) {
        self.replay_command(&entry.events, entry.at, entry.actor.clone());
    }

    pub fn replay(&mut self, events: &[Event], at: Time) {
        self.replay_command(events, at, None);
    }

    fn replay_command(&mut self, events: &[Event], at: Time, actor: Option<Name>) {
        let (event, command) = self.mark.take().map_or((0, 0), |last| (last.event, last.command + 1));
        self.actors.extend(actor.clone());
        let mut mark = Mark { event, command, at, actor };
        self.just_resolved.clear();
        for event in events {
            mark.event += 1;
            self.note(event, &mark);
            self.note_wait(event, &mark);
            self.runtime.apply(event);
        }
        self.mark = Some(mark);
    }

    /// Whether an instance shows what belongs to that level.
    pub fn shows(&self, instance: u32, level: HistoryLevel) -> bool {
        self.instances.get(&instance).is_some_and(|record| record.level >= level)
    }

    fn note(&mut self, event: &Event, mark: &Mark) -> Option<()> {
        let at = mark.at;
        match event {
            Event::TokenPlaced { n, token } if token.phase == Phase::Active => {
                let (instance, running) = self.runtime.instance_of(token.scope)?;
                self.instances.get_mut(&instance)?.entered.get_or_insert(mark.event);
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
            Event::InstanceStarted { n, instance } => {
                let (definition, level) = (instance.definition, instance.history);
                self.instances.insert(*n, InstanceRecord { definition, level, entered: None, ended: None });
                self.activities.get_mut(&instance.caller?)?.called = Some(*n);
            }
            Event::InstanceEnded { n, .. } => self.instances.get_mut(n)?.ended = Some(mark.clone()),
            Event::InstanceMigrated { n, definition, .. } => {
                self.instances.get_mut(n)?.definition = *definition;
                let running = self.activities.values_mut().filter(|it| it.instance == *n && it.ended.is_none());
                running.for_each(|record| record.definition = *definition);
            }
            Event::WaitOpened { n, wait } => self.note_task(*n, wait.token?, &wait.kind)?,
            Event::WaitChanged { n, kind } => {
                let wait = self.runtime.waits.get(n).filter(|wait| !self.runtime.is_leftover(wait))?;
                self.note_task(*n, wait.token?, kind)?
            }
            Event::VariableSet { n, scope, name, value } => {
                let (instance, _) = self.runtime.instance_of(*scope)?;
                let (created, mut updates) =
                    self.variables.remove(n).map_or((at, Vec::new()), |it| (it.created, it.updates));
                updates.push((mark.clone(), value.clone()));
                let (name, value, owner) = (name.clone(), value.clone(), self.runtime.owner(*scope));
                let (scope, task) = (owner.unwrap_or(*scope), owner.map(|_| *scope));
                self.variables.insert(
                    *n,
                    VariableRecord { instance, scope, task, name, value, created, removed: false, updates },
                );
            }
            Event::VariableRemoved { scope, name } => {
                let variable = self.runtime.variables.get(&(*scope, name.clone()))?;
                self.variables.get_mut(&variable.n)?.removed = true;
            }
            Event::VariableForgotten { n } => drop(self.variables.remove(n)),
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
