//! Hands single operations on finished values to dsntk.

use std::panic::{AssertUnwindSafe, catch_unwind};

use dsntk_feel::bif::Bif;
use dsntk_feel::context::FeelContext;
use dsntk_feel_parser::AstNode;

use super::budget::{BYTES_PER_STEP, MAX_VALUE_DEPTH, weight};
use super::zone::at_offset;
use super::{FeelName, FeelValue, NULL};
use crate::error::{Evaluated, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

/// Arguments, each with its name if it was given by name.
pub(super) type Given<'m> = Vec<(Option<&'m FeelName>, FeelValue)>;

/// Turns a panic of the library into an error.
pub(super) fn guarded<T>(work: impl FnOnce() -> Evaluated<T>) -> Evaluated<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| fail!("FEEL could not compute a value; a number, date or duration may be out of range"))
}

pub(super) fn operate(operator: Operator, left: FeelValue, right: FeelValue) -> FeelValue {
    let node = match operator {
        Operator::Add => AstNode::Add,
        Operator::Subtract => AstNode::Sub,
        Operator::Multiply => AstNode::Mul,
        Operator::Divide => AstNode::Div,
        Operator::Power => AstNode::Exp,
    };
    let operands = match (left, right) {
        // Left as they are, two local times would be taken in the machine's zone.
        (FeelValue::DateTime(left), FeelValue::DateTime(right))
            if !left.time().zone().has_offset() && !right.time().zone().has_offset() =>
        {
            [left, right].map(|local| FeelValue::DateTime(at_offset(&local, 0)))
        }
        (left, right) => [left, right],
    };
    run(&node(slot(0).into(), slot(1).into()), operands)
}

pub(super) fn negate(value: FeelValue) -> FeelValue {
    run(&AstNode::Neg(slot(0).into()), [value])
}

/// Such as the `year` of a date.
pub(super) fn property(value: FeelValue, name: &FeelName) -> FeelValue {
    run(&AstNode::Path(slot(0).into(), AstNode::Name(name.clone()).into()), [value])
}

/// A date, time or duration in ISO 8601.
pub(super) fn temporal(text: String) -> FeelValue {
    guarded(|| Ok(run(&AstNode::At(text), []))).unwrap_or(NULL)
}

pub(super) fn has(function: &FeelName) -> bool {
    function.as_str().parse::<Bif>().is_ok()
}

pub(super) fn call(function: &FeelName, arguments: Given<'_>) -> FeelValue {
    if let Some(rounded) = super::rounding::call(function.as_str(), &arguments) {
        return rounded;
    }
    let named = |(at, (name, _)): (usize, &(Option<&FeelName>, _))| {
        Some(AstNode::NamedParameter(AstNode::ParameterName((*name)?.clone()).into(), slot(at).into()))
    };
    let parameters = match arguments.iter().enumerate().map(named).collect::<Option<Vec<_>>>() {
        Some(named) if !named.is_empty() => AstNode::NamedParameters(named),
        _ => AstNode::PositionalParameters((0..arguments.len()).map(slot).collect()),
    };
    let call = AstNode::FunctionInvocation(AstNode::Name(function.clone()).into(), parameters.into());
    run(&call, arguments.into_iter().map(|(_, value)| value))
}

/// The steps to pay before a call that can take more time or memory than its arguments did.
pub(super) fn price(function: &str, arguments: &Given<'_>) -> Evaluated<usize> {
    let total: usize = arguments.iter().map(|(_, value)| weight(value)).sum::<Evaluated<_>>()?;
    let text = |position, named| {
        if let FeelValue::String(text) = argument(arguments, position, named) { text.as_str() } else { "" }
    };
    let pattern = |pattern: &str| {
        let counts =
            pattern.split(|digit: char| !digit.is_ascii_digit()).filter_map(|count| count.parse::<usize>().ok());
        let repeats = if pattern.contains('{') {
            counts.fold(1, |all: usize, count| all.saturating_mul(count.max(1)))
        } else {
            1
        };
        // The library compiles the pattern anew, and that takes longer the more it repeats.
        (pattern.len() * (20 + total / 8)).saturating_add(500 + repeats.min(1000) * 20)
    };
    Ok(match function {
        "distinct values" | "duplicate values" | "union" | "mode" => {
            let count = |(_, value): &(_, FeelValue)| if let FeelValue::List(items) = value { items.len() } else { 1 };
            total.saturating_mul(arguments.iter().map(count).sum()) / 32
        }
        "matches" | "extract" => pattern(text(1, "pattern")),
        "split" => pattern(text(1, "delimiter")) + text(0, "string").len() / 4,
        "replace" => {
            let growth = (text(0, "input").len() + 1).saturating_mul(text(2, "replacement").len());
            pattern(text(1, "pattern")).saturating_add(growth / BYTES_PER_STEP)
        }
        "string join" => total.saturating_mul(1 + text(1, "delimiter").len() / BYTES_PER_STEP),
        "range" => text(0, "from").len().saturating_pow(3) / 1000,
        "context put" | "put" if weight(argument(arguments, 1, "keys"))? > MAX_VALUE_DEPTH => usize::MAX,
        _ => total,
    })
}

/// By its position or by its name, whichever way it was given.
pub(super) fn argument<'g>(given: &'g Given<'_>, position: usize, named: &str) -> &'g FeelValue {
    let is_wanted = |at, name: Option<&FeelName>| name.map_or(at == position, |name| name.as_str() == named);
    given.iter().enumerate().find(|(at, (name, _))| is_wanted(*at, *name)).map_or(&NULL, |(_, (_, value))| value)
}

fn slot(position: usize) -> AstNode {
    AstNode::Name(position.to_string().into())
}

fn run(node: &AstNode, operands: impl IntoIterator<Item = FeelValue>) -> FeelValue {
    let mut slots = FeelContext::new();
    for (position, operand) in operands.into_iter().enumerate() {
        slots.set_entry(&position.to_string().into(), operand);
    }
    match dsntk_feel_evaluator::evaluate(&slots.into(), node) {
        // The library's nulls carry a reason, which would show in `string()` and count in comparisons.
        FeelValue::Null(_) => NULL,
        value => value,
    }
}
