//! `paraf case`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{Call, Filters, attachment, post};

#[derive(Subcommand)]
pub enum Case {
    /// Open a case
    Open {
        r#type: String,
        title: String,
        /// A type has one case for each key
        #[arg(long)]
        key: Option<String>,
        #[arg(long)]
        description: Option<String>,
        #[arg(long)]
        unit: Option<String>,
        #[command(flatten)]
        class: Class,
        #[command(flatten)]
        takers: Takers,
        /// RFC 3339
        #[arg(long, value_name = "TIME")]
        due: Option<String>,
    },
    /// List cases
    List(Filters),
    /// Show a case
    Show { id: String },
    /// Show all that was done on a case
    Trail {
        id: String,
        #[command(flatten)]
        filters: Filters,
    },
    /// Add a comment
    Comment { id: String, comment: String },
    /// Attach a file
    Attach { id: String, file: PathBuf },
    /// Link it to a request, a process instance, another case, or a document as TYPE/ID
    Link {
        id: String,
        #[arg(value_parser = ["request", "process", "case", "document"])]
        kind: String,
        to: String,
    },
    /// Change its owner or its group
    Assign {
        id: String,
        #[command(flatten)]
        takers: Takers,
        /// Leave it without an owner
        #[arg(long, conflicts_with = "owner")]
        no_owner: bool,
        /// Leave it without a group
        #[arg(long, conflicts_with = "group")]
        no_group: bool,
    },
    /// Change its severity or its priority
    Classify {
        id: String,
        #[command(flatten)]
        class: Class,
    },
    /// Start work on it, or take it up again
    Start { id: String },
    /// Say that it waits for somebody else
    Wait { id: String, comment: Option<String> },
    /// Record its root cause
    RootCause { id: String, root_cause: String },
    /// Resolve it
    Resolve { id: String, resolution: String },
    /// Close it
    Close { id: String },
    /// Reopen it
    Reopen { id: String, reason: String },
    /// Move its deadline to a time in RFC 3339
    Reschedule { id: String, due: String, reason: String },
    /// Escalate it to somebody, or else fire its next escalation now
    Escalate { id: String, user: Option<String> },
    /// Add a task
    AddTask {
        id: String,
        title: String,
        #[arg(long, value_name = "USER")]
        assignee: Option<String>,
        #[arg(long)]
        group: Option<String>,
        /// RFC 3339
        #[arg(long, value_name = "TIME")]
        due: Option<String>,
    },
    /// Cancel one of its tasks
    CancelTask { task: String, reason: String },
}

#[derive(Args)]
pub struct Class {
    #[arg(long, value_parser = ["low", "medium", "high", "critical"])]
    severity: Option<String>,
    #[arg(long, value_parser = ["low", "normal", "high", "urgent"])]
    priority: Option<String>,
}

#[derive(Args)]
pub struct Takers {
    #[arg(long, value_name = "USER")]
    owner: Option<String>,
    #[arg(long)]
    group: Option<String>,
}

impl TryFrom<Case> for Call {
    type Error = anyhow::Error;

    fn try_from(command: Case) -> Result<Self> {
        Ok(match command {
            Case::Open { r#type, title, key, description, unit, class, takers, due } => post(
                &["cases"],
                json!({
                    "type": r#type, "title": title, "key": key, "description": description, "unit": unit, "dueAt": due,
                    "severity": class.severity, "priority": class.priority, "owner": takers.owner, "group": takers.group,
                }),
            ),
            Case::List(filters) => filters.of(&["cases"]),
            Case::Show { id } => Filters::NONE.of(&["cases", &id]),
            Case::Trail { id, filters } => filters.of(&["cases", &id, "audit"]),
            Case::Comment { id, comment } => act(&id, "comment", json!({ "comment": comment })),
            Case::Attach { id, file } => act(&id, "attach", json!({ "file": attachment(&file)? })),
            Case::Link { id, kind, to } if kind == "document" => {
                let (r#type, document) = to.split_once('/').context("give a document as TYPE/ID, such as invoice/7")?;
                act(&id, "link", json!({ "to": { "document": { "type": r#type, "id": document } } }))
            }
            Case::Link { id, kind, to } => act(&id, "link", json!({ "to": { kind: to } })),
            Case::Assign { id, takers, no_owner, no_group } => {
                let named = [("owner", takers.owner, no_owner), ("group", takers.group, no_group)].into_iter();
                let changed = named.filter(|(_, taker, clears)| taker.is_some() || *clears);
                post(&["cases", &id, "assign"], changed.map(|(member, taker, _)| (member, taker)).collect())
            }
            Case::Classify { id, class } => {
                act(&id, "classify", json!({ "severity": class.severity, "priority": class.priority }))
            }
            Case::Start { id } => act(&id, "start", json!({})),
            Case::Wait { id, comment } => act(&id, "wait", json!({ "comment": comment })),
            Case::RootCause { id, root_cause } => act(&id, "root-cause", json!({ "rootCause": root_cause })),
            Case::Resolve { id, resolution } => act(&id, "resolve", json!({ "resolution": resolution })),
            Case::Close { id } => act(&id, "close", json!({})),
            Case::Reopen { id, reason } => act(&id, "reopen", json!({ "reason": reason })),
            Case::Reschedule { id, due, reason } => act(&id, "reschedule", json!({ "dueAt": due, "reason": reason })),
            Case::Escalate { id, user } => {
                act(&id, "escalate", json!({ "to": user.map(|user| json!({ "user": user })) }))
            }
            Case::AddTask { id, title, assignee, group, due } => {
                act(&id, "tasks", json!({ "title": title, "assignee": assignee, "group": group, "dueAt": due }))
            }
            Case::CancelTask { task, reason } => post(&["tasks", &task, "cancel"], json!({ "reason": reason })),
        })
    }
}

/// An option that was not given must not clear anything.
fn act(id: &str, action: &str, mut body: Value) -> Call {
    body.as_object_mut().into_iter().for_each(|members| members.retain(|_, member| !member.is_null()));
    post(&["cases", id, action], body)
}
