//! The time zone of an evaluation, in which a date and time without a zone is taken.

use chrono::{DateTime, FixedOffset};
use dsntk_feel_temporal::{FeelDateTime, FeelTime};
use jiff::tz::TimeZone;

use crate::Time;

// It is needed wherever two values are compared, which is everywhere.
scoped_tls_hkt::scoped_thread_local!(static ZONE: TimeZone);

pub(super) fn within<T>(zone: &TimeZone, evaluate: impl FnOnce() -> T) -> T {
    ZONE.set(zone, evaluate)
}

/// What the zone's clocks show at `time`, with their offset if that is wanted.
pub(super) fn wall_time(time: Time, with_offset: bool) -> Option<FeelDateTime> {
    let offset = ZONE.with(|zone| zone.to_offset(time.timestamp()));
    let at = offset.to_datetime(time.timestamp());
    let [month, day, hour, minute, second] =
        [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(i8::unsigned_abs);
    let nanos = at.subsec_nanosecond().unsigned_abs().into();
    let local = FeelDateTime::local(at.year().into(), month.into(), day.into(), hour, minute, second, nanos)?;
    Some(if with_offset { at_offset(&local, offset.seconds()) } else { local })
}

/// Milliseconds since 1970.
pub(super) fn instant(moment: &FeelDateTime) -> Option<i64> {
    let millis = |moment| DateTime::<FixedOffset>::try_from(moment).ok().map(|moment| moment.timestamp_millis());
    if moment.time().zone().has_offset() {
        return millis(moment.clone());
    }
    let wall = TimeZone::UTC.to_datetime(jiff::Timestamp::from_millisecond(millis(at_offset(moment, 0))?).ok()?);
    ZONE.with(|zone| zone.to_timestamp(wall)).ok().map(|instant| instant.as_millisecond())
}

pub(super) fn at_offset(local: &FeelDateTime, seconds: i32) -> FeelDateTime {
    let time = local.time();
    FeelDateTime::new(local.date(), FeelTime::offset(time.hour(), time.minute(), time.second(), time.nanos(), seconds))
}
