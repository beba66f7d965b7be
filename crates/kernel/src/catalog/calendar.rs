//! Working time: the hours of a week in a time zone, less holidays.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::ops::Range;
use std::time::Duration;

use jiff::civil::{self, Date};
use jiff::tz::TimeZone;
use paraf_expr::{Name, Time};
use serde::{Deserialize, Serialize};

const DAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const DAY: Duration = Duration::from_secs(24 * 3600);
/// Days for which a deadline is sought: a hundred years.
const HORIZON: usize = 36_525;

/// A calendar as it is written and stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Timetable {
    pub zone: Name,
    /// Days such as `mon-fri` to spans such as `09:00-17:00`.
    pub hours: BTreeMap<Name, Vec<Name>>,
    #[serde(default)]
    pub holidays: BTreeSet<Date>,
}

/// A timetable that has been read, ready to count with.
#[derive(Debug)]
pub struct Calendar {
    pub timetable: Timetable,
    /// What could not be read. A calendar with faults is never stored.
    pub(super) faults: Vec<String>,
    zone: TimeZone,
    /// From Monday on, each day's spans since midnight: in order, and apart.
    week: [Vec<Range<Duration>>; 7],
}

impl Calendar {
    /// The earliest instant by which that much has been worked. None if that takes over a hundred years.
    pub fn after(&self, start: Time, work: Duration) -> Option<Time> {
        if work.is_zero() {
            return Some(start);
        }
        let mut left = work;
        for span in self.days_from(start).take(HORIZON).flat_map(|day| self.spans_on(day)) {
            let from = span.start.max(start);
            match left.checked_sub(elapsed(from, span.end)) {
                Some(rest) if !rest.is_zero() => left = rest,
                _ => return Some(from.plus(left)),
            }
        }
        None
    }

    /// The working time between two instants. Zero unless `from` is the earlier.
    pub fn between(&self, from: Time, to: Time) -> Duration {
        let last = day_of(to, &self.zone);
        let spans = self.days_from(from).take_while(|&day| day <= last).flat_map(|day| self.spans_on(day));
        spans.map(|span| elapsed(span.start.max(from), span.end.min(to))).sum()
    }

    /// The working time of the week's longest day.
    pub fn day_length(&self) -> Duration {
        self.week.iter().map(|spans| spans.iter().map(|span| span.end - span.start).sum()).max().unwrap_or_default()
    }

    fn days_from(&self, start: Time) -> impl Iterator<Item = Date> {
        successors(Some(day_of(start, &self.zone)), |day| day.tomorrow().ok())
    }

    fn spans_on(&self, day: Date) -> impl Iterator<Item = Range<Time>> {
        let spans = &self.week[day.weekday().to_monday_zero_offset() as usize];
        let worked = if self.timetable.holidays.contains(&day) { &[][..] } else { spans };
        let at = move |since_midnight| first_instant(day, since_midnight, &self.zone);
        worked.iter().filter_map(move |span| Some(at(span.start)?..at(span.end)?))
    }
}

impl From<Timetable> for Calendar {
    fn from(timetable: Timetable) -> Self {
        let mut faults = Vec::new();
        let zone = jiff::tz::db().get(&timetable.zone).unwrap_or_else(|_| {
            faults.push(match timetable.zone.as_str() {
                "" => "there is no such calendar yet, and a new one needs a zone and hours".to_owned(),
                zone => format!("its time zone '{zone}' is unknown"),
            });
            TimeZone::UTC
        });
        let mut week: [Vec<Range<Duration>>; 7] = Default::default();
        for (named, spans) in &timetable.hours {
            let named = weekdays(named).map_err(|fault| faults.push(fault)).unwrap_or_default();
            for span in spans.iter().filter_map(|text| span(text).map_err(|fault| faults.push(fault)).ok()) {
                named.iter().for_each(|&day| week[day].push(span.clone()));
            }
        }
        for spans in &mut week {
            spans.sort_by_key(|span| span.start);
            spans.dedup_by(|next, earlier| {
                let touches = next.start <= earlier.end;
                if touches {
                    earlier.end = earlier.end.max(next.end);
                }
                touches
            });
        }
        if faults.is_empty() && week.iter().all(Vec::is_empty) {
            faults.push("it has no working hours, so no deadline would ever come".to_owned());
        }
        Self { timetable, faults, zone, week }
    }
}

/// A range may run over the end of the week, as `sat-mon` does.
fn weekdays(text: &str) -> Result<Vec<usize>, String> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let number = |name: &str| DAYS.iter().position(|day| day.eq_ignore_ascii_case(name.trim()));
    let fault = || format!("'{text}' is not a day or range of days, such as mon-fri");
    let (first, last) = number(first).zip(number(last)).ok_or_else(fault)?;
    Ok((0..=(last + 7 - first) % 7).map(|n| (first + n) % 7).collect())
}

fn span(text: &str) -> Result<Range<Duration>, String> {
    let since_midnight = |text: &str| match text.trim() {
        "24:00" => Some(DAY),
        text => Some(text.parse::<civil::Time>().ok()?.duration_since(civil::Time::midnight()).unsigned_abs()),
    };
    let span = text.split_once('-').and_then(|(from, to)| Some(since_midnight(from)?..since_midnight(to)?));
    let fault = || format!("'{text}' is not a span within one day, such as 09:00-17:00");
    span.filter(|span| !span.is_empty()).ok_or_else(fault)
}

fn elapsed(from: Time, to: Time) -> Duration {
    Duration::from_millis((to.millis() - from.millis()).try_into().unwrap_or(0))
}

pub(super) fn day_of(time: Time, zone: &TimeZone) -> Date {
    zone.to_datetime(time.timestamp()).date()
}

/// From the beginning of one day to the end of another.
pub fn days(first: Date, last: Date, zone: &TimeZone) -> Range<Time> {
    // Only the years -9999 and 9999 have days that no `Time` reaches.
    let at = |day: Date, since_midnight| {
        first_instant(day, since_midnight, zone).unwrap_or(Time::from_millis(i64::MAX * i64::from(day.year().signum())))
    };
    at(first, Duration::ZERO)..at(last, DAY)
}

/// When the clocks first show that time of the day, or jump past it.
fn first_instant(day: Date, since_midnight: Duration, zone: &TimeZone) -> Option<Time> {
    let shown = day.to_datetime(civil::Time::midnight()).checked_add(since_midnight).ok()?;
    let earliest = zone.to_ambiguous_timestamp(shown).earlier().ok()?;
    if zone.to_datetime(earliest) == shown {
        return Some(earliest.into());
    }
    zone.following(earliest).next().map(|jump| jump.timestamp().into())
}
