//! Walks a term, and pays for each step.

use std::collections::HashMap;
use std::rc::Rc;

use super::budget::Budget;
use super::compare::{self, Comparison};
use super::convert::to_feel;
use super::{Decisions, FeelName, FeelValue, Function, NULL, Term, Type, library, ternary, truth, with_stack};
use crate::error::{Evaluated, fail};
use crate::{EvalError, Scope, Value};

pub(super) struct Evaluator<'m, 's> {
    pub model: &'m Decisions,
    pub host: &'s mut dyn Scope,
    pub budget: Budget,
    frames: Vec<Frame<'m>>,
    pub closures: Vec<(&'m Function, Env)>,
    variables: HashMap<&'m FeelName, Rc<FeelValue>>,
}

/// The names in sight, as the number of the innermost frame.
pub(super) type Env = Option<usize>;

struct Frame<'m> {
    /// Without one, the value is a context whose entries are in sight.
    name: Option<&'m str>,
    value: Rc<FeelValue>,
    outer: Env,
}

impl Term {
    /// For an expression that stands alone, as in a script task.
    pub fn evaluate(&self, scope: &mut dyn Scope) -> Result<Value, EvalError> {
        Evaluator::run(&Decisions::default(), scope, |evaluator| {
            let value = evaluator.value(self, None)?;
            evaluator.budget.weigh(&value).map(|()| super::convert::from_feel(&value))
        })
    }
}

impl<'m, 's> Evaluator<'m, 's> {
    pub fn run<T>(
        model: &'m Decisions,
        host: &'s mut dyn Scope,
        work: impl FnOnce(&mut Self) -> Evaluated<T>,
    ) -> Evaluated<T> {
        let (zone, (budget, frames, closures, variables)) = (host.zone(), Default::default());
        let mut evaluator = Self { model, host, budget, frames, closures, variables };
        super::zone::within(&zone, || library::guarded(|| work(&mut evaluator)))
    }

    pub fn bind(&mut self, outer: Env, name: impl Into<Option<&'m str>>, value: impl Into<Rc<FeelValue>>) -> Env {
        self.frames.push(Frame { name: name.into(), value: value.into(), outer });
        Some(self.frames.len() - 1)
    }

    /// Binds a term's value. A function sees its own name, and so can call itself.
    pub fn define(&mut self, env: Env, name: &'m FeelName, term: &'m Term) -> Evaluated<(Env, Rc<FeelValue>)> {
        let own = self.frames.len();
        let inner = self.bind(env, name.as_str(), NULL);
        let value = self.shared(term, if matches!(term, Term::Function(_)) { inner } else { env })?;
        self.frames[own].value = value.clone();
        Ok((inner, value))
    }

    /// What the model itself has bound to a name.
    pub fn bound(&mut self, name: &FeelName, mut env: Env) -> Evaluated<Option<Rc<FeelValue>>> {
        let mut passed = 0;
        while let Some(frame) = env.map(|at| &self.frames[at]) {
            match (frame.name, &*frame.value) {
                (Some(own), _) if own == name.as_str() => break,
                (None, FeelValue::Context(entries)) if entries.contains_entry(name) => {
                    return entries.get_entry(name).map(|entry| self.budget.copy(entry).map(Rc::new)).transpose();
                }
                _ => (env, passed) = (frame.outer, passed + 1),
            }
        }
        self.budget.spend(passed / 16)?;
        Ok(env.map(|at| self.frames[at].value.clone()))
    }

    /// A variable that does not exist is null.
    pub fn variable(&mut self, name: &'m FeelName) -> Evaluated<Rc<FeelValue>> {
        if let Some(known) = self.variables.get(name) {
            return Ok(known.clone());
        }
        let mut value = self.host.variable(name.as_str())?.as_ref().map_or(NULL, to_feel);
        if let Some(kind) = self.model.inputs.get(name) {
            value = kind.adapt(value);
            // Camunda takes an input's type for a comment, and its modeller offers only simple ones.
            value = if matches!(kind, Type::Simple(_)) { value } else { kind.coerce(value) };
        }
        Ok(self.variables.entry(name).or_insert(value.into()).clone())
    }

    /// Like `value`, but it does not copy what a name stands for.
    pub fn shared(&mut self, term: &'m Term, env: Env) -> Evaluated<Rc<FeelValue>> {
        let Term::Name(name) = term else { return self.value(term, env).map(Rc::new) };
        self.budget.spend(1)?;
        self.bound(name, env)?.map_or_else(|| self.variable(name), Ok)
    }

    pub fn value(&mut self, term: &'m Term, env: Env) -> Evaluated<FeelValue> {
        self.within(|evaluator| evaluator.step(term, env))
    }

    /// Goes one level deeper. The names that `work` binds are let go afterwards, unless a function may need them.
    pub fn within<T>(&mut self, work: impl FnOnce(&mut Self) -> Evaluated<T>) -> Evaluated<T> {
        self.budget.enter()?;
        let (frames, closures) = (self.frames.len(), self.closures.len());
        let result = with_stack(|| work(self));
        if self.closures.len() == closures {
            self.frames.truncate(frames);
        }
        self.budget.leave();
        result
    }

