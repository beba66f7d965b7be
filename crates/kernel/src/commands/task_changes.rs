//! Changing who has a plain task and what it says.

use paraf_expr::{Candidate, Name, Time};
use paraf_model::Moment;
use serde::Serialize;

use super::optional_name;
use crate::operation_log::PropertyChange;
use crate::process::{DelegationState, Event, IdentityLink, Run, Task, Variables, WaitKind};
use crate::{Code, Command, Decided, Error, Id, Tx, limits};

#[derive(Clone, Debug, Serialize)]
pub struct ChangeTask {
    pub task: Id,
    pub change: TaskChange,
}

#[derive(Clone, Debug, Serialize)]
pub enum TaskChange {
    /// Unlike a claim, it takes the task from whoever has it.
    Assign(Option<Name>),
    /// The assignee becomes the owner, unless there is one.
    Delegate(Name),
    /// Gives the task back to its owner.
    Resolve(Variables),
    Replace(Box<TaskFields>),
    Link(IdentityLink),
    Unlink(IdentityLink),
}

/// All that a client may set on a task.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TaskFields {
    pub name: Option<Name>,
    pub description: Option<Name>,
    pub assignee: Option<Name>,
    pub owner: Option<Name>,
    pub delegation: Option<DelegationState>,
    pub priority: i64,
    pub due: Option<Time>,
    pub follow_up: Option<Time>,
    pub parent: Option<Name>,
}

impl TaskFields {
    pub(super) fn write_to(&self, task: &mut Task) -> Result<(), Error> {
        let Self { name, description, assignee, owner, delegation, priority, due, follow_up, parent } = self.clone();
        for text in name.iter().chain(&description) {
            limits::at_most("a task's name or description", text, limits::COMMENT)?;
            if text.contains('\0') {
                return Err(Code::InvalidRequest.because("a task's name or description must not contain NUL"));
            }
        }
        optional_name("the assignee", assignee.as_ref())?;
        optional_name("the owner", owner.as_ref())?;
        (task.name, task.description, task.assignee) = (name, description, assignee);
        (task.priority, task.due, task.follow_up) = (priority, due, follow_up);
        (task.details.owner, task.details.delegation, task.details.parent) = (owner, delegation, parent);
        Ok(())
    }
}

impl TaskChange {
    /// Gives Camunda's words for the entity and the operation.
    fn apply(&self, task: &mut Task) -> Result<(&'static str, &'static str), Error> {
        Ok(match self {
            Self::Assign(assignee) => {
                optional_name("the assignee", assignee.as_ref())?;
                task.assignee.clone_from(assignee);
                ("Task", "Assign")
            }
            Self::Delegate(user) => {
                limits::name("the user's id", user)?;
                let earlier = task.assignee.replace(user.clone());
                task.details.owner = task.details.owner.take().or(earlier);
                task.details.delegation = Some(DelegationState::Pending);
                ("Task", "Delegate")
            }
            Self::Resolve(_) => {
                task.assignee.clone_from(&task.details.owner);
                task.details.delegation = Some(DelegationState::Resolved);
                ("Task", "Resolve")
            }
            Self::Replace(fields) => fields.write_to(task).map(|()| ("Task", "Update"))?,
            Self::Link(link) => {
                relink(task, link, true)?;
                ("IdentityLink", if is_of_user(link) { "AddUserLink" } else { "AddGroupLink" })
            }
            Self::Unlink(link) => {
                relink(task, link, false)?;
                ("IdentityLink", if is_of_user(link) { "DeleteUserLink" } else { "DeleteGroupLink" })
            }
        })
    }
}

fn is_of_user(link: &IdentityLink) -> bool {
    matches!(link.party, Candidate::User(_))
}

fn party_id(link: &IdentityLink) -> &Name {
    let (Candidate::User(id) | Candidate::Group(id) | Candidate::Role(id)) = &link.party;
    id
}

