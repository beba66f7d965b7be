//! Chores that keep the store tidy.

use std::sync::Arc;
use std::time::Duration;

use crate::Engine;

const HOUSEKEEPING: Duration = Duration::from_secs(60);

impl Engine {
    /// Keeps the clock in step with the database's, and drops idempotency keys and turns that have expired.
    pub(crate) fn start_housekeeping(&self) {
        let parts = Arc::downgrade(&self.0);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(HOUSEKEEPING).await;
                let Some(store) = parts.upgrade().map(|parts| parts.store.clone()) else { return };
                let tidy = async {
                    store.align_clock().await?;
                    while store.expire_claims(1000).await? == 1000 {}
                    store.expire_turns().await
                };
                if let Err(error) = tidy.await {
                    tracing::warn!("housekeeping failed and will be tried again: {error}");
                }
            }
        });
    }
}
