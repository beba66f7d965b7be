//! Which of the matching rules give a table's result.

use super::convert::number;
use super::table::Cells;
use super::{FeelValue, NULL, Output, Rule, Table, compare};
use crate::error::{Evaluated, fail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HitPolicy {
    Unique,
    First,
    Priority,
    Any,
    RuleOrder,
    OutputOrder,
    Collect(Option<Aggregator>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregator {
    Sum,
    Min,
    Max,
    Count,
}

impl HitPolicy {
    pub(super) fn gives_list(self) -> bool {
        matches!(self, Self::RuleOrder | Self::OutputOrder | Self::Collect(None))
    }
}

pub(super) fn select<'m>(table: &Table, mut matched: Vec<(&'m Rule, Cells)>) -> Evaluated<Vec<(&'m Rule, Cells)>> {
    let same = |one: &Cells, other: &Cells| {
        let equal = |(one, other): (&Option<_>, &Option<_>)| {
            compare::equal(one.as_ref().unwrap_or(&NULL), other.as_ref().unwrap_or(&NULL))
        };
        one.iter().zip(other).all(|pair| equal(pair) == Some(true))
    };
    match (table.policy, &matched[..]) {
        (HitPolicy::Unique, [(first, _), (second, _), ..]) => {
            return fail!(
                "the hit policy UNIQUE allows one matching rule, but '{}' and '{}' both match",
                first.id,
                second.id
            );
        }
        (HitPolicy::Any, [(first, row), others @ ..]) => {
            if let Some((other, _)) = others.iter().find(|(_, other)| !same(row, other)) {
                return fail!(
                    "the hit policy ANY needs equal outputs, but the matching rules '{}' and '{}' differ",
                    first.id,
                    other.id
                );
            }
        }
        (HitPolicy::Priority | HitPolicy::OutputOrder, _) => matched.sort_by_cached_key(|(_, row)| rank(table, row)),
        _ => {}
    }
    if matches!(table.policy, HitPolicy::Any | HitPolicy::Priority) {
        matched.truncate(1);
    }
    Ok(matched)
}

pub(super) fn aggregate(aggregator: Aggregator, values: Vec<FeelValue>) -> Evaluated<Option<FeelValue>> {
    let total = match aggregator {
        Aggregator::Count => number(values.len()),
        _ if values.is_empty() => return Ok(None),
        Aggregator::Sum => dsntk_feel_evaluator::evaluate_sum(values),
        Aggregator::Min => dsntk_feel_evaluator::evaluate_min(values),
        Aggregator::Max => dsntk_feel_evaluator::evaluate_max(values),
    };
    if total.is_null() {
        fail!("the outputs of the matching rules cannot be aggregated; they must be numbers")
    } else {
        Ok(Some(total))
    }
}

fn rank(table: &Table, row: &Cells) -> Vec<usize> {
    let rank = |(output, cell): (&Output, &Option<FeelValue>)| {
        let fits = |priority| cell.as_ref().is_some_and(|cell| compare::passes(cell, priority) == Some(true));
        output.priorities.iter().position(fits).unwrap_or(usize::MAX)
    };
    table.outputs.iter().zip(row).map(rank).collect()
}
