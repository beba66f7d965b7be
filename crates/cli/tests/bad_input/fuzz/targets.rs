//! What is done with an input, and what must hold of the outcome. Each says whether the input was accepted.

use std::fmt::Display;
use std::str::FromStr;
use std::sync::LazyLock;

use paraf_engine::catalog::{Calendar, Money, Timetable};
use paraf_engine::import::{Import, Reading};
use paraf_engine::model::timer::{RetryCycle, Schedule, TimerKind};
use paraf_engine::model::{self, Compiled, Format, Source};
use paraf_engine::outbox::Cursor;
use paraf_engine::worklists::{ActCursor, OperationCursor};
use paraf_engine::{AllowedHost, File, Id, inbox};
use paraf_expr::feel::{Term, Tests, Vocabulary};
use paraf_expr::{EvalError, Expression, JsonExcess, RuleBook, Scope, SyntaxError, Time, Value};
use paraf_expr::{check_json, effort, exact_decimal, read_json};

use super::scopes::{Variables, book, request};

const APPROVERS: &[u8] = include_bytes!("../../../../model/tests/data/approvers.dmn");
const PURCHASE_ORDER: &[u8] = include_bytes!("../../../../server/tests/data/purchase-order.yaml");
/// Evaluations have limits of their own, which other tests reach. Here they would only take time.
const STEPS: u32 = 50_000;

pub fn juel(input: &[u8]) -> bool {
    let source = String::from_utf8_lossy(input);
    let Some(expression) = parsed(&source, Expression::parse(&source)) else { return false };
    evaluate(|| expression.evaluate(&mut Variables::in_amsterdam()).map(shown));
    true
}

pub fn feel(input: &[u8]) -> bool {
    let (source, mut declared) = (String::from_utf8_lossy(input), Vocabulary::default());
    declared.declare("terms and conditions");
    parsed(&source, Tests::parse(&source, "cellInput", &declared));
    let Some(term) = parsed(&source, Term::parse(&source, &declared)) else { return false };
    evaluate(|| term.evaluate(&mut Variables::in_amsterdam()).map(shown));
    true
}

pub fn rules(input: &[u8]) -> bool {
    static BOOK: LazyLock<RuleBook> = LazyLock::new(book);
    let source = String::from_utf8_lossy(input);
    let Some(rule) = parsed(&source, BOOK.compile(&source)) else { return false };
    let _ = (rule.document_paths(), rule.calls(), rule.climbs(), rule.readings(&request()));
    evaluate(|| rule.candidates(&request()));
    evaluate(|| rule.evaluate(&request()).map(|datum| datum.to_json()));
    true
}

/// A timer that has fired never goes back in time.
pub fn timers(input: &[u8]) -> bool {
    let (text, scope) = (String::from_utf8_lossy(input), Variables::in_amsterdam());
    let _ = RetryCycle::parse(&text).map(|cycle| (cycle.wait(0), cycle.wait(cycle.attempts())));
    let kinds = [TimerKind::Date, TimerKind::Duration, TimerKind::Cycle];
    let started =
        Vec::from_iter(kinds.into_iter().flat_map(|kind| Schedule::start(kind, &text, scope.now(), &scope.zone())));
    for first in &started {
        for now in [first.due, Time::from_millis(i64::MAX)] {
            assert!(first.next(now, &scope.zone()).is_none_or(|next| next.due >= first.due));
        }
    }
    !started.is_empty()
}

/// Ids, cursors, times, amounts and hosts.
pub fn scalars(input: &[u8]) -> bool {
    /// What was read is written so that it reads back as the same.
    fn reads<T: FromStr + Display>(text: &str) -> bool {
        let rewritten = |text: &str| text.parse::<T>().ok().map(|value| value.to_string());
        rewritten(text).inspect(|written| assert_eq!(rewritten(written).as_ref(), Some(written))).is_some()
    }
    let text = String::from_utf8_lossy(input);
    let number = exact_decimal(&text).inspect(|number| {
        let (exact, rough) = (number.to_string().parse::<f64>().unwrap(), text.parse::<f64>().unwrap());
        assert_eq!(exact, rough);
    });
    let readers: [fn(&str) -> bool; 6] =
        [reads::<Id>, reads::<Cursor>, reads::<ActCursor>, reads::<OperationCursor>, reads::<Time>, reads::<Money>];
    readers.map(|reads| reads(&text)).contains(&true) | text.parse::<AllowedHost>().is_ok() | number.is_ok()
}

