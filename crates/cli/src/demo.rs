//! `paraf demo`: the server on throwaway data. The scenarios in `examples/demo` are played first, in the recent past.

mod messages;

use std::fs;
use std::io::{Write, stdout};
use std::net::SocketAddr;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use paraf_engine::commands::SetPassword;
use paraf_engine::seal::{SealFiles, Sealer};
use paraf_engine::{Caller, Clock, Engine, Store, Time, TimeZone};
use rust_embed::Embed;
use serde_json::json;
use tempfile::TempDir;
use tokio::net::lookup_host;
use tracing::instrument::WithSubscriber;
use tracing::subscriber::NoSubscriber;

use crate::intake::Intake;
use crate::{scenario, serve};

const PASSWORD: &str = "paraf-demo";

/// The moment in the scenarios at which the demo starts.
const PRESENT: &str = "2027-01-01T00:00:00Z";

/// Each with their name, and what there is to do as them.
const PEOPLE: [[&str; 3]; 9] = [
    ["buyer", "Buyer", "Submits, follows and revises orders"],
    ["supervisor", "Supervisor", "Approves the buyers' orders first"],
    ["budget-owner", "Budget owner", "Approves next, and stands in for the IT lead"],
    ["finance", "Finance approver", "Approves large orders and refunds"],
    ["finance-director", "Finance director", "Has the highest limit"],
    ["operator", "Operator", "Executes orders, and mends what is stuck"],
    ["second-operator", "Second operator", "Confirms the first one's corrections"],
    ["auditor", "Auditor", "Reads and exports every trail"],
    ["admin", "Administrator", "Deploys, and keeps the directory"],
];
const OTHER_LOGINS: [&str; 5] = ["it-buyer", "it-lead", "erp", "support-agent", "refund-worker"];

#[derive(Embed)]
#[folder = "../../examples"]
struct Examples;

pub async fn run(listen: &str) -> Result<ExitCode> {
    let mut addresses = lookup_host(listen).await.with_context(|| serve::cannot_listen(listen))?;
    ensure!(
        addresses.all(|address| address.ip().is_loopback()),
        "the demo's password is public, so it listens only on a loopback address such as 127.0.0.1:8080"
    );
    let (listener, stop) = (serve::bind(listen).await?, serve::stop_signal()?);
    let folder = TempDir::with_prefix("paraf-")?;
    let database = folder.path().join("paraf.db").display().to_string();
    play_past(folder.path(), &database).await?;
    // Its dead letters are meant, so nobody is warned of them.
    messages::receive(&database).with_subscriber(NoSubscriber::new()).await?;

    let store = Store::open(&database, Clock::real()).await?;
    let engine = Engine::new(store.clone(), TimeZone::UTC);
    let password_hash = engine.hash_new(PASSWORD).await?;
    for user in PEOPLE.map(|[id, ..]| id).into_iter().chain(OTHER_LOGINS) {
        let password = SetPassword { user: user.into(), password_hash: password_hash.clone() };
        engine.execute(&Caller::System, password).await?;
    }
    engine.issue_token(&Caller::System, "erp", "Order execution", None).await?;
    let sealer = Sealer::open(&store, SealFiles::in_folder(&folder.path().join("keys"))).await?;
    sealer.into_iter().for_each(|sealer| engine.start_sealing(sealer));
    engine.start_jobs();
    let inbox = Intake::start(&engine, None, None)?;
    serve::announce(&listener)?;
    write!(stdout(), "{}", welcome(listener.local_addr()?))?;
    let users = PEOPLE.map(|[id, name, about]| json!({ "id": id, "name": name, "about": about }));
    let demo = json!({ "password": PASSWORD, "users": users });
    serve::serve_until(stop, listener, &engine, inbox, Some(&demo), serve::Stopping::default()).await
}

async fn play_past(folder: &Path, database: &str) -> Result<()> {
    let mut names: Vec<_> = Examples::iter().collect();
    names.sort();
    for (name, file) in names.iter().filter_map(|name| Some((folder.join(&**name), Examples::get(name)?))) {
        fs::create_dir_all(name.parent().unwrap_or(folder))?;
        fs::write(name, file.data)?;
    }
    let shift = Clock::real().now().millis() - PRESENT.parse::<Time>()?.millis();
    for name in names.iter().filter(|name| name.starts_with("demo/") && name.ends_with(".test.yaml")) {
        scenario::replay(&folder.join(&**name), database, shift).await?;
    }
    Ok(())
}

fn welcome(address: SocketAddr) -> String {
    let (url, logins) = (format!("http://{address}"), PEOPLE.map(|[id, ..]| id).join(", "));
    format!(
        "
This is a demo. Its data is discarded when you stop it with Ctrl-C.

Open {url} in a browser, and choose who to be.

Logins:   {logins}
Password: {PASSWORD}

Or call its APIs:
  curl -u supervisor:{PASSWORD} {url}/api/v1/tasks
  curl -u operator:{PASSWORD} {url}/engine-rest/process-instance
"
    )
}