fn relink(task: &mut Task, link: &IdentityLink, wanted: bool) -> Result<(), Error> {
    limits::name("the link's type", &link.kind)?;
    limits::name("a user or group", party_id(link))?;
    let user = wanted.then(|| party_id(link).clone());
    match link.kind.as_str() {
        IdentityLink::ASSIGNEE | IdentityLink::OWNER if !is_of_user(link) => {
            return Err(Code::InvalidRequest.because(format!("a group cannot be a task's {}", link.kind)));
        }
        IdentityLink::ASSIGNEE => task.assignee = user,
        IdentityLink::OWNER => task.details.owner = user,
        IdentityLink::CANDIDATE => {
            task.candidates.retain(|known| *known != link.party);
            task.candidates.extend(wanted.then(|| link.party.clone()));
            task.candidates.sort();
        }
        _ => {
            task.details.links.retain(|known| known != link);
            task.details.links.extend(wanted.then(|| link.clone()));
        }
    }
    if wanted && task.candidates.len() + task.details.links.len() > limits::IDENTITY_LINKS {
        return Err(Code::TooLarge.because(format!("a task may have {} identity links", limits::IDENTITY_LINKS)));
    }
    Ok(())
}

/// For the operation log, which holds nothing that people wrote: of texts it says only that they changed.
pub(super) fn differences(before: &Task, after: &Task) -> Vec<PropertyChange> {
    let properties = |task: &Task| {
        let (id, millis) = (|id: &Name| id.to_string(), |time: Time| time.millis().to_string());
        [
            ("assignee", task.assignee.as_ref().map(id)),
            ("owner", task.details.owner.as_ref().map(id)),
            ("delegation", task.details.delegation.map(|state| format!("{state:?}").to_uppercase())),
            ("priority", Some(task.priority.to_string())),
            ("dueDate", task.due.map(millis)),
            ("followUpDate", task.follow_up.map(millis)),
            ("parentTask", task.details.parent.as_ref().map(id)),
        ]
    };
    let texts = [("name", before.name != after.name), ("description", before.description != after.description)];
    let texts = texts.into_iter().filter(|(_, changed)| *changed).map(|(property, _)| (property, None, None));
    let pairs = properties(before).into_iter().zip(properties(after)).filter(|(before, after)| before != after);
    let all = pairs.map(|((property, before), (_, after))| (property, before, after)).chain(texts);
    all.map(|(property, before, after)| PropertyChange { property: property.into(), before, after }).collect()
}

impl Command for ChangeTask {
    type Reply = ();

    fn decide(&self, tx: &mut Tx<'_>) -> Decided<()> {
        let taken = tx.held_task(self.task)?;
        let (before, mut after) = (&taken.task, taken.task.clone());
        let (entity, kind) = self.change.apply(&mut after)?;
        let caller = tx.access.user().map(|user| &user.id);
        let gives_away =
            after.assignee != before.assignee && after.assignee.as_ref().is_some_and(|it| Some(it) != caller);
        let (needs_operator, changes) = match &self.change {
            TaskChange::Delegate(_) | TaskChange::Resolve(_) => (false, differences(before, &after)),
            TaskChange::Link(link) | TaskChange::Unlink(link) => {
                (true, vec![PropertyChange::to(&link.kind, party_id(link))])
            }
            _ => (gives_away || after.details.owner != before.details.owner, differences(before, &after)),
        };
        if needs_operator {
            taken.require_operator()?;
        }
        tx.log(entity, kind, self.task, changes)?;
        if let TaskChange::Resolve(variables) = &self.change {
            tx.write_variables(self.task, false, variables, &[])?;
        }
        tx.update_task(self.task, |task| *task = after)
    }
}

impl Tx<'_> {
    /// Changes a task and tells its listeners. Does nothing once the task has closed.
    pub(super) fn update_task(&mut self, id: Id, change: impl FnOnce(&mut Task)) -> Decided<()> {
        let open = |tx: &Tx<'_>| {
            let wait = tx.root(id.root).runtime.waits.get(&id.n)?;
            Some((wait.token, wait.task()?.clone()))
        };
        self.reach(id)?;
        let Some((token, mut task)) = open(self) else { return Ok(()) };
        let earlier = task.assignee.clone();
        change(&mut task);
        task.details.updated = Some(self.now);
        let assignee = task.assignee.clone();
        self.emit(id.root, Event::WaitChanged { n: id.n, kind: WaitKind::Task(Box::new(task)) });
        let Some(token) = token else { return Ok(()) };
        let mut run = Run::new(self);
        let at = run.at(id.root.with(token))?;
        run.notify_task(at, Moment::TaskUpdate)?;
        // A listener that has chosen another assignee has set off those for assignment itself.
        if assignee != earlier && open(run.tx).is_some_and(|(_, task)| task.assignee == assignee) {
            run.notify_task(at, Moment::TaskAssignment)?;
        }
        run.settle()
    }
}
