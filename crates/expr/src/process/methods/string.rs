//! The methods of `java.lang.String`. Lengths and indexes count UTF-16 units, as Java's do.

use super::{Answer, index, int, pattern};
use crate::Value;
use crate::error::{Evaluated, fail};
use crate::process::budget::Budget;
use crate::process::coerce::{self, text};

pub(super) fn call(this: &str, name: &str, arguments: &[Value], budget: &mut Budget) -> Answer {
    Ok(Some(match (name, arguments) {
        ("length", []) => int(length(this)),
        ("isEmpty", []) => this.is_empty().into(),
        ("isBlank", []) => this.chars().all(is_whitespace).into(),
        ("hashCode", []) => Value::Integer(
            this.encode_utf16().fold(0, |hash: i32, unit| hash.wrapping_mul(31).wrapping_add(unit.into())),
        ),
        ("contains", [part]) => this.contains(&*text(part)).into(),
        ("startsWith", [part]) => this.starts_with(&*text(part)).into(),
        ("endsWith", [part]) => this.ends_with(&*text(part)).into(),
        ("contentEquals", [other]) => (this == text(other)).into(),
        ("equalsIgnoreCase", [other]) => (folded(this) == folded(&text(other))).into(),
        ("compareTo", [other]) => compare(this, &text(other)),
        ("compareToIgnoreCase", [other]) => compare(&folded(this), &folded(&text(other))),
        ("indexOf", [part]) => position(this, this.find(&*text(part))),
        ("indexOf", [part, from]) => {
            let from = byte_offset(this, coerce::integer(from)?.max(0) as usize);
            position(this, this[from..].find(&*text(part)).map(|at| from + at))
        }
        ("lastIndexOf", [part]) => position(this, this.rfind(&*text(part))),
        ("matches", [regex]) => pattern::matches(this, &text(regex))?.into(),
        ("toUpperCase", []) => budget.text([this.to_uppercase()])?,
        ("toLowerCase", []) => budget.text([this.to_lowercase()])?,
        ("trim", []) => budget.text([this.trim_matches(|c| c <= ' ')])?,
        ("strip", []) => budget.text([this.trim_matches(is_whitespace)])?,
        ("stripLeading", []) => budget.text([this.trim_start_matches(is_whitespace)])?,
        ("stripTrailing", []) => budget.text([this.trim_end_matches(is_whitespace)])?,
        ("charAt", [at]) => {
            let at = index(at, length(this))?;
            slice(this, at, at + 1).into()
        }
        ("substring", [start]) => budget.text([slice(this, index(start, length(this) + 1)?, length(this))])?,
        ("substring", [start, end]) => {
            let end = index(end, length(this) + 1)?;
            budget.text([slice(this, index(start, end + 1)?, end)])?
        }
        ("concat", [other]) => budget.text([this, &text(other)])?,
        ("repeat", [count]) => repeat(this, coerce::integer(count)?, budget)?,
        ("replace", [old, new]) => {
            let new = text(new);
            budget.text(this.split(&*text(old)).flat_map(|piece| [&*new, piece]).skip(1))?
        }
        ("replaceAll", [regex, new]) => pattern::replace(this, &text(regex), &text(new), usize::MAX, budget)?,
        ("replaceFirst", [regex, new]) => pattern::replace(this, &text(regex), &text(new), 1, budget)?,
        ("split", [regex]) => pattern::split(this, &text(regex), 0, budget)?,
        ("split", [regex, limit]) => pattern::split(this, &text(regex), coerce::integer(limit)?, budget)?,
        ("getBytes", []) => {
            budget.spend(this.len())?;
            Value::Bytes(this.as_bytes().into())
        }
        _ => return Ok(None),
    }))
}

fn length(text: &str) -> usize {
    text.encode_utf16().count()
}

fn position(text: &str, byte_offset: Option<usize>) -> Value {
    int(byte_offset.map(|at| length(&text[..at])))
}

fn byte_offset(text: &str, units: usize) -> usize {
    let mut seen = 0;
    text.find(|c: char| {
        seen += c.len_utf16();
        seen - c.len_utf16() >= units
    })
    .unwrap_or(text.len())
}

/// Half of a surrogate pair becomes U+FFFD.
fn slice(text: &str, start: usize, end: usize) -> String {
    String::from_utf16_lossy(&text.encode_utf16().take(end).skip(start).collect::<Vec<_>>())
}

fn compare(a: &str, b: &str) -> Value {
    let difference = a.encode_utf16().zip(b.encode_utf16()).map(|(a, b)| i32::from(a) - i32::from(b)).find(|d| *d != 0);
    Value::Integer(difference.unwrap_or_else(|| length(a) as i32 - length(b) as i32))
}

/// Folds each character by itself, so that "ß" stays apart from "ss".
fn folded(text: &str) -> String {
    let upper = |c: char| if c.to_uppercase().len() == 1 { c.to_uppercase().next().unwrap_or(c) } else { c };
    text.chars().filter_map(|c| upper(c).to_lowercase().next()).collect()
}

/// Java does not count the spaces that forbid a line break.
fn is_whitespace(c: char) -> bool {
    c.is_whitespace() && !matches!(c, '\u{a0}' | '\u{2007}' | '\u{202f}')
}

fn repeat(text: &str, count: i32, budget: &mut Budget) -> Evaluated<Value> {
    let Ok(count) = usize::try_from(count) else { return fail!("cannot repeat text {count} times") };
    budget.spend(text.len().saturating_mul(count))?;
    Ok(text.repeat(count).into())
}
