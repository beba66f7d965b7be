//! Reads the gauges of stored state at most once in a while, and keeps the last reading for when the database is away.

mod gauges;

use std::sync::Arc;
use std::time::{Duration, Instant};

use paraf_kernel::RootId;
use parking_lot::Mutex;
use tokio::time::timeout;

use super::exposition::{self, gauge};
use crate::Engine;

const FRESH: Duration = Duration::from_secs(5);
/// Well within the ten seconds that Prometheus gives a scrape.
const PATIENCE: Duration = Duration::from_secs(3);

pub(super) struct Cache {
    /// Before the first reading, when the engine started and no text.
    last: Mutex<(Instant, Option<String>)>,
    reading: Arc<tokio::sync::Mutex<()>>,
}

impl Default for Cache {
    fn default() -> Self {
        Self { last: Mutex::new((Instant::now(), None)), reading: Arc::default() }
    }
}

impl Engine {
    pub(super) async fn stored_metrics(&self) -> String {
        let probe = timeout(PATIENCE, self.0.store.versions(vec![RootId::DEFAULT_CATALOG]));
        let (probed, _) = tokio::join!(probe, timeout(PATIENCE, self.refresh_gauges()));
        let (read_at, text) = self.0.metrics.stored.last.lock().clone();
        let (mut registry, is_up) = (exposition::registry(), matches!(probed, Ok(Ok(_))));
        gauge(&mut registry, "database_up", "Whether the database answered during this scrape", is_up.into());
        let age = read_at.elapsed().as_secs_f64();
        gauge(&mut registry, "reading_age_seconds", "How long ago the gauges of stored state were read", age);
        exposition::text(&registry) + &text.unwrap_or_default()
    }

    /// In a task of its own, so that a reading which outlasts one scrape serves the next.
    async fn refresh_gauges(&self) {
        let cache = &self.0.metrics.stored;
        let turn = cache.reading.clone().lock_owned().await;
        if matches!(&*cache.last.lock(), (read_at, Some(_)) if read_at.elapsed() < FRESH) {
            return;
        }
        let engine = self.clone();
        let reading = tokio::spawn(async move {
            // The cause of a failure is in the log already.
            if let Ok(registry) = engine.read_gauges().await {
                *engine.0.metrics.stored.last.lock() = (Instant::now(), Some(exposition::text(&registry)));
            }
            drop(turn);
        });
        drop(reading.await);
    }
}
