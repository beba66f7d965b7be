//! When timers are due. Nothing here reads a clock: the time and the zone come in as arguments.

mod cron;
mod grid;
mod iso;
mod retry;

use jiff::tz::TimeZone;
use paraf_expr::Time;
use serde::{Deserialize, Serialize};

use grid::Grid;
pub use iso::date;
pub use retry::RetryCycle;

const MAX_TEXT_BYTES: usize = 1024;

/// A running timer: when it fires next, and how it goes on from there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub due: Time,
    repeat: Repeat,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Repeat {
    Never,
    /// Begins at the occurrence that is due.
    Grid(Grid),
    Cron(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimerKind {
    Date,
    Duration,
    Cycle,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TimerError {
    #[error("`{0}` is not an ISO 8601 date such as `2030-01-31T09:00:00` or `2030-01-31T09:00:00+01:00`")]
    Date(String),
    #[error("`{0}` is not an ISO 8601 duration such as `PT10M` or `P2DT12H`")]
    Duration(String),
    #[error("`{0}` is not a cycle such as `R3/PT10M`, `R/2030-01-31T09:00:00/P1D` or the cron text `0 0 9 * * ?`")]
    Cycle(String),
    #[error("`{text}` is not a cron text of 6 or 7 fields, seconds first, such as `0 0 9 * * ?`: {reason}")]
    Cron { text: String, reason: String },
    #[error("`{0}` would repeat for ever without a pause; give it a longer period or a count")]
    NoPause(String),
    #[error("`{0}` has no occurrence between now and the year 9999")]
    NoOccurrence(String),
    #[error("a timer's text may have at most {MAX_TEXT_BYTES} bytes")]
    TooLong,
}

impl Schedule {
    /// Sets a timer at `now`. A date in the past is due at once; a cycle passes over what it has missed.
    pub fn start(kind: TimerKind, text: &str, now: Time, zone: &TimeZone) -> Result<Schedule, TimerError> {
        let text = trimmed(text)?;
        let once = |due| Schedule { due, repeat: Repeat::Never };
        let repeats = text.starts_with(['R', 'r']);
        let schedule = match kind {
            TimerKind::Date => Some(once(date_or_period(text, now, zone)?)),
            TimerKind::Duration if repeats => Grid::parse(text, now, zone)?.not_before(now, zone).map(|s| once(s.due)),
            TimerKind::Duration => Some(once(after(text, now, zone)?)),
            TimerKind::Cycle if repeats => Grid::parse(text, now, zone)?.not_before(now, zone),
            TimerKind::Cycle if text.contains(' ') => cron::first_after(text, now, zone)?,
            TimerKind::Cycle => return Err(TimerError::Cycle(text.to_owned())),
        };
        schedule.ok_or_else(|| TimerError::NoOccurrence(text.to_owned()))
    }

    /// Moves this occurrence, and the later ones of a repeating interval by as much.
    pub fn shift_to(&mut self, due: Time) {
        if let Repeat::Grid(grid) = &mut self.repeat {
            grid.shift(due.millis() - self.due.millis());
        }
        self.due = due;
    }

    /// What follows once this occurrence has fired at `now`, or `None` when the timer is used up.
    ///
    /// As in Camunda, occurrences that were missed are passed over and count as used, and firing ahead of `due`
    /// uses up nothing.
    pub fn next(&self, now: Time, zone: &TimeZone) -> Option<Schedule> {
        match &self.repeat {
            Repeat::Never => None,
            _ if now < self.due => Some(self.clone()),
            Repeat::Grid(grid) => grid.following(now, zone),
            Repeat::Cron(text) => cron::first_after(text, now, zone).ok()?,
        }
    }
}

/// A date, or a duration from `now`, as a task's due date may be.
pub fn date_or_period(text: &str, now: Time, zone: &TimeZone) -> Result<Time, TimerError> {
    let text = trimmed(text)?;
    if iso::is_period(text) { after(text, now, zone) } else { iso::date(text, zone) }
}

/// Finds the mistakes in a timer's text that do not depend on when or where it runs.
pub(crate) fn check(kind: TimerKind, text: &str) -> Result<(), TimerError> {
    Schedule::start(kind, text, Time::default(), &TimeZone::UTC).map(drop)
}

fn after(period: &str, now: Time, zone: &TimeZone) -> Result<Time, TimerError> {
    iso::Period::parse(period)?.add_to(now, 1, zone).ok_or_else(|| TimerError::NoOccurrence(period.to_owned()))
}

fn trimmed(text: &str) -> Result<&str, TimerError> {
    Some(text.trim()).filter(|text| text.len() <= MAX_TEXT_BYTES).ok_or(TimerError::TooLong)
}
