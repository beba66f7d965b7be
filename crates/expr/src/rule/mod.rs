//! Approval rules: JUEL without `${}`, strict, in exact decimals and with no side effects.

mod book;
mod cells;
mod check;
mod check_calls;
mod compile;
mod datum;
mod dmn;
mod evaluate;
mod headcount;
mod kind;
mod survey;
mod table;
mod term;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

pub use book::RuleBook;
pub use check::Checked;
pub use datum::{Candidate, Datum};
pub use kind::{Declared, Descent, Kind, Layout};

use crate::{EvalError, Name};
use compile::Compiled;
use evaluate::Evaluator;
use survey::Survey;
use term::Term;

/// A guard or a candidate rule, compiled by a [`RuleBook`].
#[derive(Clone, Debug)]
pub struct Rule {
    source: Name,
    term: Arc<Term>,
    /// Said in the place of any error.
    excuse: Option<Name>,
    parameters: usize,
}

/// What a rule can see.
pub trait RuleScope {
    fn document(&self) -> &Datum;
    fn requester(&self) -> Datum;
    fn each(&self) -> Result<Datum, EvalError> {
        Err(EvalError("`each` has a value only in a step with `forEach`".to_owned()))
    }
    /// No argument is `Datum::Missing`.
    fn call(&self, function: Function, arguments: &[Datum]) -> Result<Datum, EvalError>;
}

/// The functions that the engine answers. Each takes one argument, and `AuthorizedManager` a role as its second.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Function {
    User,
    Group,
    Role,
    Owner,
    Manager,
    AuthorizedManager,
    AmountIn,
    Parameter,
}

/// A way in which a rule goes from somebody to their managers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Climb {
    /// Whether it is sure to begin at the requester, or at a manager above them.
    pub from_requester: bool,
    /// Whether it asks what each manager may approve, and not only who they are.
    pub weighs_authority: bool,
}

impl Function {
    pub fn gives_candidates(self) -> bool {
        !matches!(self, Self::AmountIn | Self::Parameter)
    }
}

impl Rule {
    fn new(source: &str, compiled: &Compiled) -> Self {
        Self { source: source.into(), term: compiled.term.clone(), parameters: compiled.arity, excuse: None }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn evaluate(&self, scope: &dyn RuleScope) -> Result<Datum, EvalError> {
        Evaluator::new(scope).evaluate(&self.term, &mut Vec::new()).map_err(|error| self.excused(error))
    }

    pub fn test(&self, scope: &dyn RuleScope) -> Result<bool, EvalError> {
        self.evaluate(scope)?.boolean().map_err(|error| self.excused(error))
    }

    /// The fields, amounts, parameters and tables that go into the result or the error, each as written and with its
    /// value.
    pub fn readings(&self, scope: &dyn RuleScope) -> Vec<(Name, Datum)> {
        let mut evaluator = Evaluator::new(scope);
        evaluator.readings = Some(Vec::new());
        let _ = evaluator.evaluate(&self.term, &mut Vec::new());
        evaluator.readings.unwrap_or_default()
    }

    /// Everyone that the rule names, each once, in the order of first mention.
    pub fn candidates(&self, scope: &dyn RuleScope) -> Result<Vec<Candidate>, EvalError> {
        let mut candidates = Vec::new();
        self.evaluate(scope)?.gather(&mut candidates).map_err(|error| self.excused(error))?;
        if candidates.len() > 1 {
            let mut seen = HashSet::new();
            candidates.retain(|candidate| seen.insert(candidate.clone()));
        }
        Ok(candidates)
    }

    /// For a rule that reads what its errors must not quote. They all say `excuse` instead.
    pub fn failing_with(self, excuse: Name) -> Self {
        Self { excuse: Some(excuse), ..self }
    }

    fn excused(&self, error: EvalError) -> EvalError {
        self.excuse.as_ref().map_or(error, |excuse| EvalError(excuse.to_string()))
    }

    /// The paths of `document` that the rule may read, sorted. Each stands for all that lies below it:
    /// a path ends at a list, and the empty path is the whole document.
    pub fn document_paths(&self) -> Vec<Vec<Name>> {
        Survey::of(&self.term, self.parameters).paths.into_iter().collect()
    }

    /// Each distinct call of a [`Function`], with its last argument where that is a text literal.
    pub fn calls(&self) -> Vec<(Function, Option<Name>)> {
        Survey::of(&self.term, self.parameters).calls.into_iter().collect()
    }

    pub fn climbs(&self) -> BTreeSet<Climb> {
        Survey::of(&self.term, self.parameters).climbs
    }

    pub fn reads_each(&self) -> bool {
        Survey::of(&self.term, self.parameters).reads_each
    }

    /// How many people the rule can give at most, where the rule and the schema tell.
    pub fn most_people(&self, layout: &dyn Layout) -> Option<usize> {
        headcount::most(&self.term, &[], layout)
    }

    /// Checks the rule's types against a schema.
    pub fn check(&self, layout: &dyn Layout) -> Checked {
        check::check(&self.term, self.parameters, layout)
    }
}
