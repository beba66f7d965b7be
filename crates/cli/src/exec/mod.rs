//! `paraf exec`: proposes a command line, waits for its approval, and runs it once.

mod gate;
mod proposal;
mod running;
mod signals;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::connection::Connection;
use gate::{Gate, has, text};
use proposal::Proposal;

pub const HELP: &str = "\
Exit status:
   0  the command ran and succeeded
  10  the request was rejected, or a change was asked for
  11  the request or its approval expired
  12  the request was cancelled or superseded, or what was approved has changed
  13  the command ran and failed
  14  the command could not be started, is not yours to run, or must not be run again
  15  the command ran and succeeded, but the server could not be told
 130  SIGINT came before the command started (143 for SIGTERM); nothing ran
   1  any other error; nothing ran

It signs in with the token in PARAF_TOKEN, or as --user with PARAF_PASSWORD.";

/// Between two tries while the business system is down. Each is on the record.
const UNREACHABLE_PAUSE: Duration = Duration::from_secs(30);

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    proposal: Proposal,

    /// An exit status by which the command says that it changed nothing. After any other failure the outcome is unknown
    #[arg(long, value_name = "STATUS")]
    no_effect_on: Vec<i32>,

    #[command(flatten)]
    server: Connection,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Done = 0,
    Rejected = 10,
    Expired = 11,
    Withdrawn = 12,
    Failed = 13,
    NotRun = 14,
    Unreported = 15,
    Interrupted = 130,
    Terminated = 143,
}

pub async fn run(options: Options) -> Result<ExitCode> {
    let Options { proposal, no_effect_on, server } = options;
    let (gate, request) = Gate::propose(server, &proposal.submission()?).await?;
    if request["state"] == "pending" && !gate.may_begin().await? {
        eprintln!("Not run: you are not among the definition's `executors`, so no approval would let you run it.");
        // With --id, it may be a request that somebody else waits for.
        if gate.caller().await?["id"] == request["requester"] {
            cancel(&gate, "Its proposer may not run it.").await;
        }
        return Ok(ExitCode::from(Ending::NotRun as u8));
    }
    announce(&gate, &request)?;
    let ending = wait_and_execute(&gate, &proposal, &no_effect_on).await;
    if proposal.is_resumable() {
        if matches!(ending, Ok(Ending::Interrupted | Ending::Terminated)) {
            eprintln!("The request stays open; the same command with the same --id takes it up again.");
        }
    } else if !matches!(ending, Ok(Ending::Done | Ending::Unreported)) {
        cancel(&gate, "paraf exec has ended, so nothing waits to run it.").await;
    }
    Ok(ExitCode::from(ending? as u8))
}

fn announce(gate: &Gate, request: &Value) -> Result<()> {
    eprintln!("{} {}", if request["state"] == "pending" { "Waiting for approval of" } else { "See" }, gate.link()?);
    if request["blocked"].is_object() {
        eprintln!("It is blocked: {}", text(&request["blocked"]["message"]));
    }
    Ok(())
}

/// The server refuses this for a request that has ended or whose outcome is unknown, which is as it should be.
async fn cancel(gate: &Gate, reason: &str) {
    match gate.cancel(reason).await {
        Ok(Ok(_)) => eprintln!("The request is cancelled."),
        Ok(Err(problem)) if has(&problem, "ILLEGAL_TRANSITION") => {}
        Ok(Err(problem)) => eprintln!("The request could not be cancelled: {}", gate::refusal(problem)),
        Err(error) => eprintln!("The request could not be cancelled: {error:#}"),
    }
}

async fn wait_and_execute(gate: &Gate, proposal: &Proposal, no_effect_on: &[i32]) -> Result<Ending> {
    let mut pause = Duration::ZERO;
    loop {
        let decision = async {
            tokio::time::sleep(pause).await;
            gate.decision().await
        };
        let request = tokio::select! {
            biased;
            signal = gate.signals.any() => return Ok(interrupted(signal)),
            request = decision => request?,
        };
        if request["state"] != "approved" {
            return Ok(not_approved(&text(&request["state"])));
        }
        let (program, as_it_is_now) = match proposal.presentation() {
            Ok(presentation) => presentation,
            Err(error) => return Ok(not_run(Ending::NotRun, &format!("{error:#}"))),
        };
        match gate.begin(&as_it_is_now).await? {
            Ok(permit) => return Ok(execute(gate, &permit, &program, proposal.arguments(), no_effect_on).await),
            Err(problem) if has(&problem, "TARGET_UNREACHABLE") => eprintln!("Waiting: {}", text(&problem["detail"])),
            Err(problem) => return Ok(refused(&problem)),
        }
        pause = UNREACHABLE_PAUSE;
    }
}

async fn execute(gate: &Gate, permit: &Value, program: &Path, command: &[String], no_effect_on: &[i32]) -> Ending {
    let (ending, outcome, reason) = match running::run(gate, permit, program, command).await {
        Ok(status) if status.success() => (Ending::Done, "done", None),
        Ok(status) => {
            let is_harmless = status.code().is_some_and(|code| no_effect_on.contains(&code));
            let outcome = if is_harmless { "no-effect" } else { "unknown" };
            (Ending::Failed, outcome, Some(format!("The command failed ({status}).")))
        }
        Err(error) => {
            let ending = gate.signals.latest().map_or(Ending::NotRun, Ending::from);
            (ending, "no-effect", Some(format!("The command was not started: {error:#}")))
        }
    };
    reason.iter().for_each(|reason| eprintln!("{reason}"));
    if let Err(error) = gate.report(permit, &json!({ "outcome": outcome, "reason": reason })).await {
        eprintln!("The outcome is `{outcome}`, but it could not be reported: {error:#}");
        eprintln!("Report it with: paraf request report {} {outcome}", text(&permit["attempt"]));
        return if ending == Ending::Done { Ending::Unreported } else { ending };
    }
    if outcome == "unknown" {
        eprintln!("It may have had an effect, so the request waits for an operator to reconcile it.");
    }
    ending
}

fn not_approved(state: &str) -> Ending {
    let (ending, why) = match state {
        "rejected" => (Ending::Rejected, "the request was rejected"),
        "changes_requested" => (Ending::Rejected, "a change was asked for"),
        "expired" => (Ending::Expired, "the request has expired"),
        "cancelled" => (Ending::Withdrawn, "the request was cancelled"),
        "superseded" => (Ending::Withdrawn, "the request was superseded"),
        "executed" => (Ending::NotRun, "it has run already"),
        "executing" => (Ending::NotRun, "it is running elsewhere"),
        _ => (Ending::NotRun, "it may have run already, and an operator must reconcile that"),
    };
    not_run(ending, why)
}

fn refused(problem: &Value) -> Ending {
    let endings = [("APPROVAL_EXPIRED", Ending::Expired), ("FINGERPRINT_CHANGED", Ending::Withdrawn)];
    let ending = endings.into_iter().find(|(code, _)| has(problem, code)).map_or(Ending::NotRun, |(_, ending)| ending);
    not_run(ending, &text(&problem["detail"]))
}

fn interrupted(signal: Signal) -> Ending {
    not_run(signal.into(), "interrupted")
}

fn not_run(ending: Ending, why: &str) -> Ending {
    eprintln!("Not run: {why}.");
    ending
}

impl From<Signal> for Ending {
    fn from(signal: Signal) -> Self {
        if signal == Signal::INT { Self::Interrupted } else { Self::Terminated }
    }
}
