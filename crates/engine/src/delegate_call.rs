//! What a delegate is given, and what it gives back.

use paraf_expr::{Name, Value};
use paraf_kernel::commands::{Assignment, BpmnError};
use paraf_kernel::process::Variables;
use paraf_kernel::{Error, Id};

/// One attempt at one task.
#[derive(Clone, Debug)]
pub struct Call {
    pub(crate) task: Id,
    pub(crate) assignment: Assignment,
}

/// How a delegate's task ends.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Outcome {
    pub(crate) variables: Variables,
    pub(crate) result: Option<Value>,
    pub(crate) error: Option<BpmnError>,
}

/// A technical failure. The task is tried again by its retry cycle, and then gets an incident with this message.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

impl Call {
    /// The same in every attempt on every replica, and different for each visit to a task. Deduplicate by it.
    pub fn key(&self) -> Id {
        self.task
    }

    /// All that the task sees, as they were when the attempt began.
    pub fn variables(&self) -> &Variables {
        &self.assignment.variables
    }

    pub fn variable(&self, name: &str) -> Result<&Value, Error> {
        self.variables().get(name).ok_or_else(|| Error::not_found("variable", name))
    }

    /// A `camunda:field`, evaluated if it is an expression, or a `camunda:property`. A script task has its `script`.
    pub fn field(&self, name: &str) -> Result<&Value, Error> {
        let field = self.assignment.fields.get(name).ok_or_else(|| Error::not_found("field", name))?;
        field.as_ref().map_err(Clone::clone)
    }

    pub fn business_key(&self) -> Option<&str> {
        self.assignment.business_key.as_deref()
    }

    pub fn instance(&self) -> Id {
        self.assignment.instance
    }

    /// The id of the process in its file.
    pub fn process(&self) -> &str {
        &self.assignment.process
    }

    /// The id of the task in its file.
    pub fn element(&self) -> &str {
        &self.assignment.element
    }

    /// Empty for the default tenant.
    pub fn tenant(&self) -> &str {
        &self.assignment.tenant
    }

    /// How many attempts are on record as failed. One that a crash cut short is not among them.
    pub fn failures(&self) -> u32 {
        self.assignment.failures
    }
}

impl Outcome {
    /// The task is complete.
    pub fn done() -> Self {
        Self::default()
    }

    /// The task is complete, and this goes into its `camunda:resultVariable` if it has one.
    pub fn result(value: impl Into<Value>) -> Self {
        Self { result: Some(value.into()), ..Self::default() }
    }

    /// A BPMN error, which takes the path that the model has for it.
    pub fn error(code: &str, message: &str) -> Self {
        Self { error: Some(BpmnError { code: code.into(), message: Some(message.into()) }), ..Self::default() }
    }

    /// Sets a variable as well.
    pub fn set(mut self, name: impl Into<Name>, value: impl Into<Value>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }
}
