//! Approval rules: JUEL without `${}`, strict, in exact decimals and with no side effects.

mod book;
mod compile;
mod datum;
mod evaluate;
mod survey;
mod term;

use std::collections::HashSet;
use std::sync::Arc;

pub use book::RuleBook;
pub use datum::{Candidate, Datum};

use crate::{EvalError, Name};
use evaluate::Evaluator;
use survey::Survey;
use term::Term;

/// A guard or a candidate rule, compiled by a [`RuleBook`].
#[derive(Clone, Debug)]
pub struct Rule {
    source: Name,
    term: Arc<Term>,
}

/// What a rule can see.
pub trait RuleScope {
    fn document(&self) -> &Datum;
    fn requester(&self) -> Datum;
    fn each(&self) -> Result<Datum, EvalError> {
        Err(EvalError("`each` has a value only in a step with `forEach`".to_owned()))
    }
    /// The argument is never `Datum::Missing`.
    fn call(&self, function: Function, argument: Datum) -> Result<Datum, EvalError>;
}

/// The functions that the engine answers. Each takes one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Function {
    User,
    Group,
    Role,
    Owner,
    Manager,
    AmountIn,
}

/// What kind of result a rule gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yield {
    Boolean,
    Candidates,
    Other,
}

impl Rule {
    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn evaluate(&self, scope: &dyn RuleScope) -> Result<Datum, EvalError> {
        Evaluator::new(scope).evaluate(&self.term, &mut Vec::new())
    }

    pub fn test(&self, scope: &dyn RuleScope) -> Result<bool, EvalError> {
        self.evaluate(scope)?.boolean()
    }

    /// Everyone that the rule names, each once, in the order of first mention.
    pub fn candidates(&self, scope: &dyn RuleScope) -> Result<Vec<Candidate>, EvalError> {
        let mut candidates = Vec::new();
        self.evaluate(scope)?.gather(&mut candidates)?;
        if candidates.len() > 1 {
            let mut seen = HashSet::new();
            candidates.retain(|candidate| seen.insert(candidate.clone()));
        }
        Ok(candidates)
    }

    /// The paths of `document` that the rule may read, sorted. Each stands for all that lies below it:
    /// a path ends at a list, and the empty path is the whole document.
    pub fn document_paths(&self) -> Vec<Vec<Name>> {
        Survey::of(&self.term).paths.into_iter().collect()
    }

    /// Each distinct call of a [`Function`], with its argument where that is a text literal.
    pub fn calls(&self) -> Vec<(Function, Option<Name>)> {
        Survey::of(&self.term).calls.into_iter().collect()
    }

    pub fn reads_each(&self) -> bool {
        Survey::of(&self.term).reads_each
    }

    /// `None` if that depends on the document.
    pub fn yields(&self) -> Option<Yield> {
        Survey::of(&self.term).yields
    }
}
