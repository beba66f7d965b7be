//! Task listeners, and the `task` object that they see.

use std::slice::from_ref;

use paraf_expr::{Candidate, Name, Value};
use paraf_model::{Moment, NodeKind};

use crate::process::context::Context;
use crate::process::methods::text;
use crate::process::run::Move;
use crate::process::{At, Ending, Event, Run, Task, WaitKind, jobs};
use crate::{Decided, Id, limits};

impl<'a> Run<'_, 'a> {
    /// Does nothing once the task has closed. A listener that gives the task to somebody sets off those for assignment.
    pub fn notify_task(&mut self, at: At<'a>, moment: Moment) -> Decided<()> {
        self.notify_task_in(Context::at(at), moment)
    }

    pub(in crate::process) fn notify_task_of_cancelling(&mut self, at: At<'a>, ending: &Ending) -> Decided<()> {
        self.notify_task_in(Context { ending: Some(ending), ..Context::at(at) }, Moment::TaskDelete)
    }

    fn notify_task_in(&mut self, mut context: Context<'_, 'a>, moment: Moment) -> Decided<()> {
        let at = context.at;
        let NodeKind::UserTask(model) = &at.node.kind else { return Ok(()) };
        if model.listeners.is_empty() || self.skip.listeners {
            return Ok(());
        }
        let Some(task) = self.task_of(at) else { return Ok(()) };
        let before = self.task(task).assignee.clone();
        let event = match moment {
            Moment::TaskCreate => "create",
            Moment::TaskAssignment => "assignment",
            Moment::TaskComplete => "complete",
            Moment::TaskDelete => "delete",
            _ => "update",
        };
        (context.event, context.task) = (Some(event), Some(task));
        for listener in model.listeners.iter().filter(|listener| listener.on == moment) {
            context.compute(self, &listener.logic)?;
        }
        let assignee = &self.task(task).assignee;
        let assigned = if moment == Moment::TaskCreate { assignee.is_some() } else { *assignee != before };
        if assigned && matches!(moment, Moment::TaskCreate | Moment::TaskUpdate) {
            self.notify_task(at, Moment::TaskAssignment)?;
        }
        Ok(())
    }

    /// Runs a timeout listener. As in Camunda, what it changes sets off no other listener.
    pub(in crate::process) fn time_out(&mut self, job: Id, listener: &Name) -> Decided<()> {
        let Some((at, node)) = self.waiting(job)? else { return Ok(()) };
        jobs::repeat(self.tx, job);
        let NodeKind::UserTask(model) = &node.kind else { return Ok(()) };
        let Some(timeout) = model.timeouts.iter().find(|timeout| timeout.id == *listener) else { return Ok(()) };
        let task = self.task_of(at);
        let outcome = Context { event: Some("timeout"), task, ..Context::at(at) }.compute(self, &timeout.logic);
        self.unless_thrown(at, outcome).map(drop)
    }

    /// The open task of a token.
    pub fn task_of(&self, at: At<'a>) -> Option<Id> {
        let mut waits = self.runtime(at.id.root).waits_of(at.id.n);
        waits.find(|(_, wait)| wait.task().is_some()).map(|(n, _)| at.id.root.with(n))
    }

    fn task(&self, id: Id) -> &Task {
        self.runtime(id.root).waits[&id.n].task().expect("listeners run for an open task")
    }

    /// The methods that only `task` has. None where there is no such method.
    pub(in crate::process) fn invoke_on_task(
        &mut self,
        context: &Context<'_, 'a>,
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
            ("getDeleteReason", []) => {
                return Ok(Some(context.ending.map_or(Value::Null, |ending| match ending {
                    Ending::Canceled { reason: Some(reason) } => reason.as_str().into(),
                    _ => "deleted".into(),
                })));
            }
            ("complete", []) if task.governed || matches!(context.event, Some("complete" | "delete")) => {
                return Err(context
                    .at
                    .fault("a listener cannot complete an approval, or a task that is ending")
                    .into());
            }
            ("complete", []) => {
                self.agenda.push(Move::Complete(context.at, id));
                return Ok(Some(Value::Null));
            }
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
