//! User tasks without a policy.

use paraf_expr::{Candidate, Expression, Name, Time, Value};
use paraf_model::timer::date_or_period;
use paraf_model::{Node, UserTask};

use crate::process::{Run, Task, WaitKind};
use crate::{Decided, limits};

impl Task {
    pub const NORMAL_PRIORITY: i64 = 50;
}

impl<'a> Run<'_, 'a> {
    pub(super) fn open_user_task(&mut self, token: u32, node: &'a Node, model: &UserTask) -> Decided<()> {
        let assignee = self.text(token, node, model.assignee.as_ref())?.filter(|id| !id.trim().is_empty());
        if let Some(assignee) = &assignee {
            limits::name("the assignee", assignee).map_err(|error| self.fault(node, error))?;
        }
        let mut candidates = self.candidates(token, node, &model.candidate_users, Candidate::User)?;
        candidates.extend(self.candidates(token, node, &model.candidate_groups, Candidate::Group)?);
        candidates.sort();
        candidates.dedup();
        let task = Task {
            name: self.text(token, node, model.name.as_ref())?,
            description: self.text(token, node, model.description.as_ref())?,
            assignee,
            candidates,
            priority: self.priority(token, node, model.priority.as_ref())?.unwrap_or(Task::NORMAL_PRIORITY),
            due: self.date(token, node, model.due_date.as_ref())?,
            follow_up: self.date(token, node, model.follow_up_date.as_ref())?,
            // Camunda works a form key out only when it is asked for, so a faulty one must not stop the task.
            form_key: match self.text(token, node, model.form_key.as_ref()) {
                Err(crate::Stop::Fail(_)) => None,
                other => other?,
            },
            governed: false,
        };
        self.open(token, node, WaitKind::Task(Box::new(task)));
        Ok(())
    }

    fn candidates(
        &mut self,
        token: u32,
        node: &'a Node,
        expressions: &[Expression],
        kind: fn(Name) -> Candidate,
    ) -> Decided<Vec<Candidate>> {
        let mut ids: Vec<Name> = Vec::new();
        for expression in expressions {
            match self.evaluate(token, node, expression)? {
                Value::String(text) => ids.extend(text.split(',').map(|id| id.trim().into())),
                Value::List(items) => ids.extend(items.iter().map(|item| item.to_string().into())),
                other => {
                    let cause = format!("{} gave {}, not text or a list", expression.source(), other.type_name());
                    return Err(self.fault(node, cause).into());
                }
            }
        }
        ids.retain(|id| !id.is_empty());
        ids.iter().try_for_each(|id| limits::name("a candidate", id)).map_err(|error| self.fault(node, error))?;
        Ok(ids.into_iter().map(kind).collect())
    }

    fn date(&mut self, token: u32, node: &'a Node, attribute: Option<&Expression>) -> Decided<Option<Time>> {
        Ok(match attribute.map(|expression| self.evaluate(token, node, expression)).transpose()? {
            None | Some(Value::Null) => None,
            Some(Value::Date(time)) => Some(time),
            Some(other) => {
                let date = date_or_period(&other.to_string(), self.tx.now, self.tx.zone);
                Some(date.map_err(|error| self.fault(node, error))?)
            }
        })
    }
}
