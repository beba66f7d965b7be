//! JUEL and JavaScript within a decision. They read variables and can change nothing.

use jiff::tz::TimeZone;

use super::FeelValue;
use super::convert::{from_feel, to_feel};
use super::evaluate::{Env, Evaluator};
use crate::error::{Evaluated, fail};
use crate::{EvalError, Host, Scope, Time, Value};

/// Each has limits of its own. This bounds how many of them a loop can run.
const PRICE: usize = 100;

struct Sight<'e, 'm, 's> {
    evaluator: &'e mut Evaluator<'m, 's>,
    env: Env,
}

impl Evaluator<'_, '_> {
    pub fn foreign(&mut self, env: Env, run: impl FnOnce(&mut dyn Scope) -> Evaluated<Value>) -> Evaluated<FeelValue> {
        self.budget.spend(PRICE)?;
        let value = stacker::maybe_grow(1 << 20, 4 << 20, || run(&mut Sight { evaluator: self, env }))?;
        let value = to_feel(&value);
        self.budget.weigh(&value).map(|()| value)
    }
}

impl Scope for Sight<'_, '_, '_> {
    fn now(&self) -> Time {
        self.evaluator.host.now()
    }

    fn zone(&self) -> TimeZone {
        self.evaluator.host.zone()
    }

    fn variable(&mut self, name: &str) -> Result<Option<Value>, EvalError> {
        match self.evaluator.bound(&name.into(), self.env)? {
            Some(bound) => self.evaluator.budget.weigh(&bound).map(|()| Some(from_feel(&bound))),
            None => self.evaluator.host.variable(name),
        }
    }

    fn has_object(&self, _: Host) -> bool {
        false
    }

    fn call(&mut self, _: Host, method: &str, _: &[Value]) -> Result<Value, EvalError> {
        fail!("a decision cannot call {method}")
    }
}
