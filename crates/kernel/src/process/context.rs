//! Where and why a piece of a model's logic runs, and running it there.

use paraf_expr::{EvalError, Expression, Name, Scope, Value};
use paraf_model::Logic;

use super::host::Execution;
use super::{At, Ending, Run, Variables};
use crate::{Decided, Id};

pub(super) struct Context<'v, 'a> {
    pub at: At<'a>,
    /// The event that a listener runs on.
    pub event: Option<&'static str>,
    /// The task that a task listener runs for.
    pub task: Option<Id>,
    /// The flow whose listener this is.
    pub flow: Option<&'a Name>,
    /// Why the activity is being cancelled, if it is.
    pub ending: Option<&'v Ending>,
    /// Seen before the instance's own variables.
    pub extra: Option<&'v Variables>,
    /// Whether a connector's parameter is being worked out.
    pub connector: bool,
    /// Whether a name was read that has no value.
    pub missed: bool,
    /// Where present, it gathers the variables that are read. It becomes None once the result depends on more.
    pub inputs: Option<Vec<Name>>,
}

impl<'a> Context<'_, 'a> {
    pub fn at(at: At<'a>) -> Self {
        Self {
            at,
            event: None,
            task: None,
            flow: None,
            ending: None,
            extra: None,
            connector: false,
            missed: false,
            inputs: None,
        }
    }

    pub fn expression(&mut self, run: &mut Run<'_, 'a>, expression: &Expression) -> Decided<Value> {
        self.evaluate(run, expression.source(), |scope| expression.evaluate(scope))
    }

    pub fn compute(&mut self, run: &mut Run<'_, 'a>, logic: &Logic) -> Decided<Value> {
        match logic {
            Logic::Expression(expression) => self.expression(run, expression),
            Logic::Script(script) => self.evaluate(run, "the script", |scope| script.evaluate(scope)),
            Logic::Feel(term) => self.evaluate(run, "the script", |scope| term.evaluate(scope)),
            Logic::List(items) => {
                items.iter().map(|item| self.compute(run, item)).collect::<Decided<_>>().map(Value::List)
            }
            Logic::Map(entries) => {
                let entry = |(key, value): &(_, _)| {
                    Ok((self.expression(run, key)?.to_string().into(), self.compute(run, value)?))
                };
                // Camunda builds a sorted map.
                Ok(Value::Map(entries.iter().map(entry).collect::<Decided<Variables>>()?.into_iter().collect()))
            }
            Logic::Null => Ok(Value::Null),
            Logic::Unavailable(remedy) => Err(self.at.fault(remedy).into()),
        }
    }

    pub fn holds(&mut self, run: &mut Run<'_, 'a>, condition: &Logic) -> Decided<bool> {
        match self.compute(run, condition)? {
            Value::Boolean(holds) => Ok(holds),
            other => {
                let source = if let Logic::Expression(expression) = condition { expression.source() } else { "script" };
                Err(self.at.fault(format!("the condition {source} gave {}, not Boolean", other.type_name())).into())
            }
        }
    }

    pub fn evaluate<T>(
        &mut self,
        run: &mut Run<'_, 'a>,
        what: &str,
        evaluate: impl FnOnce(&mut dyn Scope) -> Result<T, EvalError>,
    ) -> Decided<T> {
        let mut execution = Execution { run, context: self, stop: None };
        let result = evaluate(&mut execution);
        match execution.stop {
            Some(stop) => Err(stop),
            None => Ok(result.map_err(|error| self.at.fault(format!("{what} failed: {error}")))?),
        }
    }
}
