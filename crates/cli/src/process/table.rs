//! Replies as tables for people.

use std::io::{Write, stdout};

use anyhow::Result;
use serde_json::Value;
use tabwriter::TabWriter;

/// In characters. `--json` has the whole text.
const LONGEST_CELL: usize = 160;

/// The fields that are its columns.
pub struct Table(pub &'static [&'static str]);

/// Each table comes with one object or a list of them. Those without rows are left out.
pub fn print(tables: &[(Table, &Value)]) -> Result<()> {
    let mut shown = Vec::new();
    for (Table(fields), rows) in tables {
        let rows = rows.as_array().map_or(std::slice::from_ref(*rows), Vec::as_slice);
        let cells =
            |row: &Value| fields.iter().map(|field| cut(text(&row[field]))).collect::<Vec<_>>().join("\t") + "\n";
        let head = fields.iter().map(|field| heading(field)).collect::<Vec<_>>().join("\t") + "\n";
        shown.extend((!rows.is_empty()).then(|| rows.iter().map(cells).fold(head, |table, row| table + &row)));
    }
    let mut aligned = TabWriter::new(stdout());
    aligned.write_all(shown.join("\n").as_bytes())?;
    Ok(aligned.flush()?)
}

pub fn print_json(reply: &Value) -> Result<()> {
    Ok(writeln!(stdout(), "{reply:#}")?)
}

/// Users' text cannot move the cursor or begin a new row.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::String(text) => text.replace(char::is_control, " "),
        other => other.to_string(),
    }
}

fn cut(text: String) -> String {
    if text.chars().nth(LONGEST_CELL).is_some() { format!("{text:.LONGEST_CELL$}…") } else { text }
}

fn heading(field: &str) -> String {
    field
        .chars()
        .flat_map(|letter| letter.is_uppercase().then_some(' ').into_iter().chain([letter.to_ascii_uppercase()]))
        .collect()
}
