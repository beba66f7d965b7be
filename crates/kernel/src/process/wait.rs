//! What tokens wait for. Each wait is also a row that can be searched.

use paraf_expr::{Candidate, Name, Time};
use paraf_model::timer::Schedule;
use serde::{Deserialize, Serialize};

use super::{Awaited, TaskDetails};
use crate::catalog::Changes;
use crate::chain::Sealed;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    /// None for a definition's start event, a catalog's job and a request's waits.
    pub token: Option<u32>,
    /// The token's own node, or a boundary event on it.
    pub node: Name,
    pub created: Time,
    pub kind: WaitKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WaitKind {
    Task(Box<Task>),
    ExternalTask(Box<ExternalTask>),
    Job(Box<Job>),
    /// Holds the message's name.
    Message(Name),
    Incident(Box<Incident>),
    /// Holds the signal's name.
    Signal(Name),
    Condition,
    /// The node has completed, and can be undone: by its handler, or through the token that was kept of it.
    Compensation {
        kept: Option<u32>,
    },
    /// A governed task waits for its request.
    Approval(Box<Awaited>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub name: Option<Name>,
    pub description: Option<Name>,
    pub assignee: Option<Name>,
    pub candidates: Vec<Candidate>,
    pub priority: i64,
    pub due: Option<Time>,
    pub follow_up: Option<Time>,
    pub form_key: Option<Name>,
    /// Whether it is an approval, which only a decision ends.
    pub governed: bool,
    pub details: TaskDetails,
}

/// Its lock is not here but in its row, so that fetching writes no root.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExternalTask {
    pub topic: Name,
    pub priority: i64,
    /// None until a worker reports a failure.
    pub retries: Option<u32>,
    pub due: Time,
    pub failures: u32,
    pub error: Option<String>,
    pub error_details: Option<Sealed>,
    /// Whether a delegate must wait for its instance's turn to run it.
    pub exclusive: bool,
    /// No worker is given it.
    pub suspended: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub work: Work,
    pub priority: i64,
    pub retries: u32,
    pub due: Time,
    pub failures: u32,
    pub error: Option<String>,
    pub suspended: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Work {
    /// Enter the node.
    Before,
    /// Take the flow that was chosen on leaving, or end the path.
    After {
        flow: Option<Name>,
    },
    Timer(Schedule),
    /// Bring a tenant's open approvals up to date with its directory.
    Reassess(Box<Changes>),
    /// Fire what is due on a document's latest request.
    Deadline,
    /// Hand an asynchronous signal to a subscription of the same root.
    Deliver {
        subscription: u32,
        variables: super::Variables,
        business_key: Option<Name>,
    },
    /// Run the task listener with this id.
    Timeout(Schedule, Name),
    /// Make the request of an `http-connector`, which the engine does between two commands.
    Request {
        exclusive: bool,
    },
    /// End a governed task, after the process failed to go on from there.
    Conclude,
    /// Take a batch's next step.
    Batch,
}

/// A job or external task that has run out of retries, or what a person has marked. Each call activity around it has
/// an incident too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Incident {
    /// The wait that failed, or else the first incident itself.
    pub cause: u32,
    pub kind: Name,
    /// That of the wait that failed.
    pub job_kind: Option<Name>,
    pub failed_node: Name,
    pub configuration: Option<Name>,
    pub message: Option<String>,
    pub annotation: Option<String>,
    /// On a call activity: the incident directly below it, and the first.
    pub below: Option<(u32, u32)>,
}

impl Wait {
    pub fn task(&self) -> Option<&Task> {
        if let WaitKind::Task(task) = &self.kind { Some(task) } else { None }
    }

    pub fn external_task(&self) -> Option<&ExternalTask> {
        if let WaitKind::ExternalTask(task) = &self.kind { Some(task) } else { None }
    }

    pub fn job(&self) -> Option<&Job> {
        if let WaitKind::Job(job) = &self.kind { Some(job) } else { None }
    }

    pub fn incident(&self) -> Option<&Incident> {
        if let WaitKind::Incident(incident) = &self.kind { Some(incident) } else { None }
    }

    pub fn is_exhausted(&self) -> bool {
        self.job().is_some_and(|job| job.retries == 0)
            || self.external_task().is_some_and(|task| task.retries == Some(0))
    }
}

impl WaitKind {
    /// Camunda's name for the kind of subscription, and the name of its event. None for other waits.
    pub fn subscription(&self) -> Option<(&'static str, &str)> {
        match self {
            Self::Message(name) => Some(("message", name)),
            Self::Signal(name) => Some(("signal", name)),
            Self::Condition => Some(("conditional", "")),
            Self::Compensation { .. } => Some(("compensate", "")),
            Self::Approval(awaited) => Some(("approval", &awaited.definition)),
            _ => None,
        }
    }
}

impl Work {
    /// Whether it is the engine's own business, which no caller sees or runs.
    pub fn is_chore(&self) -> bool {
        matches!(self, Self::Reassess(_) | Self::Deadline | Self::Batch)
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Before => Job::BEFORE,
            Self::After { .. } | Self::Conclude => Job::AFTER,
            Self::Timer(_) | Self::Timeout(..) => Job::TIMER,
            Self::Request { .. } => Job::CONNECTOR,
            Self::Deliver { .. } => "signal",
            Self::Reassess(_) => Job::REASSESS,
            Self::Deadline => "deadline",
            Self::Batch => Job::BATCH,
        }
    }
}

impl ExternalTask {
    /// Beside the kinds of job, in a definition's controls.
    pub const KIND: &str = "external-task";
}

impl Incident {
    pub const OF_JOB: &str = "failedJob";
    pub const OF_EXTERNAL_TASK: &str = "failedExternalTask";

    /// The node that a job's error begins with. It may lie beyond the job's own.
    pub fn node_named_by(message: &str) -> Option<&str> {
        Some(message.strip_prefix('\'')?.split_once("' in process '")?.0)
    }
}

impl Job {
    pub(crate) const RETRIES: u32 = 3;
    pub const BEFORE: &str = "async-before";
    pub const AFTER: &str = "async-after";
    pub const TIMER: &str = "timer";
    pub const CONNECTOR: &str = "connector";
    pub const REASSESS: &str = "reassess";
    pub const BATCH: &str = "batch";

    pub(crate) fn waiting(work: Work, priority: i64, now: Time) -> WaitKind {
        let due = if let Work::Timer(schedule) | Work::Timeout(schedule, _) = &work { schedule.due } else { now };
        WaitKind::Job(Box::new(Self {
            work,
            priority,
            retries: Self::RETRIES,
            due,
            failures: 0,
            error: None,
            suspended: false,
        }))
    }
}
