//! Camunda's own clients and the community's, unmodified. The programs in `tests/clients` make the assertions.

use std::fs;
use std::path::Path;
use std::process::Command;

use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Database, Server};

use crate::program::{binary, exits_with};

struct Language {
    folder: &'static str,
    /// The file that names the versions.
    pins: &'static str,
    install: &'static str,
}

const JAVA: Language = Language {
    folder: "java",
    pins: "pom.xml",
    install: "rm -rf jars && mvn --batch-mode --quiet dependency:copy-dependencies -DoutputDirectory=jars",
};
const JAVASCRIPT: Language =
    Language { folder: "javascript", pins: "package-lock.json", install: "npm ci --no-audit --no-fund" };
const PYTHON: Language = Language {
    folder: "python",
    pins: "requirements.txt",
    install: "python3 -m venv --clear venv && venv/bin/pip install --quiet --requirement requirements.txt",
};

#[test]
fn the_java_client_works() {
    passes("java", JAVA, "java -classpath 'jars/*' Worker.java");
}

#[test]
fn the_javascript_client_works() {
    passes("javascript", JAVASCRIPT, "node worker.mjs");
}

#[test]
fn the_python_client_works() {
    passes("python", PYTHON, "venv/bin/python worker.py");
}

#[test]
fn pycamunda_works() {
    passes("pycamunda", PYTHON, "venv/bin/python tour.py");
}

/// Works in a copy under `target`, where the client stays installed until its pins change.
fn passes(client: &str, language: Language, program: &str) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clients/.");
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join("clients").join(client);
    fs::create_dir_all(&copy).unwrap();
    exits_with(0, Command::new("cp").arg("-R").arg(source).arg(&copy));

    let folder = copy.join(language.folder);
    let (pins, installed) = (fs::read(folder.join(language.pins)).unwrap(), folder.join("installed"));
    if !fs::read(&installed).is_ok_and(|earlier| earlier == pins) {
        exits_with(0, &mut shell(&folder, language.install));
        fs::write(&installed, pins).unwrap();
    }

    let database = Database::new(Backend::Sqlite);
    let server = Server::start(binary(), database.location(), &[]);
    let mut command = shell(&folder, program);
    command.env("ENGINE_URL", format!("{}/engine-rest", server.url()));
    command.env("ENGINE_USER", ADMIN_USER).env("ENGINE_PASSWORD", ADMIN_PASSWORD);
    // This variable would switch Python's assertions off.
    exits_with(0, command.env_remove("PYTHONOPTIMIZE"));
}

fn shell(folder: &Path, line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]).current_dir(folder);
    command
}
