//! Opens, verifies and finishes the databases that earlier versions have written. See `tests/stored/README.md`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use paraf_engine::seal::SealFiles;
use paraf_testkit::{Backend, Database};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tempfile::TempDir;

use super::play;
use super::script::{self, Party};
use crate::harness::{Paraf, assert_has};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// What comes before an Ed25519 key's seed in PKCS #8.
const KEY_INFO: [u8; 16] = [0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 0x2b, 0x65, 0x70, 4, 0x22, 4, 0x20];

paraf_testkit::on_both_databases!(what_each_version_has_written_is_opened_verified_and_finished);

/// What was known outside the database when it was written.
#[derive(Serialize, Deserialize)]
struct Notes {
    time: String,
    /// What `begin.txt` has bound.
    names: BTreeMap<String, String>,
    checkpoint: String,
    /// To the paths in `reads.txt`.
    replies: BTreeMap<String, Value>,
}

fn what_each_version_has_written_is_opened_verified_and_finished(database: Database) {
    assert!(folder().join(VERSION).is_dir(), "{VERSION} has no stored data yet; see tests/stored/README.md");
    let versions = fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    versions.for_each(|version| finish(&version, database.backend()));
}

#[test]
#[ignore = "writes this version's stored data"]
fn write_this_version() {
    let version = folder().join(VERSION);
    assert!(!version.exists(), "{VERSION} has its data; delete that folder if the version is not released yet");
    let draft = TempDir::new_in(paraf_testkit::workspace_root().join("target")).unwrap();
    fs::copy(folder().join("finish.txt"), draft.path().join("finish.txt")).unwrap();
    for backend in [Backend::Sqlite, Backend::Postgres] {
        begin(draft.path(), backend);
        finish(draft.path(), backend);
    }
    fs::rename(draft.keep(), version).unwrap();
}

fn begin(version: &Path, backend: Backend) {
    let (paraf, (_audit, files)) = (Paraf::start(Database::new(backend)), audit_folder());
    let mut party = Party::new(paraf.admin.clone(), false);
    converse(&paraf, &mut party, &folder().join("begin.txt"));
    paraf.seal(&files);
    let reads = party.filled(&fs::read_to_string(folder().join("reads.txt")).unwrap());
    let notes = Notes {
        time: paraf.now().to_string(),
        names: party.bound.clone(),
        checkpoint: fs::read_to_string(&files.checkpoint).unwrap(),
        replies: reads.lines().map(|path| (path.to_owned(), read(&paraf, path))).collect(),
    };
    let [data_file, notes_file] = files_of(version, backend);
    fs::write(notes_file, serde_json::to_string(&notes).unwrap()).unwrap();
    paraf.stop().save(&data_file);
}

fn finish(version: &Path, backend: Backend) {
    println!("finishing {}", version.display());
    let ([data_file, notes_file], database) = (files_of(version, backend), Database::new(backend));
    let notes: Notes = serde_json::from_slice(&fs::read(notes_file).unwrap()).unwrap();
    database.load(&data_file);
    let (paraf, (_audit, files)) = (Paraf::start_at(notes.time.parse().unwrap(), database), audit_folder());
    fs::write(&files.checkpoint, notes.checkpoint).unwrap();
    paraf.seal(&files);
    notes.replies.into_iter().for_each(|(path, reply)| assert_has(&read(&paraf, &path), reply));

    let mut party = Party::new(paraf.admin.clone(), false);
    party.bound = notes.names;
    converse(&paraf, &mut party, &version.join("finish.txt"));
    paraf.seal(&files);
}

fn converse(paraf: &Paraf, party: &mut Party, file: &Path) {
    let faults = play(paraf, party, None, None, script::read(&fs::read_to_string(file).unwrap()));
    let faults: Vec<_> = faults.iter().map(|(line, fault)| format!("{}:{line}: {fault}", file.display())).collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// Without the server's address, which is another each time.
fn read(paraf: &Paraf, path: &str) -> Value {
    paraf.admin.get(path).ok().to_string().replace(&paraf.url, "").parse().unwrap()
}

/// All versions seal with one key, which is no secret.
fn audit_folder() -> (TempDir, SealFiles) {
    let folder = TempDir::new().unwrap();
    let (files, key) =
        (SealFiles::in_folder(folder.path()), BASE64_STANDARD.encode([&KEY_INFO[..], &[7; 32]].concat()));
    fs::write(&files.key, format!("-----BEGIN PRIVATE KEY-----\n{key}\n-----END PRIVATE KEY-----\n")).unwrap();
    (folder, files)
}

fn files_of(version: &Path, backend: Backend) -> [PathBuf; 2] {
    let names = match backend {
        Backend::Sqlite => ["sqlite.db.gz", "sqlite.json"],
        Backend::Postgres => ["postgres.sql.gz", "postgres.json"],
    };
    names.map(|name| version.join(name))
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored")
}
