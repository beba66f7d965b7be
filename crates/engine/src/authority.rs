//! Answers who held what authority, from a tenant's audit chain.

use jiff::civil::Date;
use paraf_expr::Time;
use paraf_kernel::Error;
use paraf_kernel::access::{Access, Caller, Permission};
use paraf_kernel::audit::AuditEvent;
use paraf_kernel::catalog::{History, Holding, HoldingFilter, days};
use paraf_store::Query;
use paraf_store::rows::AuditRow;

use crate::Engine;
use crate::engine::compute;
use crate::trail::entry_of;

/// Entries of the chain that are in memory at once.
const BATCH: u64 = 200;

#[derive(Clone, Copy, Debug)]
pub enum When {
    /// At any time of that day, in the engine's zone.
    On(Date),
    At(Time),
}

impl Engine {
    /// In the order in which they were given. An auditor whose role has a scope must name a unit within it.
    pub async fn holdings(&self, caller: &Caller, when: When, filter: HoldingFilter) -> Result<Vec<Holding>, Error> {
        let HoldingFilter { user, unit, .. } = filter.clone();
        let chain = move |access: &Access<'_>| {
            if !access.may_in(Permission::Audit, unit.as_deref()) {
                access.require(Permission::Audit)?;
            }
            match (&user, &unit) {
                (Some(user), _) if access.home.user(user).is_none() => Err(Error::not_found("user", user)),
                (_, Some(unit)) if !access.home.units.contains_key(unit) => Err(Error::not_found("unit", unit)),
                _ => Ok(access.home.root),
            }
        };
        let root = self.with_access(caller, chain).await?;
        let period = match when {
            When::On(day) => days(day, day, &self.0.zone),
            When::At(time) => time..Time::from_millis(time.millis() + 1),
        };
        let (mut history, mut after) = (History::new(period, filter, self.0.zone.clone()), 0);
        loop {
            let next = Query::of(AuditRow::root().is(root)).and(AuditRow::seq().above(after));
            let rows = self.0.store.select(next.then_by_key().take(BATCH)).await?;
            let Some(last) = rows.last() else { return compute(|| history.finish()).await };
            after = last.seq;
            history = compute(move || replay(history, &rows)).await??;
        }
    }
}

fn replay(mut history: History, rows: &[AuditRow]) -> Result<History, Error> {
    for row in rows {
        let link = entry_of(row)?;
        for audited in link.events {
            if let AuditEvent::DirectoryChanged { entry } = audited.event {
                history.apply(link.at, *entry);
            }
        }
    }
    Ok(history)
}
