//! Runs the DMN TCK in `../shared`, which is not Paraf's to copy, and says whether it did.
//!
//! It has no test harness, so that what it prints is always shown. `TCK_FAILURES=1` lists the cases that fail.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use jiff::tz::TimeZone;
use paraf_expr::feel::FeelValue;
use paraf_expr::{EvalError, Host, Scope, Time, Value};
use paraf_model::{Compiled, Format, compile};
use roxmltree::{Document, Node};
use serde_json::Value as Json;

/// Has a row with the score of each level.
const PUBLISHED: &str = include_str!("../../../docs/dmn.md");
const SCHEMA_INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";
/// As in the TCK's own runners, since expected numbers are given to fewer digits than FEEL computes.
const TOLERANCE: f64 = 1e-8;

fn main() -> ExitCode {
    let Some(tck) = paraf_testkit::shared_folder().map(|shared| shared.join("dmn-tck")).filter(|tck| tck.is_dir())
    else {
        println!("DMN TCK: NOT RUN, because there is no folder shared/dmn-tck beside this checkout.");
        return ExitCode::SUCCESS;
    };
    let mut as_published = true;
    for level in [2, 3] {
        let folders = entries(&tck.join(format!("compliance-level-{level}")));
        let files = folders
            .iter()
            .flat_map(|folder| entries(folder))
            .filter(|file| file.extension().is_some_and(|ending| ending == "xml"));
        let outcomes: Vec<_> = files.flat_map(|file| run(&file)).collect();
        let failures: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
        let row = format!("| {level} | {} | {} |", outcomes.len() - failures.len(), outcomes.len());
        println!("DMN TCK: run, level {level} passes {} of {} cases.", outcomes.len() - failures.len(), outcomes.len());
        if level == 2 || std::env::var_os("TCK_FAILURES").is_some() {
            failures.iter().for_each(|failure| println!("  {failure}"));
        }
        if !PUBLISHED.contains(&row) || (level == 2 && !failures.is_empty()) {
            println!("FAILED: level 2 must pass whole, and docs/dmn.md must have the row {row}");
            as_published = false;
        }
    }
    if as_published { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}

fn run(file: &Path) -> Vec<Result<(), String>> {
    let text = fs::read_to_string(file).unwrap();
    let document = Document::parse(&text).unwrap();
    let name = all(document.root_element(), "modelName").next().and_then(|name| name.text()).unwrap().trim();
    let model = compile(Format::Dmn, name, &fs::read(file.with_file_name(name)).unwrap());
    let run = |case: Node| {
        check(&model, case).map_err(|fault| format!("{name} {}: {fault}", case.attribute("id").unwrap_or_default()))
    };
    all(document.root_element(), "testCase").map(run).collect()
}

/// Inputs go in as JSON variables. An error counts as null only where the case expects an error.
fn check(model: &Compiled, case: Node) -> Result<(), String> {
    let variable =
        |input: Node| (input.attribute("name").unwrap().to_owned(), Value::Json(json(input).to_string().into()));
    let mut inputs = Inputs(all(case, "inputNode").map(variable).collect());
    for result in all(case, "resultNode") {
        let name = result.attribute("name").unwrap();
        let invoked = case.attribute("invocableName").unwrap_or(name);
        let graph = model.graphs.iter().find(|graph| graph.name.as_deref() == Some(invoked));
        let missing =
            || format!("`{invoked}` is not deployed: {:?}", model.diagnostics.first().map(ToString::to_string));
        let value = match graph.and_then(|graph| graph.decision.as_ref()).ok_or_else(missing)?.evaluate(&mut inputs) {
            Ok(outcome) => outcome.value,
            Err(_) if result.attribute("errorResult") == Some("true") => FeelValue::Null(None),
            Err(error) => return Err(error.0),
        };
        let value = match &value {
            FeelValue::Context(outputs) if invoked != name => outputs.get_entry(&name.into()).unwrap_or(&value),
            _ => &value,
        };
        let expected = all(result, "expected").next().unwrap_or(result);
        if !agrees(expected, value) {
            return Err(format!("`{name}` is {value}, and not {}", json(expected)));
        }
    }
    Ok(())
}

fn all<'a>(parent: Node<'a, 'a>, tag: &'static str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.children().filter(move |child| child.tag_name().name() == tag)
}

