//! Nothing moves in a suspended instance. That is checked on the events, so no command can go around it.

use super::{Event, Runtime, Wait, WaitKind};
use crate::{Code, Decided, Error, Id, RootId, Tx};

impl Runtime {
    /// The instance of a scope or a wait, if that is suspended.
    pub fn suspended_at(&self, n: u32) -> Option<u32> {
        Some(n)
            .filter(|_| !self.suspended.is_empty())
            .and_then(|n| self.scopes(n).last())
            .filter(|it| self.suspended.contains(it))
    }

    /// Whether a wait is out of use, by itself or with its instance.
    pub fn is_suspended(&self, wait: &Wait) -> bool {
        let own =
            wait.job().is_some_and(|job| job.suspended) || wait.external_task().is_some_and(|task| task.suspended);
        own || wait.token.is_some_and(|token| self.suspended_at(token).is_some())
    }

    pub(crate) fn disturbed_by(&self, event: &Event) -> Option<u32> {
        self.suspended_at(match event {
            Event::TokenPlaced { token, .. } => token.scope,
            Event::TokenRemoved { n, .. } | Event::WaitChanged { n, kind: WaitKind::Task(_) } => *n,
            Event::VariableSet { scope, .. } | Event::VariableRemoved { scope, .. } => *scope,
            _ => return None,
        })
    }
}

impl Tx<'_> {
    pub(crate) fn require_undisturbed(&self) -> Result<(), Error> {
        self.backlog
            .disturbed
            .filter(|_| !self.overrides_suspension)
            .map_or(Ok(()), |instance| Err(suspended(instance)))
    }

    pub(crate) fn require_active(&self, id: Id) -> Result<(), Error> {
        self.root(id.root).runtime.suspended_at(id.n).map_or(Ok(()), |n| Err(suspended(id.root.with(n))))
    }

    /// No event reaches a suspended instance, or starts a suspended definition.
    pub(crate) fn listens(&self, root: RootId, runtime: &Runtime, wait: &Wait) -> Decided<bool> {
        match wait.token {
            Some(_) => Ok(!runtime.is_suspended(wait)),
            None => Ok(!self.controls(self.definition(root)?)?.is_some_and(|controls| controls.suspended)),
        }
    }
}

fn suspended(instance: Id) -> Error {
    Code::Suspended.because(format!("the process instance {instance} is suspended"))
}
