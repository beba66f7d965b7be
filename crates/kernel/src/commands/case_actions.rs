//! What people do on a case. Each action only adds to its record.

use paraf_expr::{Candidate, Name, Time};
use serde::Serialize;

use super::Attachment;
use crate::access::Permission;
use crate::approval::Priority;
use crate::case::{Action, Case, CaseView, Deadline, Link, Part, Severity, Status};
use crate::chain::Sealed;
use crate::{Code, Command, Decided, Error, Id, Tx, limits};

#[derive(Clone, Debug, Serialize)]
pub struct ActOnCase {
    pub case: Id,
    pub act: CaseAct,
    /// The comment, root cause, resolution, task's title, or reason.
    pub text: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub enum CaseAct {
    Comment,
    Attach(Attachment),
    Link(Link),
    /// What is left out stays, and `Some(None)` clears.
    Assign {
        owner: Option<Option<Name>>,
        group: Option<Option<Name>>,
    },
    Classify {
        severity: Option<Severity>,
        priority: Option<Priority>,
    },
    Become(Status),
    GiveRootCause,
    AddTask {
        assignee: Option<Name>,
        group: Option<Name>,
        due: Option<Time>,
    },
    Reschedule(Time),
    /// Without anybody, the next planned escalation fires now.
    Escalate(Option<Candidate>),
}

impl Command for ActOnCase {
    type Reply = CaseView;

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<CaseView> {
        let id = self.case;
        tx.catch_up(id.root)?;
        let case = tx.case(id, self.act.needs())?.clone();
        if !self.act.fits(case.status) {
            return Err(has_ended().into());
        }
        let comment = tx.optional_comment(id, self.text.as_deref())?;
        if let Some(what) = self.act.needs_text().filter(|_| comment.is_none()) {
            return Err(Code::ReasonRequired.because(format!("give {what}")).into());
        }
        match &self.act {
            CaseAct::Link(link) => tx.link_case(id, link, comment)?,
            _ => self.action(tx, &case).map(|action| tx.note_case(id, action, comment))?,
        }
        tx.case_changed(id)
    }
}

impl CaseAct {
    /// Whoever opened a case may say that it is not over.
    pub(super) fn needs(&self) -> Part {
        match self {
            Self::Comment | Self::Attach(_) | Self::Link(_) | Self::Become(Status::Reopened) => Part::Contributes,
            _ => Part::Works,
        }
    }

    pub(super) fn fits(&self, status: Status) -> bool {
        match self {
            Self::Become(_) => true,
            Self::Comment | Self::Attach(_) | Self::Link(_) | Self::GiveRootCause => status != Status::Closed,
            _ => !matches!(status, Status::Resolved | Status::Closed),
        }
    }

    fn needs_text(&self) -> Option<&'static str> {
        match self {
            Self::Comment => Some("the comment"),
            Self::GiveRootCause => Some("the root cause"),
            Self::AddTask { .. } => Some("the task a title"),
            Self::Become(Status::Resolved) => Some("the resolution"),
            Self::Become(Status::Reopened) | Self::Reschedule(_) => Some("a reason"),
            _ => None,
        }
    }
}

