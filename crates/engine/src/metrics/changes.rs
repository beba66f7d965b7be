//! Counts what a command committed, or why it was refused.

use std::time::Duration;

use paraf_expr::{Name, Time};
use paraf_kernel::approval::{Request, State};
use paraf_kernel::audit::AuditEvent;
use paraf_kernel::case::{Action, CaseEvent};
use paraf_kernel::catalog::Catalog;
use paraf_kernel::process::{Ending, Event, Instance, Work};
use paraf_kernel::{Change, Code, Error, Facts, Leased, Root, RootChange, RootId};
use paraf_store::{Outcome, StoreError};
use smol_str::ToSmolStr;

use super::Counters;
use crate::observe::{Setback, wait_before};
use crate::subject::{Subject, definition_at};

/// The `kind` that marks a unit as a legal entity.
const LEGAL_ENTITY: &str = "legalEntity";

impl Counters {
    pub fn count_change(&self, change: &Change, facts: &Facts) {
        for root in &change.roots {
            (0..root.events.len()).for_each(|place| self.count_event(root, place, change.at, facts));
            let Some(after) = &root.after else { continue };
            for audited in &root.audited {
                if let AuditEvent::Case(CaseEvent { action: Action::Escalated { .. }, .. }) = audited.event {
                    self.case_escalations.inc();
                } else if let Some(request) = audited.request.and_then(|id| after.document.as_ref()?.request(id.n)) {
                    self.count_audited(&audited.event, after, request, change.at, facts);
                }
            }
        }
        for lease in change.leases.iter().filter(|lease| lease.on == Leased::Job) {
            let before = facts.roots.get(&lease.id.root).and_then(|read| read.root.as_ref());
            let job = before.and_then(|root| root.runtime.waits.get(&lease.id.n)?.job());
            // A retry that keeps its due time would count the earlier attempts as delay.
            let Some(job) = job.filter(|job| job.failures == 0) else { continue };
            let is_timer = matches!(job.work, Work::Timer(_) | Work::Timeout(..) | Work::Deadline);
            let delays = if is_timer { &self.timer_lag } else { &self.job_wait };
            delays.observe([job.work.kind().into()], seconds(job.due, change.at));
        }
    }

    pub fn count_setback(&self, setback: &Setback<'_>, subject: &Subject) {
        let (counts, kind) = match *setback {
            Setback::Failure { kind, .. } => (&self.job_failures, kind),
            Setback::Incident { kind } => (&self.incidents, kind),
        };
        let version = subject.version.map(|version| version.to_smolstr()).unwrap_or_default();
        counts.inc([subject.definition.clone().unwrap_or_default(), version, kind.into()]);
    }

    pub fn count_refusal(&self, command: &str, error: &Error, subject: &Subject) {
        self.refusals.inc([command.into(), error.code.to_smolstr()]);
        if error.has(Code::StaleRevision) {
            self.stale_revisions.inc([subject.definition.clone().unwrap_or_default()]);
        }
    }

    pub fn count_commit(&self, outcome: &Result<Outcome, StoreError>, took: Duration) {
        let outcome = match outcome {
            Ok(Outcome::Committed) => "committed",
            Ok(_) | Err(StoreError::Conflict(_)) => "conflict",
            Err(StoreError::Unknown(_)) => "unknown",
            Err(_) => "failed",
        };
        self.commit_duration.observe([outcome.into()], took.as_secs_f64());
    }

