//! Camunda's own clients and the community's, unmodified. The programs in `tests/clients` make the assertions.

use std::path::Path;
use std::process::Command;

use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Database, Installer, Server};

use crate::program::{binary, exits_with};

#[test]
fn the_java_client_works() {
    passes("java", "java", Installer::MAVEN, "java -classpath 'jars/*' Worker.java");
}

#[test]
fn the_javascript_client_works() {
    passes("javascript", "javascript", Installer::NPM, "node worker.mjs");
}

#[test]
fn the_python_client_works() {
    passes("python", "python", Installer::PIP, "venv/bin/python worker.py");
}

#[test]
fn pycamunda_works() {
    passes("pycamunda", "python", Installer::PIP, "venv/bin/python tour.py");
}

fn passes(client: &str, language: &str, installer: Installer, program: &str) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clients");
    let folder = installer.install(&source.join(language), &format!("{client}/{language}"));
    std::fs::copy(source.join("shipment.bpmn"), folder.with_file_name("shipment.bpmn")).unwrap();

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
