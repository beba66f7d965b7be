//! Jobs: timers and asynchronous continuations, and what follows when one fails.

use paraf_expr::Value;
use paraf_model::Node;
use paraf_model::timer::RetryCycle;

use super::{Job, Run, Work};
use crate::{Decided, Id, Stop, Tx};

impl<'a> Run<'_, 'a> {
    pub(super) fn schedule(&mut self, token: u32, node: &'a Node, work: Work) -> Decided<()> {
        let priority = node.job_priority.as_ref().or(self.graph().job_priority.as_ref());
        let priority = self.priority(token, node, priority)?.unwrap_or(0);
        self.open(token, node, Job::waiting(work, priority, self.tx.now));
        Ok(())
    }

    pub fn perform(&mut self, job: u32, token: u32, work: &Work) -> Decided<()> {
        if let Work::Timer(_) = work {
            return self.fire(job, token);
        }
        let (node, scope) = (self.node_of(token)?, self.runtime().tokens[&token].scope);
        self.fulfil(job);
        self.remove(token, false);
        match work {
            Work::Before => self.enter(scope, node)?,
            Work::After { next: Some(next) } => self.arrive(scope, self.node(next)?),
            _ => {}
        }
        Ok(())
    }

    /// A cycle that cannot be worked out counts as none, as in Camunda: the failure must still be recorded.
    pub fn retry_cycle(&mut self, token: u32, node: &'a Node) -> Decided<Option<RetryCycle>> {
        match self.text(token, node, node.retry_cycle.as_ref()) {
            Err(Stop::Fail(_)) => Ok(None),
            text => Ok(text?.and_then(|text| RetryCycle::parse(&text).ok())),
        }
    }
}

/// Closes a timer that has fired and opens its next occurrence, if it has one.
/// One that an operator runs early has had its turn, so the next is counted from when it was due.
pub(crate) fn repeat(tx: &mut Tx<'_>, id: Id) {
    let wait = tx.root(id.root).runtime.waits[&id.n].clone();
    tx.close_wait(id.root, id.n, false);
    if let Some(Job { work: Work::Timer(schedule), priority, .. }) = wait.job()
        && let Some(next) = schedule.next(tx.now.max(schedule.due), tx.zone)
    {
        tx.open_wait(id.root, wait.token, wait.node.clone(), Job::waiting(Work::Timer(next), *priority, tx.now));
    }
}

pub(super) fn timer_text(value: Value) -> String {
    match value {
        Value::Date(time) => time.to_string(),
        other => other.to_string(),
    }
}
