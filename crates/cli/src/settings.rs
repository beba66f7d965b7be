//! The server's settings. A flag comes before a variable, and a variable before the configuration file.

mod inbox;
pub mod outbox;
mod sign_in;
mod telemetry;

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use clap::{Args, ValueEnum};
use paraf_engine::seal::SealFiles;
use paraf_engine::store::postgres_name;
use paraf_engine::{ConnectorSettings, ExecutorSettings, Name, SignInSettings, TargetSettings, TimeZone};

use paraf_kafka::Cluster;
use reqwest::Url;
use serde::Deserialize;

use crate::serve::Stopping;
pub use inbox::InboxTopics;
pub use telemetry::{LogFormat, LogLevel, Telemetry};

pub const DEFAULT_LISTEN: &str = "127.0.0.1:8080";
const DEFAULT_DATABASE: &str = "paraf.db";

pub struct Settings {
    pub listen: String,
    /// Ends in a slash.
    pub public_url: Option<Url>,
    pub kafka: Option<Cluster>,
    pub inbox: Option<InboxTopics>,
    pub database: String,
    pub database_pool: Option<NonZeroU16>,
    pub request_slots: Option<NonZeroU16>,
    pub runs_jobs: bool,
    pub executor: ExecutorSettings,
    pub stopping: Stopping,
    pub time_zone: TimeZone,
    pub telemetry: Telemetry,
    pub sign_in: SignInSettings,
    pub seals: bool,
    audit_dir: Option<PathBuf>,
    audit_key: Option<PathBuf>,
    pub connector: ConnectorSettings,
    pub outbox: outbox::OutboxSettings,
    pub targets: BTreeMap<Name, TargetSettings>,
}

/// What the command line or the file gives.
#[derive(Args, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Options {
    /// The address and port to listen on; port 0 takes a free one [default: 127.0.0.1:8080]
    #[arg(long, env = "PARAF_LISTEN", value_name = "ADDRESS")]
    listen: Option<String>,

    /// A SQLite file or a postgres:// URL [default: paraf.db]
    #[arg(long, env = "PARAF_DATABASE", hide_env_values = true, value_name = "FILE|URL")]
    database: Option<String>,

    /// Connections for reading and leasing [default: 8, and 4 on SQLite]
    #[arg(long, env = "PARAF_DATABASE_POOL", value_name = "NUMBER")]
    database_pool: Option<NonZeroU16>,

    /// How many calls that write are in progress at once. A quarter as many read, and the rest wait or get 503 [default: 512]
    #[arg(long, env = "PARAF_REQUEST_SLOTS", value_name = "NUMBER")]
    request_slots: Option<NonZeroU16>,

    /// The address at which people reach the server, for links and for single sign-on
    #[arg(long, env = "PARAF_PUBLIC_URL", value_name = "URL")]
    public_url: Option<Url>,

    /// Kafka's brokers, such as kafka-1:9092,kafka-2:9092 [default: none]
    #[arg(long, env = "PARAF_KAFKA_BROKERS", value_name = "BROKERS")]
    kafka_brokers: Option<String>,

    /// librdkafka's properties. Only in the file, because they hold secrets.
    #[arg(skip)]
    #[serde(default)]
    kafka_properties: BTreeMap<String, String>,

    #[command(flatten)]
    #[serde(default)]
    inbox: inbox::InboxOptions,

    /// Whether this server runs timers and other jobs [default: on]
    #[arg(long, env = "PARAF_JOB_EXECUTOR", value_name = "on|off", hide_possible_values = true)]
    job_executor: Option<Switch>,

    /// How many jobs this server runs at once [default: 512]
    #[arg(long, env = "PARAF_JOB_SLOTS", value_name = "NUMBER")]
    job_slots: Option<u32>,

    /// How long the jobs of a server that has died wait for another [default: 10]
    #[arg(long, env = "PARAF_JOB_LEASE", value_name = "SECONDS")]
    job_lease: Option<u64>,

    /// How long it still serves after SIGTERM, while it tells load balancers that it is not ready [default: 0]
    #[arg(long, env = "PARAF_DRAIN", value_name = "SECONDS")]
    drain: Option<u64>,

    /// How long it then takes at most to stop [default: 8]
    #[arg(long, env = "PARAF_GRACE", value_name = "SECONDS")]
    grace: Option<u64>,

    /// The zone of timers and of dates in expressions, such as Europe/Berlin [default: UTC]
    #[arg(long, env = "PARAF_TIME_ZONE", value_name = "ZONE")]
    time_zone: Option<String>,

    #[command(flatten)]
    #[serde(default)]
    telemetry: Telemetry,

    /// The hosts that the http-connector may call, such as api.example.com,*.example.org:8443 [default: none]
    #[arg(long, env = "PARAF_CONNECTOR_HOSTS", value_name = "HOSTS", value_delimiter = ',')]
    connector_hosts: Option<Vec<String>>,

    /// How long a request of the http-connector may take [default: 60]
    #[arg(long, env = "PARAF_CONNECTOR_TIMEOUT", value_name = "SECONDS")]
    connector_timeout: Option<NonZeroU32>,

    #[command(flatten)]
    #[serde(default)]
    events: outbox::EventOptions,

    #[command(flatten)]
    #[serde(default)]
    mail: outbox::MailOptions,

    /// Only in the file, because they hold secrets.
    #[arg(skip)]
    #[serde(default)]
    webhooks: BTreeMap<String, paraf_engine::outbox::WebhookSettings>,

    #[command(flatten)]
    #[serde(default)]
    sign_in: sign_in::SignInOptions,

    /// Whether this server seals the audit record in signed checkpoints [default: on]
    #[arg(long, env = "PARAF_SEALING", value_name = "on|off", hide_possible_values = true)]
    sealing: Option<Switch>,

    /// The folder for the signing key, the public key and the latest checkpoint [default: FILE.audit beside a
    /// SQLite file; for PostgreSQL, a folder in ~/.local/state/paraf]
    #[arg(long, env = "PARAF_AUDIT_DIR", value_name = "FOLDER")]
    audit_dir: Option<PathBuf>,

    /// The Ed25519 key that signs checkpoints, made if there is none [default: key.pem in that folder]
    #[arg(long, env = "PARAF_AUDIT_KEY", value_name = "FILE")]
    audit_key: Option<PathBuf>,

    /// Only in the file, because they hold secrets.
    #[arg(skip)]
    #[serde(default)]
    targets: BTreeMap<Name, TargetSettings>,

    /// A TOML file whose keys are the names of these options
    #[arg(long, env = "PARAF_CONFIG", value_name = "FILE")]
    #[serde(skip)]
    config: Option<PathBuf>,
}

