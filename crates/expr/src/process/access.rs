//! Reads properties and calls methods, on whatever kind of operand.

use std::sync::Arc;

use smol_str::format_smolstr;

use super::Host;
use super::coerce::{self, describe, opened};
use super::evaluate::{Evaluator, Operand, Origin};
use super::methods::{self, Change, date, spin};
use crate::error::{Evaluated, fail, quoted};
use crate::{Name, Object, Value};

impl Evaluator<'_> {
    pub(super) fn function(&mut self, name: &str, mut arguments: Vec<Operand>) -> Evaluated<Operand> {
        let count = arguments.len();
        match (name, arguments.pop(), count) {
            ("now", None, _) => Ok(Value::Date(self.scope.now()).into()),
            ("dateTime", None, _) => Ok(Operand::DateTime(self.scope.now())),
            ("currentUser", None, _) => Ok(self.scope.variable("authenticatedUserId")?.unwrap_or(Value::Null).into()),
            // Spin hands back the same node, so a change to it reaches the variable.
            ("S" | "JSON", Some(node @ Operand::Value(Value::Json(_), _)), 1) => Ok(node),
            ("S" | "JSON" | "XML", Some(argument), 1) => {
                let node = spin::function(name, argument.into_value()?)?;
                self.budget.spend(node.size()).map(|()| node.into())
            }
            _ => fail!(
                "unknown function {} with {count} arguments; the functions are {}",
                quoted(name),
                super::Expression::FUNCTIONS.join(", ")
            ),
        }
    }

    pub(super) fn property(&mut self, base: Operand, key: &Value) -> Evaluated<Operand> {
        let base = match base {
            Operand::Value(value, origin) => Operand::Value(opened(value)?, origin),
            other => other,
        };
        if let Operand::Value(value, origin) = &base {
            let member = match value {
                Value::Null => None,
                Value::List(_) if key.as_str().is_some_and(|key| key.starts_with(char::is_alphabetic)) => {
                    return self.getter(&base, key);
                }
                Value::List(items) => usize::try_from(coerce::long(key)?).ok().and_then(|index| items.get(index)),
                Value::Map(entries) => methods::entry(entries, key),
                _ => return self.getter(&base, key),
            };
            return Ok(Operand::Value(member.cloned().unwrap_or(Value::Null), origin.part()));
        }
        self.getter(&base, key)
    }

    fn getter(&mut self, base: &Operand, key: &Value) -> Evaluated<Operand> {
        let key = coerce::text(key);
        let (first, rest) = key.split_at(key.ceil_char_boundary(1));
        for prefix in ["get", "is"] {
            if let Some(value) =
                self.try_method(base, &format_smolstr!("{prefix}{}{rest}", first.to_uppercase()), &[])?
            {
                return Ok(value);
            }
        }
        let hint = if let Operand::Value(Value::Json(_), _) = base { "; read JSON with .prop('name')" } else { "" };
        fail!("{} has no property {}{hint}", base.describe(), quoted(&key))
    }

    pub(super) fn method(&mut self, base: &Operand, name: &str, arguments: &[Value]) -> Evaluated<Operand> {
        match self.try_method(base, name, arguments)? {
            Some(result) => Ok(result),
            None => fail!("{} has no method {} with {} arguments", base.describe(), quoted(name), arguments.len()),
        }
    }

    fn try_method(&mut self, base: &Operand, name: &str, arguments: &[Value]) -> Evaluated<Option<Operand>> {
        match base {
            Operand::Host(host) => self.host_method(*host, name, arguments).map(Some),
            Operand::DateTime(time) => {
                let at = time.in_zone(&self.scope.zone());
                match date::derive(&at, name, arguments)? {
                    Some(time) => Ok(Some(Operand::DateTime(time))),
                    None => Ok(date::read(&at, self.scope.now(), name, arguments)?.map(Operand::from)),
                }
            }
            Operand::Value(Value::Null, _) => fail!("cannot call {} on null", quoted(name)),
            Operand::Value(value, origin) => self.value_method(value, origin, name, arguments),
        }
    }

    fn host_method(&mut self, host: Host, name: &str, arguments: &[Value]) -> Evaluated<Operand> {
        let origin = match (host, name, arguments) {
            (Host::Task, "getExecution", []) if self.scope.has_object(Host::Execution) => {
                return Ok(Operand::Host(Host::Execution));
            }
            (Host::Execution | Host::Instance, "getProcessInstance", []) => return Ok(Operand::Host(Host::Instance)),
            (Host::Execution | Host::Instance, "getSuperExecution", []) => {
                let called = self.scope.has_object(Host::Caller);
                return Ok(if called { Operand::Host(Host::Caller) } else { Value::Null.into() });
            }
            (_, "getVariable" | "getVariableLocal", [Value::String(name)]) => {
                Origin::Variable(Some(host), name.clone())
            }
            _ => Origin::Part,
        };
        Ok(Operand::Value(self.scope.call(host, name, arguments)?, origin))
    }

    fn value_method(
        &mut self,
        value: &Value,
        origin: &Origin,
        name: &str,
        arguments: &[Value],
    ) -> Evaluated<Option<Operand>> {
        let receiver = opened(value.clone())?;
        if let Some(Change { changed, result }) = methods::change(&receiver, name, arguments)? {
            self.budget.spend(changed.size())?;
            let changed = like(value, changed);
            match origin {
                Origin::Fresh => {}
                Origin::Variable(host, variable) => self.assign(*host, variable, changed.clone())?,
                Origin::Part => return fail!("{name}() can change a whole variable, but not a part of one"),
            }
            return Ok(Some(result.map_or_else(
                || Operand::Value(changed, origin.clone()),
                |result| Operand::Value(result, origin.part()),
            )));
        }
        let Some(result) = methods::call(&receiver, name, arguments, &self.scope.zone(), &mut self.budget)? else {
            return Ok(None);
        };
        if let Value::String(_) = receiver {
            return Ok(Some(result.into()));
        }
        self.budget.spend(result.size())?;
        Ok(Some(Operand::Value(result, origin.part())))
    }

    /// Camunda notices that a variable's object has changed and saves it. Here the change is an explicit write.
    pub(super) fn assign(&mut self, host: Option<Host>, variable: &Name, value: Value) -> Evaluated<()> {
        let host = host.unwrap_or_else(|| if self.scope.has_object(Host::Task) { Host::Task } else { Host::Execution });
        self.scope.call(host, "setVariable", &[variable.clone().into(), value]).map(drop)
    }
}

impl Operand {
    fn describe(&self) -> String {
        match self {
            Self::Value(value, _) => describe(value),
            Self::DateTime(_) => "a DateTime".into(),
            Self::Host(_) => "the engine's object".into(),
        }
    }
}

/// Serialises `changed` again if `original` was an Object, so that a variable keeps its Java type.
pub(super) fn like(original: &Value, changed: Value) -> Value {
    let Value::Object(object) = original else { return changed };
    let (type_name, format) = (object.type_name.clone(), object.format.clone());
    Value::Object(Arc::new(Object::new(type_name, format, changed.to_json().to_string())))
}
