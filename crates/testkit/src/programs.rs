//! Finds PostgreSQL's programs, and runs commands that must succeed.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

const OVERRIDE: &str = "PARAF_TEST_POSTGRES_BIN";
const NEEDED: [&str; 5] = ["initdb", "pg_ctl", "pg_dump", "postgres", "psql"];
const HOW_TO_INSTALL: &str = "Install it with one of:
  Debian, Ubuntu:  sudo apt-get install postgresql
  macOS:           brew install postgresql@17 && brew link postgresql@17
  conda:           conda install -c conda-forge postgresql";

/// The path of one of PostgreSQL's programs. All of them come from one installation.
pub(crate) fn postgres_program(name: &str) -> PathBuf {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(find_installation).join(name)
}

fn find_installation() -> PathBuf {
    let complete = |folder: &PathBuf| NEEDED.iter().all(|name| folder.join(name).is_file());
    if let Some(folder) = env::var_os(OVERRIDE).map(PathBuf::from) {
        assert!(complete(&folder), "{OVERRIDE} is {folder:?}, which does not hold all of {NEEDED:?}");
        return folder;
    }
    on_path().into_iter().chain(from_pg_config()).chain(debian_newest_first()).find(complete).unwrap_or_else(|| {
        panic!(
            "A PostgreSQL server is needed, and none was found. {HOW_TO_INSTALL}\n\
             Or set {OVERRIDE} to the folder that holds {NEEDED:?}."
        )
    })
}

/// Links are followed, because often only some of the programs are linked into PATH.
fn on_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let programs = env::split_paths(&path).filter_map(|folder| folder.join("initdb").canonicalize().ok());
    programs.filter_map(|initdb| initdb.parent().map(Path::to_owned)).collect()
}

fn from_pg_config() -> Option<PathBuf> {
    try_run(Command::new("pg_config").arg("--bindir")).ok().map(PathBuf::from)
}

fn debian_newest_first() -> Vec<PathBuf> {
    let mut versions: Vec<_> = Path::new("/usr/lib/postgresql").read_dir().into_iter().flatten().flatten().collect();
    versions.sort_by_key(|version| version.file_name().to_string_lossy().parse::<u32>().ok());
    versions.iter().rev().map(|version| version.path().join("bin")).collect()
}

/// Runs a command to its end and returns what it printed, less the last line break.
#[track_caller]
pub(crate) fn run(command: &mut Command) -> String {
    match try_run(command) {
        Ok(output) => output,
        Err(failure) => panic!("{failure}"),
    }
}

pub(crate) fn try_run(command: &mut Command) -> Result<String, String> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr)));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
}