/// Finds the database as the server would.
#[derive(Args)]
pub struct DatabaseOptions {
    /// A SQLite file or a postgres:// URL [default: paraf.db]
    #[arg(long, env = "PARAF_DATABASE", hide_env_values = true, value_name = "FILE|URL")]
    database: Option<String>,

    /// The server's folder of keys and its latest checkpoint [default: as for 'paraf serve']
    #[arg(long, env = "PARAF_AUDIT_DIR", value_name = "FOLDER")]
    audit_dir: Option<PathBuf>,

    /// The server's signing key, which verifying does not need [default: key.pem in that folder]
    #[arg(long, env = "PARAF_AUDIT_KEY", value_name = "FILE")]
    audit_key: Option<PathBuf>,

    /// The server's TOML file, for these settings
    #[arg(long, env = "PARAF_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Switch {
    On,
    Off,
}

impl Options {
    pub fn resolve(self) -> Result<Settings> {
        let file = self.config.as_deref().map(read).transpose()?.unwrap_or_default();
        file.targets.iter().try_for_each(|(name, target)| target.check(name))?;
        let (executor, stopping) = (ExecutorSettings::default(), Stopping::default());
        let public_url = self.public_url.or(file.public_url).map(public_url).transpose()?;
        Ok(Settings {
            inbox: self.inbox.resolve(file.inbox, self.kafka_brokers.is_some() || file.kafka_brokers.is_some())?,
            listen: self.listen.or(file.listen).unwrap_or_else(|| DEFAULT_LISTEN.to_owned()),
            database: self.database.or(file.database).unwrap_or_else(|| DEFAULT_DATABASE.to_owned()),
            sign_in: self.sign_in.resolve(file.sign_in, public_url.clone())?,
            public_url,
            kafka: self
                .kafka_brokers
                .or(file.kafka_brokers)
                .map(|brokers| Cluster { brokers, properties: file.kafka_properties }),

            runs_jobs: self.job_executor.or(file.job_executor) != Some(Switch::Off),
            database_pool: self.database_pool.or(file.database_pool),
            request_slots: self.request_slots.or(file.request_slots),
            executor: ExecutorSettings {
                slots: self.job_slots.or(file.job_slots).unwrap_or(executor.slots),
                lease: self.job_lease.or(file.job_lease).map_or(executor.lease, Duration::from_secs),
            },
            stopping: Stopping {
                drain: self.drain.or(file.drain).map_or(stopping.drain, Duration::from_secs),
                grace: self.grace.or(file.grace).map_or(stopping.grace, Duration::from_secs),
            },
            time_zone: self.time_zone.or(file.time_zone).as_deref().map_or(Ok(TimeZone::UTC), time_zone)?,
            telemetry: self.telemetry.or(file.telemetry),
            seals: self.sealing.or(file.sealing) != Some(Switch::Off),
            audit_dir: self.audit_dir.or(file.audit_dir),
            audit_key: self.audit_key.or(file.audit_key),
            targets: file.targets,
            outbox: outbox::OutboxSettings {
                events: self.events.or(file.events),
                mail: self.mail.or(file.mail),
                webhooks: file.webhooks,
            },
            connector: connector(
                &self.connector_hosts.or(file.connector_hosts).unwrap_or_default(),
                self.connector_timeout.or(file.connector_timeout),
            )?,
        })
    }
}

