//! Task listeners, and the `task` object that they see.

use std::slice::from_ref;

use paraf_expr::{Candidate, Name, Value};
use paraf_model::{Moment, NodeKind};

use crate::process::host::{Context, text};
use crate::process::{At, Event, Run, Task, WaitKind, jobs};
use crate::{Decided, Id, limits};

impl<'a> Run<'_, 'a> {
    /// Does nothing once the task has closed. A listener that gives the task to somebody sets off those for assignment.
    pub fn notify_task(&mut self, at: At<'a>, moment: Moment) -> Decided<()> {
        let NodeKind::UserTask(model) = &at.node.kind else { return Ok(()) };
        if model.listeners.is_empty() || self.skip.listeners {
            return Ok(());
        }
        let open =
            self.runtime(at.id.root).waits_of(at.id.n).find_map(|(n, wait)| Some((n, wait.task()?.assignee.clone())));
        let Some((task, before)) = open.map(|(n, assignee)| (at.id.root.with(n), assignee)) else { return Ok(()) };
        let event = match moment {
            Moment::TaskCreate => "create",
            Moment::TaskAssignment => "assignment",
            Moment::TaskComplete => "complete",
            Moment::TaskDelete => "delete",
            _ => "update",
        };
        for listener in model.listeners.iter().filter(|listener| listener.on == moment) {
            Context { event: Some(event), task: Some(task), ..Context::at(at) }.compute(self, &listener.logic)?;
        }
        let assignee = &self.task(task).assignee;
        let assigned = if moment == Moment::TaskCreate { assignee.is_some() } else { *assignee != before };
        if assigned && matches!(moment, Moment::TaskCreate | Moment::TaskUpdate) {
            self.notify_task(at, Moment::TaskAssignment)?;
        }
        Ok(())
    }

    /// Runs a timeout listener, and leaves the task open. As in Camunda, what it changes sets off no other listener.
    pub(in crate::process) fn time_out(&mut self, job: Id, listener: &Name) -> Decided<()> {
        let Some((at, node)) = self.waiting(job)? else { return Ok(()) };
        jobs::repeat(self.tx, job);
        let NodeKind::UserTask(model) = &node.kind else { return Ok(()) };
        let Some(timeout) = model.timeouts.iter().find(|timeout| timeout.id == *listener) else { return Ok(()) };
        let task = self.runtime(job.root).waits_of(at.id.n).find(|(_, wait)| wait.task().is_some());
        let task = task.map(|(n, _)| job.root.with(n));
        let outcome = Context { event: Some("timeout"), task, ..Context::at(at) }.compute(self, &timeout.logic);
        self.unless_thrown(at, outcome).map(drop)
    }

    fn task(&self, id: Id) -> &Task {
        self.runtime(id.root).waits[&id.n].task().expect("listeners run for an open task")
    }

    /// The methods that only `task` has. None where there is no such method.
    pub(in crate::process) fn invoke_on_task(
        &mut self,
        id: Id,
        method: &str,
        arguments: &[Value],
    ) -> Decided<Option<Value>> {
        let mut task = self.task(id).clone();
        let optional = |value: &Value| (*value != Value::Null).then(|| Name::from(value.to_string()));
        let user =
            |value: &Value| optional(value).map(|id| limits::name("a user or group", &id).map(|()| id)).transpose();
        let candidates = |ids: &[Value], kind: fn(Name) -> Candidate| {
            ids.iter().filter_map(|id| Some(user(id).transpose()?.map(kind))).collect::<Result<Vec<_>, _>>()
        };
        let date = |value: &Value| if let Value::Date(time) = value { Some(*time) } else { None };
        match (method, arguments) {
            ("getId", []) => return Ok(Some(id.to_string().into())),
            ("getName", []) => return Ok(Some(text(task.name.as_ref()))),
            ("getDescription", []) => return Ok(Some(text(task.description.as_ref()))),
            ("getAssignee", []) => return Ok(Some(text(task.assignee.as_ref()))),
            ("getPriority", []) => {
                return Ok(Some(task.priority.try_into().map_or(Value::Long(task.priority), Value::Integer)));
            }
            ("getDueDate", []) => return Ok(Some(task.due.map_or(Value::Null, Value::Date))),
            ("getFollowUpDate", []) => return Ok(Some(task.follow_up.map_or(Value::Null, Value::Date))),
            ("getCreateTime", []) => return Ok(Some(Value::Date(self.runtime(id.root).waits[&id.n].created))),
            ("getTaskDefinitionKey", []) => return Ok(Some(self.runtime(id.root).waits[&id.n].node.clone().into())),
            ("setName", [name]) => task.name = optional(name),
            ("setDescription", [description]) => task.description = optional(description),
            ("setAssignee", [assignee]) => task.assignee = user(assignee)?,
            ("setPriority", [priority]) if priority.as_i64().is_some() => {
                task.priority = priority.as_i64().unwrap_or_default()
            }
            ("setDueDate", [due @ (Value::Date(_) | Value::Null)]) => task.due = date(due),
            ("setFollowUpDate", [day @ (Value::Date(_) | Value::Null)]) => task.follow_up = date(day),
            ("addCandidateUser", [one]) => task.candidates.extend(candidates(from_ref(one), Candidate::User)?),
            ("addCandidateGroup", [one]) => task.candidates.extend(candidates(from_ref(one), Candidate::Group)?),
            ("addCandidateUsers", [Value::List(all)]) => task.candidates.extend(candidates(all, Candidate::User)?),
            ("addCandidateGroups", [Value::List(all)]) => task.candidates.extend(candidates(all, Candidate::Group)?),
            ("deleteCandidateUser", [Value::String(id)]) => {
                task.candidates.retain(|known| *known != Candidate::User(id.clone()))
            }
            ("deleteCandidateGroup", [Value::String(id)]) => {
                task.candidates.retain(|known| *known != Candidate::Group(id.clone()))
            }
            _ => return Ok(None),
        }
        task.candidates.sort();
        task.candidates.dedup();
        self.tx.emit(id.root, Event::WaitChanged { n: id.n, kind: WaitKind::Task(Box::new(task)) });
        Ok(Some(Value::Null))
    }
}
