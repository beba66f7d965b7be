//! Finds the events in a change: those of instances, tasks and incidents.

use std::cell::OnceCell;

use paraf_expr::{Candidate, Name};

use super::{Event, Kind};
use crate::process::{self, Ending, Instance, Runtime, Task, Wait, WaitKind};
use crate::{Change, Root, RootChange};

/// How many candidates an event names at most.
const CANDIDATES: usize = 100;

/// Each root's events come in order.
pub fn for_each_event(change: &Change, trace: Option<&str>, out: &mut dyn FnMut(&Event)) {
    let (trace, empty) = (trace.map(Name::from), Root::default());
    for root in &change.roots {
        let state = root.after.as_deref().or(root.before.root.as_deref()).unwrap_or(&empty);
        let common = Event {
            root: root.id,
            version: root.before.version + 1,
            at: change.at,
            tenant: root.tenant.clone(),
            actor: root.actor.clone(),
            trace: trace.clone(),
            governed: state.audit.is_some(),
            ..Event::default()
        };
        let mut teller = Teller { change: root, state, common, out, origins: OnceCell::new() };
        root.audited.iter().for_each(|audited| teller.audited(audited));
        (0..root.events.len()).for_each(|place| teller.journaled(place));
        teller.changed_tasks();
        if root.after.is_none() {
            teller.deleted_instances();
        }
    }
}

pub(super) struct Teller<'a> {
    pub change: &'a RootChange,
    /// After the command or, where the root is erased, before it.
    pub state: &'a Root,
    pub common: Event,
    out: &'a mut dyn FnMut(&Event),
    /// The number of each instance, token and wait that the command made, with the place of that event. It is sorted.
    origins: OnceCell<Vec<(u32, usize)>>,
}

impl<'a> Teller<'a> {
    pub fn tell(&mut self, kind: Kind, mut event: Event) {
        event.kind = kind;
        event.candidates.truncate(CANDIDATES);
        (self.out)(&event);
        self.common.index += 1;
    }

