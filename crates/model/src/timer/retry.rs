//! Camunda's `failedJobRetryTimeCycle`.

use std::time::Duration;

use super::iso::{self, Period};
use super::{TimerError, trimmed};

/// Camunda's clients read a job's retries as a signed 32-bit number.
const MAX_ATTEMPTS: u32 = i32::MAX as u32;

/// How often a failing job is tried, and how long it waits in between.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RetryCycle {
    attempts: u32,
    /// Never empty.
    waits: Vec<Duration>,
}

impl RetryCycle {
    /// `R5/PT5M` is five attempts in all. `PT5M,PT20M` is a first attempt and one more after each wait.
    pub fn parse(text: &str) -> Result<RetryCycle, TimerError> {
        let text = trimmed(text)?;
        let wait = |text: &str| Period::parse(text.trim()).map(Period::nominal);
        if text.starts_with(['R', 'r']) {
            let (count, period) = iso::repetition(text)?;
            let attempts = count.unwrap_or(MAX_ATTEMPTS).clamp(1, MAX_ATTEMPTS);
            return Ok(RetryCycle { attempts, waits: vec![wait(period)?] });
        }
        let waits = text.split(',').map(wait).collect::<Result<Vec<_>, _>>()?;
        Ok(RetryCycle { attempts: waits.len() as u32 + 1, waits })
    }

    /// Counts the first attempt too.
    pub fn attempts(&self) -> u32 {
        self.attempts
    }

    /// The wait after a failure that leaves this many retries.
    pub fn wait(&self, retries_left: u32) -> Duration {
        self.waits[self.waits.len().saturating_sub(retries_left.max(1) as usize)]
    }
}
