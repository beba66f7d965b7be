//! The String methods that take a regular expression. As in Java, `\d`, `\w` and `\s` match ASCII only.

use regex_lite::{Captures, Regex, RegexBuilder};

use crate::error::{Evaluated, fail, quoted};
use crate::process::budget::Budget;
use crate::{EvalError, Value};

/// Matching time grows with the size of the compiled pattern.
const MAX_COMPILED_BYTES: usize = 64 * 1024;

pub(super) fn matches(text: &str, pattern: &str) -> Evaluated<bool> {
    // Checked by itself first, since the wrapping could balance a stray bracket.
    compile(pattern)?;
    Ok(compile(&format!(r"\A(?:{pattern})\z"))?.is_match(text))
}

pub(super) fn replace(text: &str, pattern: &str, new: &str, limit: usize, budget: &mut Budget) -> Evaluated<Value> {
    let (mut result, mut end) = (String::new(), 0);
    for captures in compile(pattern)?.captures_iter(text).take(limit) {
        let found = captures.get(0).expect("group 0 is the match").range();
        budget.append(&mut result, &text[end..found.start])?;
        expand(new, &captures, &mut result, budget)?;
        end = found.end;
    }
    budget.append(&mut result, &text[end..])?;
    Ok(result.into())
}

/// A positive `limit` caps the number of pieces, and 0 drops the empty ones at the end.
pub(super) fn split(text: &str, pattern: &str, limit: i32, budget: &mut Budget) -> Evaluated<Value> {
    let cuts = if limit > 0 { limit as usize - 1 } else { usize::MAX };
    let (mut pieces, mut end) = (Vec::new(), 0);
    for found in compile(pattern)?.find_iter(text).filter(|found| found.end() > 0).take(cuts) {
        budget.spend(size_of::<Value>())?;
        pieces.push(&text[end..found.start()]);
        end = found.end();
    }
    pieces.push(&text[end..]);
    while limit == 0 && end > 0 && pieces.pop_if(|piece| piece.is_empty()).is_some() {}
    budget.spend(text.len())?;
    Ok(Value::List(pieces.into_iter().map(Value::from).collect()))
}

fn compile(pattern: &str) -> Evaluated<Regex> {
    RegexBuilder::new(pattern)
        .size_limit(MAX_COMPILED_BYTES)
        .build()
        .map_err(|error| EvalError(format!("cannot use the regular expression {}: {error}", quoted(pattern))))
}

/// Writes a replacement in Java's syntax: `$1` and `${name}` are groups, and a backslash escapes.
fn expand(replacement: &str, captures: &Captures, into: &mut String, budget: &mut Budget) -> Evaluated<()> {
    let mut rest = replacement;
    while let Some(at) = rest.find(['\\', '$']) {
        let (sign, after) = rest[at..].split_at(1);
        let piece =
            if sign == "$" { group(after, captures) } else { after.split_at_checked(after.ceil_char_boundary(1)) };
        let Some((piece, after)) = piece.filter(|_| !after.is_empty()) else {
            return fail!(
                "in the replacement {}, '{sign}' has nothing to refer to; escape it with a backslash",
                quoted(replacement)
            );
        };
        // An empty group costs a byte too, so that the work stays bounded.
        budget.spend(1)?;
        budget.append(into, format_args!("{}{piece}", &rest[..at]))?;
        rest = after;
    }
    budget.append(into, rest)
}

/// The text of the group that `reference` starts by naming, and the rest of `reference`.
fn group<'a>(reference: &'a str, captures: &Captures<'a>) -> Option<(&'a str, &'a str)> {
    if let Some((name, rest)) = reference.strip_prefix('{').and_then(|named| named.split_once('}')) {
        return Some((captures.name(name).map_or("", |group| group.as_str()), rest));
    }
    // Java takes as many digits as still name a group.
    let digits = reference.bytes().take(3).take_while(u8::is_ascii_digit).count();
    (1..=digits).rev().find_map(|length| {
        let number = reference[..length].parse().ok().filter(|number| *number < captures.len())?;
        Some((captures.get(number).map_or("", |group| group.as_str()), &reference[length..]))
    })
}
