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
const OLDEST: Duration = Duration::from_secs(60);
/// Well within the ten seconds that Prometheus gives a scrape.
const PATIENCE: Duration = Duration::from_secs(3);
/// A reading that took longer is not waited for again, so that scrapes stay quick however much is open.
const QUICK: Duration = Duration::from_millis(250);
/// A slow reading is kept for so many times what it took, which bounds its share of the database's time.
const REST: u32 = 20;

pub(super) struct Cache {
    /// Before the first reading, when the engine started and no text.
    last: Mutex<(Instant, Option<String>)>,
    /// Held during a reading.
    reading: Arc<tokio::sync::Mutex<()>>,
    last_took: Mutex<Duration>,
}

impl Default for Cache {
    fn default() -> Self {
        Self { last: Mutex::new((Instant::now(), None)), reading: Arc::default(), last_took: Mutex::default() }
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
        let took = *cache.last_took.lock();
        let turn = match cache.reading.clone().try_lock_owned() {
            Ok(turn) => turn,
            Err(_) if took > QUICK => return,
            Err(_) => cache.reading.clone().lock_owned().await,
        };
        let kept_for = (took * REST).clamp(FRESH, OLDEST);
        if matches!(&*cache.last.lock(), (read_at, Some(_)) if read_at.elapsed() < kept_for) {
            return;
        }
        let engine = self.clone();
        let reading = tokio::spawn(async move {
            let began = Instant::now();
            // The cause of a failure is in the log already.
            if let Ok(registry) = engine.read_gauges().await {
                *engine.0.metrics.stored.last.lock() = (Instant::now(), Some(exposition::text(&registry)));
                *engine.0.metrics.stored.last_took.lock() = began.elapsed();
            }
            drop(turn);
        });
        if took <= QUICK {
            drop(reading.await);
        }
    }
}
