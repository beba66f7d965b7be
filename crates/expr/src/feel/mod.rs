//! FEEL, and the decisions of DMN that are written in it.
//!
//! Values, operators and built-in functions are dsntk's. Syntax and control flow are here, because dsntk must know every
//! variable's name before it can parse, and its loops cannot be stopped.

mod budget;
mod calls;
mod camunda;
mod compare;
mod convert;
mod decisions;
mod evaluate;
mod foreign;
mod hit_policy;
mod library;
mod loops;
mod parser;
mod result;
mod rounding;
mod scanner;
mod table;
mod term;
mod types;
mod zone;

pub(crate) use compare::{Comparison, as_bound};
pub use decisions::{Decisions, Element, Evaluation, Outcome, Role, Row};
pub use dsntk_feel::Name as FeelName;
pub use dsntk_feel::values::Value as FeelValue;
pub use hit_policy::{Aggregator, HitPolicy};
pub(crate) use library::Operator;
pub use parser::EXTERNAL_FUNCTION;
pub use result::ResultMapper;
pub(crate) use result::result_method;
pub use scanner::Vocabulary;
pub use table::{Input, Output, Rule, Table};
pub use term::{Argument, Domain, Function, Quantifier, Term, Test, Tests};
pub use types::{JavaType, Type};

const NULL: FeelValue = FeelValue::Null(None);

fn ternary(truth: Option<bool>) -> FeelValue {
    truth.map_or(NULL, FeelValue::Boolean)
}

fn truth(value: &FeelValue) -> Option<bool> {
    if let FeelValue::Boolean(truth) = value { Some(*truth) } else { None }
}

/// Runs `work` with room on the stack for one more level of recursion, whichever thread it is on.
fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 4 << 20, work)
}
