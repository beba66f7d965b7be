//! The rows by which batches and the entries of the operation log are found.

use paraf_expr::Time;
use paraf_kernel::audit::AuditEvent;
use paraf_kernel::{Root, RootChange};

use crate::Commit;
use crate::rows::{BatchRow, LogRow};
use crate::table::Action;

impl Commit {
    pub(crate) fn operations(&mut self, change: &RootChange, before: &Root, after: &Root, at: Time) {
        let (root, tenant) = (change.id, &after.tenant);
        let row = |of: &Root| {
            let batch = of.batch.as_ref().filter(|batch| !batch.forgotten)?;
            Some(BatchRow {
                root,
                n: 0,
                is_current: batch.is_current(),
                tenant: tenant.clone(),
                creator: batch.plan.by.clone(),
            })
        };
        self.keep(row(before), row(after));
        for (n, audited) in (0..).zip(&change.audited) {
            let AuditEvent::OperationLogged { operation } = &audited.event else { continue };
            let (subject, definition, actor) = (operation.target.root, operation.definition, change.actor.clone());
            self.write(Action::Insert, LogRow { root, n, at, subject, definition, tenant: tenant.clone(), actor });
        }
    }
}
