//! Cron texts in Quartz's dialect, which Camunda 7.23 reads: seconds come first, and Sunday is 1.

use croner::parser::{CronParser, FixedTimeRule, Seconds};
use jiff::tz::TimeZone;
use paraf_expr::Time;

use super::{Repeat, Schedule, TimerError};

pub(super) fn first_after(text: &str, now: Time, zone: &TimeZone) -> Result<Option<Schedule>, TimerError> {
    let parser = CronParser::builder()
        .seconds(Seconds::Required)
        .alternative_weekdays(true)
        .sloppy_ranges(true)
        // `0 30 2,14 * * ?` names times of day, and so fires once each on the days when clocks change.
        .fixed_time_rule(FixedTimeRule::NoWildcard)
        .build();
    let cron =
        parser.parse(text).map_err(|error| TimerError::Cron { text: text.to_owned(), reason: error.to_string() })?;
    let due = cron.find_next_occurrence(&now.timestamp().to_zoned_datetime(zone.clone()), false).ok();
    Ok(due.map(|due| Schedule { due: due.timestamp().into(), repeat: Repeat::Cron(text.to_owned()) }))
}
