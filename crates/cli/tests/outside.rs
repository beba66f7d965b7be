//! Runs the suites in `../shared`, which are not Paraf's to copy, and says whether it did.
//!
//! It has no test harness, so that what it prints is always shown.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, ExitCode, Output};
use std::thread;

use paraf_testkit::{ADMIN_PASSWORD, ADMIN_USER, Backend, Database, Proxy, Server, shared_folder};

const BINARY: &str = env!("CARGO_BIN_EXE_paraf");
/// Names each case in which Paraf differs from Camunda on purpose.
const COMPATIBILITY: &str = include_str!("../../../docs/compatibility.md");

fn main() -> ExitCode {
    let Some(shared) = shared_folder() else {
        println!("Outside suites: NOT RUN, because there is no folder named shared beside this checkout.");
        return ExitCode::SUCCESS;
    };
    let run = |backend| {
        let (scenarios, walks) =
            (scenarios(&shared, &Database::new(backend)), conformance(&shared, &Database::new(backend)));
        println!("Outside suites on {backend:?}:\n{}{}", scenarios.1, walks.1);
        scenarios.0 && walks.0
    };
    let runs = thread::scope(|scope| {
        [Backend::Sqlite, Backend::Postgres].map(|backend| scope.spawn(move || run(backend))).map(|run| run.join())
    });
    let passed = runs.iter().all(|run| matches!(run, Ok(true)));
    println!("Outside suites: run, and {}.", if passed { "passed" } else { "FAILED" });
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Whether a suite passed, and what it printed.
type Outcome = (bool, String);

fn scenarios(shared: &Path, database: &Database) -> Outcome {
    let mut test = Command::new(BINARY);
    test.arg("test").arg(shared.join("scenarios"));
    if database.backend() == Backend::Postgres {
        test.args(["--database", database.location()]);
    }
    let output = test.output().expect("run paraf");
    (output.status.success(), printed(&output))
}

fn conformance(shared: &Path, database: &Database) -> Outcome {
    // On PostgreSQL no request goes to the replica that had the one before.
    let replicas = if database.backend() == Backend::Postgres { 3 } else { 1 };
    let start = |_| Server::start(Path::new(BINARY), database.location(), &["--job-executor", "off"]);
    let servers: Vec<_> = (0..replicas).map(start).collect();
    let ports: Vec<_> = servers.iter().map(|server| server.address().port()).collect();
    let proxy = (replicas > 1).then(|| Proxy::round_robin(&ports));
    let url = proxy.as_ref().map_or(servers[0].url(), Proxy::url);
    let folder = shared.join("conformance");
    let groups = folder.join("cases").read_dir().expect("a folder of cases").map(|group| group.unwrap().path());
    let output = Command::new("python3")
        .arg(folder.join("replay"))
        .args([format!("{url}/engine-rest"), format!("--auth={ADMIN_USER}:{ADMIN_PASSWORD}")])
        .args(groups)
        .output()
        .expect("the conformance suite needs Python 3.10 or later: install python3");
    let report = printed(&output);
    let differing: BTreeSet<_> = report.lines().filter_map(|line| line.strip_prefix("FAIL ")).collect();
    let listed = COMPATIBILITY
        .lines()
        .skip_while(|line| *line != "## Deliberate differences")
        .filter(|line| line.starts_with('|'))
        .flat_map(|row| row.split('`').skip(1).step_by(2));
    let listed: BTreeSet<_> = listed.collect();
    let unexpected: Vec<_> = differing.symmetric_difference(&listed).collect();
    if !unexpected.is_empty() || !report.lines().any(|line| line.ends_with(" failed")) {
        return (false, format!("{report}These differ or are listed as differing, but not both: {unexpected:?}"));
    }
    let counts: Vec<_> = report.lines().filter(|line| !line.starts_with([' ', 'F']) && line.contains(" of ")).collect();
    (
        true,
        format!(
            "{}\nReplicas: {replicas}. The {} cases that differ are those in docs/compatibility.md.",
            counts.join("\n"),
            listed.len()
        ),
    )
}

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr[..]].concat()).into_owned()
}
