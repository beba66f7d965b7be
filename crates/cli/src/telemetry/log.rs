//! Which lines reach stderr, and in which form.

use std::io::{self, IsTerminal};

use paraf_engine::trace;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;

use super::AnyLayer;
use super::json::JsonLines;
use crate::settings::{LogFormat, LogLevel, Telemetry};

pub fn for_server(settings: &Telemetry) -> AnyLayer {
    let level = match settings.log_level {
        Some(LogLevel::Error) => LevelFilter::ERROR,
        Some(LogLevel::Warn) => LevelFilter::WARN,
        Some(LogLevel::Info) | None => LevelFilter::INFO,
        Some(LogLevel::Debug) => LevelFilter::DEBUG,
    };
    if settings.log_format != Some(LogFormat::Json) {
        return text().with_filter(up_to(level)).boxed();
    }
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(location = panic.location().map(tracing::field::display), "a thread panicked");
    }));
    JsonLines.with_filter(up_to(level)).boxed()
}

/// A scenario provokes refusals and incidents on purpose, and reports them itself.
pub fn for_commands() -> AnyLayer {
    text().with_filter(up_to(LevelFilter::INFO).with_target("paraf_engine::observe", LevelFilter::OFF)).boxed()
}

fn text() -> AnyLayer {
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_ansi(io::stderr().is_terminal());
    lines.with_target(false).boxed()
}

/// Libraries get no further than warnings: below that, the PostgreSQL client logs each statement's parameters.
fn up_to(level: LevelFilter) -> Targets {
    let libraries = Targets::new().with_default(level.min(LevelFilter::WARN));
    libraries.with_target("paraf", level).with_target(trace::TARGET, LevelFilter::OFF)
}
