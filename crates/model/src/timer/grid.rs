//! ISO 8601 repeating intervals, such as `R3/PT10M`.

use std::time::Duration;

use jiff::tz::TimeZone;
use paraf_expr::Time;
use serde::{Deserialize, Serialize};

use super::iso::{self, Period};
use super::{Repeat, Schedule, TimerError};

/// More repetitions than there are milliseconds in the range of `Time`.
const ENDLESS: i64 = 1 << 50;

/// The times `anchor + n * period`, for every `n` from `first` to `last`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Grid {
    anchor: Time,
    period: Period,
    first: i64,
    last: i64,
}

impl Grid {
    /// A start or an end in the text is itself an occurrence, beside the counted ones, as in Camunda.
    pub fn parse(text: &str, now: Time, zone: &TimeZone) -> Result<Grid, TimerError> {
        let (count, interval) = iso::repetition(text)?;
        let count = count.map_or(ENDLESS, i64::from);
        let grid = match interval.split_once('/') {
            None => Grid { anchor: now, period: Period::parse(interval)?, first: 1, last: count },
            Some((period, end)) if iso::is_period(period) => {
                Grid { anchor: iso::date(end, zone)?, period: Period::parse(period)?, first: -count, last: 0 }
            }
            Some((start, rest)) => {
                let anchor = iso::date(start, zone)?;
                let period = if iso::is_period(rest) {
                    Period::parse(rest)?
                } else {
                    Period::between(anchor, iso::date(rest, zone)?).ok_or_else(|| TimerError::Cycle(text.to_owned()))?
                };
                Grid { anchor, period, first: 0, last: count }
            }
        };
        if count == ENDLESS && grid.period.is_zero() {
            return Err(TimerError::NoPause(text.to_owned()));
        }
        Ok(grid)
    }

    /// The earliest occurrence at or after `time`, found by bisection.
    pub fn not_before(self, time: Time, zone: &TimeZone) -> Option<Schedule> {
        let occurrence = |n| self.period.add_to(self.anchor, n, zone);
        let (mut low, mut high) = (self.first, self.last + 1);
        // The first candidate is nearly always the answer, so it is tried before the middle.
        let mut probe = low;
        while low < high {
            if occurrence(probe).map_or(probe < 0, |occurrence| occurrence < time) {
                low = probe + 1;
            } else {
                high = probe;
            }
            probe = low + (high - low) / 2;
        }
        let due = occurrence(low).filter(|_| low <= self.last)?;
        Some(Schedule { due, repeat: Repeat::Grid(Grid { first: low, ..self }) })
    }

    pub fn shift(&mut self, millis: i64) {
        self.anchor = Time::from_millis(self.anchor.millis() + millis);
    }

    /// What is left after the first occurrence fired at `now`.
    pub fn following(self, now: Time, zone: &TimeZone) -> Option<Schedule> {
        // Without a period all occurrences coincide, and none counts as missed.
        let earliest = if self.period.is_zero() { self.anchor } else { now.plus(Duration::from_millis(1)) };
        Grid { first: self.first + 1, ..self }.not_before(earliest, zone)
    }
}