impl ActOnCase {
    fn action(&self, tx: &mut Tx<'_>, case: &Case) -> Decided<Action> {
        let (root, catalog) = (self.case.root, tx.catalog(&tx.root(self.case.root).tenant)?);
        Ok(match self.act.clone() {
            CaseAct::Comment | CaseAct::Link(_) => Action::Commented,
            CaseAct::GiveRootCause => Action::RootCauseGiven,
            CaseAct::Attach(file) => {
                room_for("files", case.files.len(), limits::ATTACHMENTS)?;
                Action::Attached { file: file.seal(tx, root)? }
            }
            CaseAct::Assign { owner: None, group: None } => return Err(invalid("name an owner or a group")),
            CaseAct::Assign { owner, group } => {
                tx.check_takers(owner.iter().flatten().next(), group.iter().flatten().next())?;
                Action::Assigned {
                    owner: owner.unwrap_or(case.owner.clone()),
                    group: group.unwrap_or(case.group.clone()),
                }
            }
            CaseAct::Classify { severity: None, priority: None } => {
                return Err(invalid("give a severity or a priority"));
            }
            CaseAct::Classify { severity, priority } => Action::Classified {
                severity: severity.unwrap_or(case.severity),
                priority: priority.unwrap_or(case.priority),
            },
            CaseAct::Become(status) => {
                case.status.require_way_to(status)?;
                match status {
                    Status::Resolved => resolution(tx, case)?,
                    Status::Closed => Action::Closed,
                    Status::Reopened => {
                        Action::Reopened { deadline: Deadline::of(catalog, &case.opening, None, tx.now) }
                    }
                    status => Action::StatusChanged { status },
                }
            }
            CaseAct::AddTask { assignee: None, group: None, .. } => return Err(invalid("name an assignee or a group")),
            CaseAct::AddTask { assignee, group, due } => {
                room_for("tasks", case.tasks.len(), limits::CASE_ITEMS)?;
                limits::name("a task's title", self.text.as_deref().unwrap_or_default().trim())?;
                tx.check_takers(assignee.as_ref(), group.as_ref())?;
                Action::TaskOpened { task: root.with(tx.next_number(root)), assignee, group, due }
            }
            CaseAct::Reschedule(due) if due <= tx.now => return Err(invalid("the new deadline must lie ahead")),
            CaseAct::Reschedule(due) => {
                Action::Rescheduled { deadline: Deadline::of(catalog, &case.opening, Some(due), tx.now) }
            }
            CaseAct::Escalate(Some(to)) => {
                room_for("escalations", case.escalated_to.len(), limits::CASE_ITEMS)?;
                tx.check_taker(&to)?;
                Action::Escalated { to, planned: false }
            }
            CaseAct::Escalate(None) => {
                let next = case
                    .deadline
                    .escalations
                    .first()
                    .ok_or_else(|| invalid("no escalation is planned; say to whom"))?;
                Action::Escalated { to: next.1.clone(), planned: true }
            }
        })
    }
}

fn resolution(tx: &Tx<'_>, case: &Case) -> Decided<Action> {
    let obstacles = [
        (case.open_tasks().next().is_some(), "the case has an open task; complete or cancel it"),
        (tx.cause_lasts(case)?, "its request is still blocked; put that right first"),
    ];
    let faults = obstacles.into_iter().filter(|(applies, _)| *applies).map(|(_, fault)| fault.to_owned());
    Error::from_faults(Code::IllegalTransition, faults.collect())
        .map_or(Ok(Action::Resolved), |error| Err(error.into()))
}

impl Tx<'_> {
    /// Ends every command on a case.
    pub(super) fn case_changed(&mut self, id: Id) -> Decided<CaseView> {
        self.sound_case_alarms(id.root);
        let cause = self.root(id.root).cases.get(id.n).and_then(|case| case.opening.cause.clone());
        cause.into_iter().try_for_each(|cause| self.keep_cases(cause.request))?;
        self.keep_waits(id.root)?;
        self.case_view(id)
    }

    /// Only what the caller can see is linked.
    pub(super) fn link_case(&mut self, id: Id, link: &Link, comment: Option<Sealed>) -> Decided<()> {
        match link {
            Link::Document { r#type, id } => {
                limits::name("a document's type", r#type).and(limits::name("a document's id", id))?;
            }
            Link::Request(request) => self.require_sight_of(*request)?,
            Link::Case(other) if *other == id => return Err(invalid("a case is not linked to itself")),
            Link::Case(other) => self.case(*other, Part::Reads).map(drop)?,
            Link::Process(instance) => {
                self.access.require(Permission::Inspect)?;
                let root = self.find(instance.root)?.filter(|root| root.audit.is_none() && instance.n < root.next);
                root.ok_or_else(|| Error::not_found("instance", instance))?;
            }
        }
        self.add_link(id, link.clone(), false, comment)
    }

    pub(super) fn add_link(&mut self, id: Id, link: Link, started: bool, comment: Option<Sealed>) -> Decided<()> {
        let links = &self.root(id.root).cases.get(id.n).expect("the case was found").links;
        if links.iter().all(|(known, _)| *known != link) {
            room_for("links", links.len(), limits::CASE_ITEMS)?;
            self.note_case(id, Action::Linked { link, started }, comment);
        } else if comment.is_some() {
            self.note_case(id, Action::Commented, comment);
        }
        Ok(())
    }
}

pub(super) fn has_ended() -> Error {
    Code::IllegalTransition.because("the case has ended; reopen it first")
}

fn room_for(what: &str, present: usize, most: usize) -> Result<(), Error> {
    if present < most { Ok(()) } else { Err(Code::TooLarge.because(format!("a case may have {most} {what}"))) }
}

fn invalid(fault: &str) -> crate::Stop {
    Code::InvalidRequest.because(fault).into()
}
