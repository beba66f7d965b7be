//! Finding and reading the files that a command is given.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use paraf_engine::model::{MAX_FILE_BYTES, Source};
use walkdir::WalkDir;

/// Where build tools and package managers put copies of a project's files, and other projects' files.
const GENERATED_FOLDERS: [&str; 6] = ["node_modules", "target", "build", "dist", "out", "bin"];

pub const GENERATED_NOTE: &str = "a folder of build output or dependencies; name it to have it searched";

#[derive(Default)]
pub struct Found {
    pub files: Vec<PathBuf>,
    /// The folders that were not searched.
    pub generated: Vec<PathBuf>,
}

/// The files in and below a folder, by name. Hidden files and folders are passed over.
pub fn below(folder: &Path) -> Result<Found> {
    let mut found = Found::default();
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().filter_entry(|entry| {
        let is_generated =
            entry.file_type().is_dir() && GENERATED_FOLDERS.iter().any(|name| entry.file_name() == *name);
        found.generated.extend(is_generated.then(|| entry.path().to_owned()));
        !is_generated && !entry.file_name().as_encoded_bytes().starts_with(b".")
    });
    let paths: Vec<_> = walk.map(|entry| entry.map(|entry| entry.into_path())).collect::<Result<_, _>>()?;
    found.files = paths.into_iter().filter(|path| !path.is_dir()).collect();
    Ok(found)
}

/// Reads no more than it takes to see that a file is over the limit.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

/// A file that a definition names, relative to that definition's folder.
pub fn beside(definition: &Path, name: &str) -> Option<Arc<[u8]>> {
    read(&definition.parent()?.join(name)).ok().map(Arc::from)
}

pub fn source(path: &Path) -> Result<Source> {
    Source::decode(&path.to_string_lossy(), &read(path)?).map_err(anyhow::Error::msg)
}

pub fn is_scenario_file(path: &Path) -> bool {
    let name = path.to_string_lossy().to_ascii_lowercase();
    name.ends_with(".test.yaml") || name.ends_with(".test.yml")
}
