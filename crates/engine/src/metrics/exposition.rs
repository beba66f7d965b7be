//! Prometheus's text format, which every scraper and `promtool` read.

use prometheus_client::encoding::text::encode_registry;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

pub(super) fn registry() -> Registry {
    Registry::with_prefix("paraf")
}

pub(super) fn gauge(registry: &mut Registry, name: &str, help: &str, value: f64) {
    registry.register(name, help, ConstGauge::new(value));
}

/// The library writes OpenMetrics, which differs here only in describing a counter without its `_total`.
pub(super) fn text(registry: &Registry) -> String {
    let mut text = String::new();
    encode_registry(&mut text, registry).expect("a string takes any text");
    let counter = |line: &str| Some(line.strip_prefix("# TYPE ")?.strip_suffix(" counter")?.to_owned());
    let mut lines = text.split_inclusive('\n').peekable();
    let mut classic = String::with_capacity(text.len());
    while let Some(line) = lines.next() {
        match counter(line.trim_end()).or_else(|| counter(lines.peek()?.trim_end())) {
            Some(name) => classic += &line.replacen(&name, &format!("{name}_total"), 1),
            None => classic += line,
        }
    }
    classic
}
