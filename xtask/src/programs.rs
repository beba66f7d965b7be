//! Builds the programs that tasks run.

use std::path::PathBuf;
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result, ensure};
use paraf_testkit::workspace_root;

/// Builds a binary of the workspace in release and returns its path.
pub fn release(package: &str, binary: &str) -> Result<PathBuf> {
    run(Command::new(env!("CARGO")).args(["build", "--release", "--package", package, "--bin", binary]))?;
    Ok(target_folder()?.join("release").join(binary))
}

/// Builds the Maven project in `bench/camunda` and returns the path of its jar.
pub fn peer() -> Result<PathBuf> {
    let output = target_folder()?.join("peer");
    eprintln!("Building Camunda 7 in {}", output.display());
    run(Command::new("mvn")
        .args(["--batch-mode", "--quiet", "--file", "bench/camunda/pom.xml", "package"])
        .arg(format!("-Doutput={}", output.display())))
    .context("cannot build Camunda 7, which needs Maven and JDK 17 (on Debian: apt-get install maven default-jdk)")?;
    Ok(output.join("peer.jar"))
}

/// This program is `TARGET/PROFILE/xtask`, wherever Cargo is set to build.
fn target_folder() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).context("run this as `cargo xtask`")?.to_owned())
}

/// Output goes to stderr, which leaves stdout for results.
fn run(command: &mut Command) -> Result<()> {
    let status = command.current_dir(workspace_root()).stdout(io::stderr()).status();
    ensure!(status.with_context(|| format!("cannot run {command:?}"))?.success(), "{command:?} failed");
    Ok(())
}
