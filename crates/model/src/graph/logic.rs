//! What a model computes: conditions, parameters, listeners and script tasks.

use paraf_expr::{Expression, Name, Script};

#[derive(Debug)]
pub enum Logic {
    Expression(Expression),
    Script(Script),
    Feel(Box<paraf_expr::feel::Term>),
    List(Vec<Logic>),
    Map(Vec<(Expression, Logic)>),
    /// A parameter without a value.
    Null,
    /// Java, or a script in a language that Paraf lacks. Reaching it is an error with this text, which names the remedy.
    Unavailable(String),
}

/// An input or output parameter.
#[derive(Debug)]
pub struct Parameter {
    pub name: Name,
    pub value: Logic,
}

#[derive(Debug)]
pub struct Listener {
    pub on: Moment,
    pub logic: Logic,
}

/// When a listener runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Start,
    End,
    TaskCreate,
    TaskAssignment,
    TaskUpdate,
    TaskComplete,
    TaskDelete,
}
