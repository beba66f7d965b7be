//! Reads directory files in YAML, JSON, CSV and iCalendar into one merge.

mod cells;
mod columns;
mod combine;
mod holidays;
mod rows;
mod sheet;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use paraf_expr::Name;
use paraf_kernel::access::{Caller, Permission};
use paraf_kernel::commands::{ImportDirectory, ImportMode, MergeDirectory, Merged};
use paraf_kernel::{Code, Error};
use paraf_model::{Diagnostic, Source, yaml};
use serde::Deserialize;

pub use cells::DecimalMark;
use combine::{Combined, Piece};

use crate::engine::compute;
use crate::{Engine, File, Replied};

/// Faults after which the reading of a file stops.
const MOST_FAULTS: usize = 100;
/// Rows and entries of all files together.
const MOST_ROWS: usize = 250_000;

/// What files cannot say for themselves.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Without one, a number such as `1.234` is refused.
    pub decimal: Option<DecimalMark>,
    /// Headings of columns to pass over. Any other unknown heading is refused.
    pub ignored: Vec<String>,
    /// Takes the holidays of `.ics` files. Without one, each file's name is its calendar's id.
    pub calendar: Option<Name>,
}

/// Files that have been read without a fault.
pub struct Import {
    pub directory: MergeDirectory,
    pub places: Places,
}

/// Where each entry first stands.
#[derive(Default)]
pub struct Places {
    sources: Vec<Source>,
    by_key: HashMap<String, (usize, usize)>,
}

/// An entry of a file, or a row's share of one, with its offset.
type Item = (usize, Piece);

impl Import {
    /// A file's name tells its format. The error has a diagnostic for each fault.
    pub fn read(files: &[File], reading: &Reading) -> Result<Self, Error> {
        let (mut combined, mut places, mut faults) = (Combined::default(), Places::default(), Vec::new());
        let mut rows = 0;
        for file in files {
            let Some((source, items)) = read_file(file, reading, &mut faults) else { continue };
            rows += items.len();
            if rows > MOST_ROWS {
                return Err(Code::TooLarge.because(format!("an import may have {MOST_ROWS} rows or entries")));
            }
            for (offset, piece) in items {
                let key = piece.key();
                let clash = combined.add(&key, piece).err().filter(|_| faults.len() < MOST_FAULTS);
                faults.extend(clash.map(|cause| source.error(offset, None, format!("{key}: {cause}"))));
                places.by_key.entry(key).or_insert((places.sources.len(), offset));
            }
            places.sources.push(source);
        }
        match Error::from_faults(Code::InvalidDirectory, faults.iter().map(ToString::to_string).collect()) {
            Some(error) => Err(Error { diagnostics: faults, ..error }),
            None => Ok(Self { directory: combined.finish(), places }),
        }
    }
}

impl Places {
    /// Points a fault that the directory found in an entry at that entry's line.
    pub fn locate(&self, fault: &str) -> Option<Diagnostic> {
        let &(file, offset) = fault.match_indices(": ").find_map(|(end, _)| self.by_key.get(&fault[..end]))?;
        Some(self.sources[file].error(offset, None, fault))
    }
}

impl Engine {
    /// Reads the files and merges them, all or none, under an idempotency key if there is one.
    pub async fn import_directory(
        &self,
        caller: &Caller,
        key: Option<&str>,
        files: Vec<File>,
        reading: Reading,
        mode: ImportMode,
    ) -> Result<Replied<Merged>, Error> {
        // The command checks this too. Reading is only spared for those who may not import.
        self.authorize(caller, Permission::Administer).await?;
        let Import { directory, places } = compute(move || Import::read(&files, &reading)).await??;
        self.execute_once(caller, key, ImportDirectory { directory, mode }).await.map_err(|error| {
            let located = error.reasons.iter().filter_map(|reason| places.locate(&reason.message));
            Error { diagnostics: located.take(MOST_FAULTS).collect(), ..error }
        })
    }
}

fn read_file(file: &File, reading: &Reading, faults: &mut Vec<Diagnostic>) -> Option<(Source, Vec<Item>)> {
    let path = Path::new(file.name.as_str());
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let is_sheet = matches!(ending.as_str(), "csv" | "tsv" | "txt");
    if !is_sheet && !matches!(ending.as_str(), "yaml" | "yml" | "json" | "ics") {
        let cause = "its name must end in .csv, .tsv, .txt, .yaml, .yml, .json or .ics; save a workbook as CSV";
        faults.extend(Source::decode(&file.name, b"").map(|empty| empty.error(0, None, cause)));
        return None;
    }
    let source = if is_sheet { sheet::decode(file) } else { Source::decode(&file.name, &file.content) };
    let source = source.map_err(|fault| faults.push(fault)).ok()?;
    let items = match ending.as_str() {
        _ if is_sheet => sheet::read(&source, reading),
        "ics" => {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            holidays::read(&source, reading.calendar.clone().unwrap_or(stem.into())).map_err(|fault| vec![fault])
        }
        _ => read_yaml(&source).map_err(|fault| vec![fault]),
    };
    Some((source, items.map_err(|found| faults.extend(found)).ok()?))
}

fn read_yaml(source: &Source) -> Result<Vec<Item>, Diagnostic> {
    let tree = yaml::parse(source)?;
    if tree.value().is_null() {
        return Err(source.error(0, None, "the file is empty"));
    }
    // Only the second reading knows where a fault is.
    let MergeDirectory { calendars, rates, units, users, case_types, groups, settings } =
        MergeDirectory::deserialize(tree.value()).or_else(|_| yaml::read(source))?;
    let calendars = calendars.into_iter().map(|(id, patch)| (format!("/calendars/{id}"), Piece::Calendar(id, patch)));
    let items: Vec<_> = calendars
        .chain(rates.into_iter().enumerate().map(|(n, rate)| (format!("/rates/{n}"), Piece::Rate(rate))))
        .chain(units.into_iter().enumerate().map(|(n, unit)| (format!("/units/{n}"), Piece::Unit(unit))))
        .chain(users.into_iter().enumerate().map(|(n, user)| (format!("/users/{n}"), Piece::User(user))))
        .chain(case_types.into_iter().enumerate().map(|(n, kind)| (format!("/caseTypes/{n}"), Piece::CaseType(kind))))
        .chain(groups.into_iter().enumerate().map(|(n, group)| (format!("/groups/{n}"), Piece::Group(group))))
        .chain([("/settings".to_owned(), Piece::Settings(settings))])
        .map(|(pointer, piece)| (tree.offset(&pointer), piece))
        .collect();
    let mut keys = HashSet::new();
    match items.iter().find(|(_, piece)| !keys.insert(piece.key())) {
        Some((offset, piece)) => Err(source.error(*offset, None, format!("{}: it is listed twice", piece.key()))),
        None => Ok(items),
    }
}
