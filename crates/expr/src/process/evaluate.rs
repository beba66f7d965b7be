//! Walks the tree of a process expression.

use super::budget::Budget;
use super::methods::date;
use super::{Host, Part, Scope, coerce, operators};
use crate::error::{Evaluated, fail, quoted};
use crate::syntax::{Binary, Kind, Node};
use crate::{Name, Time, Value};

pub(super) struct Evaluator<'a> {
    pub scope: &'a mut dyn Scope,
    pub budget: Budget,
}

/// What a part of an expression gives, which need not be something that a variable can hold.
#[derive(Clone)]
pub(super) enum Operand {
    Value(Value, Origin),
    /// Joda's, which has other methods than a Date.
    DateTime(Time),
    Host(Host),
}

/// Where a value came from, which decides what becomes of a change to it.
#[derive(Clone)]
pub(super) enum Origin {
    Fresh,
    /// With the object that it was read through, if any.
    Variable(Option<Host>, Name),
    /// Inside a variable.
    Part,
}

impl<'a> Evaluator<'a> {
    pub fn new(scope: &'a mut dyn Scope) -> Self {
        Self { scope, budget: Budget::default() }
    }

    pub fn template(&mut self, parts: &[Part]) -> Evaluated<Value> {
        if let [Part::Code(node)] = parts {
            return self.value(node);
        }
        let (mut text, zone) = (String::new(), self.scope.zone());
        for part in parts {
            match part {
                Part::Text(piece) => text.push_str(piece),
                Part::Code(node) => match self.operand(node)? {
                    Operand::DateTime(time) => self.budget.append(&mut text, date::iso(&time.in_zone(&zone)))?,
                    other => self.budget.append(&mut text, other.into_value()?.in_zone(&zone))?,
                },
            }
        }
        Ok(text.into())
    }

    fn value(&mut self, node: &Node) -> Evaluated<Value> {
        self.operand(node)?.into_value()
    }

    fn operand(&mut self, node: &Node) -> Evaluated<Operand> {
        match &node.kind {
            Kind::Literal(value) => Ok(value.clone().into()),
            Kind::Identifier(name) => match self.identifier(name)? {
                Some(operand) => Ok(operand),
                None => fail!("cannot resolve identifier {}: there is no such variable", quoted(name)),
            },
            Kind::Member(nodes) => {
                let (base, key) = (self.operand(&nodes[0])?, self.value(&nodes[1])?);
                self.property(base, &key)
            }
            Kind::Method(base, name, arguments) => {
                let (base, arguments) = (self.operand(base)?, self.each(arguments, Self::value)?);
                self.method(&base, name, &arguments)
            }
            Kind::Function(name, arguments) => {
                let arguments = self.each(arguments, Self::operand)?;
                self.function(name, arguments)
            }
            Kind::Unary(operator, operand) => operators::unary(*operator, self.value(operand)?).map(Operand::from),
            Kind::Binary(operator, nodes) => self.binary(*operator, &nodes[0], &nodes[1]).map(Operand::from),
            Kind::Choice(nodes) => {
                let branch = if self.test(&nodes[0])? { &nodes[1] } else { &nodes[2] };
                self.operand(branch)
            }
            Kind::Decimal(_) | Kind::List(_) | Kind::Lambda(..) => unreachable!("parsed in rules only"),
        }
    }

    fn each<T>(&mut self, nodes: &[Node], evaluate: fn(&mut Self, &Node) -> Evaluated<T>) -> Evaluated<Vec<T>> {
        let mut results = Vec::with_capacity(nodes.len());
        for node in nodes {
            results.push(evaluate(self, node)?);
        }
        Ok(results)
    }

    fn test(&mut self, node: &Node) -> Evaluated<bool> {
        coerce::boolean(&self.value(node)?)
    }

    fn binary(&mut self, operator: Binary, left: &Node, right: &Node) -> Evaluated<Value> {
        let left = self.value(left)?;
        Ok(Value::Boolean(match operator {
            Binary::Or => coerce::boolean(&left)? || self.test(right)?,
            Binary::And => coerce::boolean(&left)? && self.test(right)?,
            Binary::Equal => operators::equal(&left, &self.value(right)?)?,
            Binary::NotEqual => !operators::equal(&left, &self.value(right)?)?,
            Binary::Order(order) => operators::order(order, &left, &self.value(right)?)?,
            Binary::Arithmetic(operator) => return operators::arithmetic(operator, &left, &self.value(right)?),
        }))
    }

    pub fn identifier(&mut self, name: &Name) -> Evaluated<Option<Operand>> {
        Ok(match name.as_str() {
            "execution" if self.scope.has_object(Host::Execution) => Some(Operand::Host(Host::Execution)),
            "connector" if self.scope.is_connector() => Some(Operand::Host(Host::Execution)),
            "task" if self.scope.has_object(Host::Task) => Some(Operand::Host(Host::Task)),
            _ => self.scope.variable(name)?.map(|value| Operand::Value(value, Origin::Variable(None, name.clone()))),
        })
    }
}

impl Operand {
    pub fn into_value(self) -> Evaluated<Value> {
        match self {
            Self::Value(value, _) => Ok(value),
            Self::DateTime(time) => Ok(Value::Date(time)),
            Self::Host(_) => {
                fail!("an execution or a task is not a value; read one of its properties")
            }
        }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Value(value, Origin::Fresh)
    }
}

impl Origin {
    /// The origin of something that was taken from a value with this origin.
    pub fn part(&self) -> Self {
        if let Self::Fresh = self { Self::Fresh } else { Self::Part }
    }
}
