//! Running jobs, and recording their failures.

use paraf_expr::Name;
use serde::Serialize;

use crate::access::Right;
use crate::process::{Job, Run, Wait, WaitKind, incidents};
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

impl Tx<'_> {
    pub(super) fn take_job(&mut self, id: Id, lease: Option<&Name>) -> Decided<(Wait, Job)> {
        self.require_on(Right::Operate, id)?;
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

/// Refuses a caller who may not run this job.
pub struct MayOperate(pub Id);

impl Command for MayOperate {
    type Reply = ();
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        tx.take_job(self.0, None).map(drop)
    }
}

impl Command for RunJob {
    type Reply = ();

    fn target(&self) -> Option<Id> {
        Some(self.job)
    }

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let (wait, job) = tx.take_job(self.job, self.lease.as_ref())?;
        // It was suspended after the executor had taken it.
        if self.lease.is_some() && tx.root(self.job.root).runtime.is_suspended(&wait) {
            return Ok(());
        }
        let now = tx.now;
        Run::new(tx).require_no_sooner(self.job, &wait, now)?;
        tx.log("Job", "Execute", self.job, Vec::new())?;
        let mut run = Run::new(tx);
        run.perform(self.job, &wait, job.work)?;
        run.settle()
    }
}

impl Command for FailJob {
    type Reply = ();

    fn target(&self) -> Option<Id> {
        Some(self.job)
    }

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
