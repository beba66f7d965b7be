//! Runs the approved command, and keeps its lease for as long as that takes.

use std::convert::Infallible;
use std::fs::File;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use paraf_engine::Time;
use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;
use serde_json::Value;
use tokio::process::Command;

use super::gate::{Gate, refusal};

/// A Ctrl-C that is noticed this soon may have come before there was a command to get it.
const STARTING: Duration = Duration::from_millis(250);

/// An error means that the command did not start.
pub async fn run(gate: &Gate, permit: &Value, program: &Path, command: &[String]) -> Result<ExitStatus> {
    // The first reply was lost, and its lease may have run out since.
    if permit["repeated"] == true {
        gate.extend(permit).await?.map_err(refusal)?;
    }
    let renewal = lease_of(permit)? / 3;
    ensure!(gate.signals.latest().is_none(), "interrupted");
    let mut program = Command::new(program);
    let mut child =
        program.arg0(&command[0]).args(&command[1..]).env_remove("PARAF_TOKEN").env_remove("PARAF_PASSWORD").spawn()?;
    let pid = child.id().and_then(|id| Pid::from_raw(id.cast_signed())).expect("it has not been waited for");
    tokio::select! {
        status = child.wait() => Ok(status.expect("a child of this process can be waited for")),
        never = keep_lease(gate, permit, renewal) => match never {},
        never = pass_on_signals(gate, pid) => match never {},
    }
}

async fn keep_lease(gate: &Gate, permit: &Value, renewal: Duration) -> Infallible {
    loop {
        tokio::time::sleep(renewal).await;
        if let Ok(Err(problem)) = gate.extend(permit).await {
            eprintln!("The command runs on, but its lease has ended: {}", refusal(problem));
            return std::future::pending().await;
        }
    }
}

/// A terminal sends Ctrl-C to the command by itself, and many programs take a second one as an order not to clean up.
async fn pass_on_signals(gate: &Gate, pid: Pid) -> Infallible {
    let (started, has_terminal, mut signals) = (Instant::now(), File::open("/dev/tty").is_ok(), gate.signals.clone());
    loop {
        let signal = signals.next().await;
        if signal == Signal::TERM || !has_terminal || started.elapsed() < STARTING {
            _ = kill_process(pid, signal);
        }
    }
}

/// By the server's clock alone, since this machine's may differ.
fn lease_of(permit: &Value) -> Result<Duration> {
    let begun = Time::deserialize(&permit["request"]["execution"]["lastAttempt"]["begunAt"])?;
    Ok(Duration::from_millis(Time::deserialize(&permit["leaseUntil"])?.millis().abs_diff(begun.millis())))
}
