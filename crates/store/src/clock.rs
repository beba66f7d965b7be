//! The one clock by which timers fall due and leases run out.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use jiff::Timestamp;
use paraf_expr::Time;

/// Clones tell the same time.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    stopped: bool,
    /// The time itself where the clock is stopped, else the database's lead over this machine.
    millis: Arc<AtomicI64>,
}

impl Clock {
    /// Real time. On PostgreSQL it follows the server's clock, so that replicas agree.
    pub fn real() -> Self {
        Self::default()
    }

    /// Virtual time, which moves only by [`Self::set`].
    pub fn stopped_at(time: Time) -> Self {
        Self { stopped: true, millis: Arc::new(time.millis().into()) }
    }

    pub fn now(&self) -> Time {
        Time::from_millis(self.base() + self.millis.load(Relaxed))
    }

    pub fn set(&self, time: Time) {
        self.millis.store(time.millis() - self.base(), Relaxed);
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stopped
    }

    fn base(&self) -> i64 {
        if self.stopped { 0 } else { Timestamp::now().as_millisecond() }
    }
}
