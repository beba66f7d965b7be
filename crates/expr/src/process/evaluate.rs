//! Walks the tree of a process expression.

use smol_str::format_smolstr;

use super::budget::Budget;
use super::coerce::{self, describe, opened};
use super::{Host, Part, Scope, operators};
use crate::error::{Evaluated, fail, quoted};
use crate::syntax::{Binary, Kind, Node};
use crate::{Name, Value};

pub(super) struct Evaluator<'a> {
    scope: &'a mut dyn Scope,
    budget: Budget,
}

enum Operand {
    Value(Value),
    Host(Host),
}

impl<'a> Evaluator<'a> {
    pub fn new(scope: &'a mut dyn Scope) -> Self {
        Self { scope, budget: Budget::default() }
    }

    pub fn template(&mut self, parts: &[Part]) -> Evaluated<Value> {
        if let [Part::Code(node)] = parts {
            return self.value(node);
        }
        let mut text = String::new();
        for part in parts {
            match part {
                Part::Text(piece) => text.push_str(piece),
                Part::Code(node) => {
                    let value = self.value(node)?;
                    self.budget.append(&mut text, value)?;
                }
            }
        }
        Ok(text.into())
    }

    fn value(&mut self, node: &Node) -> Evaluated<Value> {
        match self.operand(node)? {
            Operand::Value(value) => Ok(value),
            Operand::Host(_) => fail!("execution and task are not values; read one of their properties"),
        }
    }

    fn operand(&mut self, node: &Node) -> Evaluated<Operand> {
        let value = match &node.kind {
            Kind::Literal(value) => Ok(value.clone()),
            Kind::Identifier(name) => return self.identifier(name),
            Kind::Member(nodes) => self.member(&nodes[0], &nodes[1]),
            Kind::Method(base, name, arguments) => self.method(base, name, arguments),
            Kind::Function(name, arguments) if name == "now" && arguments.is_empty() => {
                Ok(Value::Date(self.scope.now()))
            }
            Kind::Function(name, _) => fail!("unknown function {}", quoted(name)),
            Kind::Unary(operator, operand) => operators::unary(*operator, self.value(operand)?),
            Kind::Binary(operator, nodes) => self.binary(*operator, &nodes[0], &nodes[1]),
            Kind::Choice(nodes) => {
                let branch = if self.test(&nodes[0])? { &nodes[1] } else { &nodes[2] };
                return self.operand(branch);
            }
            Kind::Decimal(_) | Kind::List(_) | Kind::Lambda(..) => unreachable!("parsed in rules only"),
        };
        value.map(Operand::Value)
    }

    fn test(&mut self, node: &Node) -> Evaluated<bool> {
        coerce::boolean(&self.value(node)?)
    }

    fn binary(&mut self, operator: Binary, left: &Node, right: &Node) -> Evaluated<Value> {
        Ok(Value::Boolean(match operator {
            Binary::Or => self.test(left)? || self.test(right)?,
            Binary::And => self.test(left)? && self.test(right)?,
            Binary::Equal => operators::equal(&self.value(left)?, &self.value(right)?)?,
            Binary::NotEqual => !operators::equal(&self.value(left)?, &self.value(right)?)?,
            Binary::Order(order) => operators::order(order, &self.value(left)?, &self.value(right)?)?,
            Binary::Arithmetic(operator) => {
                return operators::arithmetic(operator, &self.value(left)?, &self.value(right)?);
            }
        }))
    }

    fn identifier(&mut self, name: &Name) -> Evaluated<Operand> {
        match name.as_str() {
            "execution" if self.scope.has_object(Host::Execution) => Ok(Operand::Host(Host::Execution)),
            "task" if self.scope.has_object(Host::Task) => Ok(Operand::Host(Host::Task)),
            _ => match self.scope.variable(name)? {
                Some(value) => Ok(Operand::Value(value)),
                None => fail!("cannot resolve identifier {}: there is no such variable", quoted(name)),
            },
        }
    }

    fn member(&mut self, base: &Node, key: &Node) -> Evaluated<Value> {
        let (base, key) = (self.operand(base)?, self.value(key)?);
        match base {
            Operand::Host(host) => {
                let key = coerce::text(&key);
                let mut letters = key.chars();
                let first = letters.next().unwrap_or(' ').to_uppercase();
                self.scope.call(host, &format_smolstr!("get{first}{}", letters.as_str()), &[])
            }
            Operand::Value(value) => match opened(value)? {
                Value::Null => Ok(Value::Null),
                Value::List(items) => Ok(items.get(coerce::integer(&key)? as usize).cloned().unwrap_or(Value::Null)),
                Value::Map(entries) => Ok(entries
                    .iter()
                    .find(|entry| key.as_str() == Some(&entry.0))
                    .map_or(Value::Null, |entry| entry.1.clone())),
                other => fail!("{} has no property {key}", describe(&other)),
            },
        }
    }

    fn method(&mut self, base: &Node, name: &str, arguments: &[Node]) -> Evaluated<Value> {
        let base = self.operand(base)?;
        let arguments = arguments.iter().map(|node| self.value(node)).collect::<Evaluated<Vec<_>>>()?;
        match base {
            Operand::Host(host) => self.scope.call(host, name, &arguments),
            Operand::Value(value) => fail!("{} has no method {name}", describe(&value)),
        }
    }
}
