//! Turns what QuickJS throws into errors that say what to fix.

use rquickjs::{Coerced, Ctx, Value as Js};

use super::bridge::{Bridge, helper};
use super::limits::MAX_MEMORY;
use crate::process::Host;
use crate::{EvalError, SyntaxError, Value};

const MAX_MESSAGE_BYTES: usize = 2000;
const STACK_OVERFLOW: &str = "Maximum call stack size exceeded";

/// Why a run failed. An uncaught `BpmnError` goes to the engine, which answers with the error to return.
pub(super) fn explain(ctx: &Ctx<'_>, bridge: &Bridge, error: &rquickjs::Error) -> EvalError {
    let thrown = ctx.catch();
    if let Err(reason) = bridge.meter.check() {
        return reason;
    }
    let memory = format!("{} MiB of memory", MAX_MEMORY >> 20);
    if thrown.is_uncatchable_error() || matches!(error, rquickjs::Error::Allocation) {
        return bridge.meter.exceed(memory);
    }
    if !error.is_exception() {
        return EvalError(format!("the script failed: {error}"));
    }
    // QuickJS throws null when there is no room left for an error.
    if thrown.is_null() {
        return bridge.meter.exceed(format!("{memory}, or it threw null"));
    }
    if let Ok(Some(parts)) = helper::<Option<Vec<Option<String>>>>(ctx, "bpmnError", (thrown.clone(),)) {
        let arguments = Vec::from_iter(parts.into_iter().map(|part| part.map_or(Value::Null, Value::from)));
        let objects = bridge.objects.borrow();
        let answer = objects.engine(|engine| engine.scope.call(Host::Execution, "throwBpmnError", &arguments));
        return answer.err().unwrap_or_else(|| EvalError("a BpmnError cannot be thrown here".into()));
    }
    let message = text(&thrown);
    if message.ends_with(STACK_OVERFLOW) {
        return bridge.meter.exceed_stack();
    }
    if message == "RangeError: invalid string length" {
        return bridge.meter.exceed(memory);
    }
    match position(&thrown, "(<input>:") {
        Some((line, _)) => EvalError(format!("the script failed at line {line}: {message}")),
        None => EvalError(format!("the script failed: {message}")),
    }
}

/// The pending exception as a syntax error, unless it is the interrupt that follows a clean parse.
pub(super) fn syntax(ctx: &Ctx<'_>, source: &str) -> Option<SyntaxError> {
    let thrown = ctx.catch();
    let message = property(&thrown, "message").unwrap_or_else(|| "the script is too large to compile".into());
    if thrown.is_uncatchable_error() && message == "interrupted" {
        return None;
    }
    if message == STACK_OVERFLOW {
        return Some(SyntaxError::new(0, "the script is nested too deeply"));
    }
    let (line, column) = position(&thrown, "eval_script:").unwrap_or((1, 1));
    let start: usize = source.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let offset = source.floor_char_boundary(start + column.saturating_sub(1));
    Some(SyntaxError::new(offset, format!("{message} in line {line} of the script")))
}

fn text(thrown: &Js<'_>) -> String {
    let mut text = thrown.get::<Coerced<String>>().map_or_else(|_| thrown.type_name().into(), |text| text.0);
    text.truncate(text.floor_char_boundary(MAX_MESSAGE_BYTES));
    text
}

/// The line and column of the innermost frame whose place starts with `file`.
fn position(thrown: &Js<'_>, file: &str) -> Option<(usize, usize)> {
    let stack = property(thrown, "stack")?;
    let mut numbers = stack.split_once(file)?.1.split([':', ')', '\n']).map(|number| number.parse().ok());
    Some((numbers.next()??, numbers.next().flatten().unwrap_or(1)))
}

fn property(thrown: &Js<'_>, name: &str) -> Option<String> {
    thrown.as_object()?.get(name).ok()
}