enum Shape<'a> {
    Null,
    /// With its type in XML Schema.
    Simple(&'a str, &'a str),
    List(Vec<Node<'a, 'a>>),
    Structure(Vec<(&'a str, Node<'a, 'a>)>),
}

fn shape<'a>(holder: Node<'a, 'a>) -> Shape<'a> {
    let is_nil = |node: Node| node.attribute((SCHEMA_INSTANCE, "nil")) == Some("true");
    match (all(holder, "value").next(), all(holder, "list").next()) {
        (Some(node), _) | (_, Some(node)) if is_nil(node) => Shape::Null,
        (Some(value), _) => {
            let kind = value.attribute((SCHEMA_INSTANCE, "type")).and_then(|kind| kind.rsplit(':').next());
            Shape::Simple(kind.unwrap_or("string"), value.text().unwrap_or_default())
        }
        (_, Some(list)) => Shape::List(all(list, "item").collect()),
        _ if is_nil(holder) => Shape::Null,
        _ => Shape::Structure(
            all(holder, "component").map(|entry| (entry.attribute("name").unwrap_or_default(), entry)).collect(),
        ),
    }
}

fn json(holder: Node) -> Json {
    match shape(holder) {
        Shape::Null => Json::Null,
        Shape::Simple("decimal" | "double" | "integer" | "boolean", text) => {
            text.parse().ok().or_else(|| text.trim().parse::<f64>().ok().map(Json::from)).unwrap_or_default()
        }
        Shape::Simple(_, text) => text.into(),
        Shape::List(items) => items.into_iter().map(json).collect(),
        Shape::Structure(entries) => entries.into_iter().map(|(name, entry)| (name, json(entry))).collect(),
    }
}

fn agrees(expected: Node, actual: &FeelValue) -> bool {
    match (shape(expected), actual) {
        (Shape::Null, _) => actual.is_null(),
        (Shape::Simple("string", text), FeelValue::String(actual)) => text == actual,
        (Shape::Simple("decimal" | "double" | "integer", text), FeelValue::Number(actual)) => {
            let Ok(FeelValue::Number(expected)) = FeelValue::try_from_xsd_decimal(text.trim()) else { return false };
            (expected - *actual).abs().to_string().parse::<f64>().unwrap() < TOLERANCE
        }
        (Shape::Simple(kind, text), _) => {
            let expected = match kind {
                "boolean" => FeelValue::try_from_xsd_boolean(text.trim()),
                "date" => FeelValue::try_from_xsd_date(text.trim()),
                "time" => FeelValue::try_from_xsd_time(text.trim()),
                "dateTime" => FeelValue::try_from_xsd_date_time(text.trim()),
                "duration" => FeelValue::try_from_xsd_duration(text.trim()),
                _ => return false,
            };
            expected.is_ok_and(|expected| {
                expected.type_of() == actual.type_of() && expected.to_string() == actual.to_string()
            })
        }
        (Shape::List(items), FeelValue::List(actual)) => {
            items.len() == actual.len() && items.into_iter().zip(actual).all(|(item, actual)| agrees(item, actual))
        }
        (Shape::Structure(entries), FeelValue::Context(actual)) => {
            let has = |&(name, entry): &(&str, Node)| {
                actual.get_entry(&name.into()).is_some_and(|actual| agrees(entry, actual))
            };
            entries.len() == actual.len() && entries.iter().all(has)
        }
        _ => false,
    }
}

struct Inputs(HashMap<String, Value>);

impl Scope for Inputs {
    fn now(&self) -> Time {
        Time::default()
    }

    fn zone(&self) -> TimeZone {
        TimeZone::UTC
    }

    fn variable(&mut self, name: &str) -> Result<Option<Value>, EvalError> {
        Ok(self.0.get(name).cloned())
    }

    fn has_object(&self, _: Host) -> bool {
        false
    }

    fn call(&mut self, _: Host, method: &str, _: &[Value]) -> Result<Value, EvalError> {
        Err(EvalError(format!("there is no {method}")))
    }
}
