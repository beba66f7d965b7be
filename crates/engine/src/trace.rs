//! Carries a trace over what is stored or sent, as a W3C `traceparent`.

use std::collections::HashMap;

use opentelemetry::propagation::TextMapPropagator;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

pub const HEADER: &str = "traceparent";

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