    fn count_event(&self, root: &RootChange, place: usize, now: Time, facts: &Facts) {
        match &root.events[place] {
            Event::InstanceStarted { instance, .. } => self.instances_started.inc(named(instance.definition, facts)),
            Event::InstanceEnded { n, ending } => {
                let Some(instance) = instance_before(root, place, *n) else { return };
                let outcome = Name::new_static(match ending {
                    Ending::Completed => "completed",
                    Ending::Interrupted => "interrupted",
                    Ending::Canceled { .. } => "cancelled",
                });
                let [definition, version] = named(instance.definition, facts);
                self.instances_ended.inc([definition.clone(), version, outcome.clone()]);
                self.instance_duration.observe([definition, outcome], seconds(instance.started, now));
            }
            Event::WaitClosed { n, canceled: false } => {
                let Some((before, wait)) = wait_before(root, *n) else { return };
                if wait.task().is_some_and(|task| !task.governed) {
                    let [definition, _] = definition_at(before, wait).map(|id| named(id, facts)).unwrap_or_default();
                    let labels = [definition, wait.node.clone(), "completed".into()];
                    self.task_duration.observe(labels, seconds(wait.created, now));
                }
            }
            _ => {}
        }
    }

    fn count_audited(&self, event: &AuditEvent, root: &Root, request: &Request, now: Time, facts: &Facts) {
        let submission = &request.submission;
        let definition = || submission.definition_code.clone();
        let version = || submission.definition_version.to_smolstr();
        let entity = || legal_entity(facts.catalog_of(&root.tenant).ok().flatten(), submission.unit.as_ref());
        match event {
            AuditEvent::RequestSubmitted { .. } => self.requests_submitted.inc([definition(), version(), entity()]),
            AuditEvent::RequestExpired => self.expiries.inc([definition(), entity()]),
            AuditEvent::RequestUnknown => self.unknown_outcomes.inc([definition(), entity()]),
            AuditEvent::TaskEscalated { step, .. } => self.escalations.inc([definition(), entity(), step.clone()]),
            AuditEvent::DecisionRefused { step, reasons, .. } => {
                reasons
                    .iter()
                    .for_each(|it| self.denials.inc([definition(), entity(), step.clone(), it.code.to_smolstr()]));
            }
            AuditEvent::TaskSettled { task, step, outcome, .. } => {
                let opened = request.seat(task.n).map_or(now, |(step, _)| step.opened_at);
                let labels = [definition(), step.clone(), outcome.to_lowercase().into()];
                self.task_duration.observe(labels, seconds(opened, now));
            }
            _ => {}
        }
        // A release only takes it back to an approval that has been counted.
        let reached = State::after(event).filter(|_| !matches!(event, AuditEvent::RequestReleased));
        let Some(state) = reached.filter(|state| !matches!(state, State::Pending | State::Executing)) else { return };
        self.request_outcomes.inc([definition(), version(), entity(), state.name().into()]);
        if request.decided == Some((state, now)) {
            let labels = [definition(), entity(), state.name().into()];
            self.request_duration.observe(labels, seconds(request.submitted_at, now));
        }
    }
}

/// The unit itself or the nearest above it that is one. Empty where there is none.
pub(super) fn legal_entity(catalog: Option<&Catalog>, unit: Option<&Name>) -> Name {
    let mut units = catalog.zip(unit).into_iter().flat_map(|(catalog, unit)| catalog.ancestry(unit));
    units.find(|unit| unit.kind.as_deref() == Some(LEGAL_ENTITY)).map(|unit| unit.id.clone()).unwrap_or_default()
}

pub(super) fn seconds(from: Time, to: Time) -> f64 {
    (to.millis() - from.millis()).max(0) as f64 / 1000.0
}

/// Its key and version.
fn named(definition: RootId, facts: &Facts) -> [Name; 2] {
    let known = facts.definitions.get(&definition).and_then(Option::as_ref);
    known.map(|known| [known.info.key.clone(), known.info.version.to_smolstr()]).unwrap_or_default()
}

/// It may have started in the same command.
fn instance_before(root: &RootChange, place: usize, wanted: u32) -> Option<&Instance> {
    root.before.root.as_ref().and_then(|before| before.runtime.instances.get(&wanted)).or_else(|| {
        root.events[..place].iter().rev().find_map(|event| match event {
            Event::InstanceStarted { n, instance } if *n == wanted => Some(instance),
            _ => None,
        })
    })
}