    fn step(&mut self, term: &'m Term, env: Env) -> Evaluated<FeelValue> {
        Ok(match term {
            Term::Constant(value) => self.budget.copy(value)?,
            Term::Name(_) => self.shared(term, env).and_then(|value| self.budget.copy(&value))?,
            Term::Path(base, name) => self.shared(base, env).and_then(|base| self.path(&base, name))?,
            Term::List(items) => {
                FeelValue::List(items.iter().map(|item| self.value(item, env)).collect::<Evaluated<_>>()?)
            }
            Term::Context(entries, result) => self.context(entries, result.as_deref(), env)?,
            Term::Negation(operand) => library::negate(self.value(operand, env)?),
            Term::Operation(operator, both) => {
                library::operate(*operator, self.value(&both[0], env)?, self.value(&both[1], env)?)
            }
            Term::Compare(comparison, both) => {
                ternary(comparison.holds(&self.value(&both[0], env)?, &self.value(&both[1], env)?))
            }
            Term::And(both) => self.junction(both, false, env)?,
            Term::Or(both) => self.junction(both, true, env)?,
            Term::Between(parts) => {
                let value = self.value(&parts[0], env)?;
                let above = Comparison::AtLeast.holds(&value, &self.value(&parts[1], env)?);
                let below = Comparison::AtMost.holds(&value, &self.value(&parts[2], env)?);
                ternary(above.zip(below).map(|(above, below)| above && below))
            }
            Term::In(both) => ternary(compare::passes(&self.value(&both[0], env)?, &self.value(&both[1], env)?)),
            Term::Bound(comparison, end) => comparison.bound(self.value(end, env)?),
            Term::Range(ends, included) => {
                compare::range(self.value(&ends[0], env)?, self.value(&ends[1], env)?, *included)
            }
            Term::InstanceOf(operand, kind) => {
                let value = self.value(operand, env)?;
                FeelValue::Boolean(!value.is_null() && kind.admits(&value, false))
            }
            Term::If(parts) => {
                let holds = self.value(&parts[0], env)?.is_true();
                self.value(&parts[if holds { 1 } else { 2 }], env)?
            }
            Term::Loop(quantifier, domains, body) => self.repeat(*quantifier, domains, body, env)?,
            Term::Filter(both) => self.filter(&both[0], &both[1], env)?,
            Term::Function(function) => self.close(function, env),
            Term::Call(callee, arguments) => self.call(callee, arguments, env)?,
            Term::Typed(inner, kind) => self.value(inner, env).and_then(|value| self.coerce(kind, value))?,
            Term::Truth(condition) => match self.value(condition, env)? {
                answer @ (FeelValue::Boolean(_) | FeelValue::Null(_)) => answer,
                _ => return fail!("a condition gave something other than true or false"),
            },
            Term::Table(table) => table.value(&self.hits(table, env)?),
            Term::Service { outputs, given } => self.service(outputs, given, env)?,
            Term::Juel(expression) => self.foreign(env, |scope| expression.evaluate(scope))?,
            Term::Script(script) => self.foreign(env, |scope| script.evaluate(scope))?,
            Term::Unavailable(reason) => return fail!("{reason}"),
        })
    }

    pub fn coerce(&mut self, kind: &Type, value: FeelValue) -> Evaluated<FeelValue> {
        self.budget.weigh(&value).map(|()| kind.coerce(value))
    }

    fn path(&mut self, base: &FeelValue, name: &FeelName) -> Evaluated<FeelValue> {
        match base {
            FeelValue::Context(entries) => self.budget.copy(entries.get_entry(name).unwrap_or(&NULL)),
            FeelValue::List(items) => {
                self.budget.spend(items.len())?;
                items.iter().map(|item| self.path(item, name)).collect::<Evaluated<_>>().map(FeelValue::List)
            }
            other => Ok(library::property(self.budget.copy(other)?, name)),
        }
    }

    fn context(
        &mut self,
        entries: &'m [(FeelName, Term)],
        result: Option<&'m Term>,
        mut env: Env,
    ) -> Evaluated<FeelValue> {
        let mut context = dsntk_feel::context::FeelContext::new();
        for (key, term) in entries {
            let value;
            (env, value) = self.define(env, key, term)?;
            if context.contains_entry(key) {
                return Ok(NULL);
            }
            self.budget.spend(4 + key.as_str().len() / super::budget::BYTES_PER_STEP)?;
            context.set_entry(key, if result.is_some() { NULL } else { self.budget.copy(&value)? });
        }
        result.map_or(Ok(FeelValue::Context(context)), |result| self.value(result, env))
    }

    /// `and` or `or`, by the value that settles it.
    fn junction(&mut self, [left, right]: &'m [Term; 2], settling: bool, env: Env) -> Evaluated<FeelValue> {
        let left = truth(&self.value(left, env)?);
        let right = if left == Some(settling) { left } else { truth(&self.value(right, env)?) };
        Ok(ternary(if right == Some(settling) { right } else { left.and(right) }))
    }
}
