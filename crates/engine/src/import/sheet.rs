//! Finds the table in a CSV file as spreadsheets save it.

use std::cmp::Reverse;
use std::collections::HashMap;

use encoding_rs::{Encoding, WINDOWS_1252};
use paraf_model::{Diagnostic, MAX_FILE_BYTES, Source};

use super::columns::{Column, Table, plain};
use super::rows::{ParameterTypes, Row};
use super::{Item, MOST_FAULTS, MOST_ROWS, Reading};
use crate::File;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// Rows with content among which the headings are sought.
const TITLE_ROWS: usize = 20;
const MOST_COLUMNS: usize = 1000;

struct Record {
    offset: usize,
    cells: Vec<String>,
}

/// Excel's plain "CSV" is Windows-1252 in the Americas and western Europe.
pub(super) fn decode(file: &File) -> Result<Source, Diagnostic> {
    let bytes = &file.content[..];
    if bytes.len() > MAX_FILE_BYTES || Encoding::for_bom(bytes).is_some() || str::from_utf8(bytes).is_ok() {
        return Source::decode(&file.name, bytes);
    }
    Source::decode(&file.name, WINDOWS_1252.decode(bytes).0.as_bytes())
}

pub(super) fn read(source: &Source, reading: &Reading) -> Result<Vec<Item>, Vec<Diagnostic>> {
    let fault = |offset, cause: String| source.error(offset, None, cause);
    let (delimiter, header) = find_header(&source.text).map_err(|cause| vec![fault(0, cause)])?;
    let (table, columns) = columns(&header.cells, reading).map_err(|cause| vec![fault(header.offset, cause)])?;
    let (mut items, mut faults, mut types) = (Vec::new(), Vec::new(), ParameterTypes::default());
    let below = records(&source.text, delimiter).skip_while(|record| record.offset <= header.offset);
    // Exports that were pasted together repeat their headings.
    for Record { offset, cells } in below.filter(|record| record.cells != header.cells) {
        let row = Row { columns: &columns, cells: &cells, decimal: reading.decimal };
        match fits(&header.cells, &cells).and_then(|()| row.read(table)).and_then(|piece| types.agree(piece)) {
            Ok(piece) => items.push((offset, piece)),
            Err(cause) => faults.push(fault(offset, cause)),
        }
        if faults.len() == MOST_FAULTS || items.len() > MOST_ROWS {
            break;
        }
    }
    if items.is_empty() && faults.is_empty() {
        faults.push(fault(header.offset, "there are headings, and no rows below them".to_owned()));
    }
    if faults.is_empty() { Ok(items) } else { Err(faults) }
}

/// The rows that are not blank.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    let records = reader.into_records().map(|record| {
        let record = record.expect("text in memory, in rows of any length, has no faults");
        // A record's position is where the one before it ended.
        let rest = &text[record.position().map_or(0, |position| position.byte() as usize)..];
        let offset = text.len() - rest.trim_start_matches(['\r', '\n']).len();
        // Beyond the last column, one cell with content is enough for the row to be refused.
        let stray = record.iter().skip(MOST_COLUMNS).map(content).find(|cell| !cell.is_empty());
        Record { offset, cells: record.iter().take(MOST_COLUMNS).map(content).chain(stray).collect() }
    });
    records.filter(|record| record.cells.iter().any(|cell| !cell.is_empty()))
}

/// `="007"` is how exports keep a spreadsheet from dropping zeros. Quotes after a space are left by the parser.
fn content(cell: &str) -> String {
    let cell = cell.trim_matches(|character: char| character.is_whitespace() || "\u{feff}\u{200b}".contains(character));
    let quoted = cell.strip_prefix('=').unwrap_or(cell).strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    quoted.filter(|inner| !inner.contains('"')).unwrap_or(cell).to_owned()
}

/// The row and delimiter that give the most known headings. A title or a `sep=;` line above them gives fewer.
fn find_header(text: &str) -> Result<(u8, Record), String> {
    if text.trim().is_empty() {
        return Err("the file is empty".to_owned());
    }
    let known = |record: &Record| Table::closest(&headings(&record.cells)).0;
    let rows = |&delimiter: &u8| records(text, delimiter).take(TITLE_ROWS).map(move |record| (delimiter, record));
    let best = DELIMITERS.iter().flat_map(rows).min_by_key(|(_, record)| Reverse(known(record)));
    best.filter(|(_, record)| known(record) > 0).ok_or_else(|| {
        "no row of headings was found; users need the column `user`, units `unit`, and rates `from`, `to`, `rate` \
         and `since`"
            .to_owned()
    })
}

fn headings(cells: &[String]) -> Vec<&str> {
    cells.iter().take(MOST_COLUMNS).map(String::as_str).collect()
}

fn columns(cells: &[String], reading: &Reading) -> Result<(Table, HashMap<Column, usize>), String> {
    if cells.iter().skip(MOST_COLUMNS).any(|cell| !cell.is_empty()) {
        return Err(format!("a sheet may have {MOST_COLUMNS} columns"));
    }
    let is_read = |heading: &&str| !heading.is_empty() && !reading.ignored.iter().any(|it| plain(it) == plain(heading));
    let read: Vec<_> = headings(cells).into_iter().enumerate().filter(|(_, heading)| is_read(heading)).collect();
    let &[table] = &Table::closest(&read.iter().map(|(_, heading)| *heading).collect::<Vec<_>>()).1[..] else {
        return Err("the headings do not tell users from units; call the column of ids `user` or `unit`".to_owned());
    };
    // A misspelt `limit` that was passed over would leave roles without one.
    let unknown: Vec<_> = read.iter().filter(|(_, it)| table.column(it).is_none()).map(|(_, it)| *it).collect();
    if !unknown.is_empty() {
        return Err(format!(
            "{} have no column '{:.255}'; rename it to one of {}, or pass it over with ignore (--ignore)",
            table.name(),
            unknown.join("', '"),
            table.columns().join(", "),
        ));
    }
    let mut columns = HashMap::new();
    for (n, heading) in read {
        if heading.starts_with("PARAMETER") && !heading.contains(char::is_lowercase) {
            return Err(format!("a parameter's name keeps its case; write '{heading}' as `parameter: name`"));
        }
        if table.column(heading).is_some_and(|column| columns.insert(column, n).is_some()) {
            return Err(format!("the column '{heading}' is there twice"));
        }
    }
    match table.required().iter().find(|name| !columns.contains_key(&Column::Field(name))) {
        Some(name) => Err(format!("{} need the column '{name}'", table.name())),
        None => Ok((table, columns)),
    }
}

/// A missing cell is not a blank one: a blank clears a field, or lifts a limit.
fn fits(headings: &[String], cells: &[String]) -> Result<(), String> {
    if let Some(heading) = headings.iter().skip(cells.len()).find(|heading| !heading.is_empty()) {
        return Err(format!(
            "the row ends before the column '{heading}'; the file is cut short, a quote is not closed, or this is \
             no row of the table"
        ));
    }
    match cells.iter().enumerate().find(|(n, cell)| !cell.is_empty() && headings.get(*n).is_none_or(String::is_empty)) {
        Some((_, cell)) => Err(format!("'{cell:.60}' is under no heading; put a value with a delimiter in quotes")),
        None => Ok(()),
    }
}
