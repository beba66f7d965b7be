//! Running jobs, recording their failures, and giving failed work new retries.

use paraf_expr::Name;
use serde::Serialize;

use crate::access::Permission;
use crate::process::{ExternalTask, Job, Run, Wait, WaitKind, incidents};
use crate::{Command, Decided, Error, Id, Lease, Leased, Tx, limits};

/// Runs a job now, whether or not it is due.
#[derive(Clone, Debug, Serialize)]
pub struct RunJob {
    pub job: Id,
    /// The executor's lease. An operator needs none.
    pub lease: Option<Name>,
}

/// Records that a job's run was rolled back.
pub struct FailJob {
    pub job: Id,
    pub lease: Option<Name>,
    pub message: String,
    /// Whether trying again cannot help, so that the incident is raised at once.
    pub hopeless: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct SetRetries {
    pub of: Leased,
    pub id: Id,
    pub retries: u32,
}

impl Tx<'_> {
    pub(super) fn take_job(&mut self, id: Id, lease: Option<&Name>) -> Decided<(Wait, Job)> {
        self.access.require(Permission::Operate)?;
        let (wait, job) = self.wait(id, "job", Wait::job)?;
        if job.work.is_chore() && !self.access.is_system() {
            return Err(Error::not_found("job", id).into());
        }
        if let Some(holder) = lease {
            self.hold(Lease { on: Leased::Job, id, holder: holder.clone() });
        }
        Ok((wait, job))
    }
}

impl Command for RunJob {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (wait, job) = tx.take_job(self.job, self.lease.as_ref())?;
        let mut run = Run::new(tx);
        run.perform(self.job, &wait, job.work)?;
        run.settle()
    }
}

impl Command for FailJob {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (_, job) = tx.take_job(self.job, self.lease.as_ref())?;
        let cycle = Run::new(tx).retry_cycle(self.job)?;
        let attempts = cycle.as_ref().filter(|_| job.failures == 0).map_or(job.retries, |cycle| cycle.attempts());
        let retries = if self.hopeless { 0 } else { attempts.saturating_sub(1) };
        let due = cycle.map_or(job.due, |cycle| tx.now.plus(cycle.wait(retries)));
        let failed =
            Job { retries, due, failures: job.failures + 1, error: Some(limits::shortened(&self.message)), ..job };
        incidents::update(tx, self.job, WaitKind::Job(Box::new(failed)));
        Ok(())
    }
}

impl Command for SetRetries {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.access.require(Permission::Operate)?;
        let changed = match self.of {
            Leased::Job => WaitKind::Job(Box::new(Job { retries: self.retries, ..tx.take_job(self.id, None)?.1 })),
            Leased::ExternalTask => {
                let (_, task) = tx.wait(self.id, "external task", Wait::external_task)?;
                WaitKind::ExternalTask(Box::new(ExternalTask { retries: Some(self.retries), ..task }))
            }
        };
        incidents::update(tx, self.id, changed);
        Ok(())
    }
}