/// Below the limits, the check refuses nothing that the parser takes.
pub fn json(input: &[u8]) -> bool {
    let Ok(expected) = serde_json::from_slice::<serde_json::Value>(input) else { return read_json(input).is_ok() };
    let (text, excess) = (expected.to_string(), check_json(input).err());
    let is_long = || text.split(|it: char| !it.is_ascii_digit() && !".eE".contains(it)).any(|run| run.len() > 990);
    match excess {
        Some(JsonExcess::Number) => assert!(is_long()),
        Some(JsonExcess::ReservedKey) => assert!(String::from_utf8_lossy(input).contains("private::")),
        other => assert_eq!(other, None),
    }
    true
}

pub fn messages(input: &[u8]) -> bool {
    inbox::arrival("test".into(), None, input).heading.inspect_err(|fault| assert_ne!(fault.message, "")).is_ok()
}

pub fn bpmn(input: &[u8]) -> bool {
    !compile(Format::Bpmn, input).has_errors()
}

pub fn dmn(input: &[u8]) -> bool {
    let compiled = compile(Format::Dmn, input);
    for decision in compiled.graphs.iter().flat_map(|graph| &graph.decision) {
        evaluate(|| decision.evaluate(&mut Variables::new()));
    }
    !compiled.has_errors()
}

pub fn definitions(input: &[u8]) -> bool {
    let (compiled, document) = (compile(Format::Approval, input), super::corpus::documents()[0].parse().unwrap());
    for approval in compiled.graphs.iter().flat_map(|graph| &graph.approval) {
        let _ = approval.document.read(&document);
    }
    !compiled.has_errors()
}

/// Whoever presents an accepted document again gets the same fingerprint.
pub fn documents(input: &[u8]) -> bool {
    static DEFINITION: LazyLock<Compiled> = LazyLock::new(|| compile(Format::Approval, PURCHASE_ORDER));
    let (spec, Ok(document)) = (&DEFINITION.graphs[0].approval.as_ref().unwrap().document, read_json(input)) else {
        return false;
    };
    let read = spec.read(&document).inspect_err(|faults| assert!(!faults.is_empty()));
    read.inspect(|content| assert_eq!(spec.fingerprint_of(&document), Some(content.fingerprint))).is_ok()
}

pub fn directories(input: &[u8]) -> bool {
    let Some(Import { directory, .. }) = import("a.yaml", input) else { return false };
    for patch in directory.calendars.into_values() {
        let (zone, hours) = (patch.zone.unwrap_or_default(), patch.hours.unwrap_or_default());
        let calendar = Calendar::from(Timetable { zone, hours, ..Timetable::default() });
        calendar.after(Variables::new().now(), calendar.day_length());
    }
    true
}

pub fn sheets(input: &[u8]) -> bool {
    import("a.csv", input).is_some()
}

pub fn calendars(input: &[u8]) -> bool {
    import("a.ics", input).is_some()
}

/// A fault has a message, and points into the text.
fn parsed<T>(source: &str, result: Result<T, SyntaxError>) -> Option<T> {
    result.inspect_err(|fault| assert!(!fault.message.is_empty() && source.is_char_boundary(fault.offset))).ok()
}

fn evaluate<T>(work: impl FnOnce() -> Result<T, EvalError>) {
    if let Some(Err(EvalError(message))) = effort::briefly(STEPS, work) {
        assert_ne!(message, "");
    }
}

fn shown(value: Value) -> (String, serde_json::Value) {
    (value.to_string(), value.to_json())
}

/// A file gives a graph or says why not, and all that it says can be shown with its line.
fn compile(format: Format, input: &[u8]) -> Compiled {
    let compiled = model::compile_with(format, "a", input, &|_| Some(APPROVERS.into()));
    assert!(!compiled.graphs.is_empty() || !compiled.diagnostics.is_empty());
    if let Ok(source) = Source::decode("a", input) {
        compiled.diagnostics.iter().take(5).for_each(|diagnostic| assert_ne!(source.render(diagnostic), ""));
    }
    compiled
}

fn import(name: &str, input: &[u8]) -> Option<Import> {
    let read = Import::read(&[File::new(name, input)], &Reading::default());
    read.inspect_err(|error| assert!(!error.diagnostics.is_empty())).ok()
}
