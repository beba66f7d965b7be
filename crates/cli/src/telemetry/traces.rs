//! Exports spans by OTLP over HTTP. The SDK reads the other `OTEL_*` variables itself: sampler, headers, batches.

use std::env;
use std::time::Duration;

use anyhow::{Result, anyhow};
use opentelemetry::KeyValue;
use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::{SpanExporter, WithExportConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use paraf_engine::logging;
use reqwest::Url;
use tracing::Metadata;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::filter_fn;

use super::AnyLayer;

/// A collector that is down must not use up the time that a container has to stop.
const LAST_EXPORT: Duration = Duration::from_secs(2);

pub struct Traces(SdkTracerProvider);

impl Traces {
    /// None where nobody has asked for traces.
    pub fn start(endpoint: Option<&str>) -> Result<Option<Self>> {
        let by_variables = ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"].map(variable);
        let is = |name, value: &str| variable(name).is_some_and(|found| found.eq_ignore_ascii_case(value));
        let is_off = is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none");
        if is_off || endpoint.is_none() && by_variables == [None, None] {
            return Ok(None);
        }
        let mut exporter = SpanExporter::builder().with_http();
        if let Some(endpoint) = endpoint {
            exporter = exporter.with_endpoint(traces_url(endpoint)?);
        }
        // The library's own error quotes the URL, which may hold a key.
        let unusable =
            |_| anyhow!("the OTEL_EXPORTER_OTLP_* variables must name an http(s) URL and the protocol http/protobuf");
        let provider = SdkTracerProvider::builder().with_batch_exporter(exporter.build().map_err(unusable)?);
        Ok(Some(Self(provider.with_resource(resource()).build())))
    }

    /// Only Paraf's own spans, and no log lines.
    pub fn layer(&self) -> AnyLayer {
        let is_traced = |it: &Metadata<'_>| {
            it.is_span()
                && it.target().starts_with("paraf")
                && it.name() != logging::ABOUT
                && *it.level() <= LevelFilter::INFO
        };
        let spans = tracing_opentelemetry::layer().with_tracer(self.0.tracer("paraf"));
        let spans = spans.with_location(false).with_threads(false).with_target(false).with_tracked_inactivity(false);
        spans.with_filter(filter_fn(is_traced).with_max_level_hint(LevelFilter::INFO)).boxed()
    }

    pub async fn flush(self) {
        if !matches!(tokio::task::spawn_blocking(move || self.0.shutdown_with_timeout(LAST_EXPORT)).await, Ok(Ok(()))) {
            tracing::warn!("stopping without having sent the last spans");
        }
    }
}

fn traces_url(endpoint: &str) -> Result<String> {
    let url = Url::parse(endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| anyhow!("otlp-endpoint is a URL such as http://collector:4318"))?;
    url.set_path(&format!("{}/v1/traces", url.path().trim_end_matches('/').trim_end_matches("/v1/traces")));
    Ok(url.into())
}

fn resource() -> Resource {
    let resource = Resource::builder().with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
    let is_named = variable("OTEL_SERVICE_NAME").is_some()
        || variable("OTEL_RESOURCE_ATTRIBUTES").is_some_and(|attributes| attributes.contains("service.name"));
    if is_named { resource } else { resource.with_service_name("paraf") }.build()
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
