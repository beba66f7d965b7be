//! What each kind of node does once a token has entered it.

mod business_rule_task;
mod call_activity;
mod catch_events;
mod compensation;
mod conditional_events;
mod connectors;
mod errors;
mod gateways;
mod leftovers;
mod multi_instance;
mod service_tasks;
mod signals;
mod task_listeners;
mod user_task;

use paraf_model::{NodeKind, Throw, Trigger};

pub(super) use conditional_events::Changed;
pub(super) use multi_instance::Collection;
pub(crate) use signals::Broadcast;

use super::{At, Run};
use crate::Decided;

impl<'a> Run<'_, 'a> {
    pub(super) fn execute(&mut self, at: At<'a>) -> Decided<()> {
        match &at.node.kind {
            NodeKind::PassThrough | NodeKind::Start { .. } | NodeKind::Boundary { .. } => self.leave(at),

            NodeKind::UserTask(task) => match &task.governed {
                Some(governed) => self.enter_governed(at, governed),
                None => self.open_user_task(at, task),
            },
            NodeKind::ExternalTask(task) => self.open_external_task(at, task),
            NodeKind::HttpConnector(_) => self.open_request(at),
            NodeKind::Compute { logic, result_variable } => {
                self.run_computing_task(at, logic, result_variable.as_ref())
            }
            NodeKind::Catch(_) if self.follows_event_gateway(at) => self.leave(at),
            NodeKind::Catch(Some(Trigger::Conditional(condition))) if self.is_met(at, condition)? => self.leave(at),
            NodeKind::Catch(_) => self.arm(at),
            NodeKind::Throw(Throw::Error { code, message }) => {
                let message = self.text(at, message.as_ref())?;
                self.throw_error(at, code, message)
            }
            NodeKind::Throw(Throw::Escalation { code }) => self.escalate(at, code).and_then(|_| self.leave(at)),
            NodeKind::Throw(Throw::Signal { name, payload, asynchronous }) => {
                self.throw_signal(at, name, payload, *asynchronous)
            }
            NodeKind::Throw(Throw::Compensation { activity }) => self.compensate(at, *activity),
            NodeKind::Throw(Throw::Cancel) => self.compensate(at, None),
            NodeKind::Throw(Throw::Terminate) => self.leave(at),
            NodeKind::SubProcess { start, .. } => {
                self.begin(at.to(&at.graph()[*start]));
                Ok(())
            }
            NodeKind::MultiInstance(repetition) => self.start_items(at, repetition),
            NodeKind::Call(call) => self.call(at, call),
            NodeKind::Decision(task) => self.run_decision(at, task),
            NodeKind::ExclusiveGateway => self.pass_exclusive_gateway(at),
            NodeKind::ParallelGateway => self.pass_parallel_gateway(at),
            NodeKind::InclusiveGateway => self.try_inclusive_gateway(at).map(drop),
            NodeKind::EventGateway => self.open_event_gateway(at),
            NodeKind::Conclusion(_) => unreachable!("an approval route is walked by its request, and has no tokens"),
        }
    }
}
