//! The ZIP file: the evidence, and the files for people that follow from it.

use std::io::{Cursor, Read, Write};

use paraf_kernel::{Code, Error};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::bundle::{Bundle, FORMAT};
use super::story::Story;
use super::{MOST_BYTES, decisions, report};

const EVIDENCE: &str = "evidence.json";

fn for_people(bundle: &Bundle) -> [(&'static str, Vec<u8>); 2] {
    let stories: Vec<_> = bundle.chains.iter().map(Story::of).collect();
    [("report.html", report::html(bundle, &stories).into()), ("decisions.csv", decisions::csv(&stories))]
}

pub(super) fn write(bundle: &Bundle) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let evidence = serde_json::to_vec_pretty(bundle).expect("a bundle is plain JSON");
    for (name, content) in for_people(bundle).into_iter().chain([(EVIDENCE, evidence)]) {
        zip.start_file(name, SimpleFileOptions::default()).expect("the names differ");
        zip.write_all(&content).expect("memory takes any bytes");
    }
    zip.finish().expect("memory takes any bytes").into_inner()
}

/// Also gives the names of the files for people that say something else than the evidence.
pub(super) fn read(file: &[u8]) -> Result<(Bundle, Vec<&'static str>), Error> {
    if !file.starts_with(b"PK") {
        return Ok((parse(file)?, Vec::new()));
    }
    let mut zip = ZipArchive::new(Cursor::new(file)).map_err(not_a_bundle)?;
    let mut content = |name: &str, most: usize| {
        let mut content = Vec::new();
        let file = zip.by_name(name).map_err(|error| not_a_bundle(format!("{name}: {error}")))?;
        file.take(most as u64 + 1).read_to_end(&mut content).map_err(not_a_bundle).map(|_| content)
    };
    // With room for the pages and the layout, which an export does not count.
    let bundle = parse(&content(EVIDENCE, 2 * MOST_BYTES)?)?;
    let mut files = Vec::from(for_people(&bundle));
    files.retain(|(name, expected)| content(name, expected.len()).ok().as_ref() != Some(expected));
    Ok((bundle, files.into_iter().map(|(name, _)| name).collect()))
}

fn parse(evidence: &[u8]) -> Result<Bundle, Error> {
    let bundle: Bundle = serde_json::from_slice(evidence).map_err(not_a_bundle)?;
    if bundle.format == FORMAT { Ok(bundle) } else { Err(not_a_bundle(format!("its format is not {FORMAT}"))) }
}

fn not_a_bundle(cause: impl std::fmt::Display) -> Error {
    Code::InvalidRequest.because(format!("this is not a bundle of evidence: {cause}"))
}
