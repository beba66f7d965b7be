//! Sets up the log, the export of traces and the metrics' own address.

mod json;
mod log;
mod traces;

use std::io::{Write, stdout};
use std::process::ExitCode;

use anyhow::{Context, Result};
use paraf_engine::Engine;
use tokio::net::TcpListener;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry};

use crate::settings::{LogFormat, Telemetry};
use traces::Traces;

type AnyLayer = Box<dyn Layer<Registry> + Send + Sync>;

/// For every command but `paraf serve`.
pub fn start_plain_log() {
    tracing_subscriber::registry().with(log::for_commands()).init();
}

/// Runs the server with its log and traces, and sends the last spans when it has stopped.
pub async fn around(settings: &Telemetry, server: impl Future<Output = Result<ExitCode>>) -> Result<ExitCode> {
    let traces = Traces::start(settings.otlp_endpoint.as_deref())?;
    let layers: Vec<_> = traces.iter().map(Traces::layer).chain([log::for_server(settings)]).collect();
    tracing_subscriber::registry().with(layers).init();
    let ended = server.await;
    if let Some(traces) = traces {
        traces.flush().await;
    }
    match ended {
        Err(error) if settings.log_format == Some(LogFormat::Json) => {
            tracing::error!("{error:#}");
            Ok(ExitCode::FAILURE)
        }
        ended => ended,
    }
}

/// It goes on answering while the server drains and stops.
pub async fn serve_metrics(settings: &Telemetry, engine: &Engine) -> Result<()> {
    let Some(address) = &settings.metrics_listen else { return Ok(()) };
    let cannot = || format!("cannot listen on '{address}' (--metrics-listen takes a free ADDRESS:PORT)");
    let listener = TcpListener::bind(address).await.with_context(cannot)?;
    writeln!(stdout(), "Metrics are at http://{}/metrics", listener.local_addr()?)?;
    tokio::spawn(paraf_server::serve_metrics(listener, engine.clone()));
    Ok(())
}
