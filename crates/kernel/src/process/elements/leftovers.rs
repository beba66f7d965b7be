//! Tasks that outlive their activity.
//!
//! A BPMN error that nothing catches ends a task's activity, but Camunda goes on listing the task for as long as its
//! execution lasts: until the job behind the activity has run, or the loop around it has ended. Such a task is moved
//! to the scope around the activity. Unlike Camunda's, it never sends a second token on.

use paraf_model::NodeKind;

use crate::Id;
use crate::process::{At, Event, Phase, Run, Runtime, Token, Wait};

impl Runtime {
    pub fn is_leftover(&self, wait: &Wait) -> bool {
        let own = wait.token.and_then(|token| self.tokens.get(&token));
        (wait.task().is_some_and(|task| !task.governed) || wait.external_task().is_some())
            && own.is_none_or(|token| token.phase != Phase::Active || token.node != wait.node)
    }

    pub(in crate::process) fn leftovers_in(&self, scope: u32) -> impl Iterator<Item = (u32, &Wait)> {
        self.waits_of(scope).filter(|(_, wait)| self.is_leftover(wait))
    }

    /// The task that a sequential loop has gone on to. In Camunda it shares its execution with those left over.
    pub(crate) fn successor_of(&self, leftover: &Wait) -> Option<u32> {
        let body = leftover.token.filter(|body| self.tokens.get(body).is_some_and(Token::is_body))?;
        let mut running = self.running_in(body).flat_map(|(n, _)| self.waits_of(n));
        running.find(|(_, wait)| wait.task().is_some() && wait.node == leftover.node).map(|(n, _)| n)
    }
}

impl<'a> Run<'_, 'a> {
    pub(super) fn leave_task_behind(&mut self, at: At<'a>) {
        let node = at.node;
        let repeats = node.parent.is_some_and(|body| matches!(at.graph()[body].kind, NodeKind::MultiInstance(_)));
        let shares_execution =
            matches!(node.kind, NodeKind::UserTask(_)) && node.inputs.is_empty() && node.boundaries.is_empty();
        let is_task = |wait: &Wait| wait.task().is_some() || wait.external_task().is_some();
        let task = self.runtime(at.id.root).waits_of(at.id.n).find(|(_, wait)| is_task(wait) && !wait.is_exhausted());
        if let Some((n, _)) = task.filter(|_| node.async_after || repeats && shares_execution) {
            self.tx.emit(at.id.root, Event::WaitMoved { n, token: self.outside(at).id.n });
        }
    }

    /// Closes what an activity has left in a scope, once the job behind it runs.
    pub(in crate::process) fn drop_leftover(&mut self, scope: Id, node: &str) {
        let leftover = self.runtime(scope.root).leftovers_in(scope.n).find(|(_, wait)| wait.node == node);
        if let Some((n, _)) = leftover {
            self.tx.close_wait(scope.root, n, true);
        }
    }
}
