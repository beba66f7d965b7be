//! Limits on JSON from outside, for requests, messages, replies and values alike.

use serde_json::Value as Json;

/// A value takes some 50 times the memory of its shortest text.
pub const MAX_VALUES: usize = 1_000_000;
pub const MAX_NUMBER_CHARS: usize = 1000;
/// The most that serde_json reads.
const MAX_DEPTH: usize = 127;
const RESERVED: &str = "$serde_json::private::";

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum JsonExcess {
    #[error("it has more than {MAX_VALUES} values")]
    Values,
    #[error("it is nested more than {MAX_DEPTH} deep")]
    Depth,
    #[error("it has a number of more than {MAX_NUMBER_CHARS} characters")]
    Number,
    #[error("it has a key that begins with `{RESERVED}`, which is reserved")]
    ReservedKey,
}

/// serde_json takes an object with such a key for the number or the JSON that its text spells.
pub fn is_reserved_key(key: &str) -> bool {
    key.starts_with(RESERVED)
}

/// Allocates next to nothing, and leaves faults of syntax to the parser. Too many values come before any other excess.
pub fn check_json(text: &[u8]) -> Result<(), JsonExcess> {
    let (mut rest, mut values, mut depth, mut excess) = (text, 1, 0_usize, None);
    while let [first, after @ ..] = rest {
        let mut length = 1;
        match first {
            b',' => values += 1,
            b'[' | b'{' => {
                values += usize::from(!matches!(after.trim_ascii_start(), [b']' | b'}', ..]));
                depth += 1;
                excess = excess.or((depth > MAX_DEPTH).then_some(JsonExcess::Depth));
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'-' | b'0'..=b'9' => {
                length += after.iter().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E')).count();
                excess = excess.or((length > MAX_NUMBER_CHARS).then_some(JsonExcess::Number));
            }
            b'"' => {
                length = string_length(rest);
                // Any of its characters may be written as an escape.
                if matches!(after, [b'$' | b'\\', ..])
                    && rest[length..].trim_ascii_start().starts_with(b":")
                    && serde_json::from_slice::<String>(&rest[..length]).is_ok_and(|key| is_reserved_key(&key))
                {
                    excess = excess.or(Some(JsonExcess::ReservedKey));
                }
            }
            _ => {}
        }
        if values > MAX_VALUES {
            return Err(JsonExcess::Values);
        }
        rest = &rest[length..];
    }
    excess.map_or(Ok(()), Err)
}

/// Parses within the limits. The error is the cause, for a message.
pub fn read_json(text: impl AsRef<[u8]>) -> Result<Json, String> {
    check_json(text.as_ref()).map_err(|excess| excess.to_string())?;
    serde_json::from_slice(text.as_ref()).map_err(|error| error.to_string())
}

/// Of the string that `text` begins with, with its quotes.
fn string_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != b'"' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}
