//! The commands that each make one call to a running server, and print the reply.

mod admin;
mod cases;
mod commands;
mod events;
mod executor;
mod inbox;
mod tokens;

use std::io::{Write, stdout};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use clap::{Args, Subcommand};
use paraf_engine::model::yaml;
use reqwest::Method;
use serde_json::{Value, json};

pub use admin::{Admin, deployment};
pub use cases::Case;
use commands::{Decision, Seen};
pub use commands::{Delegation, Filters, Reasoned, Request, Task, pair};
pub use events::Events;
pub use executor::Executor;
pub use inbox::Inbox;
pub use tokens::Token;

use crate::connection::Connection;
use crate::files;

#[derive(Args)]
pub struct Remote<C: Subcommand> {
    #[command(subcommand)]
    command: C,
    #[command(flatten)]
    server: Connection,
    /// Makes the command safe to repeat
    #[arg(long, global = true, value_name = "KEY")]
    idempotency_key: Option<String>,
}

/// A path, with the query to get it by or the body to post to it.
pub enum Call {
    Get(Vec<String>, Vec<(String, String)>),
    Post(Vec<String>, Value),
    Delete(Vec<String>),
    Deploy(reqwest::multipart::Form),
}

impl<C: Subcommand + TryInto<Call, Error = anyhow::Error>> Remote<C> {
    pub async fn run(self) -> Result<ExitCode> {
        let start = |method, path: Vec<String>, query: &[_]| {
            self.server.request(method, &path.iter().map(String::as_str).collect::<Vec<_>>(), query)
        };
        let request = match self.command.try_into()? {
            Call::Get(path, query) => start(Method::GET, path, &query)?,
            Call::Post(path, body) => start(Method::POST, path, &[])?.json(&body),
            Call::Delete(path) => start(Method::DELETE, path, &[])?,
            Call::Deploy(form) => start(Method::POST, vec!["deployments".to_owned()], &[])?.multipart(form),
        };
        let request = self.idempotency_key.iter().fold(request, |request, key| request.header("Idempotency-Key", key));
        let outcome = self.server.send(request).await?;
        match &outcome {
            Ok(Value::Null) => {}
            Ok(reply) => writeln!(stdout(), "{reply:#}")?,
            Err(problem) => {
                for reason in problem["reasons"].as_array().into_iter().flatten() {
                    let [code, message] = ["code", "message"].map(|field| reason[field].as_str().unwrap_or_default());
                    eprintln!("{code}: {}", message.replace(char::is_control, " "));
                }
            }
        }
        Ok(crate::exit_status(outcome.is_ok()))
    }
}

impl TryFrom<Request> for Call {
    type Error = anyhow::Error;

    fn try_from(command: Request) -> Result<Self> {
        Ok(match command {
            Request::Submit { definition, document_id, file, revision, attach, created_by, editor, proposal, case } => {
                let (document, proposal) = (data(&file)?, proposal.as_deref().map(data).transpose()?);
                let attachments = attach.iter().map(|path| attachment(path)).collect::<Result<Vec<_>>>()?;
                post(
                    &["requests"],
                    json!({
                        "definition": definition, "documentId": document_id, "revision": revision, "document": document,
                        "attachments": attachments, "createdBy": created_by, "editors": editor, "proposal": proposal, "case": case,
                    }),
                )
            }
            Request::List(filters) => filters.of(&["requests"]),
            Request::Operations(filters) => filters.of(&["operations"]),
            Request::Figures(filters) => filters.of(&["figures"]),
            Request::Wait { id, filters } => filters.of(&["requests", &id, "outcome"]),
            Request::Attempts { id } => Filters::NONE.of(&["requests", &id, "attempts"]),
            Request::Begin { on, document, manual } => on.post(
                "requests",
                "begin",
                json!({ "document": document.as_deref().map(data).transpose()?, "manual": manual }),
            ),
            Request::Extend { attempt } => post(&["attempts", &attempt, "extend"], json!({})),
            Request::Report { on, outcome } => on.post("attempts", "report", json!({ "outcome": outcome })),
            Request::Reconcile { on, outcome } => on.post("requests", "reconcile", json!({ "outcome": outcome })),
            Request::Retry(on) => on.post("requests", "retry", json!({})),
            Request::Decisions(filters) => filters.of(&["approval-decisions"]),
            Request::Corrections(filters) => filters.of(&["corrections"]),
            Request::Show { id } => Filters::NONE.of(&["requests", &id]),
            Request::Changes { id } => Filters::NONE.of(&["requests", &id, "changes"]),
            Request::Trail { id, filters } => filters.of(&["requests", &id, "audit"]),
            Request::Cancel { on, duplicate_of } => {
                on.post("requests", "cancel", json!({ "duplicateOf": duplicate_of }))
            }
            Request::Attach { on, file } => on.post("requests", "evidence", json!({ "file": attachment(&file)? })),
            Request::Reopen { on, step } => on.post("requests", "reopen", json!({ "step": step })),
            Request::Move(on) => on.post("requests", "move", json!({})),
            Request::Confirm { id } => post(&["corrections", &id, "confirm"], json!({})),
            Request::Decline(on) => on.post("corrections", "decline", json!({})),
        })
    }
}

