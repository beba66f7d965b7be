//! Errors and escalations, which travel outwards through scopes and calling instances until something catches them.

use paraf_expr::{Name, Value};
use paraf_model::{Node, Trigger};

use crate::Decided;
use crate::process::methods::text;
use crate::process::{At, Phase, Run};

impl<'a> Run<'_, 'a> {
    /// An error that nothing catches ends its path like a plain end event, as in Camunda.
    pub fn throw_error(&mut self, from: At<'a>, code: &Name, message: Option<Name>) -> Decided<()> {
        if self.throw_if_caught(from, code, message)? {
            return Ok(());
        }
        self.leave_task_behind(from);
        self.leave_by(from, &[])
    }

    /// Says whether anything caught it.
    pub(in crate::process) fn throw_if_caught(
        &mut self,
        from: At<'a>,
        code: &Name,
        message: Option<Name>,
    ) -> Decided<bool> {
        let wanted = |trigger: &Trigger| match trigger {
            Trigger::Error { code: caught, .. } => specificity(caught.as_ref(), code),
            _ => None,
        };
        let Some((owner, event)) = self.find_catcher(from, wanted)? else { return Ok(false) };
        if let Some(Trigger::Error { code_variable, message_variable, .. }) = event.trigger() {
            code_variable.iter().try_for_each(|name| self.set(owner, name, code.clone().into()))?;
            message_variable.iter().try_for_each(|name| self.set(owner, name, text(message.as_ref())))?;
        }
        self.catch(owner, event).map(|()| true)
    }

    /// Says whether anything caught it.
    pub fn escalate(&mut self, from: At<'a>, code: &Name) -> Decided<bool> {
        let wanted = |trigger: &Trigger| match trigger {
            Trigger::Escalation { code: caught, .. } => specificity(caught.as_ref(), code),
            _ => None,
        };
        let Some((owner, event)) = self.find_catcher(from, wanted)? else { return Ok(false) };
        if let Some(Trigger::Escalation { code_variable: Some(name), .. }) = event.trigger() {
            self.set(owner, name, Value::from(code.clone()))?;
        }
        self.catch(owner, event).map(|()| true)
    }

    /// In each scope an event subprocess comes before a boundary event, and one that names the code before one that
    /// catches all. An event subprocess does not catch what it throws itself, unless that comes from an instance that it has called.
    fn find_catcher(
        &mut self,
        from: At<'a>,
        wanted: impl Fn(&Trigger) -> Option<u8>,
    ) -> Decided<Option<(At<'a>, &'a Node)>> {
        let (mut at, mut inner, mut called) = (from, from.node, false);
        loop {
            let (graph, phase) = (at.graph(), self.token(at.id).map(|token| token.phase));
            // A called instance hands over its results as soon as the search reaches it, as in Camunda.
            let is_called = phase.is_none() && self.pass_outputs(at)?.is_some();
            let (starts, boundaries) = match phase {
                None => (&graph.event_starts[..], &[][..]),
                Some(Phase::Active) => (&at.node.event_starts[..], &at.node.boundaries[..]),
                Some(_) => Default::default(),
            };
            let best = |events: &'a [paraf_model::NodeIx]| {
                let others = events.iter().map(|&event| &graph[event]);
                let others = others
                    .filter(|event| called || event.parent.is_none_or(|around| !std::ptr::eq(&graph[around], inner)));
                others.filter_map(|event| Some((wanted(event.trigger()?)?, event))).min_by_key(|(rank, _)| *rank)
            };
            if let Some((_, event)) = best(starts).or_else(|| best(boundaries)) {
                return Ok(Some((at, event)));
            }
            called |= is_called;
            let Some(outer) = self.runtime(at.id.root).outer(at.id.n) else { return Ok(None) };
            (inner, at) = (at.node, self.at(at.id.root.with(outer))?);
        }
    }
}

/// Lower is better. None where the event does not catch the code.
fn specificity(caught: Option<&Name>, code: &Name) -> Option<u8> {
    caught.filter(|caught| !caught.is_empty()).map_or(Some(1), |caught| (caught == code).then_some(0))
}
