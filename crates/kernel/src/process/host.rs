//! What an expression sees of a running instance: its variables and `execution`.

use paraf_expr::{EvalError, Expression, Host, Name, Scope, Time, Value};
use paraf_model::Node;

use super::Run;
use crate::{Decided, Stop};

struct Execution<'r, 't, 'a> {
    run: &'r mut Run<'t, 'a>,
    token: u32,
    node: &'a Node,
    /// Why the evaluation was cut short, where that is no fault of the expression.
    stop: Option<Stop>,
}

impl<'a> Run<'_, 'a> {
    pub(super) fn evaluate(&mut self, token: u32, node: &'a Node, expression: &Expression) -> Decided<Value> {
        let mut execution = Execution { run: self, token, node, stop: None };
        let result = expression.evaluate(&mut execution);
        match (execution.stop, result) {
            (Some(stop), _) => Err(stop),
            (None, Ok(value)) => Ok(value),
            (None, Err(error)) => Err(self.fault(node, format!("{} failed: {error}", expression.source())).into()),
        }
    }

    /// The text of an attribute. None where it is absent or gives null.
    pub(super) fn text(&mut self, token: u32, node: &'a Node, attribute: Option<&Expression>) -> Decided<Option<Name>> {
        Ok(match attribute.map(|expression| self.evaluate(token, node, expression)).transpose()? {
            None | Some(Value::Null) => None,
            Some(Value::String(text)) => Some(text),
            Some(other) => Some(other.to_string().into()),
        })
    }

    /// The text of an attribute that identifies something, such as a topic.
    pub(super) fn name(&mut self, token: u32, node: &'a Node, what: &str, attribute: &Expression) -> Decided<Name> {
        let name = self.text(token, node, Some(attribute))?.unwrap_or_default();
        crate::limits::name(what, &name).map_err(|error| self.fault(node, error))?;
        Ok(name)
    }

    pub(super) fn priority(
        &mut self,
        token: u32,
        node: &'a Node,
        attribute: Option<&Expression>,
    ) -> Decided<Option<i64>> {
        let Some(text) = self.text(token, node, attribute)? else { return Ok(None) };
        let whole = text.trim().strip_suffix(".0").unwrap_or(text.trim()).parse();
        Ok(Some(whole.map_err(|_| self.fault(node, format!("the priority '{text}' is not a whole number")))?))
    }
}

impl Execution<'_, '_, '_> {
    fn pass<T>(&mut self, result: Decided<T>) -> Result<T, EvalError> {
        result.map_err(|stop| {
            self.stop = Some(stop);
            EvalError(String::new())
        })
    }

    fn read(&self, name: &Name, local: bool) -> Decided<Option<Value>> {
        let (run, runtime) = (&self.run, self.run.runtime());
        let variable = match local {
            true => runtime.variables.get(&(run.local_scope(self.token)?, name.clone())),
            false => runtime.lookup(self.token, name).map(|(_, variable)| variable),
        };
        variable.map(|variable| run.tx.value(run.root, &variable.value)).transpose()
    }

    /// None where `execution` has no such method.
    fn invoke(&mut self, method: &str, arguments: &[Value]) -> Decided<Option<Value>> {
        let text = |text: Option<&Name>| text.cloned().map_or(Value::Null, Value::String);
        let id = |id: crate::Id| Value::from(id.to_string().as_str());
        let (token, root) = (self.token, self.run.root);
        Ok(Some(match (method, arguments) {
            ("getVariable" | "getVariableLocal", [Value::String(name)]) => {
                self.read(name, method.ends_with("Local"))?.unwrap_or(Value::Null)
            }
            ("hasVariable" | "hasVariableLocal", [Value::String(name)]) => {
                self.read(name, method.ends_with("Local"))?.is_some().into()
            }
            ("setVariable", [Value::String(name), value]) => {
                self.run.set(token, name, value.clone())?;
                Value::Null
            }
            ("setVariableLocal", [Value::String(name), value]) => {
                self.run.set_in(self.run.local_scope(token)?, name, value.clone())?;
                Value::Null
            }
            ("removeVariable", [Value::String(name)]) => {
                self.run.unset(token, name);
                Value::Null
            }
            ("getVariables", []) => {
                Value::Map(self.run.tx.variables(root.with(token), false, |_| true)?.into_iter().collect())
            }
            ("getId", []) => id(root.with(self.run.local_scope(token)?)),
            ("getActivityInstanceId", []) => id(root.with(token)),
            ("getProcessInstanceId", []) => id(root.with(self.run.instance)),
            ("getProcessDefinitionId", []) => self.run.definition.info.long_id().as_str().into(),
            ("getBusinessKey" | "getProcessBusinessKey", []) => {
                text(self.run.runtime().instances[&self.run.instance].business_key.as_ref())
            }
            ("getCurrentActivityId" | "getActivityId", []) => text(Some(&self.node.id)),
            ("getCurrentActivityName", []) => text(self.node.name.as_ref()),
            ("getTenantId", []) => text(Some(&self.run.tx.root(root).tenant).filter(|tenant| !tenant.is_empty())),
            _ => return Ok(None),
        }))
    }
}

impl Scope for Execution<'_, '_, '_> {
    fn now(&self) -> Time {
        self.run.tx.now
    }

    fn variable(&mut self, name: &str) -> Result<Option<Value>, EvalError> {
        if name == "authenticatedUserId" {
            return Ok(Some(self.run.tx.access.person().cloned().map_or(Value::Null, Value::String)));
        }
        let value = self.read(&name.into(), false);
        self.pass(value)
    }

    fn has_object(&self, object: Host) -> bool {
        matches!(object, Host::Execution)
    }

    fn call(&mut self, _: Host, method: &str, arguments: &[Value]) -> Result<Value, EvalError> {
        let result = self.invoke(method, arguments);
        self.pass(result)?.ok_or_else(|| EvalError(format!("execution has no method {method} for these arguments")))
    }
}
