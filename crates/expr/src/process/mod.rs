//! Process expressions, evaluated as Camunda 7 does.

mod access;
mod budget;
mod coerce;
mod evaluate;
mod methods;
mod operators;
mod script;

use std::sync::Arc;

use crate::syntax::{Node, Parser};
use crate::{EvalError, Name, SyntaxError, Time, TimeZone, Value};
use evaluate::Evaluator;
pub use script::Script;

/// A template: plain text, one `${..}` or `#{..}`, which keeps its value's type, or a mix, which gives text.
#[derive(Clone, Debug)]
pub struct Expression {
    source: Name,
    form: Form,
}

#[derive(Clone, Debug)]
enum Form {
    Text(Name),
    Template(Arc<[Part]>),
}

#[derive(Debug)]
enum Part {
    Text(String),
    Code(Node),
}

/// What an expression can see and do.
pub trait Scope {
    fn now(&self) -> Time;
    /// The zone in which dates have their days and hours.
    fn zone(&self) -> TimeZone;
    /// `None` if there is no such variable, which differs from one that is null.
    fn variable(&mut self, name: &str) -> Result<Option<Value>, EvalError>;
    fn has_object(&self, object: Host) -> bool;
    /// Whether this is a connector's parameter, where the execution is also called `connector`.
    fn is_connector(&self) -> bool {
        false
    }
    /// Calls a method by its Java name. A property read arrives as a call of its getter.
    fn call(&mut self, object: Host, method: &str, arguments: &[Value]) -> Result<Value, EvalError>;
}

/// The objects that the engine lends to an expression, as `execution` and `task`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Execution,
    Task,
    /// `execution.processInstance`.
    Instance,
    /// `execution.superExecution`, which is that of the call activity.
    Caller,
}

impl Expression {
    pub const FUNCTIONS: [&str; 6] = ["now", "dateTime", "currentUser", "S", "JSON", "XML"];

    pub fn parse(source: &str) -> Result<Self, SyntaxError> {
        let (mut parts, mut text, mut offset) = (Vec::new(), String::new(), 0);
        while let Some(opening) = opening(&source[offset..]).map(|at| offset + at) {
            let before = &source[offset..opening];
            if let Some(before) = before.strip_suffix('\\') {
                offset = opening + 2;
                text.extend([before, &source[opening..offset]]);
                continue;
            }
            text.push_str(before);
            if !text.is_empty() {
                parts.push(Part::Text(std::mem::take(&mut text)));
            }
            let (node, end) = Parser::embedded(source, opening + 2)?;
            parts.push(Part::Code(node));
            offset = end;
        }
        text.push_str(&source[offset..]);
        if parts.is_empty() {
            return Ok(Self { source: source.into(), form: Form::Text(text.into()) });
        }
        parts.extend((!text.is_empty()).then_some(Part::Text(text)));
        Ok(Self { source: source.into(), form: Form::Template(parts.into()) })
    }

    /// An expression that gives `text` as it stands, whatever it holds.
    pub fn text(text: &str) -> Self {
        let source = Name::new(text);
        Self { form: Form::Text(source.clone()), source }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// The text, if there is nothing to evaluate.
    pub fn literal(&self) -> Option<&str> {
        match &self.form {
            Form::Text(text) => Some(text),
            Form::Template(_) => None,
        }
    }

    /// The text before the first thing to evaluate.
    pub fn leading_text(&self) -> &str {
        match &self.form {
            Form::Text(text) => text,
            Form::Template(parts) => {
                if let Some(Part::Text(text)) = parts.first() {
                    text
                } else {
                    ""
                }
            }
        }
    }

    pub fn evaluate(&self, scope: &mut dyn Scope) -> Result<Value, EvalError> {
        match &self.form {
            Form::Text(text) => Ok(text.clone().into()),
            Form::Template(parts) => Evaluator::new(scope).template(parts),
        }
    }
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source && self.literal() == other.literal()
    }
}

/// Where the first `${` or `#{` starts.
fn opening(text: &str) -> Option<usize> {
    text.as_bytes().windows(2).position(|pair| matches!(pair, b"${" | b"#{"))
}
