//! The job of a catalog, which brings open approvals up to date with who may decide them.

use paraf_expr::Time;

use crate::process::{Job, Work};
use crate::{Decided, Id, RootId, Tx};

impl Tx<'_> {
    /// One sweep serves every change so far and sets the next when it ends, so an earlier job gives way.
    pub(crate) fn sweep_at(&mut self, catalog: RootId, due: Time) {
        let waits = &self.root(catalog).runtime.waits;
        let sweeps = waits.iter().filter(|(_, wait)| wait.job().is_some_and(|job| job.work == Work::Reassess));
        let earlier: Vec<u32> = sweeps.map(|(&n, _)| n).collect();
        earlier.into_iter().for_each(|job| self.close_wait(catalog, job, true));
        self.open_wait(catalog, None, "directory".into(), Job::waiting(Work::Reassess, 0, due));
    }

    /// Closes the job of a sweep that is done. It began no earlier than `due`, and may have missed what came after.
    pub(crate) fn swept(&mut self, job: Id, due: Time) -> Decided<()> {
        let catalog = self.catalog(&self.root(job.root).tenant)?;
        self.close_wait(job.root, job.n, false);
        if let Some(turn) = catalog.next_turn(due.min(self.now), self.zone) {
            self.sweep_at(job.root, turn.max(self.now));
        }
        Ok(())
    }
}
