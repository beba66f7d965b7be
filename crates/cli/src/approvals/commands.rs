//! What `paraf request`, `task` and `delegation` take on the command line.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum Request {
    /// Submit a revision of a document, from a JSON or YAML file
    Submit {
        definition: String,
        document_id: String,
        file: PathBuf,
        #[arg(long, default_value_t = 1)]
        revision: u64,
        #[arg(long, value_name = "FILE")]
        attach: Vec<PathBuf>,
        #[arg(long, value_name = "USER")]
        created_by: Option<String>,
        #[arg(long, value_name = "USER")]
        editor: Vec<String>,
        /// A file with `current`, `reason`, `sources` and `consequences`, for the reviewer
        #[arg(long, value_name = "FILE")]
        proposal: Option<PathBuf>,
        /// The case that it is submitted from
        #[arg(long, value_name = "ID")]
        case: Option<String>,
    },
    /// List requests
    List(Filters),
    /// List the requests that are blocked, or approved and not yet executed
    Operations(Filters),
    /// Show volume, waiting time and the shares rejected and expired
    Figures(Filters),
    /// List decisions
    Decisions(Filters),
    /// List corrections
    Corrections(Filters),
    /// Show a request with its document
    Show { id: String },
    /// Show what has changed since the revision before
    Changes { id: String },
    /// Show the audit trail of a request's document
    Trail {
        id: String,
        #[command(flatten)]
        filters: Filters,
    },
    /// Wait for a request's outcome, as in until=decided waitSeconds=300
    Wait {
        id: String,
        #[command(flatten)]
        filters: Filters,
    },
    /// Begin the execution of an approved request
    Begin {
        #[command(flatten)]
        on: Reasoned,
        /// The document as it is now, in JSON or YAML
        document: Option<PathBuf>,
        /// As an operator, by hand
        #[arg(long)]
        manual: bool,
    },
    /// Have an attempt's lease run from now
    Extend { attempt: String },
    /// Report on the attempt with this id
    Report {
        #[command(flatten)]
        on: Reasoned,
        #[arg(value_parser = ["done", "no-effect", "refused", "unknown"])]
        outcome: String,
    },
    /// List a request's attempts
    Attempts { id: String },
    /// As an operator, say what became of an unknown outcome
    Reconcile {
        #[command(flatten)]
        on: Reasoned,
        #[arg(value_parser = ["done", "no-effect"])]
        outcome: String,
    },
    /// As an operator, lift what holds an approved request back
    Retry(Reasoned),
    /// Cancel a request
    Cancel {
        #[command(flatten)]
        on: Reasoned,
        #[arg(long, value_name = "REQUEST")]
        duplicate_of: Option<String>,
    },
    /// As an operator, attach evidence that was missing
    Attach {
        #[command(flatten)]
        on: Reasoned,
        file: PathBuf,
    },
    /// As an operator, propose to reopen a decided step
    Reopen {
        #[command(flatten)]
        on: Reasoned,
        step: String,
    },
    /// As an operator, propose to move a request to its definition's current version
    Move(Reasoned),
    /// As a second operator, confirm the correction with this id
    Confirm { id: String },
    /// Decline the correction with this id
    Decline(Reasoned),
}

#[derive(Subcommand)]
pub enum Task {
    /// List your tasks
    List(Filters),
    /// Take a task, so that nobody else works on it
    Claim { id: String },
    /// Give up a claim
    Release { id: String },
    /// Approve a step
    Approve(Decision),
    /// Reject a step
    Reject(Decision),
    /// Ask for a change to the document
    RequestChange(Decision),
    /// Leave a step to the others
    Abstain(Decision),
    /// Complete a case's task or a plain one
    Complete {
        id: String,
        /// Sets the variable `note`
        #[arg(long)]
        note: Option<String>,
    },
    /// Take back your decision
    TakeBack(Reasoned),
    /// Ask the requester the question in --reason
    Ask(Seen),
    /// Give the answer in --reason
    Answer(Reasoned),
    /// Escalate a step now
    Escalate(Seen),
    /// Send the request back to an earlier step
    SendBack {
        #[command(flatten)]
        on: Seen,
        step: String,
    },
    /// Add somebody who must approve too
    AddSigner {
        #[command(flatten)]
        on: Seen,
        signer: String,
    },
    /// Answer for a service step
    Callback {
        id: String,
        event: String,
        #[arg(long, value_name = "JSON")]
        result: Option<String>,
    },
    /// As an operator, give a task to somebody else
    Reassign {
        #[command(flatten)]
        on: Reasoned,
        to: String,
        #[arg(long, value_name = "USER")]
        from: Option<String>,
    },
    /// As an operator, reassign all tasks of the user with this id
    ReassignAll {
        #[command(flatten)]
        on: Reasoned,
        to: String,
    },
    /// As an operator, open a service step afresh
    Retry(Reasoned),
    /// As an operator, give a service step up
    Fail(Reasoned),
}

#[derive(Subcommand)]
pub enum Delegation {
    /// Let somebody decide for you
    Give {
        to: String,
        /// RFC 3339. It ends just before
        #[arg(long, value_name = "TIME")]
        until: String,
        #[arg(long, value_name = "TIME")]
        from: Option<String>,
        #[arg(long, value_name = "UNIT")]
        scope: Option<String>,
        #[arg(long, value_name = "CODE")]
        definition: Vec<String>,
        #[arg(long, value_name = "VERDICT")]
        action: Vec<String>,
        /// Such as "5000 EUR"
        #[arg(long)]
        limit: Option<String>,
        #[arg(long)]
        reason: Option<String>,
    },
    /// List delegations
    List(Filters),
    /// Approve somebody's delegation
    Approve { id: String },
    /// End a delegation
    Revoke { id: String },
}

#[derive(Args)]
pub struct Filters {
    /// The API's query parameters, such as limit=10
    #[arg(value_name = "NAME=VALUE", value_parser = pair)]
    pub filters: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Reasoned {
    pub id: String,
    #[arg(long)]
    pub reason: Option<String>,
}

#[derive(Args)]
pub struct Seen {
    #[command(flatten)]
    pub on: Reasoned,
    /// The revision that you have read
    #[arg(long)]
    pub revision: u64,
    /// Whom you stand in for
    #[arg(long = "for", value_name = "USER")]
    pub holder: Option<String>,
}

#[derive(Args)]
pub struct Decision {
    #[command(flatten)]
    pub on: Seen,
    #[arg(long, value_name = "FILE")]
    pub attach: Vec<PathBuf>,
}

pub fn pair(text: &str) -> Result<(String, String)> {
    text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned())).context("write NAME=VALUE")
}
