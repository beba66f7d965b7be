//! Metrics, logs and traces of the real binary, and the files in `deploy`.

mod deploy;
mod logs;
mod metrics;
mod stage;
mod traces;

use std::path::{Path, PathBuf};
use std::process::Command;

use paraf_testkit::Installer;

/// The folder that has `collector.py`, and `venv` with the Python packages.
fn python_tools() -> PathBuf {
    Installer::PIP.install(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/production/telemetry/tools"), "telemetry")
}

fn debian_tool(program: &str, package: &str) -> Command {
    Command::new(which::which(program).unwrap_or_else(|_| panic!("{program} is needed: apt install {package}")))
}
