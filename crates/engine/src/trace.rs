//! The spans of a trace, which is carried over what is stored or sent as a W3C `traceparent`.

use std::collections::HashMap;

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

pub const HEADER: &str = "traceparent";
/// Of the spans that exist only for traces. While nothing subscribes to it they are not even made.
pub const TARGET: &str = "paraf::trace";

/// None where what runs now is not traced.
pub(crate) fn current() -> Option<Span> {
    Some(Span::current()).filter(|span| span.metadata().is_some_and(|about| about.target() == TARGET))
}

/// While traces are off it is the caller's span, whose fields the command's log lines then still get.
pub(crate) fn command(name: &'static str) -> Span {
    tracing::info_span!(target: TARGET, "command", otel.name = name).or_current()
}

pub(crate) fn commit() -> Span {
    tracing::info_span!(target: TARGET, "commit")
}

/// For work in the background. It continues the trace of the command that set it off, but holds no span of that open.
pub(crate) fn background(work: &'static str) -> Span {
    let span = tracing::info_span!(target: TARGET, parent: None, "background", otel.name = work);
    if span.is_disabled() { span } else { continuing(parent_of(&Span::current()).as_deref(), span) }
}

/// None where the span is not traced.
pub fn parent_of(span: &Span) -> Option<String> {
    if span.is_disabled() {
        return None;
    }
    let mut headers = HashMap::new();
    TraceContextPropagator::new().inject_context(&span.context(), &mut headers);
    headers.remove(HEADER)
}

/// Makes a span that has not been entered part of the trace that `parent` names.
pub fn continuing(parent: Option<&str>, span: Span) -> Span {
    if let Some(parent) = parent.filter(|_| !span.is_disabled()) {
        let headers = HashMap::from([(HEADER.to_owned(), parent.to_owned())]);
        drop(span.set_parent(TraceContextPropagator::new().extract(&headers)));
    }
    span
}
