//! The methods of `execution`, which `task` has too.

use std::slice::from_ref;

use paraf_expr::{Host, Name, Value};

use super::host::Execution;
use super::{At, Run};
use crate::{Decided, Id};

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
    /// Where a method of an object works. Only its variables are a task's own; the rest is its execution's.
    fn scope_of(&self, object: Host, method: &str) -> Decided<Option<At<'a>>> {
        let at = self.context.at;
        match (object, self.context.task) {
            (Host::Task, Some(id)) if method.contains("Variable") => Ok(Some(At { id, ..at })),
            (Host::Caller, _) => self.caller().map(|n| self.run.at(at.id.root.with(n))).transpose(),
            _ => Ok(Some(at)),
        }
    }

    /// None where there is no such method.
    pub fn invoke(&mut self, object: Host, method: &str, arguments: &[Value]) -> Decided<Option<Value>> {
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
            ("setProcessBusinessKey", [Value::Null]) => done(run.set_business_key(at.id.root.with(n), None)?),
            (
                "setProcessBusinessKey",
                [key @ (Value::String(_) | Value::Short(_) | Value::Integer(_) | Value::Long(_))],
            ) => done(run.set_business_key(at.id.root.with(n), Some(key.to_string().into()))?),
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
