//! JUEL's syntax tree, shared by both dialects.

mod parser;
mod token;

use rust_decimal::Decimal;

pub(crate) use parser::Parser;

use crate::{Name, Value};

/// The longest source that is parsed, in bytes.
pub(crate) const MAX_LENGTH: usize = 256 * 1024;
/// The greatest height of a tree. It bounds the stack of everything that walks one.
pub(crate) const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dialect {
    Process,
    Rule,
}

#[derive(Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    /// Where the node lies in the source, in bytes.
    pub start: usize,
    pub end: usize,
    height: usize,
}

#[derive(Debug)]
pub(crate) enum Kind {
    Literal(Value),
    Identifier(Name),
    /// `base[key]`, and `base.key` with the key as a literal.
    Member(Box<[Node; 2]>),
    Method(Box<Node>, Name, Vec<Node>),
    Function(Name, Vec<Node>),
    Unary(Unary, Box<Node>),
    Binary(Binary, Box<[Node; 2]>),
    Choice(Box<[Node; 3]>),
    /// This and the kinds below are parsed in rules only.
    Decimal(Decimal),
    List(Vec<Node>),
    Lambda(Name, Box<Node>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unary {
    Negate,
    Not,
    Empty,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Binary {
    Or,
    And,
    Equal,
    NotEqual,
    Order(Order),
    Arithmetic(Arithmetic),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Order {
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Order {
    pub fn holds(self, ordering: std::cmp::Ordering) -> bool {
        match self {
            Self::Less => ordering.is_lt(),
            Self::AtMost => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::AtLeast => ordering.is_ge(),
        }
    }
}

impl Kind {
    fn height(&self) -> usize {
        let tallest = |nodes: &[Node]| nodes.iter().map(|node| node.height).max().unwrap_or(0);
        1 + match self {
            Self::Literal(_) | Self::Decimal(_) | Self::Identifier(_) => 0,
            Self::Unary(_, node) | Self::Lambda(_, node) => node.height,
            Self::Member(nodes) | Self::Binary(_, nodes) => tallest(&**nodes),
            Self::Choice(nodes) => tallest(&**nodes),
            Self::Function(_, nodes) | Self::List(nodes) => tallest(nodes),
            Self::Method(base, _, nodes) => base.height.max(tallest(nodes)),
        }
    }
}
