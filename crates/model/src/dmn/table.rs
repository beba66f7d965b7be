//! Decision tables.

use std::collections::HashSet;

use paraf_expr::Name;
use paraf_expr::feel::{Aggregator, HitPolicy, Input, JavaType, Output, Rule, Table, Term, Tests};

use super::cells;
use super::element::Element;
use super::reader::Reader;

pub(super) fn read(reader: &mut Reader, table: Element) -> Table {
    let policy = policy(reader, table);
    let inputs: Vec<_> = table.all("input").enumerate().map(|(at, column)| input(reader, at, column)).collect();
    let outputs: Vec<_> = table.all("output").map(|column| output(reader, policy, column)).collect();
    let mut names = HashSet::new();
    match outputs.len() {
        0 => reader.error(table, "a decision table needs an <output>"),
        1 => {}
        _ if matches!(policy, HitPolicy::Collect(Some(_))) => {
            reader.error(table, "a table that aggregates may have only one output")
        }
        _ => {
            for column in table.all("output") {
                let name = reader.required(column, "name");
                if !name.is_empty() && !names.insert(name) {
                    reader.error(column, format!("another output of this table is already named `{name}`"));
                }
            }
        }
    }
    let rules = table.all("rule").enumerate().map(|(at, row)| rule(reader, at, row, &inputs, outputs.len())).collect();
    Table { policy, inputs, outputs, rules }
}

fn policy(reader: &mut Reader, table: Element) -> HitPolicy {
    let aggregator = match table.attribute("aggregation") {
        None => None,
        Some("SUM") => Some(Aggregator::Sum),
        Some("MIN") => Some(Aggregator::Min),
        Some("MAX") => Some(Aggregator::Max),
        Some("COUNT") => Some(Aggregator::Count),
        Some(other) => {
            reader.error(table, format!("`{other}` is not an aggregation; expected SUM, MIN, MAX or COUNT"));
            None
        }
    };
    match table.attribute("hitPolicy").unwrap_or("UNIQUE") {
        "COLLECT" => return HitPolicy::Collect(aggregator),
        other if aggregator.is_some() => reader.error(table, format!("only COLLECT can aggregate, and not `{other}`")),
        "UNIQUE" => {}
        "FIRST" => return HitPolicy::First,
        "PRIORITY" => return HitPolicy::Priority,
        "ANY" => return HitPolicy::Any,
        "RULE ORDER" => return HitPolicy::RuleOrder,
        "OUTPUT ORDER" => return HitPolicy::OutputOrder,
        other => {
            let known = "UNIQUE, FIRST, PRIORITY, ANY, COLLECT, RULE ORDER or OUTPUT ORDER";
            reader.error(table, format!("`{other}` is not a hit policy; expected {known}"));
        }
    }
    HitPolicy::Unique
}

fn input(reader: &mut Reader, position: usize, column: Element) -> Input {
    let expression = column.child("inputExpression");
    Input {
        id: id(column, position),
        expression: expression.and_then(|expression| cells::expression(reader, expression)).unwrap_or(Term::NULL),
        kind: expression.and_then(Element::type_name).and_then(JavaType::named),
        variable: column.camunda("inputVariable").unwrap_or("cellInput").into(),
    }
}

fn output(reader: &mut Reader, policy: HitPolicy, column: Element) -> Output {
    let ranked = matches!(policy, HitPolicy::Priority | HitPolicy::OutputOrder);
    let priorities = column.child("outputValues").filter(|_| ranked).and_then(|values| {
        let priorities = Tests::parse(&values.text(), "?", &reader.vocabulary).ok().and_then(|tests| tests.constants());
        if priorities.is_none() {
            reader.error(values, "the priorities must be values with commas between them, such as `\"high\", \"low\"`");
        }
        priorities
    });
    Output {
        name: column.attribute("name").map_or_else(|| column.owner().unwrap_or(column).variable_name(), Into::into),
        kind: column.type_name().and_then(JavaType::named),
        priorities: priorities.unwrap_or_default(),
        default: column.child("defaultOutputEntry").and_then(|entry| cells::expression(reader, entry)),
    }
}

fn rule(reader: &mut Reader, position: usize, row: Element, inputs: &[Input], outputs: usize) -> Rule {
    for (tag, columns) in [("inputEntry", inputs.len()), ("outputEntry", outputs)] {
        let cells = row.all(tag).count();
        if cells != columns {
            reader.error(row, format!("this rule has {cells} <{tag}> where the table has {columns}"));
        }
    }
    Rule {
        id: id(row, position),
        conditions: row
            .all("inputEntry")
            .zip(inputs)
            .map(|(cell, input)| cells::tests(reader, cell, &input.variable))
            .collect(),
        conclusions: row.all("outputEntry").map(|cell| cells::expression(reader, cell)).collect(),
    }
}

/// A row or column without an id goes by its number.
fn id(element: Element, position: usize) -> Name {
    element.attribute("id").map_or_else(|| (position + 1).to_string().into(), Into::into)
}
