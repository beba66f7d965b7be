//! Where metrics are served, what the log looks like, and where traces go.

use clap::{Args, ValueEnum};
use serde::Deserialize;

#[derive(Args, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Telemetry {
    /// A second address that serves only /metrics, without credentials [default: none]
    #[arg(long, env = "PARAF_METRICS_LISTEN", value_name = "ADDRESS")]
    pub metrics_listen: Option<String>,

    /// How log lines are written [default: text]
    #[arg(long, env = "PARAF_LOG_FORMAT", value_name = "FORMAT")]
    pub log_format: Option<LogFormat>,

    /// The least severe lines that are logged [default: info]
    #[arg(long, env = "PARAF_LOG_LEVEL", value_name = "LEVEL")]
    pub log_level: Option<LogLevel>,

    /// An OpenTelemetry collector that takes traces by OTLP over HTTP, such as http://collector:4318 [default: none]
    #[arg(long, env = "PARAF_OTLP_ENDPOINT", hide_env_values = true, value_name = "URL")]
    pub otlp_endpoint: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
}

impl Telemetry {
    pub fn or(self, file: Self) -> Self {
        Self {
            metrics_listen: self.metrics_listen.or(file.metrics_listen),
            log_format: self.log_format.or(file.log_format),
            log_level: self.log_level.or(file.log_level),
            otlp_endpoint: self.otlp_endpoint.or(file.otlp_endpoint),
        }
    }
}
