//! When a case is due and escalates. Each fires once.

use paraf_expr::{Candidate, Time};
use paraf_model::approval::WorkingTime;
use serde::{Deserialize, Serialize};

use super::{Action, Case, Opening};
use crate::catalog::{Calendar, Catalog};
use crate::{RootId, Tx};

/// It is worked out when it is set, so a later change to a type or a calendar does not move it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Deadline {
    pub due: Option<Time>,
    /// In the order in which they fire, each with whom it brings in.
    pub escalations: Vec<(Time, Candidate)>,
}

impl Deadline {
    /// Without `due`, the type's own time counts from `now`.
    pub(crate) fn of(catalog: &Catalog, opening: &Opening, due: Option<Time>, now: Time) -> Self {
        let (kind, calendar) = (catalog.case_types.get(&opening.kind), catalog.calendar_of(opening.unit.as_deref()));
        let after = |start: Time, time: WorkingTime| {
            let time = time.with_days_of(calendar.map_or(std::time::Duration::from_hours(24), Calendar::day_length));
            calendar.map_or(Some(start.plus(time)), |calendar| calendar.after(start, time))
        };
        let due = due.or_else(|| after(now, kind?.due_after?));
        let escalations = kind
            .into_iter()
            .flat_map(|kind| &kind.escalate)
            .filter_map(|step| Some((step.overdue_by.map_or(due, |time| after(due?, time))?, step.to.clone())));
        let mut escalations: Vec<_> = escalations.collect();
        escalations.sort_by_key(|(time, _)| *time);
        Self { due, escalations }
    }
}

impl Case {
    pub(crate) fn next_alarm(&self) -> Option<(Time, Action)> {
        let overdue = self.deadline.due.filter(|_| !self.overdue).map(|due| (due, Action::Overdue));
        let escalation = || {
            let (time, to) = self.deadline.escalations.first()?;
            Some((*time, Action::Escalated { to: to.clone(), planned: true }))
        };
        overdue.or_else(escalation).filter(|_| self.is_open())
    }
}

impl Tx<'_> {
    pub(crate) fn sound_case_alarms(&mut self, root: RootId) {
        let now = self.now;
        let due = |case: &Case| Some((case.n, case.next_alarm().filter(|(time, _)| *time <= now)?.1));
        while let Some((n, action)) = self.root(root).cases.iter().find_map(due) {
            self.note_case(root.with(n), action, None);
        }
    }
}
