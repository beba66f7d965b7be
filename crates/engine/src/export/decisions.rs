//! `decisions.csv`: one row for each decision and each refused one.

use super::story::{Story, text};

const HEADER: [&str; 15] = [
    "document type",
    "document",
    "revision",
    "unit",
    "amount",
    "time",
    "step",
    "verdict",
    "outcome",
    "actor",
    "on behalf of",
    "exceptions",
    "reason code",
    "comment",
    "fingerprint",
];

pub(super) fn csv(stories: &[Story<'_>]) -> Vec<u8> {
    // Without the mark, spreadsheets take it for their own country's encoding.
    let mut table = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    table.write_record(HEADER).expect("memory takes any bytes");
    for story in stories {
        for line in &story.lines {
            let Some(outcome @ ("recorded" | "refused")) = line.kind().strip_prefix("decision.") else { continue };
            let (submission, evidence) = (story.submission_of(line), &line.event["evidence"]);
            let row = [
                text(&submission["documentType"]),
                text(&submission["documentId"]),
                story.revision_of(line),
                text(&submission["unit"]),
                text(&submission["amount"]),
                line.at.clone(),
                text(&line.event["step"]),
                text(&line.event["verdict"]),
                outcome.to_owned(),
                text(&evidence["actor"]),
                text(&evidence["onBehalfOf"]),
                line.exceptions().join(" "),
                text(&evidence["reasonCode"]),
                story.contents(line).collect::<Vec<_>>().join("\n"),
                text(&evidence["fingerprint"]),
            ];
            table.write_record(row.map(as_text)).expect("memory takes any bytes");
        }
    }
    table.into_inner().expect("memory takes any bytes")
}

/// A spreadsheet would run a cell that begins like a formula. One that splits at semicolons or tabs, and then
/// misreads the quotes, finds cells after those and after line breaks too.
fn as_text(cell: String) -> String {
    let (mut safe, mut at_start) = (String::with_capacity(cell.len()), true);
    for character in cell.chars() {
        if at_start && "=+-@＝＋－＠".contains(character) {
            safe.push('\'');
        }
        at_start = ";\t\r\n".contains(character) || at_start && (character.is_whitespace() || character == '"');
        safe.push(character);
    }
    safe
}
