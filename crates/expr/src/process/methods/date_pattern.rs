//! Joda's patterns for printing a date, such as `yyyy-MM-dd'T'HH:mm`, in English.

use jiff::ZonedDateTime;

use crate::error::{Evaluated, fail, quoted};

pub(super) fn format(at: &ZonedDateTime, pattern: &str) -> Evaluated<String> {
    let (mut text, mut in_quotes) = (String::new(), false);
    let mut letters = pattern.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter == '\'' && letters.next_if_eq(&'\'').is_none() {
            in_quotes = !in_quotes;
        } else if in_quotes || !letter.is_ascii_alphabetic() {
            text.push(letter);
        } else {
            let width = 1 + std::iter::from_fn(|| letters.next_if_eq(&letter)).count();
            let Some(field) = field(at, letter, width) else {
                return fail!(
                    "the date pattern {} has the unknown letter {letter}; put text in quotes",
                    quoted(pattern)
                );
            };
            text.push_str(&field);
        }
    }
    Ok(text)
}

fn field(at: &ZonedDateTime, letter: char, width: usize) -> Option<String> {
    let name = |directive| Some(at.strftime(directive).to_string());
    let week = at.date().iso_week_date();
    let number: i16 = match (letter, width) {
        ('M', 3) => return name("%b"),
        ('M', 4..) => return name("%B"),
        ('E', ..4) => return name("%a"),
        ('E', _) => return name("%A"),
        ('a', _) => return name("%p"),
        ('Z', 1) => return name("%z"),
        ('Z', 2) => return name("%:z"),
        ('Z', _) => return name("%:Q"),
        ('z', _) => return name("%Z"),
        ('S', _) => {
            return Some(
                format!("{:03}", at.millisecond()).chars().chain(std::iter::repeat('0')).take(width).collect(),
            );
        }
        ('y' | 'Y', 2) => at.year() % 100,
        ('y' | 'Y', _) => at.year(),
        ('x', 2) => week.year() % 100,
        ('x', _) => week.year(),
        ('w', _) => week.week().into(),
        ('e', _) => at.weekday().to_monday_one_offset().into(),
        ('M', _) => at.month().into(),
        ('D', _) => at.day_of_year(),
        ('d', _) => at.day().into(),
        ('H', _) => at.hour().into(),
        ('k', _) => ((at.hour() + 23) % 24 + 1).into(),
        ('K', _) => (at.hour() % 12).into(),
        ('h', _) => ((at.hour() + 11) % 12 + 1).into(),
        ('m', _) => at.minute().into(),
        ('s', _) => at.second().into(),
        _ => return None,
    };
    // A format width panics above `u16::MAX`.
    Some(format!("{number:0width$}", width = width.min(u16::MAX.into())))
}
