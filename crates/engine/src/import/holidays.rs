//! The days off in an iCalendar file.

use std::collections::{BTreeSet, HashSet};

use icalendar::RRuleSet;
use icalendar::parser::{Component, read_calendar_simple, unfold};
use jiff::Span;
use jiff::civil::Date;
use paraf_expr::Name;
use paraf_kernel::commands::CalendarPatch;
use paraf_model::{Diagnostic, Source};

use super::Item;
use super::cells::Read;
use super::combine::Piece;

/// A rule without an end is followed to the end of this year.
const LAST_YEAR: i16 = 2099;
/// Days that a file's events may cover, counting those that overlap.
const MOST_DAYS: usize = 20_000;
const MOST_RULES: usize = 500;
/// The parser keeps some 500 bytes for each.
const MOST_LINES: usize = 500_000;
/// The parser recurses through components.
const DEEPEST: usize = 8;

pub(super) fn read(source: &Source, calendar: Name) -> Result<Vec<Item>, Diagnostic> {
    let fault = |offset, cause: &str| source.error(offset, None, cause);
    if source.text.split(['\r', '\n']).filter(|line| !line.is_empty()).nth(MOST_LINES).is_some() {
        return Err(fault(0, &format!("a file may have {MOST_LINES} lines")));
    }
    let starts = outline(&source.text).map_err(|(offset, cause)| fault(offset, cause))?;
    let unfolded = unfold(&source.text.replace("\r\n", "\n").replace('\r', "\n"));
    // A BEGIN that is folded shows only now.
    outline(&unfolded).map_err(|(_, cause)| fault(0, cause))?;
    let lines: Vec<_> = unfolded.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let text = lines.join("\r\n");
    let roots = read_calendar_simple(&text).map_err(|error| {
        let line = error.input.lines().next().unwrap_or_default();
        fault(source.text.find(line).unwrap_or(0), &format!("'{line:.60}' is not iCalendar"))
    })?;
    let events = roots.iter().flat_map(|root| &root.components);
    let events: Vec<_> = events.filter(|it| it.name.as_str().eq_ignore_ascii_case("VEVENT")).collect();
    if events.is_empty() {
        return Err(fault(0, "the file has no events"));
    }
    if events.iter().flat_map(|event| values(event, "RRULE")).count() > MOST_RULES {
        return Err(fault(0, &format!("a file may have {MOST_RULES} events that recur")));
    }
    let moved: HashSet<_> =
        events.iter().filter_map(|it| Some((value(it, "UID")?, day(value(it, "RECURRENCE-ID")?).ok()?))).collect();
    let mut days = Vec::new();
    for (event, offset) in events.into_iter().zip(starts.into_iter().chain(std::iter::repeat(0))) {
        let name = value(event, "SUMMARY").map_or("the event".to_owned(), |summary| format!("'{summary:.60}'"));
        add_days(event, &moved, &mut days).map_err(|cause| fault(offset, &format!("{name} {cause}")))?;
    }
    let patch = CalendarPatch { more_holidays: days.into_iter().collect(), ..CalendarPatch::default() };
    Ok(vec![(0, Piece::Calendar(calendar, patch))])
}

/// Where the events begin, which the parser does not tell.
fn outline(text: &str) -> Result<Vec<usize>, (usize, &'static str)> {
    let (mut starts, mut depth, mut offset) = (Vec::new(), 0_usize, 0);
    for line in text.split_inclusive(['\r', '\n']) {
        match line.trim_end().to_ascii_uppercase().split_once(':') {
            Some(("BEGIN", _)) if depth == DEEPEST => return Err((offset, "its components are nested too deeply")),
            Some(("BEGIN", name)) => {
                starts.extend((name == "VEVENT" && depth == 1).then_some(offset));
                depth += 1;
            }
            Some(("END", _)) => depth = depth.saturating_sub(1),
            _ if depth == 0 && !line.trim().is_empty() => return Err((offset, "expected BEGIN:VCALENDAR")),
            _ => {}
        }
        offset += line.len();
    }
    if depth == 0 { Ok(starts) } else { Err((offset, "the file is cut short: END:VCALENDAR is missing")) }
}

