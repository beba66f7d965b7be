//! Runs the approved command, and keeps its lease for as long as that takes.

use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::Result;
use paraf_engine::Time;
use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;
use serde_json::Value;
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

use super::gate::Gate;

/// An error means that the command did not start.
pub async fn run(gate: &Gate, permit: &Value, program: &Path, command: &[String]) -> Result<ExitStatus> {
    // The first reply was lost, and its lease may have run out since.
    if permit["repeated"] == true {
        gate.extend(permit).await?;
    }
    let (renewal, mut terminate) = (lease_of(permit)? / 3, signal(SignalKind::terminate())?);
    let mut program = Command::new(program);
    let mut child =
        program.arg0(&command[0]).args(&command[1..]).env_remove("PARAF_TOKEN").env_remove("PARAF_PASSWORD").spawn()?;
    let pid = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
    let keep_lease = async {
        loop {
            tokio::time::sleep(renewal).await;
            if let Err(error) = gate.extend(permit).await {
                eprintln!("The command runs on, but its lease has ended: {error:#}");
                return std::future::pending().await;
            }
        }
    };
    // A terminal sends Ctrl-C to the command by itself.
    let pass_on = async {
        loop {
            terminate.recv().await;
            pid.into_iter().for_each(|pid| _ = kill_process(pid, Signal::TERM));
        }
    };
    tokio::select! {
        status = child.wait() => Ok(status.expect("a child of this process can be waited for")),
        never = keep_lease => never,
        never = pass_on => never,
    }
}

/// By the server's clock alone, since this machine's may differ.
fn lease_of(permit: &Value) -> Result<Duration> {
    let begun = Time::deserialize(&permit["request"]["execution"]["lastAttempt"]["begunAt"])?;
    Ok(Duration::from_millis(Time::deserialize(&permit["leaseUntil"])?.millis().abs_diff(begun.millis())))
}