impl DatabaseOptions {
    pub fn resolve(self) -> Result<Settings> {
        let Self { database, audit_dir, audit_key, config } = self;
        Options { database, audit_dir, audit_key, config, ..Options::default() }.resolve()
    }
}

impl Settings {
    /// The default goes by where the database is, never by what it holds, which is what is in question.
    pub fn seal_files(&self) -> Result<SealFiles> {
        let folder = match (&self.audit_dir, postgres_name(&self.database)) {
            (Some(folder), _) => folder.clone(),
            (None, None) => format!("{}.audit", self.database).into(),
            (None, Some(name)) => {
                let state = env::var_os("XDG_STATE_HOME").filter(|state| !state.is_empty()).map(PathBuf::from);
                let state = state.or_else(|| Some(env::home_dir()?.join(".local/state")));
                state.context("there is no home folder for the signing key; give --audit-dir")?.join("paraf").join(name)
            }
        };
        let files = SealFiles::in_folder(&folder);
        Ok(SealFiles { key: self.audit_key.clone().unwrap_or(files.key), ..files })
    }
}

fn read(path: &Path) -> Result<Options> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    // The parser's own report quotes the line, which may hold a password.
    toml::from_str(&text).map_err(|error| {
        let before = error.span().map_or(0, |span| span.start);
        let line = 1 + text.bytes().take(before).filter(|&byte| byte == b'\n').count();
        anyhow!("{}:{line}: {}", path.display(), error.message())
    })
}

fn connector(hosts: &[String], seconds: Option<NonZeroU32>) -> Result<ConnectorSettings> {
    let hosts = (1..).zip(hosts).filter(|(_, host)| !host.trim().is_empty());
    // By number, because a URL that was given by mistake may hold a password.
    let hosts = hosts.map(|(number, host)| host.parse().with_context(|| format!("entry {number} of connector-hosts")));
    let defaults = ConnectorSettings::default();
    let timeout = seconds.map_or(defaults.timeout, |seconds| Duration::from_secs(seconds.get().into()));
    Ok(ConnectorSettings { hosts: hosts.collect::<Result<_>>()?, timeout, ..defaults })
}

fn public_url(url: Url) -> Result<Url> {
    let is_plain =
        matches!(url.scheme(), "http" | "https") && url.as_str() == format!("{}/", url.origin().ascii_serialization());
    anyhow::ensure!(is_plain, "public-url is a scheme and a host, such as https://paraf.example.com, with no path");
    Ok(url)
}

pub fn time_zone(name: &str) -> Result<TimeZone> {
    TimeZone::get(name).map_err(|_| anyhow!("the time zone '{name}' is unknown; use a name such as Europe/Berlin"))
}
