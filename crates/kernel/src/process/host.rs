//! What an expression or script sees of a running instance: its variables, `execution` and `task`.

use paraf_expr::{EvalError, Host, Scope, Time, TimeZone, Value};

use super::context::Context;
use super::methods::text;
use super::{At, Run};
use crate::{Decided, Stop};

pub(super) struct Execution<'r, 'v, 't, 'a> {
    pub run: &'r mut Run<'t, 'a>,
    pub context: &'r mut Context<'v, 'a>,
    /// Why the evaluation was cut short, where that is no fault of the expression.
    pub stop: Option<Stop>,
}

impl Execution<'_, '_, '_, '_> {
    fn pass<T>(&mut self, result: Decided<T>) -> Result<T, EvalError> {
        result.map_err(|stop| {
            self.stop = Some(stop);
            EvalError(String::new())
        })
    }

    pub fn caller(&self) -> Option<u32> {
        let id = self.context.at.id;
        self.run.runtime(id.root).callers(id.n).next()
    }
}

impl Scope for Execution<'_, '_, '_, '_> {
    fn now(&self) -> Time {
        self.run.tx.now
    }

    fn zone(&self) -> TimeZone {
        self.run.tx.zone.clone()
    }

    fn variable(&mut self, name: &str) -> Result<Option<Value>, EvalError> {
        if name == "authenticatedUserId" {
            return Ok(Some(text(self.run.tx.access.person())));
        }
        self.context.inputs.iter_mut().for_each(|inputs| inputs.push(name.into()));
        let value = match self.context.extra.and_then(|extra| extra.get(name)) {
            Some(value) => Ok(Some(value.clone())),
            None => {
                let at = self.context.at;
                self.run.get(At { id: self.context.task.unwrap_or(at.id), ..at }, &name.into(), false)
            }
        };
        self.context.missed |= matches!(value, Ok(None));
        self.pass(value)
    }

    fn has_object(&self, object: Host) -> bool {
        match object {
            Host::Task => self.context.task.is_some(),
            Host::Caller => self.caller().is_some(),
            Host::Execution | Host::Instance => true,
        }
    }

    fn is_connector(&self) -> bool {
        self.context.connector
    }

    fn call(&mut self, object: Host, method: &str, arguments: &[Value]) -> Result<Value, EvalError> {
        match (&mut self.context.inputs, method, arguments) {
            (Some(inputs), "getVariable", [Value::String(name)]) => inputs.push(name.clone()),
            (inputs, ..) => *inputs = None,
        }
        let task = self.context.task.filter(|_| matches!(object, Host::Task));
        let of_task = task.map_or(Ok(None), |task| self.run.invoke_on_task(self.context, task, method, arguments));
        let result = of_task.transpose().or_else(|| self.invoke(object, method, arguments).transpose()).transpose();
        let object = if task.is_some() { "task" } else { "execution" };
        self.pass(result)?.ok_or_else(|| EvalError(format!("{object} has no method {method} for these arguments")))
    }
}
