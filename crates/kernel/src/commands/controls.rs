//! Suspending instances and definitions, and the other settings on a definition.

use std::collections::BTreeMap;
use std::sync::Arc;

use paraf_expr::Name;
use serde::{Deserialize, Serialize};

use super::DefinitionRef;
use crate::access::{Permission, Right};
use crate::catalog::{Controls, Definition, Entry, Family, JobControl, TimeToLive};
use crate::operation_log::PropertyChange;
use crate::process::{Event, Job, WaitKind};
use crate::{Command, Decided, Error, Id, RootId, Tx};

/// Its called instances are not suspended with it.
#[derive(Clone, Debug, Serialize)]
pub struct SuspendInstance {
    pub instance: Id,
    pub suspended: bool,
}

/// It holds for what starts or is made from now on.
#[derive(Clone, Debug, Serialize)]
pub struct ControlDefinition {
    pub definition: RootId,
    pub change: Control,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Control {
    Suspend(bool),
    /// None keeps history for ever.
    HistoryDays(Option<u32>),
    /// `kind` is a job's, or [`ExternalTask::KIND`](crate::process::ExternalTask::KIND).
    SuspendJobs {
        node: Name,
        kind: Name,
        suspended: bool,
    },
    /// None gives the model its say again.
    JobPriority {
        node: Name,
        kind: Name,
        priority: Option<i64>,
    },
}

pub struct ReadControls(pub Vec<Arc<Definition>>);

impl Command for ReadControls {
    type Reply = BTreeMap<RootId, Controls>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Self::Reply> {
        tx.access.require_system()?;
        let set = self.0.iter().filter_map(|definition| tx.controls(definition).transpose());
        set.map(|controls| controls.map(|controls| (controls.definition, controls.clone()))).collect()
    }
}

pub(super) fn suspension(suspended: bool) -> Vec<PropertyChange> {
    vec![PropertyChange::to("suspensionState", if suspended { "suspended" } else { "active" })]
}

impl Command for SuspendInstance {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let Self { instance, suspended } = *self;
        tx.require_on(Right::Operate, instance)?;
        let runtime = tx.reach(instance)?.map(|root| &root.runtime).filter(|it| it.instances.contains_key(&instance.n));
        if runtime.ok_or_else(|| Error::not_found("running instance", instance))?.suspended.contains(&instance.n)
            != suspended
        {
            tx.open_shelves_of(instance)?;
            tx.log("ProcessInstance", if suspended { "Suspend" } else { "Activate" }, instance, suspension(suspended))?;
            tx.emit(instance.root, Event::InstanceSuspended { n: instance.n, suspended });
        }
        Ok(())
    }
}

impl<'a> Tx<'a> {
    pub(super) fn controllable(&self, id: RootId, change: &Control) -> Decided<&'a Definition> {
        self.access.bounds(Right::Operate)?;
        let family = self.definition(id)?.info.family;
        let is_decision = family == Family::Decision && matches!(change, Control::HistoryDays(_));
        let definition = self.deployed(if is_decision { family } else { Family::Process }, &DefinitionRef::Id(id))?;
        match change {
            // It erases history, which operating does not.
            Control::HistoryDays(_) => self.access.require(Permission::Administer)?,
            _ => self.access.require_on(Right::Operate, &definition.info.key)?,
        }
        Ok(self.access.require_own(&definition.info.tenant).map(|()| definition)?)
    }
}

impl Command for ControlDefinition {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (id, definition) = (self.definition, tx.controllable(self.definition, &self.change)?);
        let before = tx.controls(definition)?.cloned().unwrap_or(Controls { definition: id, ..Controls::default() });
        let mut controls = before.clone();
        let (entity, kind, changes) = match self.change.clone() {
            Control::Suspend(suspended) => {
                controls.suspended = suspended;
                suspend_start_timers(tx, id, suspended)?;
                (
                    "ProcessDefinition",
                    if suspended { "SuspendProcessDefinition" } else { "ActivateProcessDefinition" },
                    suspension(suspended),
                )
            }
            Control::HistoryDays(days) => {
                controls.time_to_live = Some(TimeToLive { days });
                let change = PropertyChange {
                    after: days.map(|days| days.to_string()),
                    ..PropertyChange::to("historyTimeToLive", "")
                };
                (
                    if definition.info.family == Family::Decision { "DecisionDefinition" } else { "ProcessDefinition" },
                    "UpdateHistoryTimeToLive",
                    vec![change.from(definition.history_days(Some(&before)))],
                )
            }
            Control::SuspendJobs { node, kind, suspended } => {
                definition.graph.node(&node).ok_or_else(|| Error::not_found("activity", &node))?;
                let changes = [suspension(suspended), vec![PropertyChange::to("activityId", &node)]].concat();
                job_control(&mut controls, node, kind).suspended = suspended;
                ("JobDefinition", if suspended { "SuspendJobDefinition" } else { "ActivateJobDefinition" }, changes)
            }
            Control::JobPriority { node, kind, priority } => {
                definition.graph.node(&node).ok_or_else(|| Error::not_found("activity", &node))?;
                let change = PropertyChange {
                    after: priority.map(|it| it.to_string()),
                    ..PropertyChange::to("overridingPriority", "")
                };
                let changes = vec![change, PropertyChange::to("activityId", &node)];
                job_control(&mut controls, node, kind).priority = priority;
                ("JobDefinition", "SetPriority", changes)
            }
        };
        controls.jobs.retain(|control| control.suspended || control.priority.is_some());
        if controls != before {
            tx.put(tx.catalog(&definition.info.tenant)?, Entry::Controls(controls))?;
            tx.log(entity, kind, id.with(0), changes)?;
        }
        Ok(())
    }
}

fn job_control(controls: &mut Controls, node: Name, kind: Name) -> &mut JobControl {
    let known = controls.jobs.iter().position(|control| control.node == node && control.kind == kind);
    let index = known.unwrap_or(controls.jobs.len());
    controls.jobs.extend(known.is_none().then_some(JobControl { node, kind, ..JobControl::default() }));
    &mut controls.jobs[index]
}

pub(super) fn suspend_start_timers(tx: &mut Tx<'_>, definition: RootId, suspended: bool) -> Decided<()> {
    let waits = tx.find(definition)?.into_iter().flat_map(|root| &root.runtime.waits);
    let jobs: Vec<_> = waits
        .filter_map(|(&n, wait)| Some((n, wait.job().filter(|job| job.suspended != suspended)?.clone())))
        .collect();
    for (n, job) in jobs {
        tx.emit(definition, Event::WaitChanged { n, kind: WaitKind::Job(Box::new(Job { suspended, ..job })) });
    }
    Ok(())
}
