//! Finds what only Camunda's Java offers in expressions and scripts that Paraf otherwise runs.

use paraf_expr::Expression;

use super::bean;
use super::reader::Reader;
use super::xml::Text;
use crate::{DiagnosticKind, Obstacle};

/// Methods and properties, each with what to do instead.
const LACKING: [(&[&str], &str); 3] = [
    (
        &["processEngineServices", "getProcessEngineServices", "processEngine", "getProcessEngine"],
        "have a worker call the REST API",
    ),
    (
        &["bpmnModelInstance", "getBpmnModelInstance", "bpmnModelElementInstance", "getBpmnModelElementInstance"],
        "pass the value in an input parameter",
    ),
    (&["xPath"], "use `childElement` and `attr`"),
];

/// How the names of the classes end that scripts do have.
const CLASSES: [&str; 5] =
    [".BpmnError", "java.util.ArrayList", "java.util.LinkedList", "java.util.HashMap", "java.util.LinkedHashMap"];

const PACKAGES: [&str; 5] = ["java.", "javax.", "org.", "com.", "Packages."];

pub(super) fn check_expression(reader: &mut Reader, text: Text, expression: &Expression) {
    if expression.literal().is_none() {
        let function = bean::functions(text.value).find(|name| !Expression::FUNCTIONS.contains(name));
        let function = function.map(|name| (name, "have a task before it put the result in a variable"));
        warn(reader, text, lacking_member(text.value).or(function));
    }
}

pub(super) fn check_script(reader: &mut Reader, script: Text) {
    let class = java_class(script.value).map(|name| (name, "rewrite that in JavaScript"));
    warn(reader, script, lacking_member(script.value).or(class));
}

fn warn(reader: &mut Reader, at: Text, found: Option<(&str, &str)>) {
    if let Some((name, remedy)) = found {
        let message = format!("Paraf does not have `{name}`, so reaching it is an error; {remedy}");
        reader.warning_of(DiagnosticKind::Unrunnable(Obstacle::JavaApi), at, message);
    }
}

fn lacking_member(source: &str) -> Option<(&str, &'static str)> {
    let mut members = paths(source).flat_map(|(_, path)| path.split('.').skip(1));
    members.find_map(|name| Some((name, LACKING.iter().find(|(names, _)| names.contains(&name))?.1)))
}

/// In quotes a class's name is only text, as in `mapTo("java.util.List")`, unless `Java.type` is given it.
fn java_class(source: &str) -> Option<&str> {
    paths(source).find_map(|(before, path)| {
        let is_code = before.strip_suffix(['"', '\'']).is_none_or(|call| call.ends_with("Java.type("));
        let is_class = PACKAGES.iter().any(|package| path.starts_with(package))
            && path.split('.').skip(2).any(|name| name.starts_with(char::is_uppercase));
        (is_code && is_class && !CLASSES.iter().any(|class| path.ends_with(class))).then_some(path)
    })
}

/// Each run of names and dots, with all that comes before it.
fn paths(source: &str) -> impl Iterator<Item = (&str, &str)> {
    let ends_path = |character: char| !character.is_alphanumeric() && !matches!(character, '_' | '.');
    source.split_inclusive(ends_path).scan(0, move |offset, piece| {
        let before = &source[..*offset];
        *offset += piece.len();
        Some((before, piece.trim_end_matches(ends_path)))
    })
}
