//! Tasks that a program does: an expression or script here, or a worker elsewhere.

use paraf_expr::{Name, Value};
use paraf_model::{Logic, NodeKind};

use crate::process::host::{Context, text};
use crate::process::{At, ExternalTask, Run, Variables, WaitKind};
use crate::{Decided, Stop};

impl<'a> Run<'_, 'a> {
    pub(super) fn run_computing_task(
        &mut self,
        at: At<'a>,
        logic: &Logic,
        result_variable: Option<&Name>,
    ) -> Decided<()> {
        let value = match (self.compute(at, logic), self.thrown.take()) {
            (Err(Stop::Fail(_)), Some((code, message))) => return self.throw_error(at, &code, message),
            (value, _) => value?,
        };
        if let Some(name) = result_variable {
            self.set(at, name, value)?;
        }
        self.leave(at)
    }

    pub(super) fn open_external_task(&mut self, at: At<'a>, task: &paraf_model::ExternalTask) -> Decided<()> {
        let priority = task.priority.as_ref().or(at.graph().task_priority.as_ref());
        let task = ExternalTask {
            topic: self.name(at, "the topic", &task.topic)?,
            priority: self.whole(at, "the priority", priority)?.unwrap_or(0),
            retries: None,
            due: self.tx.now,
            failures: 0,
            error: None,
            error_details: None,
        };
        self.open(at, WaitKind::ExternalTask(Box::new(task)));
        Ok(())
    }

    /// Throws the first of a task's errors whose condition holds for what the worker reported, and says whether it did.
    /// As in Camunda, a condition that cannot be worked out does not hold.
    pub fn throw_reported_error(&mut self, at: At<'a>, task: &ExternalTask, details: Option<&str>) -> Decided<bool> {
        let NodeKind::ExternalTask(model) = &at.node.kind else { return Ok(false) };
        for rule in &model.errors {
            let report = [
                ("errorMessage", text(task.error.as_deref().map(Name::from).as_ref())),
                ("errorDetails", details.map_or(Value::Null, Value::from)),
                ("retries", task.retries.map_or(Value::Null, |retries| i64::from(retries).into())),
                ("topicName", task.topic.clone().into()),
            ];
            let report = Value::Map(report.map(|(name, value)| (name.into(), value)).into());
            let extra = Variables::from([("externalTask".into(), report)]);
            let mut context = Context { extra: Some(&extra), ..Context::at(at) };
            match context.expression(self, &rule.when) {
                Ok(Value::Boolean(true)) => {
                    let message = rule.message.as_ref().map(|message| context.expression(self, message)).transpose()?;
                    return self
                        .throw_error(at, &rule.code, message.map(|message| message.to_string().into()))
                        .map(|()| true);
                }
                Err(need @ Stop::Need(_)) => return Err(need),
                _ => {}
            }
        }
        Ok(false)
    }
}
