//! Chores that keep the store tidy.

use std::sync::Arc;
use std::time::Duration;

use paraf_kernel::access::Tenants;

use crate::Engine;

const HOUSEKEEPING: Duration = Duration::from_secs(60);
const CLEARING: Duration = Duration::from_secs(2);

impl Engine {
    /// Keeps the clock in step with the database's, and drops idempotency keys, events and turns that have expired.
    pub(crate) fn start_housekeeping(&self) {
        self.start_cleaning();
        self.start_clearing_queues();
        let parts = Arc::downgrade(&self.0);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(HOUSEKEEPING).await;
                let Some(engine) = parts.upgrade().map(Self) else { return };
                let store = engine.store();
                let tidy = async {
                    store.align_clock().await?;
                    while store.expire_claims(1000).await? == 1000 {}
                    engine.expire_events().await?;
                    store.expire_turns().await
                };
                if let Some(engine) = parts.upgrade().map(Self)
                    && let Err(error) = engine.tidy_inbox().await
                {
                    tracing::warn!("tidying the inbox failed and will be tried again: {error}");
                }
                if let Err(error) = tidy.await {
                    tracing::warn!("housekeeping failed and will be tried again: {error}");
                }
            }
        });
    }

    fn start_clearing_queues(&self) {
        let parts = Arc::downgrade(&self.0);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(CLEARING).await;
                let Some(store) = parts.upgrade().map(|parts| parts.store.clone()) else { return };
                // Autovacuum does the same, only later.
                if let Err(error) = store.clear_queues().await {
                    tracing::debug!("clearing the queues failed: {error}");
                }
            }
        });
    }

    /// An engine that runs jobs cleans up history within a minute, and then each hour. A backlog may take long, so
    /// this has a task of its own.
    fn start_cleaning(&self) {
        let (parts, mut due) = (Arc::downgrade(&self.0), self.0.store.now());
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(HOUSEKEEPING).await;
                let Some(engine) = parts.upgrade().map(Self) else { return };
                if !engine.runs_jobs() || engine.0.store.now() < due {
                    continue;
                }
                due = engine.next_cleanup();
                if let Err(error) = engine.clean_history(&Tenants::All).await {
                    tracing::warn!("cleaning up history failed and will be tried again: {error}");
                }
            }
        });
    }
}
