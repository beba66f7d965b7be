//! The task of one receiver: it holds the lease on the cursor, makes round after round, and backs off.

use std::time::Duration;

use paraf_expr::Name;
use paraf_kernel::Error;
use paraf_store::Grant;
use tokio::time::sleep;

use super::Receiver;
use super::round::{Progress, Rounds};
use crate::{Engine, entropy};

const LEASE: Duration = Duration::from_secs(10);
const RENEWAL: Duration = Duration::from_millis(2500);
/// How often a replica without the lease asks for it.
const STANDBY: Duration = Duration::from_secs(1);
/// Pauses double from the first to the second.
const WHEN_IDLE: [Duration; 2] = [Duration::from_millis(25), Duration::from_millis(500)];
const WHEN_FAILING: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(30)];
/// How long a round may go on once the engine is stopping.
const LAST_ROUND: Duration = Duration::from_secs(3);

pub(super) struct Courier<R> {
    pub engine: Engine,
    pub name: Name,
    pub holder: Name,
    pub receiver: R,
}

impl Engine {
    /// Delivers events until [`Self::stop_deliveries`]. Of the replicas that do so under one name, one works at a time.
    pub async fn start_deliveries(&self, name: &str, receiver: impl Receiver) -> Result<(), Error> {
        let holder = hex::encode(entropy::random::<8>()).into();
        let courier = Courier { engine: self.clone(), name: name.into(), holder, receiver };
        courier.register().await?;
        self.0.outbox.couriers.lock().push(tokio::spawn(courier.run()));
        Ok(())
    }

    /// Gives what is on its way a few seconds, and releases the leases.
    pub async fn stop_deliveries(&self) {
        self.0.outbox.stopping.send_replace(true);
        let couriers = std::mem::take(&mut *self.0.outbox.couriers.lock());
        futures_util::future::join_all(couriers).await;
    }
}

/// The pause after so many earlier ones.
pub(super) fn doubling([first, longest]: [Duration; 2], earlier: u32) -> Duration {
    first.saturating_mul(1 << earlier.min(20)).min(longest)
}

impl<R: Receiver> Courier<R> {
    async fn run(self) {
        let mut errors = 0;
        while !self.is_stopping() {
            let overdue = async {
                self.stopping().await;
                sleep(LAST_ROUND).await;
            };
            let ended = tokio::select! {
                ended = self.take_turn() => ended,
                () = overdue => break,
            };
            errors = if ended.is_ok() { 0 } else { errors + 1 };
            if let Err(error) = ended {
                tracing::warn!(receiver = %self.name, "delivering events failed and will be tried again: {error}");
            }
            self.pause(doubling([STANDBY, LEASE], errors)).await;
        }
        // Otherwise it runs out.
        drop(tokio::time::timeout(STANDBY, self.hold(Duration::ZERO)).await);
    }

    /// Works for as long as the lease is its own.
    async fn take_turn(&self) -> Result<(), Error> {
        let store = &self.engine.0.store;
        match store.receiver(&self.name).await? {
            Some(row) if row.held_until > store.now() && row.holder != self.holder => return Ok(()),
            Some(_) => {}
            None => self.register().await?,
        }
        if !self.hold(LEASE).await? {
            return Ok(());
        }
        let renew = async {
            loop {
                sleep(RENEWAL).await;
                if !self.hold(LEASE).await? {
                    return Ok(());
                }
            }
        };
        tokio::select! {
            ended = self.make_rounds() => ended,
            lost = renew => lost,
        }
    }

    async fn make_rounds(&self) -> Result<(), Error> {
        let (mut rounds, mut idle, mut failed) = (Rounds::new(self), 0, 0);
        while !self.is_stopping() {
            match rounds.next().await? {
                Progress::Ousted => break,
                Progress::Behind => (idle, failed) = (0, 0),
                Progress::CaughtUp { worked } => {
                    (idle, failed) = (if worked { 0 } else { u32::saturating_add(idle, 1) }, 0);
                    self.pause(doubling(WHEN_IDLE, idle)).await;
                }
                Progress::Failed(failure) => {
                    let pause = doubling(WHEN_FAILING, failed);
                    tracing::warn!(receiver = %self.name, "a receiver of events fails; next try in {pause:?}: {failure}");
                    failed += 1;
                    self.pause(pause).await;
                }
            }
        }
        Ok(())
    }

    async fn register(&self) -> Result<(), Error> {
        let store = &self.engine.0.store;
        let span = store.outbox_span().await?;
        Ok(store.add_receiver(&self.name, if R::STARTS_NOW { span.end } else { span.start }).await?)
    }

    async fn hold(&self, lease: Duration) -> Result<bool, Error> {
        let store = &self.engine.0.store;
        Ok(store
            .hold_receiver(&self.name, Grant { holder: self.holder.clone(), until: store.now().plus(lease) })
            .await?)
    }

    async fn pause(&self, pause: Duration) {
        let _ = tokio::time::timeout(pause, self.stopping()).await;
    }

    async fn stopping(&self) {
        drop(self.engine.0.outbox.stopping.subscribe().wait_for(|stopping| *stopping).await);
    }

    fn is_stopping(&self) -> bool {
        *self.engine.0.outbox.stopping.borrow()
    }
}
