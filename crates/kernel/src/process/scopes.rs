//! How tokens and the scopes around them end: by completing, or by being cancelled.

use paraf_model::{Moment, NodeKind};

use super::{At, Ending, Event, Phase, Run, WaitKind};
use crate::{Decided, Id};

impl<'a> Run<'_, 'a> {
    /// A path in the scope has ended. The scope ends with its last one.
    pub(super) fn end_path(&mut self, scope: Id) -> Decided<()> {
        if self.is_busy(scope) || self.preserved == Some(scope) {
            return Ok(());
        }
        let at = self.at(scope)?;
        match self.token(scope).map(|token| token.phase) {
            None => self.complete_instance(at),
            Some(Phase::Item) => self.complete_item(at),
            Some(Phase::Handling { thrower } | Phase::Undoing { thrower }) => self.complete_compensation(at, thrower),
            Some(_) if matches!(at.node.kind, NodeKind::MultiInstance(_)) => self.complete_item(at),
            Some(_) => self.leave(at),
        }
    }

    pub(super) fn is_busy(&self, scope: Id) -> bool {
        self.runtime(scope.root).runs_in(scope.n, None) || self.agenda.has_moves_in(scope)
    }

    /// Ends a token that has done its work.
    pub(super) fn complete(&mut self, at: At<'a>) -> Decided<()> {
        self.notify(at, &at.node.listeners, Moment::End)?;
        self.wind_up(at)
    }

    /// What remains to be done for such a token after its end listeners.
    pub(super) fn wind_up(&mut self, at: At<'a>) -> Decided<()> {
        let outside = self.outside(at);
        // A task is still open only where an uncaught error ends its activity.
        self.notify_task_of_cancelling(at, &Ending::Interrupted)?;
        self.map_outputs(at)?;
        if !self.keep_for_compensation(outside, at) {
            self.remove(at.id, false);
        }
        Ok(())
    }

    /// Ends a token, and all within it, before its work is done.
    pub fn cancel(&mut self, id: Id, ending: &Ending) -> Decided<()> {
        let Some(phase) = self.token(id).map(|token| token.phase) else { return Ok(()) };
        self.clear(id, ending)?;
        if phase == Phase::Active {
            let at = self.at(id)?;
            match at.node.kind {
                NodeKind::Call(_) => self.cancel_called(id, ending)?,
                NodeKind::UserTask(_) => self.notify_task_of_cancelling(at, ending)?,
                NodeKind::Throw(_) => self.cancel_compensation(id, ending)?,
                _ => {}
            }
            self.notify_of_cancelling(at, &at.node.listeners, ending)?;
            self.map_outputs(at)?;
        }
        self.remove(id, true);
        Ok(())
    }

    /// Cancels a token from outside the model, while the rest of its scope goes on.
    pub(super) fn cancel_branch(&mut self, id: Id, ending: &Ending) -> Decided<()> {
        match self.token(id).map(|token| token.phase) {
            // Its thrower must hear that the handler is over.
            Some(Phase::Handling { .. } | Phase::Undoing { .. }) => {
                self.clear(id, ending).and_then(|()| self.end_path(id))
            }
            _ => self.cancel(id, ending),
        }
    }

    /// Ends all that runs in a scope, and as in Camunda all that it waits for, boundary events too. It goes on itself.
    pub(super) fn interrupt(&mut self, scope: Id) -> Decided<()> {
        self.clear(scope, &Ending::Interrupted)?;
        let armed = self.runtime(scope.root).waits_of(scope.n);
        let armed: Vec<_> =
            armed.filter(|(_, wait)| !matches!(wait.kind, WaitKind::Compensation { .. })).map(|(n, _)| n).collect();
        armed.into_iter().for_each(|n| self.tx.close_wait(scope.root, n, true));
        Ok(())
    }

    pub(super) fn clear(&mut self, scope: Id, ending: &Ending) -> Decided<()> {
        if self.runtime(scope.root).shelved.contains_key(&scope.n) {
            self.tx.open_all_shelves(scope.root)?;
        }
        self.cleared.push(scope);
        self.agenda.drop_moves_in(scope);
        let running: Vec<_> = self.runtime(scope.root).running_in(scope.n).map(|(n, _)| n).collect();
        running.into_iter().try_for_each(|n| self.cancel(scope.root.with(n), ending))
    }

    /// Takes away a token in which nothing runs.
    pub(super) fn remove(&mut self, id: Id, canceled: bool) {
        self.release(id);
        self.stirred.insert(id.root);
        self.tx.emit(id.root, Event::TokenRemoved { n: id.n, canceled });
    }

    /// Drops what a scope still waits for, and what it kept for compensation.
    pub(super) fn release(&mut self, scope: Id) {
        let runtime = self.runtime(scope.root);
        let kept: Vec<_> = runtime.tokens_in(scope.n).map(|(n, _)| n).collect();
        let waits: Vec<_> = runtime.waits_of(scope.n).map(|(n, _)| n).collect();
        kept.into_iter().for_each(|n| self.remove(scope.root.with(n), false));
        waits.into_iter().for_each(|n| self.tx.close_wait(scope.root, n, true));
    }
}
