//! The cases of a root. This state changes only by audit events.

use paraf_expr::{Candidate, Name, Time};
use serde::{Deserialize, Serialize};

use super::{Action, CaseEvent, Deadline, Link, Opening, Severity, Status};
use crate::Id;
use crate::approval::{Attached, BlockCode, Priority};
use crate::audit::AuditEvent;
use crate::chain::Sealed;

/// Stands in the place of a step's key in the wait of a case's task.
pub const TASK_NODE: &str = "$case";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cases(Vec<Case>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub n: u32,
    pub opening: Opening,
    pub description: Option<Sealed>,
    pub status: Status,
    pub severity: Severity,
    pub priority: Priority,
    pub owner: Option<Name>,
    pub group: Option<Name>,
    pub opened_at: Time,
    /// When it was opened or last reopened.
    pub open_since: Time,
    /// Only the escalations that have yet to fire are left in it.
    pub deadline: Deadline,
    pub overdue: bool,
    /// Whether it resolves itself once its cause has gone. One that a person has reopened does not.
    pub follows_cause: bool,
    pub escalated_to: Vec<Candidate>,
    pub root_cause: Option<Sealed>,
    pub resolution: Option<Sealed>,
    pub resolved_at: Option<Time>,
    /// Each with whether it was started from this case.
    pub links: Vec<(Link, bool)>,
    pub tasks: Vec<CaseTask>,
    pub files: Vec<Attached>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CaseTask {
    pub id: Id,
    pub title: Option<Sealed>,
    pub assignee: Option<Name>,
    pub group: Option<Name>,
    pub due: Option<Time>,
    pub opened_at: Time,
    pub ended_at: Option<Time>,
    pub cancelled: bool,
}

impl Cases {
    pub fn apply(&mut self, event: &AuditEvent, at: Time) {
        let AuditEvent::Case(CaseEvent { action, case, comment }) = event else { return };
        match (action, self.0.iter_mut().find(|known| known.n == case.n)) {
            (Action::Opened { opening, deadline }, _) => {
                self.0.push(Case::new(case.n, opening, deadline, *comment, at))
            }
            (_, Some(known)) => known.apply(action, *comment, at),
            (_, None) => {}
        }
    }

    pub fn get(&self, n: u32) -> Option<&Case> {
        self.0.iter().find(|case| case.n == n)
    }

    pub fn of_request(&self, n: u32) -> impl Iterator<Item = &Case> {
        self.0.iter().filter(move |case| case.opening.cause.as_ref().is_some_and(|cause| cause.request.n == n))
    }

    /// A task, open or ended, with its case.
    pub fn task(&self, id: Id) -> Option<(&Case, &CaseTask)> {
        self.0.iter().find_map(|case| Some((case, case.tasks.iter().find(|task| task.id == id)?)))
    }
}

impl std::ops::Deref for Cases {
    type Target = [Case];

    fn deref(&self) -> &[Case] {
        &self.0
    }
}

impl Case {
    fn new(n: u32, opening: &Opening, deadline: &Deadline, description: Option<Sealed>, at: Time) -> Self {
        Self {
            n,
            opening: opening.clone(),
            description,
            status: Status::Open,
            severity: opening.severity,
            priority: opening.priority,
            owner: opening.owner.clone(),
            group: opening.group.clone(),
            opened_at: at,
            open_since: at,
            deadline: deadline.clone(),
            overdue: false,
            follows_cause: opening.cause.as_ref().is_some_and(|cause| cause.code.passes()),
            escalated_to: Vec::new(),
            root_cause: None,
            resolution: None,
            resolved_at: None,
            links: Vec::new(),
            tasks: Vec::new(),
            files: Vec::new(),
        }
    }

    fn apply(&mut self, action: &Action, comment: Option<Sealed>, at: Time) {
        match action {
            Action::Opened { .. } | Action::Commented => {}
            Action::Attached { file } => self.files.push(file.clone()),
            Action::Assigned { owner, group } => (self.owner, self.group) = (owner.clone(), group.clone()),
            Action::Classified { severity, priority } => (self.severity, self.priority) = (*severity, *priority),
            Action::StatusChanged { status } => self.status = *status,
            Action::RootCauseGiven => self.root_cause = comment,
            Action::Resolved => {
                (self.status, self.resolution, self.resolved_at) = (Status::Resolved, comment, Some(at))
            }
            Action::Closed => self.status = Status::Closed,
            Action::Reopened { deadline } => {
                (self.status, self.open_since, self.resolution, self.resolved_at) = (Status::Reopened, at, None, None);
                (self.deadline, self.overdue) = (deadline.clone(), false);
                self.follows_cause = comment.is_none() && self.code().is_some_and(BlockCode::passes);
                self.escalated_to.clear();
            }
            Action::CarriedOver { to } => self.opening.cause.iter_mut().for_each(|cause| cause.request = *to),
            Action::Linked { link, started } => self.links.push((link.clone(), *started)),
            Action::TaskOpened { task, assignee, group, due } => self.tasks.push(CaseTask {
                id: *task,
                title: comment,
                assignee: assignee.clone(),
                group: group.clone(),
                due: *due,
                opened_at: at,
                ended_at: None,
                cancelled: false,
            }),
            Action::TaskAssigned { task, assignee } => {
                self.task_mut(*task).for_each(|it| it.assignee.clone_from(assignee))
            }
            Action::TaskCompleted { task } => self.task_mut(*task).for_each(|it| it.ended_at = Some(at)),
            Action::TaskCancelled { task } => {
                self.task_mut(*task).for_each(|it| (it.ended_at, it.cancelled) = (Some(at), true))
            }
            Action::Rescheduled { deadline } => (self.deadline, self.overdue) = (deadline.clone(), false),
            Action::Overdue => self.overdue = true,
            Action::Escalated { to, planned } => {
                self.deadline.escalations.drain(..usize::from(*planned).min(self.deadline.escalations.len()));
                self.escalated_to.retain(|earlier| earlier != to);
                self.escalated_to.push(to.clone());
            }
        }
    }

    fn task_mut(&mut self, id: Id) -> impl Iterator<Item = &mut CaseTask> {
        self.tasks.iter_mut().filter(move |task| task.id == id)
    }

    pub fn is_open(&self) -> bool {
        self.resolved_at.is_none()
    }

    pub fn code(&self) -> Option<BlockCode> {
        self.opening.cause.as_ref().map(|cause| cause.code)
    }

    pub fn open_tasks(&self) -> impl Iterator<Item = &CaseTask> {
        self.tasks.iter().filter(|task| task.ended_at.is_none())
    }
}
