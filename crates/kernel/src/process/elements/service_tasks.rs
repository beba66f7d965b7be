//! Tasks that a program does: an expression or script here, or a worker elsewhere.

use paraf_expr::{Name, Value};
use paraf_model::{Logic, NodeKind};

use crate::commands::Fields;
use crate::process::context::Context;
use crate::process::methods::text;
use crate::process::{At, ExternalTask, Run, Variables, WaitKind};
use crate::{Decided, Stop};

impl<'a> Run<'_, 'a> {
    pub(super) fn run_computing_task(
        &mut self,
        at: At<'a>,
        logic: &Logic,
        result_variable: Option<&Name>,
    ) -> Decided<()> {
        let outcome = self.compute(at, logic);
        let Some(value) = self.unless_thrown(at, outcome)? else { return Ok(()) };
        // In Camunda an expression's null is stored, and a script's is not.
        if let Some(name) = result_variable.filter(|_| value != Value::Null || at.node.activity_type != "scriptTask") {
            self.set(at, name, value)?;
        }
        self.leave(at)
    }

    /// Where a script failed because it threw a BPMN error, throws that from `at` and gives None.
    pub(in crate::process) fn unless_thrown<T>(&mut self, at: At<'a>, outcome: Decided<T>) -> Decided<Option<T>> {
        match (outcome, self.thrown.take()) {
            (Err(Stop::Fail(_)), Some((code, message))) => self.throw_error(at, &code, message).map(|()| None),
            (outcome, _) => outcome.map(Some),
        }
    }

    pub(super) fn open_external_task(&mut self, at: At<'a>, task: &paraf_model::ExternalTask) -> Decided<()> {
        let priority = task.priority.as_ref().or(at.graph().task_priority.as_ref());
        let priority = match task.stand_in {
            Some(_) if priority.is_none() || at.node.job_priority.is_some() => self.call_priority(at)?,
            _ => self.whole(at, "the priority", priority)?.unwrap_or(0),
        };
        let task = ExternalTask {
            topic: self.name(at, "the topic", &task.topic)?,
            priority,
            retries: None,
            due: self.tx.now,
            failures: 0,
            error: None,
            error_details: None,
            exclusive: task.stand_in.is_some() && !at.node.may_overlap,
            suspended: false,
        };
        self.open_work(at, WaitKind::ExternalTask(Box::new(task))).map(drop)
    }

    /// A task's properties and fields. Java works a field out only when it reads it, so each has an error of its own.
    pub fn fields(&mut self, at: At<'a>, task: &paraf_model::ExternalTask) -> Decided<Fields> {
        let mut fields: Fields =
            task.properties.iter().map(|(name, text)| (name.clone(), Ok(text.clone().into()))).collect();
        for field in task.stand_in.iter().flat_map(|stand_in| &stand_in.computed_fields) {
            let value = match self.compute(at, &field.value) {
                Err(Stop::Fail(error)) => Err(error),
                value => Ok(value?),
            };
            fields.insert(field.name.clone(), value);
        }
        Ok(fields)
    }

    /// Throws the first of a task's errors whose condition holds for what the worker reported, and says whether it did.
    /// As in Camunda, a condition that cannot be worked out does not hold, and the error's message is the worker's.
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
                    return self.throw_error(at, &rule.code, task.error.as_deref().map(Name::from)).map(|()| true);
                }
                Err(need @ Stop::Need(_)) => return Err(need),
                _ => {}
            }
        }
        Ok(false)
    }
}
