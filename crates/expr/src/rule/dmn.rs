//! Compiles one output column of a DMN table to a rule.

use super::RuleBook;
use super::cells::{Cell, literal};
use super::compile::{Compiled, Whole};
use super::table::{Hits, Row, Table};
use super::term::{Builtin, Fold, Term, Written};
use crate::Name;
use crate::feel::{self, Aggregator, HitPolicy};

pub(super) fn compile(
    book: &RuleBook,
    name: &Name,
    parameters: Vec<Name>,
    table: &feel::Table,
    column: usize,
) -> Result<Compiled, String> {
    let arity = parameters.len();
    let mut whole = Whole::new(book, parameters);
    let plain = Cell { input: None };
    let mut inputs = Vec::new();
    for input in &table.inputs {
        let term = plain.expression(&input.expression).and_then(|text| whole.part(&text));
        inputs.push(term.map_err(|fault| format!("in the input '{}', {fault}", input.id))?);
    }
    let names: Vec<_> = (0..inputs.len()).map(|position| format!("$input{position}")).collect();
    whole.parameters.extend(names.iter().map(Name::from));

    let mut rows = Vec::new();
    for rule in ranked(table, column)? {
        let mut row = || {
            let mut conditions = Vec::new();
            for ((tests, input), name) in rule.conditions.iter().zip(&table.inputs).zip(&names) {
                conditions.extend(Cell { input: Some((name, &input.variable)) }.tests(tests)?);
            }
            let condition = if conditions.is_empty() { "true".into() } else { conditions.join(" && ") };
            let output = rule.conclusions[column].as_ref().ok_or("the output is empty")?;
            let (condition, output) = (whole.part(&condition)?, whole.part(&plain.expression(output)?)?);
            Ok(Row { id: rule.id.clone(), condition, output })
        };
        rows.push(row().map_err(|fault: String| format!("in the row '{}', {fault}", rule.id))?);
    }
    let default = table.outputs[column].default.as_ref().map(|term| whole.part(&plain.expression(term)?));
    let default = default.transpose().map_err(|fault| format!("in the default output, {fault}"))?;

    let hits = match table.policy {
        HitPolicy::Unique => Hits::Unique,
        HitPolicy::First | HitPolicy::Priority => Hits::First,
        HitPolicy::Any => Hits::Agreeing,
        HitPolicy::RuleOrder | HitPolicy::OutputOrder | HitPolicy::Collect(_) => Hits::All,
    };
    let term = Term::Table(Box::new(Table { name: name.clone(), hits, inputs, rows, default }));
    let written = Written { list: name.clone(), whole: name.clone() };
    let fold = |fold, term| Term::Fold(fold, Box::new([term, Term::Parameter(arity)]), written);
    let term = match table.policy {
        HitPolicy::Collect(Some(Aggregator::Sum)) => fold(Fold::Sum, term),
        HitPolicy::Collect(Some(Aggregator::Min)) => fold(Fold::Min, term),
        HitPolicy::Collect(Some(Aggregator::Max)) => fold(Fold::Max, term),
        HitPolicy::Collect(Some(Aggregator::Count)) => Term::Builtin(Builtin::Size, vec![term]),
        _ => term,
    };
    Ok(whole.finish(term, arity))
}

/// The rows in the order in which they count. Priorities are settled now, so ranked outputs must be plain values.
fn ranked(table: &feel::Table, column: usize) -> Result<Vec<&feel::Rule>, String> {
    if !matches!(table.policy, HitPolicy::Priority | HitPolicy::OutputOrder) {
        return Ok(table.rules.iter().collect());
    }
    if table.outputs.iter().all(|output| output.priorities.is_empty()) {
        return Err(format!("the output '{}' lists no priorities to rank its rows by", table.outputs[column].name));
    }
    let mut rows = Vec::new();
    for rule in &table.rules {
        let ranking = table.outputs.iter().zip(&rule.conclusions).filter(|(output, _)| !output.priorities.is_empty());
        let rank = ranking.map(|(output, cell)| {
            let value = cell.as_ref().map(|term| Cell { input: None }.expression(term));
            output.priorities.iter().position(|priority| Some(literal(priority)) == value)
        });
        let unranked = || format!("in the row '{}', the output is not among the listed priorities", rule.id);
        rows.push((rank.collect::<Option<Vec<_>>>().ok_or_else(unranked)?, rule));
    }
    rows.sort_by(|(one, _), (other, _)| one.cmp(other));
    Ok(rows.into_iter().map(|(_, rule)| rule).collect())
}
