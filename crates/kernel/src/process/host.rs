//! What an expression or script sees of a running instance: its variables, `execution` and `task`.

use std::slice::from_ref;

use paraf_expr::{EvalError, Expression, Host, Name, Scope, Time, TimeZone, Value};
use paraf_model::Logic;

use super::{At, Ending, Run, Variables};
use crate::{Decided, Id, Stop};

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

struct Execution<'r, 'v, 't, 'a> {
    run: &'r mut Run<'t, 'a>,
    context: &'r mut Context<'v, 'a>,
    /// Why the evaluation was cut short, where that is no fault of the expression.
    stop: Option<Stop>,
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

pub(super) fn text(text: Option<&Name>) -> Value {
    text.cloned().map_or(Value::Null, Value::String)
}

/// Camunda's `TypedValue`, as far as its getters go.
fn typed(value: Value) -> Value {
    let kind = Value::Map([("name".into(), value.type_name().to_lowercase().into())].into());
    Value::Map([("value".into(), value), ("type".into(), kind)].into())
}

fn remove<'a>(run: &mut Run<'_, 'a>, at: At<'a>, names: &[Value], local: bool) -> Decided<()> {
    for name in names.iter().map(|name| Name::from(name.to_string())) {
        if !local {
            run.unset(at, &name);
        } else if run.get(at, &name, true)?.is_some() {
            run.unset(run.local(at), &name);
        }
    }
    Ok(())
}

impl<'a> Execution<'_, '_, '_, 'a> {
    fn pass<T>(&mut self, result: Decided<T>) -> Result<T, EvalError> {
        result.map_err(|stop| {
            self.stop = Some(stop);
            EvalError(String::new())
        })
    }

    /// Where a method of an object works. Only its variables are a task's own; the rest is its execution's.
    fn scope_of(&self, object: Host, method: &str) -> Decided<Option<At<'a>>> {
        let at = self.context.at;
        match (object, self.context.task) {
            (Host::Task, Some(id)) if method.contains("Variable") => Ok(Some(At { id, ..at })),
            (Host::Caller, _) => self.caller().map(|n| self.run.at(at.id.root.with(n))).transpose(),
            _ => Ok(Some(at)),
        }
    }

    fn caller(&self) -> Option<u32> {
        let id = self.context.at.id;
        self.run.runtime(id.root).callers(id.n).next()
    }

    /// The methods that `execution` and `task` share. None where there is no such method.
    fn invoke(&mut self, object: Host, method: &str, arguments: &[Value]) -> Decided<Option<Value>> {
        if let ("getVariable" | "getVariableLocal", [Value::String(name)], true) =
            (method, arguments, self.context.connector)
            && let Some(value) = self.context.extra.and_then(|extra| extra.get(name))
        {
            return Ok(Some(value.clone()));
        }
        let Some(at) = self.scope_of(object, method)? else { return Ok(None) };
        let run = &mut *self.run;
        let id = |id: Id| Value::from(id.to_string());
        let (n, instance) = run.runtime(at.id.root).instance_of(at.id.n).expect("logic runs in a running instance");
        let of_instance = object == Host::Instance;
        let (at, local) = if of_instance { (at.within(n), false) } else { (at, method.contains("Local")) };
        let done = |()| Value::Null;
        Ok(Some(match (method.replacen("Local", "", 1).as_str(), arguments) {
            ("getVariable", [Value::String(name)]) => run.get(at, name, local)?.unwrap_or(Value::Null),
            ("hasVariable", [Value::String(name)]) => run.get(at, name, local)?.is_some().into(),
            ("setVariable", [Value::String(name), value]) if local => {
                done(run.set_in(run.local(at), name, value.clone())?)
            }
            ("setVariable", [Value::String(name), value]) => done(run.set(at, name, value.clone())?),
            ("setVariable", [Value::String(name), value, Value::String(activity)]) => {
                done(run.set_in(run.enclosing(at, activity)?, name, value.clone())?)
            }
            ("setVariables", [Value::Map(entries)]) => {
                let set_all = if local { Run::set_all_local } else { Run::set_all };
                done(set_all(run, at, &entries.iter().cloned().collect())?)
            }
            ("getVariableTyped", [Value::String(name)] | [Value::String(name), Value::Boolean(_)]) => {
                run.get(at, name, local)?.map_or(Value::Null, typed)
            }
            ("removeVariable", [name @ Value::String(_)]) => done(remove(run, at, from_ref(name), local)?),
            ("removeVariables", [Value::List(names)]) => done(remove(run, at, names, local)?),
            (read @ ("getVariables" | "getVariableNames" | "hasVariables"), []) => {
                let scope = if local { run.local(at) } else { at };
                let all = run.all_marked(scope, local)?;
                match read {
                    "getVariables" => {
                        Value::Map(all.into_iter().map(|(name, value)| (name, value.plain().clone())).collect())
                    }
                    "getVariableNames" => Value::List(all.into_keys().map(Value::String).collect()),
                    _ => (!all.is_empty()).into(),
                }
            }
            ("getId", []) if of_instance => id(at.id),
            ("getId" | "getExecutionId", []) => id(run.local(at).id),
            ("getProcessDefinitionKey", []) => text(Some(&at.definition.info.key)),
            // Paraf has no CMMN, so no instance belongs to a case.
            ("getCaseInstanceId" | "getCaseExecutionId" | "getCaseDefinitionId", []) => Value::Null,
            ("getActivityInstanceId", []) => id(at.id),
            ("getProcessInstanceId", []) => id(at.id.root.with(n)),
            ("getProcessDefinitionId", []) => at.definition.info.long_id().into(),
            ("getBusinessKey" | "getProcessBusinessKey", []) => text(instance.business_key.as_ref()),
            ("getCurrentActivityId" | "getActivityId", []) => text(Some(&at.node.id)),
            ("getCurrentActivityName", []) => text(at.node.name.as_ref()),
            ("getEventName", []) => self.context.event.map_or(Value::Null, Value::from),
            ("getCurrentTransitionId", []) => text(self.context.flow),
            ("isCanceled" | "getCanceled", []) => self.context.ending.is_some().into(),
            ("getTenantId", []) => text(Some(&run.tx.root(at.id.root).tenant).filter(|tenant| !tenant.is_empty())),
            ("throwBpmnError", [code, message]) => {
                run.thrown = Some((code.to_string().into(), message.as_str().map(Name::from)));
                return Err(at
                    .fault(format!(
                        "the BPMN error '{code}' can be thrown only by a task or by a listener of an activity"
                    ))
                    .into());
            }
            _ => return Ok(None),
        }))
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
