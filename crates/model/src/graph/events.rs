//! What events catch and throw.

use paraf_expr::{Expression, Name};

use super::{Logic, Mapping, NodeIx};
use crate::timer::TimerKind;

#[derive(Debug)]
pub enum Trigger {
    /// The message's name.
    Message(Expression),
    Timer(TimerKind, Expression),
    /// The signal's name.
    Signal(Expression),
    /// Without a code it catches every error.
    Error {
        code: Option<Name>,
        code_variable: Option<Name>,
        message_variable: Option<Name>,
    },
    Escalation {
        code: Option<Name>,
        code_variable: Option<Name>,
    },
    Conditional(Box<Condition>),
    Cancel,
    /// On the start of an event subprocess, and on a boundary event, which never runs itself.
    Compensation,
}

#[derive(Debug)]
pub struct Condition {
    pub test: Logic,
    /// Only changes to this variable count.
    pub variable: Option<Name>,
    /// Only these kinds of change count. All do where it is empty.
    pub changes: Vec<VariableChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableChange {
    Create,
    Update,
    Delete,
}

#[derive(Debug)]
pub enum Throw {
    Error {
        code: Name,
        message: Option<Expression>,
    },
    Escalation {
        code: Name,
    },
    Signal {
        name: Expression,
        payload: Vec<Mapping>,
        asynchronous: bool,
    },
    /// Without an activity it compensates all of its scope. The activity is the body where that repeats.
    Compensation {
        activity: Option<NodeIx>,
    },
    Terminate,
    Cancel,
}
