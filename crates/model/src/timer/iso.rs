//! The parts of ISO 8601 that timers are made of: dates, durations and repeat counts.

use std::time::Duration;

use jiff::fmt::temporal::SpanParser;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime, civil};
use paraf_expr::Time;
use serde::{Deserialize, Serialize};

use super::TimerError;

const DAY_MILLIS: i64 = 86_400_000;

/// A duration that is never negative. Months and days follow the calendar of a zone; the rest is elapsed time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Period {
    months: i64,
    days: i64,
    millis: i64,
}

impl Period {
    pub fn parse(text: &str) -> Result<Period, TimerError> {
        let span = SpanParser::new().parse_span(text).ok().filter(|span| !span.is_negative());
        let period = span.and_then(|span| {
            let elapsed = SignedDuration::try_from(span.years(0).months(0).weeks(0).days(0)).ok()?;
            Some(Period {
                months: i64::from(span.get_years()) * 12 + i64::from(span.get_months()),
                days: i64::from(span.get_weeks()) * 7 + i64::from(span.get_days()),
                millis: elapsed.as_millis().try_into().ok()?,
            })
        });
        period.ok_or_else(|| TimerError::Duration(text.to_owned()))
    }

    pub fn between(start: Time, end: Time) -> Option<Period> {
        (start <= end).then(|| Period { millis: end.millis() - start.millis(), ..Period::default() })
    }

    pub fn is_zero(self) -> bool {
        self == Period::default()
    }

    /// Adds the period `times` times in one step, so that a short month or a clock change leaves no drift.
    /// `None` beyond the years that a `Time` holds.
    pub fn add_to(self, from: Time, times: i64, zone: &TimeZone) -> Option<Time> {
        let mut time = from.timestamp();
        if self.months != 0 || self.days != 0 {
            let months = Span::new().try_months(self.months.checked_mul(times)?).ok()?;
            let calendar = months.try_days(self.days.checked_mul(times)?).ok()?;
            time = time.to_zoned_datetime(zone.clone()).checked_add(calendar).ok()?.timestamp();
        }
        time.checked_add(SignedDuration::from_millis(self.millis.checked_mul(times)?)).ok().map(Time::from)
    }

    /// The length without a calendar: a day has 24 hours and a month 30 days.
    pub fn nominal(self) -> Duration {
        Duration::from_millis(((self.months * 30 + self.days) * DAY_MILLIS + self.millis).unsigned_abs())
    }
}

pub(super) fn is_period(text: &str) -> bool {
    text.starts_with(['P', 'p'])
}

/// A date with neither an offset nor a zone of its own is read in `zone`.
pub fn date(text: &str, zone: &TimeZone) -> Result<Time, TimerError> {
    let timestamp = if text.ends_with(']') {
        text.parse::<ZonedDateTime>().map(|zoned| zoned.timestamp())
    } else {
        text.parse::<Timestamp>().or_else(|_| zone.to_timestamp(text.parse::<civil::DateTime>()?))
    };
    timestamp.map(Time::from).map_err(|_| TimerError::Date(text.to_owned()))
}

/// Splits `R3/rest` into its count and the rest. A bare `R` has no count.
pub(super) fn repetition(text: &str) -> Result<(Option<u32>, &str), TimerError> {
    let malformed = || TimerError::Cycle(text.to_owned());
    let (count, rest) = text.strip_prefix(['R', 'r']).and_then(|text| text.split_once('/')).ok_or_else(malformed)?;
    let count = if count.is_empty() { None } else { Some(count.parse().map_err(|_| malformed())?) };
    Ok((count, rest))
}
