//! The tree that FEEL's text and DMN's boxed expressions both compile to.

use super::compare::Comparison;
use super::library::Operator;
use super::{FeelName, FeelValue, NULL, Table, Type};
use crate::{Expression, Script};

#[derive(Debug)]
pub enum Term {
    Constant(FeelValue),
    Name(FeelName),
    Path(Box<Term>, FeelName),
    List(Vec<Term>),
    /// Each entry sees those before it. With a result, that is the value.
    Context(Vec<(FeelName, Term)>, Option<Box<Term>>),
    Negation(Box<Term>),
    Operation(Operator, Box<[Term; 2]>),
    Compare(Comparison, Box<[Term; 2]>),
    And(Box<[Term; 2]>),
    Or(Box<[Term; 2]>),
    /// The value, and its lower and upper bound.
    Between(Box<[Term; 3]>),
    In(Box<[Term; 2]>),
    /// Half a comparison, as in `< 5`.
    Bound(Comparison, Box<Term>),
    /// The ends, and whether each is included.
    Range(Box<[Term; 2]>, [bool; 2]),
    InstanceOf(Box<Term>, Type),
    /// The condition and the two branches.
    If(Box<[Term; 3]>),
    Loop(Quantifier, Vec<(FeelName, Domain)>, Box<Term>),
    /// A list, and a condition or an index.
    Filter(Box<[Term; 2]>),
    Function(Box<Function>),
    Call(Box<Term>, Vec<Argument>),
    Typed(Box<Term>, Type),
    /// A condition in a box, where anything but true, false or null is an error.
    Truth(Box<Term>),
    Table(Box<Table>),
    /// The body of a decision service, by the elements' numbers. Its parameters stand in for `given`.
    Service {
        outputs: Vec<usize>,
        given: Vec<usize>,
    },
    Juel(Expression),
    Script(Script),
    /// What could not be compiled. Reaching it is an error with this text.
    Unavailable(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// `partial` says whether the body reads the results so far.
    For {
        partial: bool,
    },
    Some,
    Every,
}

#[derive(Debug)]
pub enum Domain {
    Items(Term),
    /// From one number or date to another, up or down.
    Steps(Term, Term),
}

#[derive(Debug)]
pub struct Function {
    pub parameters: Vec<(FeelName, Type)>,
    pub body: Term,
}

#[derive(Debug)]
pub struct Argument {
    pub name: Option<FeelName>,
    pub value: Term,
}

/// The content of an input cell. Without any test, it matches everything.
#[derive(Debug, Default)]
pub struct Tests {
    pub negated: bool,
    pub any: Vec<Test>,
}

#[derive(Debug)]
pub enum Test {
    /// Gives what the input is compared with.
    Against(Term),
    /// Names the input itself, and may give the answer.
    Condition(Term),
}

impl Term {
    pub const NULL: Self = Self::Constant(NULL);

    pub(super) fn constant(&self) -> Option<&FeelValue> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }
}

impl Tests {
    /// The values and ranges that it lists, if it is nothing but such a list.
    pub fn constants(&self) -> Option<Vec<FeelValue>> {
        let constant = |test: &Test| match test {
            Test::Against(term) if !self.negated => term.constant().cloned(),
            _ => None,
        };
        self.any.iter().map(constant).collect()
    }
}
