//! Works out a model's expressions and scripts: attributes, conditions, parameters and listeners.

use paraf_expr::{Expression, Name, Value};
use paraf_model::{Listener, Logic, Mapping, Moment};

use super::context::Context;
use super::{At, Ending, Run, Variables};
use crate::{Decided, limits};

impl<'a> Run<'_, 'a> {
    pub(super) fn evaluate(&mut self, at: At<'a>, expression: &Expression) -> Decided<Value> {
        Context::at(at).expression(self, expression)
    }

    pub(super) fn compute(&mut self, at: At<'a>, logic: &Logic) -> Decided<Value> {
        Context::at(at).compute(self, logic)
    }

    pub(super) fn holds(&mut self, at: At<'a>, condition: &Logic) -> Decided<bool> {
        Context::at(at).holds(self, condition)
    }

    /// The text of an attribute. None where it is absent or gives null.
    pub(super) fn text(&mut self, at: At<'a>, attribute: Option<&Expression>) -> Decided<Option<Name>> {
        Ok(match attribute.map(|expression| self.evaluate(at, expression)).transpose()? {
            None | Some(Value::Null) => None,
            Some(Value::String(text)) => Some(text),
            Some(other) => Some(other.in_zone(self.tx.zone).to_string().into()),
        })
    }

    /// The text of an attribute that identifies something, such as a topic.
    pub(super) fn name(&mut self, at: At<'a>, what: &str, attribute: &Expression) -> Decided<Name> {
        let name = self.text(at, Some(attribute))?.unwrap_or_default();
        limits::name(what, &name).map_err(|error| at.fault(error))?;
        Ok(name)
    }

    pub(super) fn whole(&mut self, at: At<'a>, what: &str, attribute: Option<&Expression>) -> Decided<Option<i64>> {
        let Some(text) = self.text(at, attribute)? else { return Ok(None) };
        let whole = text.trim().strip_suffix(".0").unwrap_or(text.trim()).parse();
        Ok(Some(whole.map_err(|_| at.fault(format!("{what} '{text}' is not a whole number")))?))
    }

    pub(super) fn notify(&mut self, at: At<'a>, listeners: &[Listener], moment: Moment) -> Decided<()> {
        self.notify_in(Context::at(at), listeners, moment)
    }

    pub(super) fn notify_of_cancelling(&mut self, at: At<'a>, listeners: &[Listener], ending: &Ending) -> Decided<()> {
        self.notify_in(Context { ending: Some(ending), ..Context::at(at) }, listeners, Moment::End)
    }

    fn notify_in(&mut self, mut context: Context<'_, 'a>, listeners: &[Listener], moment: Moment) -> Decided<()> {
        context.event = Some(if moment == Moment::Start { "start" } else { "end" });
        let wanted = !self.skip.listeners && self.failed_at_end != Some(context.at.id);
        let mut due = listeners.iter().filter(|listener| wanted && listener.on == moment);
        due.try_for_each(|listener| context.compute(self, &listener.logic).map(drop))
    }

    /// A node's inputs are worked out in the scope around it, so none sees another.
    pub(super) fn map_inputs(&mut self, at: At<'a>) -> Decided<()> {
        let outside = self.outside(at);
        let own = at.node.inputs.iter().map(|input| (outside, input));
        own.chain(at.node.connector_inputs.iter().map(|input| (at, input))).try_for_each(|(scope, input)| {
            let value = self.compute(scope, &input.value)?;
            self.set_in(at, &input.name, value)
        })
    }

    /// Camunda does this for a cancelled activity too.
    pub(super) fn map_outputs(&mut self, at: At<'a>) -> Decided<()> {
        let outputs = if self.skip.outputs { &[] } else { &at.node.outputs[..] };
        outputs.iter().try_for_each(|output| {
            let value = self.compute(at, &output.value)?;
            self.set(self.outside(at), &output.name, value)
        })
    }

    /// The variables that mappings take from a scope, and the business key if one of them gives it.
    pub(super) fn gather<'m>(
        &mut self,
        from: At<'a>,
        mappings: impl IntoIterator<Item = &'m Mapping>,
        honour_local: bool,
    ) -> Decided<(Variables, Option<Name>)> {
        let (mut variables, mut business_key) = (Variables::new(), None);
        for mapping in mappings {
            match mapping {
                Mapping::All { local } => variables.extend(self.all_marked(from, *local && honour_local)?),
                Mapping::Variable { source, target, local } => {
                    variables.insert(
                        target.clone(),
                        self.get_marked(from, source, *local && honour_local)?.unwrap_or(Value::Null),
                    );
                }
                Mapping::Computed { source, target, .. } => {
                    drop(variables.insert(target.clone(), self.evaluate(from, source)?))
                }
                Mapping::BusinessKey(key) => business_key = self.text(from, Some(key))?,
            }
        }
        Ok((variables, business_key))
    }
}
