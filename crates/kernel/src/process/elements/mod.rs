//! What each kind of node does once a token has entered it.

mod events;
mod gateways;
mod service_tasks;
mod user_task;

use paraf_model::{Node, NodeKind};

use super::Run;
use crate::Decided;

impl<'a> Run<'_, 'a> {
    pub(super) fn execute(&mut self, token: u32, node: &'a Node) -> Decided<()> {
        match &node.kind {
            NodeKind::PassThrough | NodeKind::Start { .. } | NodeKind::Boundary { .. } => self.leave(token),
            NodeKind::UserTask(task) if task.policy.is_some() => self.open_step(token, node),
            NodeKind::UserTask(task) => self.open_user_task(token, node, task),
            NodeKind::ExternalTask(task) => self.open_external_task(token, node, task),
            NodeKind::ExpressionTask { expression, result_variable } => {
                self.run_expression_task(token, node, expression, result_variable.as_ref())
            }
            NodeKind::Catch(Some(trigger)) => self.arm(token, node, trigger),
            NodeKind::Catch(None) => Ok(()),
            NodeKind::ExclusiveGateway => self.pass_exclusive_gateway(token, node),
            NodeKind::ParallelGateway => self.pass_parallel_gateway(token, node),
            NodeKind::Conclusion(verdict) => self.conclude(token, *verdict),
        }
    }
}
