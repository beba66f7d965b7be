//! DMN files: what their decisions give, and what is said about faulty ones.
//!
//! A case of the table is some lines of XML, and then `=>` lines: diagnostics, and `VARIABLES -> RESULT` for the last
//! decision. Lines that begin with `|` are rules, with `||` between inputs and outputs.

use jiff::tz::TimeZone;
use paraf_expr::{EvalError, Host, Scope, Time, Value};
use paraf_model::{Compiled, Format, compile};

use crate::bpmn_tables::cases;

const DMN_1_3: &str = "https://www.omg.org/spec/DMN/20191111/MODEL/";
const CAMUNDA: &str = "http://camunda.org/schema/1.0/dmn";
const ONE: &str = "<decision id='d'><decisionTable><input c:inputVariable='v'><inputExpression><text>a</text></inputExpression></input><output name='r'/>\n| v > 1 || \"é\"\n</decisionTable></decision>";

#[test]
fn decisions_give_their_results() {
    for (body, expected) in cases(include_str!("../data/dmn.txt")) {
        let compiled = compile(Format::Dmn, "a.dmn", file(DMN_1_3, CAMUNDA, &body).as_bytes());
        let (runs, said): (Vec<_>, Vec<_>) = expected.into_iter().partition(|line| line.starts_with('{'));
        let found = diagnostics(&compiled);
        let agree = found.len() == said.len() && found.iter().zip(&said).all(|(found, said)| found.starts_with(said));
        assert!(agree, "{body}\nexpected {said:#?}\nfound {found:#?}");
        for (variables, result) in runs.iter().map(|run| run.split_once(" -> ").unwrap()) {
            assert_eq!(evaluate(&compiled, variables), result, "{body}\nwith {variables}");
        }
    }
}

#[test]
fn every_version_namespace_and_encoding_is_read() {
    let later = ["20180521", "20191111", "20211108", "20230324"]
        .map(|date| format!("https://www.omg.org/spec/DMN/{date}/MODEL/"));
    for version in later.iter().map(String::as_str).chain(["http://www.omg.org/spec/DMN/20151101/dmn.xsd"]) {
        for vendor in [CAMUNDA, "http://operaton.org/schema/1.0/dmn"] {
            let text = file(version, vendor, ONE);
            let wide = "\u{FEFF}"
                .encode_utf16()
                .chain(text.replace('\n', "\r\n").encode_utf16())
                .flat_map(u16::to_le_bytes)
                .collect();
            for bytes in [wide, text.into_bytes()] {
                let compiled = compile(Format::of("A.DMN11.xml").unwrap(), "a", &bytes);
                assert_eq!(evaluate(&compiled, r#"{"a": 2}"#), r#"r: String "é""#);
            }
        }
    }
    let compiled = compile(Format::Dmn, "a.dmn", file("urn:other", CAMUNDA, ONE).as_bytes());
    assert!(diagnostics(&compiled)[0].starts_with("Error -: this is not a DMN file"));
}

#[test]
fn an_old_file_may_have_juel_where_it_names_no_language() {
    let old = ONE.replace("<text>a", "<text>${a + 1}");
    let compiled =
        compile(Format::Dmn, "a.dmn", file("http://www.omg.org/spec/DMN/20151101/dmn.xsd", CAMUNDA, &old).as_bytes());
    assert!(diagnostics(&compiled)[0].starts_with("Warning d: this is not FEEL and is read as JUEL"));
    assert_eq!((compiled.diagnostics[0].line, compiled.diagnostics[0].column), (2, 60));
    assert_eq!(evaluate(&compiled, r#"{"a": 1}"#), r#"r: String "é""#);
}

#[test]
fn long_chains_end_in_a_result_or_a_message() {
    let link = |n: usize| {
        let requirement =
            format!("<informationRequirement><requiredDecision href='#d{}'/></informationRequirement>", n - 1);
        format!(
            "<decision id='d{n}'>{requirement}<literalExpression><text>d{} + 1</text></literalExpression></decision>",
            n - 1
        )
    };
    let first = "<decision id='d0'><literalExpression><text>0</text></literalExpression></decision>";
    for (length, expected) in [(4000, "d4000: Long 4000"), (6000, "nested more than 5000 deep")] {
        let body: String = (1..=length).map(link).collect();
        let compiled = compile(Format::Dmn, "a.dmn", file(DMN_1_3, CAMUNDA, &format!("{first}{body}")).as_bytes());
        assert!(evaluate(&compiled, "{}").contains(expected));
    }
    let item = |n: usize| {
        format!("<itemDefinition name='t{n}' isCollection='true'><typeRef>t{}</typeRef></itemDefinition>", n + 1)
    };
    for body in [(0..5000).map(item).collect::<String>(), (0..5000).rev().map(item).collect()] {
        let compiled = compile(Format::Dmn, "a.dmn", file(DMN_1_3, CAMUNDA, &format!("{first}{body}")).as_bytes());
        assert!(diagnostics(&compiled)[0].contains("types are nested more than 100 deep"));
    }
}

fn file(namespace: &str, vendor: &str, body: &str) -> String {
    let cells = |tag: &str, cells: &str| -> String {
        let cell = |cell: &str| match cell.trim().split_once("}: ").filter(|(language, _)| language.starts_with('{')) {
            Some((language, text)) => {
                format!("<{tag} expressionLanguage='{}'><text><![CDATA[{text}]]></text></{tag}>", &language[1..])
            }
            None => format!("<{tag}><text><![CDATA[{cell}]]></text></{tag}>"),
        };
        cells.split('|').map(cell).collect()
    };
    let line = |line: &str| match line.strip_prefix('|').and_then(|rule| rule.split_once("||")) {
        Some((inputs, outputs)) => {
            format!("<rule>{}{}</rule>\n", cells("inputEntry", inputs), cells("outputEntry", outputs))
        }
        None => format!("{line}\n"),
    };
    let body: String = body.lines().map(line).collect();
    format!("<definitions xmlns='{namespace}' xmlns:c='{vendor}' namespace='tests'>\n{body}</definitions>")
}

fn diagnostics(compiled: &Compiled) -> Vec<String> {
    let found = compiled.diagnostics.iter();
    found
        .map(|found| format!("{:?} {}: {}", found.severity, found.element.as_deref().unwrap_or("-"), found.message))
        .collect()
}

fn evaluate(compiled: &Compiled, variables: &str) -> String {
    let decision = compiled.graphs.last().and_then(|graph| graph.decision.as_ref()).unwrap();
    let outcome = match decision.evaluate(&mut Variables(variables.parse().unwrap())) {
        Ok(outcome) => outcome,
        Err(error) => return format!("error: {error}"),
    };
    let entry = |(name, value): &(_, Value)| format!("{name}: {} {}", value.type_name(), value.to_json());
    let rows: Vec<_> =
        outcome.result().iter().map(|row| row.iter().map(entry).collect::<Vec<_>>().join(", ")).collect();
    if rows.is_empty() { "no rule".to_owned() } else { rows.join("; ") }
}

struct Variables(serde_json::Value);

impl Scope for Variables {
    fn now(&self) -> Time {
        Time::default()
    }

    fn zone(&self) -> TimeZone {
        TimeZone::UTC
    }

    fn variable(&mut self, name: &str) -> Result<Option<Value>, EvalError> {
        Ok(self.0.get(name).map(Value::from_json))
    }

    fn has_object(&self, _: Host) -> bool {
        true
    }

    fn call(&mut self, _: Host, method: &str, _: &[Value]) -> Result<Value, EvalError> {
        panic!("a decision called {method}")
    }
}
