//! User tasks without a policy.

use paraf_expr::{Candidate, Expression, Name, Time, Value};
use paraf_model::timer::date_or_period;
use paraf_model::{Moment, UserTask};

use crate::process::{At, Run, Task, WaitKind, Work};
use crate::{Decided, Id, limits};

impl Task {
    pub const NORMAL_PRIORITY: i64 = 50;
}

impl<'a> Run<'_, 'a> {
    pub(super) fn open_user_task(&mut self, at: At<'a>, model: &UserTask) -> Decided<()> {
        let assignee = self.text(at, model.assignee.as_ref())?.filter(|id| !id.trim().is_empty());
        if let Some(assignee) = &assignee {
            limits::name("the assignee", assignee).map_err(|error| at.fault(error))?;
        }
        let mut candidates = self.candidates(at, &model.candidate_users, Candidate::User)?;
        candidates.extend(self.candidates(at, &model.candidate_groups, Candidate::Group)?);
        candidates.sort();
        candidates.dedup();
        let task = Task {
            name: self.text(at, model.name.as_ref())?,
            description: self.text(at, model.description.as_ref())?,
            assignee,
            candidates,
            priority: self.whole(at, "the priority", model.priority.as_ref())?.unwrap_or(Task::NORMAL_PRIORITY),
            due: self.date(at, model.due_date.as_ref())?,
            follow_up: self.date(at, model.follow_up_date.as_ref())?,
            // Camunda works a form key out only when it is asked for, so a faulty one must not stop the task.
            form_key: match self.text(at, model.form_key.as_ref()) {
                Err(crate::Stop::Fail(_)) => None,
                other => other?,
            },
            governed: false,
            details: self.first_details(at)?,
        };
        self.open(at, WaitKind::Task(Box::new(task)));
        for timeout in &model.timeouts {
            let schedule = self.timer(at, timeout.kind, &timeout.time)?;
            self.schedule(at, Work::Timeout(schedule, timeout.id.clone()))?;
        }
        let heard = self.notify_task(at, Moment::TaskCreate);
        self.unless_thrown(at, heard).map(drop)
    }

    /// Does nothing once the task has closed.
    pub fn complete_task(&mut self, at: At<'a>, task: Id) -> Decided<()> {
        if !self.runtime(task.root).waits.contains_key(&task.n) {
            return Ok(());
        }
        let heard = self.notify_task(at, Moment::TaskComplete);
        if self.unless_thrown(at, heard)?.is_none() {
            return Ok(());
        }
        self.fulfil(task);
        self.leave(at)
    }

    fn candidates(
        &mut self,
        at: At<'a>,
        expressions: &[Expression],
        kind: fn(Name) -> Candidate,
    ) -> Decided<Vec<Candidate>> {
        let mut ids: Vec<Name> = Vec::new();
        for expression in expressions {
            match self.evaluate(at, expression)? {
                Value::String(text) => ids.extend(text.split(',').map(|id| id.trim().into())),
                Value::List(items) => ids.extend(items.iter().map(|item| item.to_string().into())),
                other => {
                    let cause = format!("{} gave {}, not text or a list", expression.source(), other.type_name());
                    return Err(at.fault(cause).into());
                }
            }
        }
        ids.retain(|id| !id.is_empty());
        ids.iter().try_for_each(|id| limits::name("a candidate", id)).map_err(|error| at.fault(error))?;
        Ok(ids.into_iter().map(kind).collect())
    }

    fn date(&mut self, at: At<'a>, attribute: Option<&Expression>) -> Decided<Option<Time>> {
        Ok(match attribute.map(|expression| self.evaluate(at, expression)).transpose()? {
            None | Some(Value::Null) => None,
            Some(Value::Date(time)) => Some(time),
            Some(other) => {
                let date = date_or_period(&other.to_string(), self.tx.now, self.tx.zone);
                Some(date.map_err(|error| at.fault(error))?)
            }
        })
    }
}
