//! Tasks that a program does: an expression here, or a worker elsewhere.

use paraf_expr::{Expression, Name};
use paraf_model::Node;

use crate::Decided;
use crate::process::{ExternalTask, Run, WaitKind};

impl<'a> Run<'_, 'a> {
    pub(super) fn run_expression_task(
        &mut self,
        token: u32,
        node: &'a Node,
        expression: &Expression,
        result_variable: Option<&Name>,
    ) -> Decided<()> {
        let value = self.evaluate(token, node, expression)?;
        if let Some(name) = result_variable {
            self.set(token, name, value)?;
        }
        self.leave(token)
    }

    pub(super) fn open_external_task(
        &mut self,
        token: u32,
        node: &'a Node,
        task: &paraf_model::ExternalTask,
    ) -> Decided<()> {
        let priority = task.priority.as_ref().or(self.graph().task_priority.as_ref());
        let task = ExternalTask {
            topic: self.name(token, node, "the topic", &task.topic)?,
            priority: self.priority(token, node, priority)?.unwrap_or(0),
            retries: None,
            due: self.tx.now,
            failures: 0,
            error: None,
            error_details: None,
        };
        self.open(token, node, WaitKind::ExternalTask(Box::new(task)));
        Ok(())
    }
}
