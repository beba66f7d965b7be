//! Approval rules.

use paraf_expr::{Datum, Rule, RuleBook};

use crate::scopes::{book, request};
use crate::{check, check_table, damage, nest};

const TABLE: &str = include_str!("tables/rules.txt");

#[test]
fn evaluates_strictly() {
    check_table(TABLE, |source| run(&book(), source));
}

#[test]
fn survives_typing_mistakes() {
    let book = book();
    damage(TABLE, |source| run(&book, source));
}

#[test]
fn tells_what_a_rule_depends_on() {
    check_table(include_str!("tables/survey.txt"), |source| {
        let rule = compile(&book(), source)?;
        let paths = Vec::from_iter(rule.document_paths().iter().map(|path| path.join(".")));
        Ok(format!("{paths:?} {:?}", rule.calls()))
    });
}

#[test]
fn tells_what_a_rule_has_read() {
    let rows = [
        ("isLarge && amountIn('EUR') > 5", "document.total = 1200.50; amountIn('EUR') = 99"),
        ("!document.urgent && document.total > 1", "document.urgent = true"),
        ("sum(document.lines, l -> l.amount) > 1", "sum(document.lines, l -> l.amount) = 5.3"),
        ("document.vendor.rating > 1", "document.vendor.rating = null"),
    ];
    check(rows, |source| {
        let readings = compile(&book(), source)?.readings(&request());
        Ok(Vec::from_iter(readings.iter().map(|(written, value)| format!("{written} = {}", value.to_json())))
            .join("; "))
    });
}

#[test]
fn checks_named_rules() {
    let rows = [
        ("again(x): again(x)", "error: unknown function 'again'"),
        ("isLarge: true", "error: defined twice"),
        ("role(x): x", "error: built-in name"),
        ("document.total: 1", "error: built-in name"),
        ("f(a, a): a", "error: parameter twice"),
        ("f(1): 1", "error: needs a name"),
        ("is-large: true", "error: needs a name"),
        ("f(a): a + b", "error: unknown name 'b'"),
        ("a.b.c(): isLarge", "defined"),
    ];
    check(rows, |row| {
        let (signature, body) = row.split_once(": ").unwrap();
        book().define(signature, body).map(|_| "defined".into()).map_err(|error| error.message)
    });
}

#[test]
fn keeps_to_its_limits() {
    let mut book = book();
    book.define("twice(x)", "[x, x]").unwrap();
    book.define("deep", &nest("!", "true", "", 60)).unwrap();
    let rows = [
        (nest("[", "", "]", 99), "[]"),
        (nest("abs(", "1", ")", 99), "1"),
        (nest("any([1], x -> ", "true", ")", 49), "true"),
        (nest("[", "", "]", 100_000), "error: more than 100 levels"),
        (nest("x -> ", "1", "", 10_000), "error: more than 100 levels"),
        (nest("!", "deep", "", 60), "error: with the rules it uses, is more than 100 levels"),
        (nest("twice(", "1", ")", 60), "error: more than 1000000 steps"),
        (nest("sum(document.lines, x -> ", "1", ")", 30), "error: more than 1000000 steps"),
    ];
    check(rows, |source| run(&book, source));
}

#[test]
fn refuses_rules_that_double_at_each_step() {
    let mut book = RuleBook::default();
    book.define("r0", "1").unwrap();
    let error = (0..40).find_map(|n| book.define(&format!("r{}", n + 1), &format!("r{n} + r{n}")).err());
    assert!(error.unwrap().message.contains("more than 50000 terms"));
}

#[test]
fn names_the_field_whose_number_is_too_precise() {
    let json = serde_json::from_str(r#"{"lines": [{"amount": 1e-40}]}"#).unwrap();
    assert!(Datum::from_json(&json).unwrap_err().0.starts_with("document.lines[0].amount: '1e-40' cannot be held"));
}

fn compile(book: &RuleBook, source: &str) -> Result<Rule, String> {
    book.compile(source).map_err(|error| format!("at compile time: {error}"))
}

/// A row is evaluated as a guard after `if `, as a candidate rule after `who `, and else for its value.
fn run(book: &RuleBook, row: &str) -> Result<String, String> {
    let scope = request();
    let result = match row.split_once(' ') {
        Some(("if", source)) => compile(book, source)?.test(&scope).map(|holds| holds.to_string()),
        Some(("who", source)) => compile(book, source)?.candidates(&scope).map(|found| format!("{found:?}")),
        _ => compile(book, row)?.evaluate(&scope).map(|datum| show(&datum)),
    };
    result.map_err(|error| error.0)
}

fn show(datum: &Datum) -> String {
    match datum {
        Datum::Boolean(flag) => flag.to_string(),
        Datum::Number(number) => number.to_string(),
        Datum::Text(text) => format!("'{text}'"),
        Datum::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(show)).join(", ")),
        other => format!("{other:?}"),
    }
}
