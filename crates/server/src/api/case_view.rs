//! A case on the wire.

use paraf_engine::case::{self, CaseTaskView, CaseView};
use paraf_engine::{Id, RootId};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::files::FileLabel;
use super::problem::Answer;
use super::request_view::RequestSummary;
use super::wire::{Candidate, DocumentPriority, Time, each, mirror};

mirror!(#[serde(rename_all = "snake_case")] CaseStatus of case::Status { Open, InProgress, Waiting, Resolved, Closed, Reopened });
mirror!(#[serde(rename_all = "lowercase")] CaseSeverity of case::Severity { Low, Medium, High, Critical });

/// Texts are null once they have been erased.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Case {
    #[serde(flatten)]
    summary: CaseSummary,
    key: Option<String>,
    /// Null where the engine opened it.
    title: Option<String>,
    description: Option<String>,
    /// Why its request cannot move, while that lasts.
    message: Option<String>,
    priority: DocumentPriority,
    unit: Option<String>,
    opened_by: Option<String>,
    overdue: bool,
    escalated_to: Vec<Candidate>,
    next_escalation_at: Option<Time>,
    root_cause: Option<String>,
    resolution: Option<String>,
    /// The one that the engine opened it for.
    request: Option<RequestSummary>,
    links: Vec<CaseLink>,
    tasks: Vec<CaseTask>,
    files: Vec<CaseFile>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CaseSummary {
    id: String,
    /// The code of a block, or a type from the directory.
    r#type: String,
    /// The one that is blocked.
    step: Option<String>,
    status: CaseStatus,
    severity: CaseSeverity,
    owner: Option<String>,
    group: Option<String>,
    opened_at: Time,
    due_at: Option<Time>,
    resolved_at: Option<Time>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum Link {
    /// In a business system, whether or not it was ever submitted.
    Document {
        r#type: String,
        id: String,
    },
    Request(String),
    Process(String),
    Case(String),
}

#[derive(Serialize, ToSchema)]
struct CaseLink {
    to: Link,
    /// Whether it was started from this case.
    started: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct CaseTask {
    id: String,
    title: Option<String>,
    assignee: Option<String>,
    group: Option<String>,
    due_at: Option<Time>,
    opened_at: Time,
    ended_at: Option<Time>,
    cancelled: bool,
}

#[derive(Serialize, ToSchema)]
struct CaseFile {
    #[serde(flatten)]
    label: FileLabel,
    /// Whether Paraf has its content.
    stored: bool,
}

impl CaseSummary {
    pub fn of(root: RootId, case: &case::Case) -> Self {
        Self {
            id: root.with(case.n).to_string(),
            r#type: case.opening.kind.to_string(),
            step: case.opening.cause.as_ref().and_then(|cause| cause.step.clone()).map(Into::into),
            status: case.status.into(),
            severity: case.severity.into(),
            owner: case.owner.clone().map(Into::into),
            group: case.group.clone().map(Into::into),
            opened_at: Time(case.opened_at),
            due_at: case.deadline.due.map(Time),
            resolved_at: case.resolved_at.map(Time),
        }
    }
}

impl From<CaseView> for Case {
    fn from(view: CaseView) -> Self {
        let CaseView { id, case, title, description, root_cause, resolution, tasks, files, request, message } = view;
        let files = files.into_iter().map(|(sha256, label, stored)| CaseFile { label: (sha256, label).into(), stored });
        Self {
            summary: CaseSummary::of(id.root, &case),
            next_escalation_at: case
                .deadline
                .escalations
                .first()
                .filter(|_| case.is_open())
                .map(|(time, _)| Time(*time)),
            key: case.opening.key.map(Into::into),
            title,
            description,
            message,
            priority: case.priority.into(),
            unit: case.opening.unit.map(Into::into),
            opened_by: case.opening.by.map(Into::into),
            overdue: case.overdue,
            escalated_to: each(case.escalated_to),
            root_cause,
            resolution,
            request: request.as_ref().map(Into::into),
            links: case.links.into_iter().map(|(link, started)| CaseLink { to: link.into(), started }).collect(),
            tasks: each(tasks),
            files: files.collect(),
        }
    }
}

impl From<CaseTaskView> for CaseTask {
    fn from(CaseTaskView { task, title }: CaseTaskView) -> Self {
        Self {
            id: task.id.to_string(),
            title,
            assignee: task.assignee.map(Into::into),
            group: task.group.map(Into::into),
            due_at: task.due.map(Time),
            opened_at: Time(task.opened_at),
            ended_at: task.ended_at.map(Time),
            cancelled: task.cancelled,
        }
    }
}

impl From<case::Link> for Link {
    fn from(link: case::Link) -> Self {
        match link {
            case::Link::Document { r#type, id } => Self::Document { r#type: r#type.into(), id: id.into() },
            case::Link::Request(id) => Self::Request(id.to_string()),
            case::Link::Process(id) => Self::Process(id.to_string()),
            case::Link::Case(id) => Self::Case(id.to_string()),
        }
    }
}

impl Link {
    pub fn read(self) -> Answer<case::Link> {
        Ok(match self {
            Self::Document { r#type, id } => case::Link::Document { r#type: r#type.into(), id: id.into() },
            Self::Request(id) => case::Link::Request(id.parse::<Id>()?),
            Self::Process(id) => case::Link::Process(id.parse()?),
            Self::Case(id) => case::Link::Case(id.parse()?),
        })
    }
}
