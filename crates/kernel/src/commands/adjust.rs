//! What operators change on a job or an external task.

use paraf_expr::Time;
use serde::{Deserialize, Serialize};

use super::controls::suspension;
use crate::access::Right;
use crate::operation_log::PropertyChange;
use crate::process::{ExternalTask, Job, Run, Wait, WaitKind, Work, incidents};
use crate::{Code, Command, Decided, Id, Leased, Tx};

#[derive(Clone, Debug, Serialize)]
pub struct AdjustWork {
    pub of: Leased,
    pub id: Id,
    pub change: Adjustment,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Adjustment {
    /// Any above zero resolves its incident. If it fails again, so does that come back.
    Retries {
        retries: u32,
        due: Option<Time>,
    },
    Priority(i64),
    Suspend(bool),
    /// This and the rest are for jobs only. With `cascade`, a cycle's later occurrences move too.
    Due {
        due: Option<Time>,
        cascade: bool,
    },
    /// Works a timer's expression out again, from now or from when the job was made.
    Recalculate {
        from_creation: bool,
    },
    Delete,
}

impl Command for AdjustWork {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        match self.of {
            Leased::Job => self.on_job(tx),
            Leased::ExternalTask => self.on_external_task(tx),
        }
    }
}

impl AdjustWork {
    pub fn retries(of: Leased, id: Id, retries: u32) -> Self {
        Self { of, id, change: Adjustment::Retries { retries, due: None } }
    }

    fn on_job(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (id, (wait, old)) = (self.id, tx.take_job(self.id, None)?);
        let moved = |due: Time| vec![PropertyChange::to("dueDate", due).from(Some(old.due))];
        let (kind, changes, job) = match self.change {
            Adjustment::Retries { retries, due } => {
                let change = PropertyChange::to("retries", retries).from(Some(old.retries));
                ("SetJobRetries", vec![change], Job { retries, due: due.unwrap_or(old.due), ..old })
            }
            Adjustment::Priority(priority) => (
                "SetPriority",
                vec![PropertyChange::to("priority", priority).from(Some(old.priority))],
                Job { priority, ..old },
            ),
            Adjustment::Suspend(suspended) if suspended == old.suspended => return Ok(()),
            Adjustment::Suspend(suspended) => {
                (if suspended { "SuspendJob" } else { "ActivateJob" }, suspension(suspended), Job { suspended, ..old })
            }
            Adjustment::Due { due, cascade } => {
                let due = due.unwrap_or(tx.now);
                let (changes, mut job) = (moved(due), Job { due, ..old });
                if let (true, Work::Timer(schedule) | Work::Timeout(schedule, _)) = (cascade, &mut job.work) {
                    schedule.shift_to(due);
                }
                ("SetDueDate", changes, job)
            }
            Adjustment::Recalculate { from_creation } => {
                let from = if from_creation { wait.created } else { tx.now };
                let (due, work) = Run::new(tx).recalculate(id, &old.work, from)?;
                ("RecalculateDueDate", moved(due), Job { due, work, ..old })
            }
            Adjustment::Delete => {
                // Without its job a token would wait for ever, and nothing would show that.
                if !matches!(old.work, Work::Timer(_) | Work::Timeout(..)) {
                    return Err(Code::InvalidRequest
                        .because("only a timer's job is deleted; modify or cancel the instance")
                        .into());
                }
                tx.log("Job", "Delete", id, Vec::new())?;
                tx.close_wait(id.root, id.n, true);
                return Ok(());
            }
        };
        Run::new(tx).require_no_sooner(id, &wait, job.due)?;
        tx.log("Job", kind, id, changes)?;
        incidents::update(tx, id, WaitKind::Job(Box::new(job)));
        Ok(())
    }

    fn on_external_task(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.require_on(Right::Operate, self.id)?;
        let (_, old) = tx.wait(self.id, "external task", Wait::external_task)?;
        let (kind, changes, task) = match self.change {
            Adjustment::Retries { retries, .. } => {
                let change = PropertyChange::to("retries", retries).from(old.retries);
                ("SetExternalTaskRetries", vec![change], ExternalTask { retries: Some(retries), ..old })
            }
            Adjustment::Priority(priority) => (
                "SetPriority",
                vec![PropertyChange::to("priority", priority).from(Some(old.priority))],
                ExternalTask { priority, ..old },
            ),
            Adjustment::Suspend(suspended) if suspended == old.suspended => return Ok(()),
            Adjustment::Suspend(suspended) => (
                if suspended { "Suspend" } else { "Activate" },
                suspension(suspended),
                ExternalTask { suspended, ..old },
            ),
            _ => return Err(Code::InvalidRequest.because("that is done only to a job").into()),
        };
        tx.log("ExternalTask", kind, self.id, changes)?;
        incidents::update(tx, self.id, WaitKind::ExternalTask(Box::new(task)));
        Ok(())
    }
}
