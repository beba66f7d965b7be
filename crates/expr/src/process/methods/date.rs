//! The methods of `java.util.Date` and of Joda's `DateTime`.

use jiff::{Span, Timestamp, ZonedDateTime, ZonedDateTimeWith};

use super::{Answer, date_pattern};
use crate::error::{Evaluated, fail, quoted};
use crate::process::coerce::{self, text};
use crate::{EvalError, Time, TimeZone, Value};

pub(super) fn call_on_date(time: Time, name: &str, arguments: &[Value]) -> Answer {
    Ok(Some(match (name, arguments) {
        ("getTime", []) => time.millis().into(),
        ("before", [other]) => (time < coerce::date(other)?).into(),
        ("after", [other]) => (time > coerce::date(other)?).into(),
        ("compareTo", [other]) => Value::Integer(time.cmp(&coerce::date(other)?) as i32),
        _ => return Ok(None),
    }))
}

/// The methods of a `DateTime` that give something other than a `DateTime`.
pub(in crate::process) fn read(at: &ZonedDateTime, now: Time, name: &str, arguments: &[Value]) -> Answer {
    let time = Time::from(at.timestamp());
    let int = |number: i16| Value::Integer(number.into());
    Ok(Some(match (name, arguments) {
        ("toDate", []) => Value::Date(time),
        ("toString", []) => iso(at).into(),
        ("toString", [pattern]) => date_pattern::format(at, &text(pattern))?.into(),
        ("getMillis", []) => time.millis().into(),
        ("getYear", []) => int(at.year()),
        ("getMonthOfYear", []) => int(at.month().into()),
        ("getWeekOfWeekyear", []) => int(at.date().iso_week_date().week().into()),
        ("getDayOfYear", []) => int(at.day_of_year()),
        ("getDayOfMonth", []) => int(at.day().into()),
        ("getDayOfWeek", []) => int(at.weekday().to_monday_one_offset().into()),
        ("getHourOfDay", []) => int(at.hour().into()),
        ("getMinuteOfHour", []) => int(at.minute().into()),
        ("getSecondOfMinute", []) => int(at.second().into()),
        ("getMillisOfSecond", []) => int(at.millisecond()),
        ("isBefore", [other]) => (time < instant(other)?).into(),
        ("isAfter", [other]) => (time > instant(other)?).into(),
        ("isEqual" | "equals", [other]) => (time == instant(other)?).into(),
        ("compareTo", [other]) => Value::Integer(time.cmp(&instant(other)?) as i32),
        ("isBeforeNow", []) => (time < now).into(),
        ("isAfterNow", []) => (time > now).into(),
        _ => return Ok(None),
    }))
}

/// The methods of a `DateTime` that give another.
pub(in crate::process) fn derive(at: &ZonedDateTime, name: &str, arguments: &[Value]) -> Evaluated<Option<Time>> {
    let with = |fields: ZonedDateTimeWith| fields.build().map_err(out_of_range);
    let derived = match (name, arguments) {
        ("withMillis", [millis]) => return instant(millis).map(Some),
        ("parse", [iso]) => return parse(&text(iso), at.time_zone()).map(Some),
        ("withTimeAtStartOfDay", []) => at.start_of_day().map_err(out_of_range)?,
        ("withDate", [year, month, day]) => with(at.with().year(field(year)?).month(field(month)?).day(field(day)?))?,
        ("withTime", [hour, minute, second, millis]) => with(
            at.with().hour(field(hour)?).minute(field(minute)?).second(field(second)?).millisecond(field(millis)?),
        )?,
        // These two move the day back if the month is too short for it.
        ("withYear", [year]) => add(at, Span::new().try_years(i64::from(field::<i16>(year)?) - i64::from(at.year())))?,
        ("withMonthOfYear", [month]) => {
            let month = with(at.with().day(1).month(field(month)?))?.month();
            add(at, Span::new().try_months(month - at.month()))?
        }
        ("withDayOfYear", [day]) => with(at.with().day_of_year(field(day)?))?,
        ("withDayOfMonth", [day]) => with(at.with().day(field(day)?))?,
        ("withDayOfWeek", [day]) => {
            let day = jiff::civil::Weekday::from_monday_one_offset(field(day)?).map_err(out_of_range)?;
            add(at, Span::new().try_days(day.to_monday_one_offset() - at.weekday().to_monday_one_offset()))?
        }
        ("withHourOfDay", [hour]) => with(at.with().hour(field(hour)?))?,
        ("withMinuteOfHour", [minute]) => with(at.with().minute(field(minute)?))?,
        ("withSecondOfMinute", [second]) => with(at.with().second(field(second)?))?,
        ("withMillisOfSecond", [millis]) => with(at.with().millisecond(field(millis)?))?,
        (_, [amount]) => match step(name, amount)? {
            Some(span) => add(at, Ok(span))?,
            None => return Ok(None),
        },
        _ => return Ok(None),
    };
    Ok(Some(derived.timestamp().into()))
}

/// A `DateTime` as text.
pub(in crate::process) fn iso(at: &ZonedDateTime) -> String {
    let layout = if at.offset().is_zero() { "%Y-%m-%dT%H:%M:%S%.3fZ" } else { "%Y-%m-%dT%H:%M:%S%.3f%:z" };
    at.strftime(layout).to_string()
}

/// The span that a method such as `plusDays` or `minusHours` adds.
fn step(name: &str, amount: &Value) -> Evaluated<Option<Span>> {
    let Some(unit) = name.strip_prefix("plus").or(name.strip_prefix("minus")) else { return Ok(None) };
    let (span, amount) = (Span::new(), coerce::long(amount)?);
    let span = match unit {
        "Years" => span.try_years(amount),
        "Months" => span.try_months(amount),
        "Weeks" => span.try_weeks(amount),
        "Days" => span.try_days(amount),
        "Hours" => span.try_hours(amount),
        "Minutes" => span.try_minutes(amount),
        "Seconds" => span.try_seconds(amount),
        "Millis" | "" => span.try_milliseconds(amount),
        _ => return Ok(None),
    }
    .map_err(out_of_range)?;
    Ok(Some(if name.starts_with("minus") { -span } else { span }))
}

fn add(at: &ZonedDateTime, span: Result<Span, jiff::Error>) -> Evaluated<ZonedDateTime> {
    span.and_then(|span| at.checked_add(span)).map_err(out_of_range)
}

fn parse(iso: &str, zone: &TimeZone) -> Evaluated<Time> {
    match (iso.parse(), iso.parse()) {
        (Ok(time), _) => Ok(time),
        (_, Ok(local)) => zone.to_timestamp(local).map(Time::from).map_err(out_of_range),
        _ => fail!("{} is not an ISO 8601 date, such as 2027-03-01T09:30:00Z", quoted(iso)),
    }
}

fn instant(value: &Value) -> Evaluated<Time> {
    match value {
        Value::Date(time) => Ok(*time),
        _ => Timestamp::from_millisecond(coerce::long(value)?).map(Time::from).map_err(out_of_range),
    }
}

fn field<T: TryFrom<i64>>(value: &Value) -> Evaluated<T> {
    coerce::long(value)?.try_into().map_err(|_| EvalError(format!("the date is out of range: no field can be {value}")))
}

fn out_of_range(error: jiff::Error) -> EvalError {
    EvalError(format!("the date is out of range: {error}"))
}
