//! `paraf exec`: proposes a command line, waits for its approval, and runs it once.

mod gate;
mod proposal;
mod running;

use std::pin::pin;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use crate::connection::Connection;
use crate::serve;
use gate::{Gate, text};
use proposal::Proposal;

pub const HELP: &str = "\
Exit status:
   0  the command ran and succeeded
  10  the request was rejected, or a change was asked for
  11  the request or its approval expired
  12  the request was cancelled or superseded, or what was approved has changed
  13  the command ran and failed
  14  it is approved, but the command could not be run or must not be run again
  15  the command ran and succeeded, but the server could not be told
   1  any other error; nothing ran

It signs in with the token in PARAF_TOKEN, or as --user with PARAF_PASSWORD.";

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

#[derive(Clone, Copy)]
enum Ending {
    Done = 0,
    Rejected = 10,
    Expired = 11,
    Withdrawn = 12,
    Failed = 13,
    NotRun = 14,
    Unreported = 15,
}

pub async fn run(options: Options) -> Result<ExitCode> {
    let Options { proposal, no_effect_on, server } = options;
    let request = server.send(server.post(&["requests"], &proposal.submission()?)?).await?;
    let gate = Gate { id: text(&request.map_err(gate::refusal)?["id"]), server };
    eprintln!("Waiting for approval of {}", gate.link()?);
    let mut stop = pin!(serve::stop_signal()?);
    let decided = tokio::select! {
        decided = gate.decision() => decided?,
        () = &mut stop => return give_up(&gate, proposal.is_resumable()).await,
    };
    let ending = match ending_of(&decided) {
        Some(ending) => ending,
        None => execute(&gate, &proposal, &no_effect_on).await?,
    };
    Ok(ExitCode::from(ending as u8))
}

/// None for a request that is approved.
fn ending_of(request: &Value) -> Option<Ending> {
    let state = request["state"].as_str().unwrap_or_default();
    let ending = match state {
        "approved" => return None,
        "rejected" | "changes_requested" => Ending::Rejected,
        "expired" => Ending::Expired,
        "cancelled" | "superseded" => Ending::Withdrawn,
        _ => Ending::NotRun,
    };
    eprintln!(
        "Not run: the request is {}.",
        state.replace('_', " ").replace("changes requested", "sent back for changes")
    );
    Some(ending)
}

/// Nobody should approve what nothing waits to run.
async fn give_up(gate: &Gate, resumable: bool) -> Result<ExitCode> {
    if resumable {
        eprintln!("Interrupted. The request stays open; the same command with the same --id waits for it again.");
    } else {
        let cancel =
            gate.server.post(&["requests", &gate.id, "cancel"], &json!({ "reason": "paraf exec was interrupted." }))?;
        gate.server.send(cancel).await?.map_err(gate::refusal)?;
        eprintln!("Interrupted. The request is cancelled.");
    }
    Ok(ExitCode::from(Ending::Withdrawn as u8))
}

async fn execute(gate: &Gate, proposal: &Proposal, no_effect_on: &[i32]) -> Result<Ending> {
    let (program, as_it_is_now) = proposal.presentation()?;
    let permit = match gate.begin(&as_it_is_now).await? {
        Ok(permit) => permit,
        Err(problem) => {
            eprintln!("Not run: {}", text(&problem["detail"]));
            let has = |code| problem["reasons"].as_array().into_iter().flatten().any(|reason| reason["code"] == code);
            let endings = [("APPROVAL_EXPIRED", Ending::Expired), ("FINGERPRINT_CHANGED", Ending::Withdrawn)];
            return Ok(endings.into_iter().find(|(code, _)| has(*code)).map_or(Ending::NotRun, |(_, ending)| ending));
        }
    };
    let (ending, outcome, reason) = match running::run(gate, &permit, &program, proposal.arguments()).await {
        Ok(status) if status.success() => (Ending::Done, "done", None),
        Ok(status) => {
            let is_harmless = status.code().is_some_and(|code| no_effect_on.contains(&code));
            (
                Ending::Failed,
                if is_harmless { "no-effect" } else { "unknown" },
                Some(format!("The command failed ({status}).")),
            )
        }
        Err(error) => (Ending::NotRun, "no-effect", Some(format!("The command was not started: {error:#}"))),
    };
    reason.iter().for_each(|reason| eprintln!("{reason}"));
    if let Err(error) = gate.report(&permit, &json!({ "outcome": outcome, "reason": reason })).await {
        eprintln!("The outcome is `{outcome}`, but it could not be reported: {error:#}");
        eprintln!("Report it with: paraf request report {} {outcome}", text(&permit["attempt"]));
        return Ok(if outcome == "done" { Ending::Unreported } else { ending });
    }
    Ok(ending)
}