    fn journaled(&mut self, place: usize) {
        match &self.change.events[place] {
            process::Event::InstanceStarted { n, instance } => {
                self.tell(Kind::ProcessStarted, self.of_instance(Some((*n, instance))));
            }
            process::Event::InstanceEnded { n, ending } => {
                let outcome = match ending {
                    Ending::Completed => "completed",
                    Ending::Interrupted => "interrupted",
                    Ending::Canceled { .. } => "cancelled",
                };
                let event = self.of_instance(self.instance_around(*n, place));
                self.tell(Kind::ProcessEnded, Event { outcome: Some(outcome.into()), ..event });
            }
            process::Event::WaitOpened { n, wait } => match &wait.kind {
                WaitKind::Task(opened) => {
                    // A listener may have assigned it since.
                    let task = self.state.runtime.waits.get(n).and_then(Wait::task).unwrap_or(opened);
                    let event = self.of_task(*n, wait, task, place);
                    self.tell(Kind::TaskCreated, Event { candidates: task.candidates.clone(), ..event });
                }
                WaitKind::Incident(_) => self.tell(Kind::IncidentRaised, self.of_incident(*n, wait, place)),
                _ => {}
            },
            process::Event::WaitClosed { n, canceled } => {
                let Some(wait) = self.closed_wait(*n, place) else { return };
                match &wait.kind {
                    WaitKind::Task(task) if task.governed && self.has_completed(*n) => {}
                    WaitKind::Task(task) => {
                        let kind = if *canceled || task.governed { Kind::TaskCancelled } else { Kind::TaskCompleted };
                        self.tell(kind, self.of_task(*n, wait, task, place));
                    }
                    WaitKind::Incident(_) => self.tell(Kind::IncidentResolved, self.of_incident(*n, wait, place)),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// By how they differ, so that a task which changes twice in a command is told of once.
    fn changed_tasks(&mut self) {
        let Some(before) = self.before() else { return };
        let changed = self.change.events.iter().filter_map(|event| match event {
            process::Event::WaitChanged { n, kind: WaitKind::Task(_) } => Some(*n),
            _ => None,
        });
        for n in changed.collect::<std::collections::BTreeSet<_>>() {
            let Some(wait) = self.state.runtime.waits.get(&n) else { continue };
            let Some((old, new)) = before.waits.get(&n).and_then(Wait::task).zip(wait.task()) else { continue };
            if old.assignee != new.assignee {
                self.tell(Kind::TaskAssigned, self.of_task(n, wait, new, 0));
            }
            let candidates: Vec<Candidate> =
                new.candidates.iter().filter(|candidate| !old.candidates.contains(candidate)).cloned().collect();
            if !candidates.is_empty() {
                let outcome = self.has_escalated().then(|| "escalated".into());
                self.tell(Kind::TaskOffered, Event { candidates, outcome, ..self.of_task(n, wait, new, 0) });
            }
        }
    }

    /// Erasing a root records no ending.
    fn deleted_instances(&mut self) {
        let events = &self.change.events;
        for (&n, instance) in &self.state.runtime.instances {
            if !events
                .iter()
                .any(|event| matches!(event, process::Event::InstanceEnded { n: ended, .. } if *ended == n))
            {
                let event = self.of_instance(Some((n, instance)));
                self.tell(Kind::ProcessEnded, Event { outcome: Some("deleted".into()), ..event });
            }
        }
    }

    fn of_instance(&self, found: Option<(u32, &Instance)>) -> Event {
        Event {
            instance: found.map(|(n, _)| n),
            definition: found.map(|(_, instance)| instance.definition),
            business_key: found.and_then(|(_, instance)| instance.business_key.clone()),
            ..self.common.clone()
        }
    }

    fn of_wait(&self, wait: &Wait, place: usize) -> Event {
        let event = self.of_instance(wait.token.and_then(|token| self.instance_around(token, place)));
        Event { element: Some(wait.node.clone()).filter(|node| !node.is_empty()), ..event }
    }

    fn of_task(&self, n: u32, wait: &Wait, task: &Task, place: usize) -> Event {
        let event = if task.governed { self.of_governed_task(n) } else { self.of_wait(wait, place) };
        Event { task: Some(n), assignee: task.assignee.clone(), ..event }
    }

    fn of_incident(&self, n: u32, wait: &Wait, place: usize) -> Event {
        let outcome = wait.incident().map(|incident| incident.kind.clone());
        Event { incident: Some(n), outcome, ..self.of_wait(wait, place) }
    }

    fn before(&self) -> Option<&'a Runtime> {
        self.change.before.root.as_deref().map(|root| &root.runtime)
    }

    fn closed_wait(&self, n: u32, place: usize) -> Option<&'a Wait> {
        self.before().and_then(|before| before.waits.get(&n)).or_else(|| match self.origin(n, place)? {
            process::Event::WaitOpened { wait, .. } => Some(wait),
            _ => None,
        })
    }

    fn instance_around(&self, mut scope: u32, place: usize) -> Option<(u32, &'a Instance)> {
        let known = |scope| self.state.runtime.instance_of(scope).or_else(|| self.before()?.instance_of(scope));
        if let Some(found) = known(scope) {
            return Some(found);
        }
        loop {
            match self.origin(scope, place) {
                Some(process::Event::InstanceStarted { instance, .. }) => return Some((scope, instance)),
                Some(process::Event::TokenPlaced { token, .. }) => scope = token.scope,
                _ => return known(scope),
            }
        }
    }

    /// What begins and ends in one command is in neither state, and is found among the events before `place`.
    fn origin(&self, n: u32, place: usize) -> Option<&'a process::Event> {
        use process::Event::{InstanceStarted, TokenPlaced, WaitOpened};
        let origins = self.origins.get_or_init(|| {
            let made = self.change.events.iter().enumerate().filter_map(|(place, event)| match event {
                InstanceStarted { n, .. } | TokenPlaced { n, .. } | WaitOpened { n, .. } => Some((*n, place)),
                _ => None,
            });
            let mut origins: Vec<_> = made.collect();
            origins.sort_unstable();
            origins
        });
        let latest = origins[..origins.partition_point(|&origin| origin < (n, place))].last();
        latest.filter(|&&(made, _)| made == n).map(|&(_, place)| &self.change.events[place])
    }
}
