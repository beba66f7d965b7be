//! Conditional events. A condition is checked when its scope is entered, and after each change to a variable of
//! that scope or one around it. Changes are noticed between steps, never in the middle of one.

use paraf_expr::Name;
use paraf_model::{Condition, Trigger, VariableChange};

use crate::process::context::Context;
use crate::process::{At, Run, WaitKind};
use crate::{Decided, Id, Stop};

pub(in crate::process) struct Changed {
    pub scope: Id,
    pub name: Name,
    pub how: VariableChange,
}

impl<'a> Run<'_, 'a> {
    pub(in crate::process) fn notice_changes(&mut self) -> Decided<()> {
        // An event that fires leaves its node, which comes back here. The loop that is running sees to those changes.
        if std::mem::replace(&mut self.noticing, true) {
            return Ok(());
        }
        while !self.changed.is_empty() {
            for change in std::mem::take(&mut self.changed) {
                self.check_conditions(change.scope, Some(&change))?;
            }
        }
        self.noticing = false;
        Ok(())
    }

    /// Checks the conditions of a token or instance that has just been entered. False if one has interrupted it.
    pub(in crate::process) fn survives_entry(&mut self, at: At<'a>) -> Decided<bool> {
        if !at.graph().has_conditions {
            return Ok(true);
        }
        let earlier = self.cleared.len();
        self.notice_changes()?;
        self.check_conditions(at.id, None)?;
        Ok(!self.cleared[earlier..].contains(&at.id))
    }

    /// From the outside in, so that an outer interruption wins.
    pub(super) fn check_conditions(&mut self, scope: Id, change: Option<&Changed>) -> Decided<()> {
        let runtime = self.runtime(scope.root);
        let waits = runtime.waits.range(scope.n..).filter(|(_, wait)| wait.kind == WaitKind::Condition);
        let depth = |token| runtime.scopes(token).position(|outer| outer == scope.n);
        let mut watching: Vec<_> =
            waits.filter_map(|(&n, wait)| Some((depth(wait.token?)?, scope.root.with(n)))).collect();
        watching.sort();
        if let Some(&(_, wait)) = watching.first()
            && let Some((owner, _)) = self.waiting(wait)?
        {
            // A condition that sets a variable would otherwise be checked without end.
            self.count_step(owner)?;
        }
        for (_, wait) in watching {
            let Some((owner, event)) = self.waiting(wait)? else { continue };
            let Some(Trigger::Conditional(condition)) = event.trigger() else { continue };
            if change.is_none_or(|change| change.concerns(condition)) && self.is_met(owner.to(event), condition)? {
                self.fire(wait)?;
            }
        }
        Ok(())
    }

    /// A condition that reads a variable which is not there yet is not met.
    pub(super) fn is_met(&mut self, at: At<'a>, condition: &Condition) -> Decided<bool> {
        let mut context = Context::at(at);
        match context.holds(self, &condition.test) {
            Err(Stop::Fail(_)) if context.missed => Ok(false),
            other => other,
        }
    }
}

impl Changed {
    fn concerns(&self, condition: &Condition) -> bool {
        condition.variable.as_ref().is_none_or(|name| *name == self.name)
            && (condition.changes.is_empty() || condition.changes.contains(&self.how))
    }
}
