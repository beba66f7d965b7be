//! Timer definitions and retry cycles. Texts without an expression are checked here, ahead of any run.

use paraf_expr::Expression;

use super::reader::Reader;
use super::xml::Element;
use crate::timer::{self, RetryCycle, TimerKind};
use crate::{Severity, Trigger};

/// `if_unreadable` is how grave a text is that no timer can be set from.
pub(super) fn trigger(reader: &mut Reader, definition: Element, if_unreadable: Severity) -> Option<Trigger> {
    let mut times = definition.children().filter_map(|child| match child.tag() {
        "timeDate" => Some((TimerKind::Date, child)),
        "timeDuration" => Some((TimerKind::Duration, child)),
        "timeCycle" => Some((TimerKind::Cycle, child)),
        _ => None,
    });
    let (Some((kind, time)), None) = (times.next(), times.next()) else {
        reader.error(definition, "a timer needs exactly one of <timeDate>, <timeDuration> and <timeCycle>");
        return None;
    };
    let expression = reader.expression(time.holding(&time.content()))?;
    if let Some(Err(error)) = expression.literal().map(|text| timer::check(kind, text)) {
        reader.report(if_unreadable, time, format!("this timer cannot be set: {error}"));
    }
    Some(Trigger::Timer(kind, expression))
}

pub(super) fn retry_cycle(reader: &mut Reader, node: Element) -> Option<Expression> {
    let cycle = node.extension("failedJobRetryTimeCycle")?;
    let content = Some(cycle.content()).filter(|content| !content.is_empty())?;
    let expression = reader.expression(cycle.holding(&content))?;
    if let Some(Err(error)) = expression.literal().map(RetryCycle::parse) {
        reader.warning(cycle, format!("the default retries apply, as this retry cycle cannot be read: {error}"));
        return None;
    }
    Some(expression)
}
