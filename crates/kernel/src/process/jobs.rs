//! Jobs: timers and asynchronous continuations, and what follows when one fails.

use paraf_expr::{Expression, Time, Value};
use paraf_model::timer::{RetryCycle, Schedule, TimerKind};
use paraf_model::{NodeKind, Trigger};

use super::{At, ExternalTask, Job, Run, Start, Variables, Wait, WaitKind, Work};
use crate::{Code, Decided, Id, Stop, Tx};

impl<'a> Run<'_, 'a> {
    pub(super) fn schedule(&mut self, at: At<'a>, work: Work) -> Decided<()> {
        let priority = at.node.job_priority.as_ref().or(at.graph().job_priority.as_ref());
        let priority = self.whole(at, "the job's priority", priority)?.unwrap_or(0);
        self.open_work(at, Job::waiting(work, priority, self.tx.now)).map(drop)
    }

    /// Opens a job or an external task, under what operators have set for its node.
    pub(super) fn open_work(&mut self, at: At<'a>, mut kind: WaitKind) -> Decided<Id> {
        let (name, priority, suspended) = match &mut kind {
            WaitKind::Job(job) => (job.work.kind(), &mut job.priority, &mut job.suspended),
            WaitKind::ExternalTask(task) => (ExternalTask::KIND, &mut task.priority, &mut task.suspended),
            _ => unreachable!("no other wait is work"),
        };
        if let Some(control) = self.tx.controls(at.definition)?.and_then(|controls| controls.job(&at.node.id, name)) {
            (*priority, *suspended) = (control.priority.unwrap_or(*priority), control.suspended);
        }
        Ok(self.open(at, kind))
    }

    /// A timer's work and due time, were it set at `from`.
    pub fn recalculate(&mut self, job: Id, work: &Work, from: Time) -> Decided<(Time, Work)> {
        let no_timer = || Code::InvalidRequest.because("only the timer of a running instance is recalculated");
        let (owner, node) = self.waiting(job)?.ok_or_else(no_timer)?;
        let (kind, time) = match (work, node.trigger(), &node.kind) {
            (Work::Timer(_), Some(Trigger::Timer(kind, time)), _) => (*kind, time),
            (Work::Timeout(_, id), _, NodeKind::UserTask(task)) => {
                task.timeouts.iter().find(|it| it.id == *id).map(|it| (it.kind, &it.time)).ok_or_else(no_timer)?
            }
            _ => return Err(no_timer().into()),
        };
        let text = timer_text(self.evaluate(owner.to(node), time)?);
        let schedule = Schedule::start(kind, &text, from, self.tx.zone).map_err(|error| owner.fault(error))?;
        Ok((
            schedule.due,
            if let Work::Timeout(_, id) = work { Work::Timeout(schedule, id.clone()) } else { Work::Timer(schedule) },
        ))
    }

    /// For a call that leaves the engine. Camunda has no job there, so a priority that cannot be worked out is 0.
    pub(super) fn call_priority(&mut self, at: At<'a>) -> Decided<i64> {
        match self.whole(at, "the job's priority", at.node.job_priority.as_ref().or(at.graph().job_priority.as_ref())) {
            Err(Stop::Fail(_)) => Ok(0),
            priority => Ok(priority?.unwrap_or(0)),
        }
    }

    pub(super) fn timer(&mut self, at: At<'a>, kind: TimerKind, time: &Expression) -> Decided<Schedule> {
        let text = timer_text(self.evaluate(at, time)?);
        Ok(Schedule::start(kind, &text, self.tx.now, self.tx.zone).map_err(|error| at.fault(error))?)
    }

    pub fn perform(&mut self, job: Id, wait: &Wait, work: Work) -> Decided<()> {
        match (work, wait.token) {
            (Work::Timer(_), Some(_)) => return self.fire(job),
            (Work::Timeout(_, listener), _) => return self.time_out(job, &listener),
            (Work::Request { .. }, _) => {
                return Err(Code::InvalidRequest
                    .because("a connector's job runs only by `Engine::execute_job`")
                    .into());
            }
            (Work::Timer(_), None) => {
                let (definition, variables) = (self.tx.definition(job.root)?, &Variables::new());
                self.start_root(Start {
                    definition,
                    node: definition.node(&wait.node)?,
                    business_key: None,
                    variables,
                })?;
                repeat(self.tx, job);
            }
            (Work::Deliver { subscription, variables, business_key }, _) => {
                self.fulfil(job);
                self.deliver(job.root.with(subscription), &variables, business_key)?;
            }
            // The engine has already swept the open approvals for a catalog's job, which leaves only closing it.
            (Work::Reassess(_), _) => self.tx.swept(job, wait.job().map_or(wait.created, |job| job.due))?,
            (Work::Deadline, _) => self.tx.catch_up(job.root)?,
            (Work::Conclude, Some(token)) => self.conclude_again(job, token),
            (_, None) => self.fulfil(job),
            (work, Some(token)) => return self.resume(job, self.at(job.root.with(token))?, work),
        }
        Ok(())
    }

    fn resume(&mut self, job: Id, held: At<'a>, work: Work) -> Decided<()> {
        let outside = self.outside(held);
        self.fulfil(job);
        self.remove(held.id, false);
        match work {
            Work::After { flow: None } => {
                self.drop_leftover(outside.id, &held.node.id);
                self.end_path(outside.id)
            }
            Work::After { flow: Some(id) } => {
                let flow = held
                    .graph()
                    .flow_from(held.node, &id)
                    .ok_or_else(|| held.fault(format!("it has no flow '{id}'")))?;
                self.take(outside, flow)
            }
            _ => self.enter(outside),
        }
    }

    /// A cycle that cannot be worked out counts as none, as in Camunda: the failure must still be recorded.
    pub fn retry_cycle(&mut self, job: Id) -> Decided<Option<RetryCycle>> {
        let Some((owner, node)) = self.waiting(job)? else { return Ok(None) };
        match self.text(owner.to(node), node.retry_cycle.as_ref()) {
            Err(Stop::Fail(_)) => Ok(None),
            text => Ok(text?.and_then(|text| RetryCycle::parse(&text).ok())),
        }
    }
}

/// Closes a timer that has fired and opens its next occurrence, if it has one.
/// As in Camunda, a cycle that an operator runs early still fires when it is due.
pub(crate) fn repeat(tx: &mut Tx<'_>, id: Id) {
    let wait = tx.root(id.root).runtime.waits[&id.n].clone();
    tx.close_wait(id.root, id.n, false);
    if let Some(Job { mut work, priority, .. }) = wait.job().cloned()
        && let Work::Timer(schedule) | Work::Timeout(schedule, _) = &mut work
        && let Some(next) = schedule.next(tx.now, tx.zone)
    {
        *schedule = next;
        tx.open_wait(id.root, wait.token, wait.node.clone(), Job::waiting(work, priority, tx.now));
    }
}

pub(super) fn timer_text(value: Value) -> String {
    match value {
        Value::Date(time) => time.to_string(),
        other => other.to_string(),
    }
}
