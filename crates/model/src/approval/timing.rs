//! Deadlines and lifetimes.

use std::fmt;
use std::time::Duration;

use jiff::Span;
use jiff::tz::TimeZone;
use paraf_expr::{Rule, Time};
use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Priority;
use super::reader::Field;
use super::rules::{Purpose, Rules};

/// About ten years. It keeps every deadline within what a calendar can count.
const MOST_HOURS: u32 = 87_600;
const WORKING_TIME: &str = "working time in days, hours or minutes, such as P2D or PT8H";

const SLA_KEYS: [&str; 3] = ["remindAfter", "dueAfter", "escalate"];

#[derive(Debug, Default)]
pub struct Deadlines {
    usual: Sla,
    by_priority: Vec<(Priority, Sla)>,
}

/// All count from the step's opening.
#[derive(Clone, Debug, Default)]
pub struct Sla {
    pub remind: Option<WorkingTime>,
    pub due: Option<WorkingTime>,
    /// In the order in which they fire, each with the candidates that it adds.
    pub escalations: Vec<(WorkingTime, Rule)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkingTime {
    days: u32,
    time: Duration,
}

#[derive(Clone, Copy, Debug)]
pub struct WallTime(Span);

impl Deadlines {
    pub fn at(&self, priority: Priority) -> &Sla {
        self.by_priority.iter().find(|(given, _)| *given == priority).map_or(&self.usual, |(_, sla)| sla)
    }

    /// Each chain of escalations that a request can get.
    pub(super) fn chains(&self) -> impl Iterator<Item = impl Iterator<Item = &Rule>> {
        Priority::ALL.into_iter().map(|priority| self.at(priority).escalations.iter().map(|(_, rule)| rule))
    }

    pub(super) fn read(step: &Field, rules: &Rules) -> Self {
        let hours = step.get("dueInHours");
        let plain = Sla { due: hours.as_ref().and_then(WorkingTime::of_hours), ..Sla::default() };
        let Some(field) =
            step.get("sla").filter(|sla| sla.mapping(&[&SLA_KEYS[..], &["byPriority"]].concat()).is_some())
        else {
            return Self { usual: plain, by_priority: Vec::new() };
        };
        if let Some(hours) = hours.filter(|_| field.get("dueAfter").is_some()) {
            hours.error("`dueInHours` and `sla.dueAfter` both set the due time; keep one");
        }
        let usual = plain.under(&field, rules);
        let table = field.get("byPriority").filter(|table| table.mapping(&Priority::ALL.map(Priority::name)).is_some());
        if let Some(table) = table.as_ref().filter(|_| rules.lacks_priority()) {
            table.error("`byPriority` needs `priority` under `document`");
        }
        let special = |priority: Priority| {
            let entry = table.as_ref()?.get(priority.name())?;
            entry.mapping(&SLA_KEYS).map(|()| (priority, usual.clone().under(&entry, rules)))
        };
        Self { by_priority: Priority::ALL.into_iter().filter_map(special).collect(), usual }
    }
}

impl Sla {
    /// What a mapping says, and the rest as it was.
    fn under(self, field: &Field, rules: &Rules) -> Self {
        let time = |key| field.get(key).and_then(|time| WorkingTime::read(&time));
        Self {
            remind: time("remindAfter").or(self.remind),
            due: time("dueAfter").or(self.due),
            escalations: field.get("escalate").map_or(self.escalations, |list| escalations(&list, rules)),
        }
    }
}

fn escalations(list: &Field, rules: &Rules) -> Vec<(WorkingTime, Rule)> {
    let mut chain: Vec<(WorkingTime, Rule)> = Vec::new();
    for item in list.items().unwrap_or_default().iter().filter(|item| item.mapping(&["after", "to"]).is_some()) {
        let after = item.require("after", "a duration such as PT12H").and_then(|after| WorkingTime::read(&after));
        let to = item.require("to", "a rule for the candidates to add");
        let to = to.and_then(|to| rules.compile(&to, Purpose::Approvers));
        if let Some(((last, _), after)) = chain.last().zip(after)
            && [8, 24].map(Duration::from_hours).iter().all(|&day| after.with_days_of(day) <= last.with_days_of(day))
        {
            item.error("each escalation must come later than the one before; all count from the step's opening");
        }
        chain.extend(after.zip(to));
    }
    chain
}

impl WorkingTime {
    pub fn with_days_of(self, working_day: Duration) -> Duration {
        working_day * self.days + self.time
    }

    fn read(field: &Field) -> Option<Self> {
        Self::of_span(span(field)?).or_else(|| field.expected(WORKING_TIME))
    }

    fn of_span(span: Span) -> Option<Self> {
        let is_short = span.get_years() == 0 && span.get_months() == 0 && span.get_weeks() == 0;
        is_short.then_some(Self { days: span.get_days().unsigned_abs(), time: span.days(0).try_into().ok()? })
    }

    fn of_hours(field: &Field) -> Option<Self> {
        let hours = Some(field.positive()?).filter(|&hours| hours <= MOST_HOURS.into());
        let millis = hours.and_then(|hours| (hours * Decimal::from(3_600_000)).ceil().try_into().ok());
        let millis = millis.or_else(|| field.expected(format_args!("at most {MOST_HOURS} hours")))?;
        Some(Self { days: 0, time: Duration::from_millis(millis) })
    }
}

impl fmt::Display for WorkingTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = jiff::SignedDuration::try_from(self.time).map_err(|_| fmt::Error)?.to_string();
        match (self.days, self.time.is_zero()) {
            (0, _) => f.write_str(&time),
            (days, true) => write!(f, "P{days}D"),
            (days, false) => write!(f, "P{days}D{}", &time[1..]),
        }
    }
}

impl Serialize for WorkingTime {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for WorkingTime {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time = bounded_span(&String::deserialize(deserializer)?).and_then(Self::of_span);
        time.ok_or_else(|| de::Error::custom(format_args!("expected {WORKING_TIME}")))
    }
}

impl WallTime {
    /// None beyond the last date that can be stored.
    pub fn after(self, start: Time, zone: &TimeZone) -> Option<Time> {
        Some(Time::from_millis(start.in_zone(zone).checked_add(self.0).ok()?.timestamp().as_millisecond()))
    }

    pub(super) fn read(field: &Field) -> Option<Self> {
        span(field).map(Self)
    }
}

fn span(field: &Field) -> Option<Span> {
    let span = field.value.as_str().and_then(bounded_span);
    span.or_else(|| field.expected("an ISO 8601 duration above zero and up to ten years, such as PT8H or P30D"))
}

fn bounded_span(text: &str) -> Option<Span> {
    let span = text.parse::<Span>().ok().filter(|_| text.starts_with('P'))?;
    let hours = span.total((jiff::Unit::Hour, jiff::civil::date(2001, 1, 1))).ok()?;
    (hours > 0.0 && hours <= f64::from(MOST_HOURS + 72)).then_some(span)
}
