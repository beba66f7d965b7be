//! Compensation, and the cancelling of transactions.
//!
//! An activity with a handler leaves a wait in its scope when it completes. A subprocess that holds such waits is
//! kept, with its variables, until the scope around it ends.

use paraf_model::{Node, NodeIx, NodeKind, SubProcessKind, Throw, Trigger};

use crate::process::{At, Ending, Event, Phase, Run, WaitKind};
use crate::{Decided, Id};

impl<'a> Run<'_, 'a> {
    /// Notes how a completed activity can be undone. Says whether its token was kept for that.
    pub(in crate::process) fn keep_for_compensation(&mut self, outside: At<'a>, at: At<'a>) -> bool {
        let handler = at.node.compensation.map(|handler| &at.graph()[handler]);
        let is_scope = matches!(at.node.kind, NodeKind::SubProcess { .. } | NodeKind::MultiInstance(_));
        let keeps = is_scope
            && !is_event_subprocess(at.node)
            && (handler.is_some_and(is_event_subprocess) || !self.undoable_in(at.id).is_empty());
        if keeps {
            self.keep(outside, at);
            // In Camunda the kept variables are copies, and history lists them beside the originals.
            let locals: Vec<_> = self
                .runtime(at.id.root)
                .variables_in(at.id.n)
                .map(|(name, held)| (name.clone(), held.value.clone()))
                .collect();
            for (name, value) in locals {
                let n = self.tx.next_number(at.id.root);
                self.tx.emit(at.id.root, Event::VariableSet { n, scope: at.id.n, name, value });
            }
        }
        // Last, so that a subprocess's own handler starts before those inside it.
        if handler.is_some_and(|handler| !is_event_subprocess(handler)) {
            self.open(outside, WaitKind::Compensation { kept: None });
        }
        keeps
    }

    /// Ends an item of a parallel loop. One that can be undone, or has left its task, stays unseen in the body.
    pub(super) fn pass_on_compensation(&mut self, item: At<'a>, body: At<'a>) {
        if !self.undoable_in(item.id).is_empty() {
            self.keep(body.to(item.node), item)
        } else if self.runtime(item.id.root).leftovers_in(item.id.n).next().is_some() {
            self.tx.emit(item.id.root, Event::PhaseChanged { n: item.id.n, phase: Phase::Kept { item: true } })
        } else {
            self.remove(item.id, false)
        }
    }

    fn keep(&mut self, outside: At<'a>, at: At<'a>) {
        let undoable = self.undoable_in(at.id);
        let others: Vec<_> = self
            .runtime(at.id.root)
            .waits_of(at.id.n)
            .map(|(n, _)| n)
            .filter(|n| undoable.binary_search(n).is_err())
            .collect();
        others.into_iter().for_each(|n| self.tx.close_wait(at.id.root, n, true));
        let item = !self.is_active(at.id);
        self.tx.emit(at.id.root, Event::PhaseChanged { n: at.id.n, phase: Phase::Kept { item } });
        self.open(outside, WaitKind::Compensation { kept: Some(at.id.n) });
    }

    /// The thrower waits until every handler has ended. From an event subprocess it reaches the scope around that too.
    pub(super) fn compensate(&mut self, thrower: At<'a>, activity: Option<NodeIx>) -> Decided<()> {
        let (root, wanted) = (thrower.id.root, activity.map(|activity| &thrower.graph()[activity]));
        let mut scope = self.at(self.outside(thrower).id)?;
        let mut due = self.undoable_in(scope.id);
        while self.is_active(scope.id) && is_event_subprocess(scope.node) {
            scope = self.at(self.outside(scope).id)?;
            due.extend(self.undoable_in(scope.id));
        }
        if let Some(wanted) = wanted {
            let own_handler =
                wanted.compensation.is_some_and(|handler| !is_event_subprocess(&thrower.graph()[handler]));
            let waits = &self.runtime(root).waits;
            due.retain(|n| {
                waits[n].node == wanted.id && (waits[n].kind == WaitKind::Compensation { kept: None }) == own_handler
            });
        }
        if due.is_empty() {
            return self.finish_throw(thrower);
        }
        due.sort_unstable();
        due.into_iter().try_for_each(|n| self.undo(root.with(n), Some(thrower.id.n)))
    }

    /// Without a thrower, the scope that holds the wait is itself being undone.
    fn undo(&mut self, wait: Id, thrower: Option<u32>) -> Decided<()> {
        let Some((scope, activity)) = self.waiting(wait)? else { return Ok(()) };
        let WaitKind::Compensation { kept } = self.runtime(wait.root).waits[&wait.n].kind else { return Ok(()) };
        self.fulfil(wait);
        let handler = activity.compensation.map(|handler| &scope.graph()[handler]);
        let Some(kept) = kept.map(|n| scope.within(n)) else {
            let handler = scope.to(handler.expect("the wait was opened for a handler"));
            let holder = self.place(handler, Phase::Handling { thrower });
            self.begin(holder);
            return Ok(());
        };
        let item = self.token(kept.id).is_some_and(|token| token.phase == Phase::Kept { item: true });
        let phase = if item { Phase::Handling { thrower } } else { Phase::Undoing { thrower } };
        self.tx.emit(wait.root, Event::PhaseChanged { n: kept.id.n, phase });
        match handler.filter(|handler| !item && is_event_subprocess(handler)) {
            Some(subprocess) => self.begin(kept.to(subprocess)),
            None => self.undoable_in(kept.id).into_iter().try_for_each(|n| self.undo(wait.root.with(n), None))?,
        }
        Ok(())
    }

    pub(in crate::process) fn complete_compensation(&mut self, at: At<'a>, thrower: Option<u32>) -> Decided<()> {
        let outside = self.outside(at);
        self.remove(at.id, false);
        match thrower.map(|n| at.id.root.with(n)) {
            None => self.end_path(outside.id)?,
            Some(thrower) if self.awaited_by(thrower).next().is_none() => self.finish_throw(self.at(thrower)?)?,
            Some(_) => {}
        }
        Ok(())
    }

    pub(in crate::process) fn cancel_compensation(&mut self, thrower: Id, ending: &Ending) -> Decided<()> {
        let handlers: Vec<_> = self.awaited_by(thrower).collect();
        handlers.into_iter().try_for_each(|handler| self.cancel(handler, ending))
    }

    /// A cancel end event goes on by its transaction's boundary event.
    fn finish_throw(&mut self, thrower: At<'a>) -> Decided<()> {
        if !matches!(thrower.node.kind, NodeKind::Throw(Throw::Cancel)) {
            return self.leave(thrower);
        }
        let root = thrower.id.root;
        for n in self.runtime(root).scopes(thrower.id.n).collect::<Vec<_>>() {
            let scope = self.at(root.with(n))?;
            let mut boundaries = scope.node.boundaries.iter().map(|&boundary| &scope.graph()[boundary]);
            if let Some(boundary) = boundaries.find(|boundary| matches!(boundary.trigger(), Some(Trigger::Cancel))) {
                return self.catch(scope, boundary);
            }
        }
        Err(thrower.fault("its transaction has no cancel boundary event").into())
    }

    fn undoable_in(&self, scope: Id) -> Vec<u32> {
        let waits = self.runtime(scope.root).waits_of(scope.n);
        waits.filter(|(_, wait)| matches!(wait.kind, WaitKind::Compensation { .. })).map(|(n, _)| n).collect()
    }

    fn awaited_by(&self, thrower: Id) -> impl Iterator<Item = Id> {
        let awaited = move |phase| matches!(phase, Phase::Handling { thrower: by } | Phase::Undoing { thrower: by } if by == Some(thrower.n));
        let tokens = self.runtime(thrower.root).tokens.iter();
        tokens.filter(move |(_, token)| awaited(token.phase)).map(move |(&n, _)| thrower.root.with(n))
    }
}

fn is_event_subprocess(node: &Node) -> bool {
    matches!(node.kind, NodeKind::SubProcess { kind: SubProcessKind::Event, .. })
}
