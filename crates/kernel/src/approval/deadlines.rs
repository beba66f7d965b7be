//! Reminders, due times, escalations and timeouts. Each fires once.

use std::time::Duration;

use paraf_expr::Time;
use paraf_model::approval::{Sla, WorkingTime, event};

use super::{Request, SeatKind, State, Step};
use crate::audit::AuditEvent;
use crate::catalog::Calendar;
use crate::{Decided, Id, RootId, Tx, limits};

/// An open step's clock, with its deadlines and the calendar that they count by. Without one, every hour counts.
pub(crate) struct Watch<'a> {
    step: &'a Step,
    pub(super) sla: &'a Sla,
    calendar: Option<&'a Calendar>,
    timeout: Option<Time>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Alarm {
    Remind,
    Overdue,
    Escalate,
}

impl Watch<'_> {
    /// None while the clock is stopped.
    pub fn due(&self) -> Option<Time> {
        self.step.clock.overdue.or(self.timeout).or_else(|| self.when(self.sla.due?))
    }

    pub fn worked(&self, now: Time) -> Duration {
        let clock = &self.step.clock;
        let since = |since: Time| match self.calendar {
            Some(calendar) => calendar.between(since, now),
            None => Duration::from_millis(now.millis().saturating_sub(since.millis()).try_into().unwrap_or(0)),
        };
        Duration::from_millis(clock.worked_millis) + clock.running_since.map(since).unwrap_or_default()
    }

    pub fn can_escalate(&self) -> bool {
        self.sla.escalations.len() > self.step.clock.escalations as usize
    }

    pub(super) fn when(&self, after: WorkingTime) -> Option<Time> {
        let (clock, day) = (&self.step.clock, self.calendar.map_or(Duration::from_hours(24), Calendar::day_length));
        let left = after.with_days_of(day).saturating_sub(Duration::from_millis(clock.worked_millis));
        let since = clock.running_since?;
        self.calendar.map_or(Some(since.plus(left)), |calendar| calendar.after(since, left))
    }

    fn next(&self) -> Option<(Time, Alarm)> {
        let clock = &self.step.clock;
        let escalation = self.sla.escalations.get(clock.escalations as usize);
        let alarms = [
            (self.sla.remind.filter(|_| !clock.reminded).and_then(|after| self.when(after)), Alarm::Remind),
            (clock.overdue.map_or_else(|| self.due(), |_| None), Alarm::Overdue),
            (escalation.and_then(|(after, _)| self.when(*after)), Alarm::Escalate),
        ];
        alarms.into_iter().filter_map(|(time, alarm)| Some((time?, alarm))).min()
    }
}

impl Tx<'_> {
    pub(crate) fn watch<'w>(&'w self, root: RootId, request: &Request, step: &'w Step) -> Decided<Watch<'w>> {
        let (policy, submission) = (self.policy(request, &step.key)?, &request.submission);
        let timeout = policy.service.as_ref().and_then(|service| service.timeout?.after(step.opened_at, self.zone));
        let calendar = self.catalog(&self.root(root).tenant)?.calendar_of(submission.unit.as_deref());
        Ok(Watch { step, sla: policy.deadlines.at(submission.priority), calendar, timeout })
    }

    pub(super) fn next_deadline(&self, root: RootId, request: &Request) -> Decided<Option<Time>> {
        let expiry = match request.state {
            State::Executing => request.running_attempt().map(|attempt| attempt.lease_until),
            state => request.expires_at.filter(|_| state.expires()),
        };
        Ok(self.next_alarm(root, request)?.map(|(time, ..)| time).into_iter().chain(expiry).min())
    }

    fn next_alarm(&self, root: RootId, request: &Request) -> Decided<Option<(Time, Alarm, u32)>> {
        let next =
            |step: &Step| Ok(self.watch(root, request, step)?.next().map(|(time, alarm)| (time, alarm, step.n())));
        Ok(request.open_steps().map(next).collect::<Decided<Vec<_>>>()?.into_iter().flatten().min())
    }

    pub(super) fn sound_alarms(&mut self, id: Id) -> Decided<()> {
        while let Some((due, alarm, n)) =
            self.next_alarm(id.root, self.request(id)?.1)?.filter(|next| next.0 <= self.now)
        {
            let task = id.root.with(n);
            let (request, opened, seat) = self.seat(task)?;
            let (graph, step) = (self.approval(request.submission.definition)?.0, opened.key.clone());
            let leads_on = request.steps.len() < limits::OPENINGS_BY_TIMEOUT
                && graph.node(&step).is_some_and(|node| graph.after(node, event::TIMEOUT).next().is_some());
            match alarm {
                Alarm::Remind => self.note(id, AuditEvent::TaskReminded { task, step }),
                Alarm::Escalate => {
                    self.escalate(task, AuditEvent::TaskEscalated { task, step, by: None, to: None, comment: None })?
                }
                Alarm::Overdue if seat.kind == SeatKind::Service && leads_on => {
                    self.note(id, AuditEvent::TaskOverdue { task, step: step.clone(), due });
                    self.note(id, AuditEvent::TaskSettled { task, step, outcome: event::TIMEOUT.into(), tally: None });
                }
                Alarm::Overdue => self.note(id, AuditEvent::TaskOverdue { task, step, due }),
            }
        }
        Ok(())
    }

    /// Claims on the step end, since they would shut out the very people whom an escalation adds.
    pub(crate) fn escalate(&mut self, task: Id, escalation: AuditEvent) -> Decided<()> {
        let (request, step, _) = self.seat(task)?;
        let open = step.seats.iter().filter(|seat| seat.outcome.is_none());
        let released = open.filter_map(|seat| {
            let (task, step, holder) = (task.root.with(seat.task), step.key.clone(), seat.claimed_by.clone()?);
            Some(AuditEvent::TaskReleased { task, step, holder })
        });
        let (id, events) = (task.root.with(request.n), [escalation].into_iter().chain(released).collect::<Vec<_>>());
        events.into_iter().for_each(|event| self.note(id, event));
        Ok(())
    }
}
