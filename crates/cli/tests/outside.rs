//! Runs the suites in `../shared`, which are not Paraf's to copy, and says whether it did.
//!
//! It has no test harness, so that what it prints is always shown.

use std::path::Path;
use std::process::{Command, ExitCode};

use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Database, Server, shared_folder};

const BINARY: &str = env!("CARGO_BIN_EXE_paraf");
/// The parts of the suites whose features Paraf has.
const CONFORMANCE: &[&str] = &["core", "expressions"];
const SCENARIOS: &[&str] = &["basics.test.yaml"];

fn main() -> ExitCode {
    let Some(shared) = shared_folder() else {
        println!("Outside suites: NOT RUN, because there is no folder named shared beside this checkout.");
        return ExitCode::SUCCESS;
    };
    let mut passed = true;
    for backend in [Backend::Sqlite, Backend::Postgres] {
        println!("Outside suites on {backend:?}: scenarios");
        passed &= scenarios(&shared, &Database::new(backend));
        println!("Outside suites on {backend:?}: walks recorded from Camunda 7");
        passed &= conformance(&shared, &Database::new(backend));
    }
    println!("Outside suites: run, and {}.", if passed { "passed" } else { "FAILED" });
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn scenarios(shared: &Path, database: &Database) -> bool {
    let mut test = Command::new(BINARY);
    test.arg("test").args(SCENARIOS.iter().map(|file| shared.join("scenarios").join(file)));
    if database.backend() == Backend::Postgres {
        test.args(["--database", database.location()]);
    }
    test.status().expect("run paraf").success()
}

fn conformance(shared: &Path, database: &Database) -> bool {
    let server = Server::start(Path::new(BINARY), database.location(), &["--job-executor", "off"]);
    let folder = shared.join("conformance");
    Command::new("python3")
        .arg(folder.join("replay"))
        .args([format!("{}/engine-rest", server.url()), format!("--auth={ADMIN_USER}:{ADMIN_PASSWORD}")])
        .args(CONFORMANCE.iter().map(|group| folder.join("cases").join(group)))
        .status()
        .expect("the conformance suite needs Python 3.10 or later: install python3")
        .success()
}