fn add_days(event: &Component<'_>, moved: &HashSet<(&str, Date)>, days: &mut Vec<Date>) -> Read<()> {
    if value(event, "STATUS").is_some_and(|status| status.eq_ignore_ascii_case("CANCELLED")) {
        return Ok(());
    }
    let first = whole_day(value(event, "DTSTART").ok_or("has no DTSTART")?)?;
    let listed = |name| values(event, name).flat_map(|list| list.split(',')).map(day).collect::<Read<BTreeSet<_>>>();
    let mut occurrences = listed("RDATE")?;
    occurrences.insert(first);
    for rule in values(event, "RRULE") {
        occurrences.extend(recurrences(first, rule)?);
    }
    let series = value(event, "UID").filter(|_| value(event, "RECURRENCE-ID").is_none());
    let length = length(event, first)?;
    for &start in occurrences.difference(&listed("EXDATE")?) {
        if series.is_none_or(|uid| !moved.contains(&(uid, start))) {
            days.extend(start.series(Span::new().days(1)).take(length.min(MOST_DAYS + 1)));
        }
        if days.len() > MOST_DAYS {
            return Err(format!("takes the file past {MOST_DAYS} days"));
        }
    }
    Ok(())
}

/// `DTEND` is the day after the last. Some publishers repeat `DTSTART` there for a single day.
fn length(event: &Component<'_>, first: Date) -> Read<usize> {
    let end = match (value(event, "DTEND"), value(event, "DURATION")) {
        (Some(end), _) if end.contains("T2359") => day(end)?.tomorrow().ok(),
        (Some(end), _) => Some(whole_day(end)?),
        (None, Some(length)) => {
            let end = length.parse().ok().and_then(|span: Span| first.at(0, 0, 0, 0).checked_add(span).ok());
            end.filter(|end| end.time() == jiff::civil::Time::midnight()).map(|end| end.date())
        }
        (None, None) => Some(first),
    };
    let days = (end.ok_or("does not last whole days")? - first).get_days();
    usize::try_from(days).map(|days| days.max(1)).map_err(|_| "ends before it begins".to_owned())
}

fn recurrences(first: Date, rule: &str) -> Read<Vec<Date>> {
    let rule = rule.to_ascii_uppercase();
    let mut parts: Vec<_> = rule.split(';').filter(|part| !part.is_empty()).collect();
    if !parts.contains(&"FREQ=YEARLY") || ["BYHOUR", "BYMINUTE", "BYSECOND"].iter().any(|it| rule.contains(it)) {
        return Err(
            "must recur yearly or not at all; a day off in each week belongs in the calendar's hours".to_owned()
        );
    }
    // Days have no zone, and publishers write UNTIL with one and without.
    let until = parts.extract_if(.., |part| part.starts_with("UNTIL=")).last().map(|part| day(&part["UNTIL=".len()..]));
    let last = until.transpose()?.unwrap_or(Date::MAX).min(jiff::civil::date(LAST_YEAR, 12, 31));
    let text = format!("DTSTART:{}T000000Z\nRRULE:{}", first.strftime("%Y%m%d"), parts.join(";"));
    let set: RRuleSet = text.parse().map_err(|error| format!("has a rule that cannot be read: {error}"))?;
    let set = set.limit();
    let mut days = set.into_iter().map_while(|time| time.date_naive().to_string().parse::<Date>().ok()).peekable();
    // Finding that out takes thousands of years of searching, which a file may cost only once.
    days.peek().ok_or("has a rule that no day ever meets")?;
    Ok(days.take_while(|&day| day <= last).take(MOST_DAYS + 1).collect())
}

/// Midnight in UTC counts too, as some publishers write whole days so.
fn whole_day(text: &str) -> Read<Date> {
    match text.get(8..) {
        Some("T000000" | "T000000Z") => day(text),
        Some(time) if time.starts_with('T') => Err("has a time of day, and holidays are whole days".to_owned()),
        _ => day(text),
    }
}

fn day(text: &str) -> Read<Date> {
    let date = text.split('T').next().unwrap_or_default().trim();
    date.parse().map_err(|_| format!("has '{text:.60}', which is not a date such as 20270331"))
}

fn values<'a>(event: &'a Component<'_>, name: &'a str) -> impl Iterator<Item = &'a str> {
    event.properties.iter().filter(move |it| it.name.as_str().eq_ignore_ascii_case(name)).map(|it| it.val.as_str())
}

fn value<'a>(event: &'a Component<'_>, name: &'a str) -> Option<&'a str> {
    values(event, name).next()
}
