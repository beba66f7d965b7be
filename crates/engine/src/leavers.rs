//! Reassigning all of one person's approval tasks.

use std::collections::BTreeSet;

use paraf_expr::{Candidate, Name};
use paraf_kernel::access::{Caller, OPERATOR};
use paraf_kernel::commands::{HandOver, Reassign};
use paraf_kernel::{Code, Error, Id};
use paraf_store::Query;
use paraf_store::rows::{CandidateRow, TaskRow};

use crate::Engine;

impl Engine {
    /// Reassigns each open task that `from` has claimed, or that names them and nobody else who may decide it. Each is
    /// a correction of its own, so one that is refused holds up no other. Tasks outside the caller's units are left out.
    pub async fn reassign_all(
        &self,
        caller: &Caller,
        from: Name,
        to: Name,
        reason: Option<String>,
    ) -> Result<Vec<(Id, Result<(), Error>)>, Error> {
        let tenant = self.with_access(caller, |access| {
            let operates = access.signed_in()?.roles.iter().any(|grant| grant.role == OPERATOR);
            operates
                .then(|| access.home.tenant.clone())
                .ok_or_else(|| Code::NotPermitted.because("this needs the role operator"))
        });
        let (tenant, store) = (tenant.await?, &self.0.store);
        let named = CandidateRow::candidate().is(CandidateRow::key_of(&Candidate::User(from.clone())));
        let named = store.select(Query::of(named).and(CandidateRow::tenant().is(tenant.clone()))).await?;
        let claimed =
            store.select(Query::of(TaskRow::assignee().is(from.clone())).and(TaskRow::tenant().is(tenant))).await?;
        let tasks: BTreeSet<_> =
            named.iter().map(|row| row.root.with(row.n)).chain(claimed.iter().map(TaskRow::id)).collect();
        let mut outcomes = Vec::new();
        for task in tasks {
            let reassign = Reassign { task, from: Some(from.clone()), to: to.clone(), reason: reason.clone() };
            match self.execute(caller, HandOver(reassign)).await {
                Ok(moved) => outcomes.extend(moved.then_some((task, Ok(())))),
                // A plain task, or one of another unit.
                Err(error) if error.code == Code::NotFound || error.code == Code::NotPermitted && !is(caller, &to) => {}
                Err(error) if matches!(error.code, Code::ReasonRequired | Code::NotPermitted | Code::Unavailable) => {
                    return Err(error);
                }
                Err(error) => outcomes.push((task, Err(error))),
            }
        }
        Ok(outcomes)
    }
}

fn is(caller: &Caller, user: &Name) -> bool {
    matches!(caller, Caller::User { id, .. } if id == user)
}
