//! The job of a catalog, which brings open approvals up to date with who may decide them.

use paraf_expr::Time;

use crate::catalog::{Changes, Concern};
use crate::process::{Job, Wait, Work};
use crate::{Command, Decided, Id, RootId, Tx};

/// For the engine: what a catalog's job must go over. None is every open approval.
pub struct ReadConcern {
    pub job: Id,
}

impl Command for ReadConcern {
    type Reply = Option<Concern>;
    const WRITES: bool = false;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<Option<Concern>> {
        tx.access.require_system()?;
        let root = tx.find(self.job.root)?;
        // A later job has taken its place, and its changes.
        let Some((root, changes)) = root.and_then(|it| Some((it, changes_of(it.runtime.waits.get(&self.job.n)?)?)))
        else {
            return Ok(Some(Concern::default()));
        };
        Ok(changes.concern(tx.catalog(&root.tenant)?, tx.now, tx.zone))
    }
}

impl Tx<'_> {
    /// One sweep serves every change so far and sets the next when it ends, so an earlier job gives way.
    pub(crate) fn sweep_at(&mut self, catalog: RootId, due: Time, mut changes: Changes) {
        let mut earlier = Vec::new();
        for (&n, wait) in &self.root(catalog).runtime.waits {
            let Some(unswept) = changes_of(wait) else { continue };
            changes.add(unswept);
            earlier.push(n);
        }
        earlier.into_iter().for_each(|job| self.close_wait(catalog, job, true));
        self.open_wait(catalog, None, "directory".into(), Job::waiting(Work::Reassess(Box::new(changes)), 0, due));
    }

    /// Closes the job of a sweep that is done. It began no earlier than `due`, and may have missed what came after.
    pub(crate) fn swept(&mut self, job: Id, due: Time) -> Decided<()> {
        let (catalog, covered) = (self.catalog(&self.root(job.root).tenant)?, due.min(self.now));
        self.close_wait(job.root, job.n, false);
        if let Some(turn) = catalog.turns(self.zone).map(|(_, turn)| turn).filter(|&turn| turn > covered).min() {
            self.sweep_at(job.root, turn.max(self.now), Changes::since(covered));
        }
        Ok(())
    }
}

fn changes_of(wait: &Wait) -> Option<&Changes> {
    if let Work::Reassess(changes) = &wait.job()?.work { Some(changes) } else { None }
}
