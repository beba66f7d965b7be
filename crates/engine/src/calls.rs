//! Runs the work that must stay outside any transaction: delegates, and connectors' requests.
//!
//! Each kind has a pool of its own, so that neither a slow host nor a slow delegate holds up the other, or any timer.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use paraf_expr::{Name, Time};
use paraf_kernel::access::Caller;
use paraf_kernel::{Code, Error, Id};
use paraf_store::{Calls, LeasedCall};
use tokio::sync::{Notify, watch};
use tokio::time::Interval;
use tracing::Instrument;

use crate::Engine;
use crate::engine::crashed;
use crate::executor::Verdict;
use crate::logging::discreetly;
use crate::trace;

const AT_ONCE: usize = 64;
/// The exclusive calls that an instance makes in a row before others get the slot.
const IN_A_ROW: usize = 32;

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Delegate,
    Request,
}

pub(crate) struct Pool {
    pub limit: AtomicUsize,
    pub wake: Arc<Notify>,
    busy: watch::Sender<usize>,
}

/// Counts as busy until it is dropped.
pub(crate) struct Slot(watch::Sender<usize>);

impl Kind {
    pub const ALL: [Self; 2] = [Self::Delegate, Self::Request];
}

impl Pool {
    pub fn new() -> Self {
        Self { limit: AT_ONCE.into(), wake: Arc::default(), busy: watch::Sender::new(0) }
    }

    pub async fn idle(&self) {
        drop(self.busy.subscribe().wait_for(|&busy| busy == 0).await);
    }

    pub fn room(&self) -> usize {
        self.limit.load(Relaxed).saturating_sub(*self.busy.borrow())
    }

    pub fn slot(&self) -> Slot {
        self.busy.send_modify(|busy| *busy += 1);
        Slot(self.busy.clone())
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.send_modify(|busy| *busy -= 1);
    }
}

impl Engine {
    pub(crate) fn pool(&self, kind: Kind) -> &Pool {
        &self.0.executor.pools[kind as usize]
    }

    /// Says whether more may be due.
    pub(crate) async fn dispatch_calls(&self, kind: Kind) -> Result<bool, Error> {
        let pool = self.pool(kind);
        let room = pool.room();
        let _dispatching = pool.slot();
        let Some(calls) = self.calls(kind).filter(|_| room > 0 && self.runs_jobs()) else { return Ok(false) };
        let grant = self.grant();
        let Some(leased) = self.0.store.lease_calls(&calls, room, &grant).await? else { return Ok(false) };
        self.count_acquired("calls", leased.len());
        for call in leased {
            let (engine, calls, holder, slot) = (self.clone(), calls.clone(), grant.holder.clone(), pool.slot());
            tokio::spawn(async move {
                let turn = engine.take_turn(&Caller::System, &calls, call, holder, IN_A_ROW);
                if let Err(error) = turn.instrument(trace::background("call")).await {
                    tracing::warn!("a call will be made again when its lease ends: {}", discreetly(&error));
                }
                drop(slot);
                engine.pool(kind).wake.notify_one();
            });
        }
        Ok(true)
    }

    /// Makes the most urgent call that is due, and says whether there was one.
    pub(crate) async fn make_due_call(&self) -> Result<bool, Error> {
        for calls in Kind::ALL.into_iter().filter_map(|kind| self.calls(kind)) {
            let grant = self.grant();
            if let Some(&[call]) = self.0.store.lease_calls(&calls, 1, &grant).await?.as_deref() {
                return self.take_turn(&Caller::System, &calls, call, grant.holder, 1).await.map(|_| true);
            }
        }
        Ok(false)
    }

    pub(crate) async fn next_call_time(&self, kind: Kind) -> Result<Option<Time>, Error> {
        let Some(calls) = self.calls(kind) else { return Ok(None) };
        Ok(self.0.store.next_call_time(&calls).await?)
    }

    /// For an operator who may see the job. It runs to its end, even if this future is dropped.
    pub(crate) async fn make_request_now(&self, caller: &Caller, job: Id) -> Verdict {
        let (engine, caller, grant) = (self.clone(), caller.clone(), self.grant());
        let work = tokio::spawn(async move {
            let running = || Code::LeaseNotHeld.because("this job, or an exclusive one of its instance, is running");
            let call = engine.0.store.lease_request(job, &grant).await?.ok_or_else(running)?;
            engine.take_turn(&caller, &Calls::Requests, call, grant.holder, 1).await
        });
        work.await.map_err(crashed)?
    }

    /// None where this engine can make no call of the kind.
    fn calls(&self, kind: Kind) -> Option<Calls> {
        match kind {
            Kind::Delegate => Some(self.0.delegates.names()).filter(|names| !names.is_empty()).map(Calls::Delegates),
            Kind::Request => self.0.simulated_sites.read().is_none().then_some(Calls::Requests),
        }
    }

    /// Makes a call and, while it has the turn, further exclusive ones of its instance: `most` in all.
    async fn take_turn(&self, caller: &Caller, calls: &Calls, first: LeasedCall, holder: Name, most: usize) -> Verdict {
        let mut renewal = self.0.executor.renewals();
        let verdict = self.make_call(caller, calls, first, &holder, &mut renewal).await?;
        let Some(turn) = first.turn else { return Ok(verdict) };
        for _ in (1..most).take_while(|_| self.runs_jobs()) {
            let Some(next) = self.0.store.lease_in_turn(calls, turn, &self.extended(&holder)).await? else { break };
            self.make_call(caller, calls, next, &holder, &mut renewal).await.map(drop)?;
        }
        self.0.store.end_turn(turn, &holder).await?;
        Kind::ALL.into_iter().for_each(|kind| self.pool(kind).wake.notify_one());
        Ok(verdict)
    }

    /// A call is never interrupted. If its task ends meanwhile it keeps the turn, and its result is dropped.
    async fn make_call(
        &self,
        caller: &Caller,
        calls: &Calls,
        call: LeasedCall,
        holder: &Name,
        renewal: &mut Interval,
    ) -> Verdict {
        let work = async {
            match calls {
                Calls::Delegates(_) => self.run_delegate(call.id, holder).await,
                Calls::Requests => self.make_request(caller, call.id, holder).await,
            }
        };
        let renew = |grant| async move { self.0.store.renew_call(calls, &call, &grant).await };
        self.under_lease(holder, renewal, renew, work).await
    }
}