impl TryFrom<Task> for Call {
    type Error = anyhow::Error;

    fn try_from(command: Task) -> Result<Self> {
        Ok(match command {
            Task::List(filters) => filters.of(&["tasks"]),
            Task::Claim { id } => post(&["tasks", &id, "claim"], json!({})),
            Task::Release { id } => post(&["tasks", &id, "release"], json!({})),
            Task::Approve(on) => on.post("approve")?,
            Task::Reject(on) => on.post("reject")?,
            Task::RequestChange(on) => on.post("request-change")?,
            Task::Abstain(on) => on.post("abstain")?,
            Task::Complete { id, note } => {
                let variables = note.map_or(json!({}), |note| json!({ "note": note }));
                post(&["tasks", &id, "complete"], json!({ "variables": variables }))
            }
            Task::Ask(on) => on.post("ask", json!({})),
            Task::Escalate(on) => on.post("escalate", json!({})),
            Task::SendBack { on, step } => on.post("send-back", json!({ "to": step })),
            Task::AddSigner { on, signer } => on.post("add-signer", json!({ "to": signer })),
            Task::TakeBack(on) => on.post("tasks", "take-back", json!({})),
            Task::Answer(on) => on.post("tasks", "answer", json!({})),
            Task::Retry(on) => on.post("tasks", "retry", json!({})),
            Task::Fail(on) => on.post("tasks", "fail", json!({})),
            Task::Reassign { on, to, from } => on.post("tasks", "reassign", json!({ "to": to, "from": from })),
            Task::ReassignAll { on, to } => on.post("users", "reassign", json!({ "to": to })),
            Task::Callback { id, event, result } => {
                let result = result.map(|text| text.parse::<Value>()).transpose().context("--result is not JSON")?;
                post(&["tasks", &id, "callback"], json!({ "event": event, "result": result }))
            }
        })
    }
}

impl TryFrom<Delegation> for Call {
    type Error = anyhow::Error;

    fn try_from(command: Delegation) -> Result<Self> {
        Ok(match command {
            Delegation::Give { to, until, from, scope, definition, action, limit, reason } => {
                let mut body = json!({
                    "to": to, "until": until, "from": from, "scope": scope, "limit": limit, "reason": reason,
                    "definitions": definition, "actions": action,
                });
                body.as_object_mut()
                    .into_iter()
                    .for_each(|terms| terms.retain(|_, term| !term.is_null() && *term != json!([])));
                post(&["delegations"], body)
            }
            Delegation::List(filters) => filters.of(&["delegations"]),
            Delegation::Approve { id } => post(&["delegations", &id, "approve"], json!({})),
            Delegation::Revoke { id } => post(&["delegations", &id, "revoke"], json!({})),
        })
    }
}

impl Filters {
    const NONE: Self = Self { filters: Vec::new() };

    fn of(self, path: &[&str]) -> Call {
        Call::Get(path.iter().map(|&segment| segment.to_owned()).collect(), self.filters)
    }
}

impl Reasoned {
    fn post(self, collection: &str, action: &str, mut body: Value) -> Call {
        body["reason"] = self.reason.into();
        post(&[collection, &self.id, action], body)
    }
}

impl Seen {
    fn post(self, action: &str, mut body: Value) -> Call {
        (body["revision"], body["for"]) = (self.revision.into(), self.holder.into());
        self.on.post("tasks", action, body)
    }
}

impl Decision {
    fn post(self, action: &str) -> Result<Call> {
        let attachments = self.attach.iter().map(|path| attachment(path)).collect::<Result<Vec<_>>>()?;
        Ok(self.on.post(action, json!({ "attachments": attachments })))
    }
}

/// From JSON or YAML.
pub fn data(path: &Path) -> Result<Value> {
    Ok(yaml::parse(&files::source(path)?).map_err(anyhow::Error::msg)?.value().clone())
}

fn post(path: &[&str], body: Value) -> Call {
    Call::Post(path.iter().map(|&segment| segment.to_owned()).collect(), body)
}

pub fn attachment(path: &Path) -> Result<Value> {
    let content = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(
        json!({ "name": path.file_name().unwrap_or_default().to_string_lossy(), "content": BASE64_STANDARD.encode(content) }),
    )
}
