//! Executes approved requests at their targets, and probes the attempts whose outcome is unknown.
//!
//! A row's lease only spares replicas the same work. What makes an action happen once is that beginning is a command.

use std::time::Duration;

use paraf_expr::Time;
use paraf_kernel::access::Caller;
use paraf_kernel::commands::{Pursue, Report};
use paraf_kernel::{Code, Error, Id};
use paraf_store::rows::DispatchRow;
use paraf_store::{Condition, Grant, Order, Query};
use tracing::Instrument;

use crate::logging::discreetly;
use crate::{Engine, trace};

/// Longer than a source and a guard take to answer by default.
const RESERVATION: Duration = Duration::from_secs(30);

/// How often a reply is offered to a database that is away, a second apart. After that its attempt's lease runs out.
const REPORTS: u32 = 60;

impl Engine {
    /// Says whether more may be due.
    pub(crate) async fn dispatch_pushes(&self) -> Result<bool, Error> {
        let pool = &self.0.executor.pushes;
        let (room, _dispatching) = (pool.room(), pool.slot());
        if room == 0 || !self.runs_jobs() {
            return Ok(false);
        }
        let due = self.reserve_pushes(room).await?;
        for request in due.iter().map(DispatchRow::id) {
            let (engine, slot) = (self.clone(), pool.slot());
            tokio::spawn(async move {
                if let Err(error) = engine.pursue(request).instrument(trace::background("execution")).await {
                    let about = engine.span_of(request.root).await;
                    about.in_scope(|| tracing::warn!("an execution will be taken up again: {}", discreetly(&error)));
                }
                drop(slot);
                engine.0.executor.pushes.wake.notify_one();
            });
        }
        Ok(due.len() == room)
    }

    /// Says whether one was due.
    pub(crate) async fn make_due_push(&self) -> Result<bool, Error> {
        let Some(due) = self.reserve_pushes(1).await?.pop() else { return Ok(false) };
        self.pursue(due.id()).await.map(|()| true)
    }

    pub(crate) async fn next_push_time(&self) -> Result<Option<Time>, Error> {
        Ok(self.0.store.select(by_time().take(1)).await?.pop().map(|row| row.available_at))
    }

    async fn reserve_pushes(&self, most: usize) -> Result<Vec<DispatchRow>, Error> {
        let due = by_time().and(DispatchRow::available_at().at_most(self.0.store.now())).take(most as u64);
        Ok(self.0.store.lease(due, self.reservation()).await?)
    }

    pub(crate) fn reservation(&self) -> Grant {
        Grant { until: self.0.store.now().plus(RESERVATION), ..self.grant() }
    }

    async fn pursue(&self, request: Id) -> Result<(), Error> {
        let order = match self.execute(&Caller::System, Pursue { request }).await {
            Ok(Some(order)) => order,
            // The business system's objection is on the record.
            Err(error) if !matches!(error.code, Code::FingerprintChanged | Code::Vetoed | Code::TargetUnreachable) => {
                return Err(error);
            }
            _ => return Ok(()),
        };
        self.report(self.deliver(&order).await).await
    }

    async fn report(&self, report: Report) -> Result<(), Error> {
        for _ in 1..REPORTS {
            match self.execute(&Caller::System, report.clone()).await {
                Err(error) if matches!(error.code, Code::Unavailable | Code::CommitUnknown) => {
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
                // A probe has settled the attempt meanwhile, and another has begun.
                Err(error) if error.code == Code::StaleAttempt => return Ok(()),
                result => return result.map(drop),
            }
        }
        self.execute(&Caller::System, report).await.map(drop)
    }
}

fn by_time() -> Query<DispatchRow> {
    Query::of(Condition::literal("by_engine = 1")).order_by(Order::literal("available_at"))
}
