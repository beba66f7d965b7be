//! The hash that binds an approval to a document's content. Fingerprints are stored: this encoding must never change.
//!
//! Each value is a tag byte. Text, numbers, lists and objects follow it with a 64-bit big-endian length and their
//! content, so that no two values share an encoding. An object's entries are sorted by the bytes of their keys.

use serde_json::{Number, Value};
use sha2::{Digest, Sha256};

use super::fields::Selection;

/// Hashes the selected part of a document whose numbers have no exponent.
pub(super) fn fingerprint(document: &Value, selection: &Selection) -> [u8; 32] {
    let mut hash = Sha256::new();
    write(&mut hash, document, selection);
    hash.finalize().into()
}

fn write(hash: &mut Sha256, value: &Value, selection: &Selection) {
    match value {
        Value::Null => hash.update(b"0"),
        Value::Bool(true) => hash.update(b"t"),
        Value::Bool(false) => hash.update(b"f"),
        Value::Number(number) => write_text(hash, b'n', shortest(number)),
        Value::String(text) => write_text(hash, b's', text),
        Value::Array(items) => {
            write_head(hash, b'l', items.len());
            items.iter().for_each(|item| write(hash, item, selection));
        }
        Value::Object(entries) => {
            let mut selected: Vec<_> =
                entries.iter().filter_map(|(key, entry)| Some((key, entry, selection.field(key)?))).collect();
            selected.sort_unstable_by_key(|entry| entry.0);
            write_head(hash, b'o', selected.len());
            for (key, entry, selection) in selected {
                write_text(hash, b's', key);
                write(hash, entry, selection);
            }
        }
    }
}

fn write_text(hash: &mut Sha256, tag: u8, text: &str) {
    write_head(hash, tag, text.len());
    hash.update(text);
}

fn write_head(hash: &mut Sha256, tag: u8, length: usize) {
    hash.update([tag]);
    hash.update((length as u64).to_be_bytes());
}

/// The one spelling that `5`, `5.0` and `5.00` share.
pub(super) fn shortest(number: &Number) -> &str {
    let text = number.as_str();
    let text = if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text };
    if text == "-0" { "0" } else { text }
}
