//! `paraf serve`: start-up and orderly shutdown.

use std::env::{self, VarError};
use std::io::{self, Write, stdout};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use paraf_engine::access::FIRST_USER;
use paraf_engine::seal::{SealFiles, Sealer};
use paraf_engine::{Clock, Engine, Store};
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::intake::Intake;
use crate::settings::Settings;
use crate::settings::outbox::Receivers;

pub const PASSWORD_HELP: &str = "The password of the user 'admin' is PARAF_ADMIN_PASSWORD. Without it, a new database gets a random one, shown once.";

#[derive(Clone, Copy)]
pub struct Stopping {
    pub drain: Duration,
    pub grace: Duration,
}

impl Default for Stopping {
    /// Container runtimes kill a process ten seconds after asking it to stop.
    fn default() -> Self {
        Self { drain: Duration::ZERO, grace: Duration::from_secs(8) }
    }
}

pub async fn run(settings: Settings) -> Result<ExitCode> {
    let password = admin_password()?;
    let receivers = Receivers::of(&settings)?;
    // A port that is taken must fail before the random password is made.
    let listener = bind(&settings.listen).await?;
    let store = Store::open(&settings.database, Clock::real()).await?;
    settings.database_pool.into_iter().for_each(|size| store.resize_pool(size));
    if store.durability().await?.iter().any(|(name, value)| *name == "fsync" && value == "off") {
        tracing::warn!("the database has fsync off, so a power failure can lose confirmed commands; turn it on");
    }
    let sealer = if settings.seals { sealer(&store, settings.seal_files()?).await? } else { None };
    let engine = Engine::new(store, settings.time_zone);
    settings.request_slots.into_iter().for_each(|slots| engine.set_request_slots(slots));
    engine.configure_executor(settings.executor)?;
    crate::telemetry::serve_metrics(&settings.telemetry, &engine).await?;
    engine.configure_sign_in(settings.sign_in)?;
    engine.configure_connector(settings.connector)?;
    engine.configure_targets(settings.targets)?;
    receivers.start(&engine).await?;
    let stop = stop_signal()?;
    if let Some(random) = engine.ensure_admin(password.as_deref()).await? {
        writeln!(stdout(), "The password of '{FIRST_USER}' is {random}")?;
        writeln!(stdout(), "It is shown only this once. To replace it, start with PARAF_ADMIN_PASSWORD set.")?;
    }
    // Before the jobs, because the sealer knows whether executions may begin.
    sealer.into_iter().for_each(|sealer| engine.start_sealing(sealer));
    if settings.runs_jobs {
        engine.notice_pause().await?;
        engine.start_jobs();
    }

    let inbox = Intake::start(&engine, settings.kafka.as_ref(), settings.inbox)?;
    announce(&listener)?;

    serve_until(stop, listener, &engine, inbox, None, settings.stopping).await
}

/// A replica that lacks the key still serves: the others seal what it writes.
pub async fn sealer(store: &Store, files: SealFiles) -> Result<Option<Sealer>> {
    let path = files.key.display().to_string();
    let sealer = Sealer::open(store, files).await.context("cannot set up sealing (see --audit-dir and --audit-key)")?;
    match &sealer {
        Some(sealer) => {
            tracing::info!("sealing the audit record with {path}; its public key is {}", sealer.public_key())
        }
        None => tracing::error!(
            "this server seals nothing: the audit record was sealed before, but there is no key at {path}. \
             Put the key there and restart; if it is lost, see 'paraf audit resume'"
        ),
    }
    Ok(sealer)
}

pub async fn bind(address: &str) -> Result<TcpListener> {
    #[cfg(unix)]
    allow_many_connections();
    TcpListener::bind(address).await.with_context(|| cannot_listen(address))
}

/// Shells and systemd begin with 1,024 files. Where the system refuses more, the server takes fewer connections.
#[cfg(unix)]
fn allow_many_connections() {
    use rustix::process::{Resource::Nofile, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Nofile).maximum;
    let _ = setrlimit(Nofile, Rlimit { current: maximum, maximum });
}

pub fn cannot_listen(address: &str) -> String {
    format!("cannot listen on '{address}' (--listen takes a free ADDRESS:PORT)")
}

/// Scripts wait for this line.
pub fn announce(listener: &TcpListener) -> io::Result<()> {
    writeln!(stdout(), "Paraf is listening on http://{}", listener.local_addr()?)
}

/// Then takes no more requests or jobs, and gives those in progress a little time.
pub async fn serve_until(
    stop: impl Future<Output = ()>,
    listener: TcpListener,
    engine: &Engine,
    inbox: Intake,
    demo: Option<&serde_json::Value>,
    Stopping { drain, grace }: Stopping,
) -> Result<ExitCode> {
    let (intake, closed) = oneshot::channel::<()>();
    let mut serving =
        tokio::spawn(paraf_server::serve_with(paraf_web::router(demo), listener, engine.clone(), async {
            drop(closed.await)
        }));
    tokio::select! {
        ended = &mut serving => return Ok(ended.map(|()| ExitCode::SUCCESS)?),
        () = stop => engine.announce_leaving(),
    }
    tokio::time::sleep(drain).await;
    drop(intake);
    // Three quarters to finish, an eighth to give back, and an eighth to seal.
    let eighth = grace / 8;
    let finish = async { tokio::join!(serving, engine.stop_jobs(), engine.stop_deliveries(), inbox.finish()).0 };
    match tokio::time::timeout(6 * eighth, finish).await {
        Ok(ended) => ended?,
        Err(_) => {
            tracing::warn!("stopping with requests or jobs still in progress");
            drop(tokio::time::timeout(eighth, engine.release_jobs()).await);
        }
    }
    if !matches!(tokio::time::timeout(eighth, engine.seal()).await, Ok(Ok(_))) {
        tracing::warn!("stopping without a last checkpoint");
    }
    Ok(ExitCode::SUCCESS)
}

/// Completes on SIGINT or SIGTERM. From this call on, neither ends the process by itself.
#[cfg(unix)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}

fn admin_password() -> Result<Option<String>> {
    match env::var("PARAF_ADMIN_PASSWORD") {
        Ok(password) if password.is_empty() => bail!("PARAF_ADMIN_PASSWORD is empty; give it a value or unset it"),
        Ok(password) => Ok(Some(password)),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => bail!("PARAF_ADMIN_PASSWORD is not valid UTF-8"),
    }
}
