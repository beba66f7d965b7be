//! A rule with its names resolved, and the functions that it can call.

use std::sync::Arc;

use super::table::Table;
use super::{Datum, Function};
use crate::Name;
use crate::syntax::{Binary, Unary};

#[derive(Debug)]
pub(super) enum Term {
    Constant(Datum),
    Document,
    Requester,
    /// The value that a seat stands for, in a step with one seat for each value.
    Each,
    /// A parameter of the named rule or of a lambda around the term, counted from the outermost.
    Parameter(usize),
    /// A base and a key, with the path as it was written.
    Member(Box<[Term; 2]>, Name),
    IsNull(Box<Term>),
    Unary(Unary, Box<Term>),
    Binary(Binary, Box<[Term; 2]>),
    Choice(Box<[Term; 3]>),
    List(Vec<Term>),
    /// With the call as it was written.
    Host(Function, Vec<Term>, Name),
    Builtin(Builtin, Vec<Term>),
    /// A list and the body of a lambda.
    Fold(Fold, Box<[Term; 2]>, Written),
    Named(Arc<Term>, Vec<Term>),
    Table(Box<Table>),
}

/// A fold's text.
#[derive(Debug)]
pub(super) struct Written {
    pub list: Name,
    pub whole: Name,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Builtin {
    Abs,
    Size,
    Contains,
    StartsWith,
    EndsWith,
}

/// The functions that run a lambda over a list.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fold {
    Sum,
    Min,
    Max,
    Any,
    All,
    Count,
    Filter,
    Map,
}

#[derive(Clone, Copy)]
pub(super) enum Callee {
    Host(Function),
    /// With its number of arguments.
    Builtin(Builtin, usize),
    Fold(Fold),
}

pub(super) const FUNCTIONS: [(&str, Callee); 21] = [
    ("user", Callee::Host(Function::User)),
    ("group", Callee::Host(Function::Group)),
    ("role", Callee::Host(Function::Role)),
    ("owner", Callee::Host(Function::Owner)),
    ("manager", Callee::Host(Function::Manager)),
    ("authorizedManager", Callee::Host(Function::AuthorizedManager)),
    ("amountIn", Callee::Host(Function::AmountIn)),
    ("parameter", Callee::Host(Function::Parameter)),
    ("sum", Callee::Fold(Fold::Sum)),
    ("min", Callee::Fold(Fold::Min)),
    ("max", Callee::Fold(Fold::Max)),
    ("any", Callee::Fold(Fold::Any)),
    ("all", Callee::Fold(Fold::All)),
    ("count", Callee::Fold(Fold::Count)),
    ("filter", Callee::Fold(Fold::Filter)),
    ("map", Callee::Fold(Fold::Map)),
    ("abs", Callee::Builtin(Builtin::Abs, 1)),
    ("size", Callee::Builtin(Builtin::Size, 1)),
    ("contains", Callee::Builtin(Builtin::Contains, 2)),
    ("startsWith", Callee::Builtin(Builtin::StartsWith, 2)),
    ("endsWith", Callee::Builtin(Builtin::EndsWith, 2)),
];

impl Callee {
    pub fn named(name: &str) -> Option<Self> {
        FUNCTIONS.iter().find(|(known, _)| *known == name).map(|(_, callee)| *callee)
    }
}
