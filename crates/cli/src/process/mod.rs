//! `paraf process`: an operator's everyday work on a running server.

mod migrate;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use reqwest::{Method, RequestBuilder};
use serde_json::{Map, Value, json};

use crate::approvals::{self, Filters, Reasoned};
use crate::connection::Connection;
use table::Table;

const DEFINITIONS: Table = Table(&["key", "version", "family", "name", "tenant", "id"]);
const INSTANCES: Table = Table(&["id", "process", "version", "businessKey", "state", "startedAt", "endedAt"]);
const INCIDENTS: Table = Table(&["element", "type", "job", "externalTask", "createdAt", "message"]);
const GROUPS: Table = Table(&["id", "process", "version", "element", "count", "paused", "lastAt", "message"]);
const BATCH: Table = Table(&["id", "kind", "total", "done", "failed", "endedAt"]);

#[derive(Args)]
pub struct Options {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    server: Server,
}

#[derive(Args)]
struct Server {
    #[command(flatten)]
    connection: Connection,
    /// Print the server's reply, and not a table
    #[arg(long, global = true)]
    json: bool,
    /// Makes the command safe to repeat
    #[arg(long, global = true, value_name = "KEY")]
    idempotency_key: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Deploy files, all or none
    Deploy {
        #[arg(required = true, value_name = "FILE")]
        paths: Vec<PathBuf>,
    },
    /// List what is deployed
    Definitions(Filters),
    /// Start the latest version of a process
    Start {
        process: String,
        #[arg(long)]
        business_key: Option<String>,
        /// A JSON or YAML file of variables
        #[arg(long, value_name = "FILE")]
        variables: Option<PathBuf>,
        /// A variable: NAME=TEXT, or NAME:=JSON
        #[arg(long = "set", value_name = "VARIABLE", value_parser = variable)]
        set: Vec<(String, Value)>,
    },
    /// List instances, as in process=order state=active
    List(Filters),
    /// Show an instance with its activities, variables and incidents
    Show { id: String },
    /// List the activities that an instance has begun
    History {
        id: String,
        #[command(flatten)]
        filters: Filters,
    },
    /// Cancel an instance
    Cancel(Reasoned),
    /// Suspend an instance
    Suspend { id: String },
    /// Let a suspended instance go on
    Activate { id: String },
    /// List incidents, grouped by process, element and error
    Incidents(Filters),
    /// Hold back the jobs of an incident group's element
    Pause { group: String },
    /// Let them run again
    Resume { group: String },
    /// Give new attempts to an incident group, or to one job or external task
    Retry {
        id: String,
        #[arg(long, default_value_t = 1)]
        retries: u32,
        /// How many of a group are retried in a second [default: 50]
        #[arg(long, value_name = "COUNT")]
        per_second: Option<u32>,
    },
    /// Move running instances to another version
    Migrate(migrate::Options),
    /// Follow a batch to its end
    Batch { id: String },
}

fn variable(text: &str) -> Result<(String, Value)> {
    let Some((name, value)) = text.split_once('=') else { bail!("expected NAME=TEXT or NAME:=JSON") };
    Ok(match name.strip_suffix(':') {
        Some(name) => (name.to_owned(), value.parse()?),
        None => (name.to_owned(), value.into()),
    })
}

pub async fn run(Options { command, server }: Options) -> Result<ExitCode> {
    match command {
        Command::Deploy { paths } => {
            let request = server.connection.request(Method::POST, &["deployments"], &[])?;
            let reply = server.send(request.multipart(approvals::deployment(&paths)?)).await?;
            server.print(&reply, &[(DEFINITIONS, &reply["definitions"])])
        }
        Command::Definitions(filters) => server.list(&["definitions"], filters, DEFINITIONS).await,
        Command::Start { process, business_key, variables, set } => {
            let mut variables: Map<_, _> = match variables.as_deref().map(approvals::data).transpose()? {
                Some(Value::Object(variables)) => variables,
                Some(_) => bail!("the file of variables must map names to values"),
                None => Map::new(),
            };
            variables.extend(set);
            let reply = server
                .post(
                    &["instances"],
                    json!({ "process": process, "businessKey": business_key, "variables": variables }),
                )
                .await?;
            server.print(&reply, &[(INSTANCES, &reply)])
        }
        Command::List(filters) => server.list(&["instances"], filters, INSTANCES).await,
        Command::Show { id } => server.show(&id).await,
        Command::History { id, filters } => {
            let activities = Table(&["element", "name", "startedAt", "endedAt", "cancelled", "assignee"]);
            server.list(&["instances", &id, "history"], filters, activities).await
        }
        Command::Cancel(on) => {
            server.post(&["instances", &on.id, "cancel"], json!({ "reason": on.reason })).await.map(drop)
        }
        Command::Suspend { id } => server.suspend(&id, true).await,
        Command::Activate { id } => server.suspend(&id, false).await,
        Command::Incidents(filters) => server.list(&["incident-groups"], filters, GROUPS).await,
        Command::Pause { group } => server.post(&["incident-groups", &group, "pause"], json!({})).await.map(drop),
        Command::Resume { group } => server.post(&["incident-groups", &group, "resume"], json!({})).await.map(drop),
        Command::Retry { id, retries, per_second } => server.retry(&id, retries, per_second).await,
        Command::Migrate(options) => migrate::run(&server, options).await,
        Command::Batch { id } => server.follow(&id).await,
    }?;
    Ok(ExitCode::SUCCESS)
}

impl Server {
    async fn show(&self, id: &str) -> Result<()> {
        let mut reply = self.get(&["instances", id], &[]).await?;
        let own = [("instance", id), ("limit", "200")].map(|(name, value)| (name.to_owned(), value.to_owned()));
        reply["incidents"] = self.get(&["incidents"], &own).await?["items"].take();
        let variables = reply["variables"].as_object().into_iter().flatten();
        let variables =
            variables.map(|(name, value)| json!({ "variable": name, "value": value.to_string() })).collect();
        self.print(
            &reply,
            &[
                (INSTANCES, &reply),
                (Table(&["element", "name", "id"]), &reply["activities"]),
                (Table(&["variable", "value"]), &variables),
                (INCIDENTS, &reply["incidents"]),
            ],
        )
    }

    async fn suspend(&self, id: &str, suspended: bool) -> Result<()> {
        let request = self.connection.camunda(Method::PUT, &["process-instance", id, "suspended"], &[])?;
        self.send(request.json(&json!({ "suspended": suspended }))).await.map(drop)
    }

    async fn retry(&self, id: &str, retries: u32, per_second: Option<u32>) -> Result<()> {
        // Only a group's id has a dot.
        if id.contains('.') {
            let batch = self
                .post(&["incident-groups", id, "retry"], json!({ "retries": retries, "perSecond": per_second }))
                .await?;
            return self.follow(batch["id"].as_str().unwrap_or_default()).await;
        }
        let is_job = self.connection.send(self.connection.camunda(Method::GET, &["job", id], &[])?).await?.is_ok();
        self.post(&[if is_job { "jobs" } else { "external-tasks" }, id, "retries"], json!({ "retries": retries }))
            .await
            .map(drop)
    }

    /// The batch goes on if this is interrupted.
    async fn follow(&self, id: &str) -> Result<()> {
        let mut told = Value::Null;
        let batch = loop {
            let batch = self.get(&["batches", id], &[]).await?;
            if !batch["endedAt"].is_null() {
                break batch;
            }
            if told != batch["done"] {
                told = batch["done"].clone();
                eprintln!("batch {id}: {told} of {} done, {} failed", batch["total"], batch["failed"]);
            }
            tokio::time::sleep(Duration::from_millis(500)).await;
        };
        self.print(&batch, &[(BATCH, &batch), (Table(&["id", "message"]), &batch["failures"])])?;
        if batch["failed"] != 0 || batch["done"] != batch["total"] {
            bail!("not all of the batch was done");
        }
        Ok(())
    }

    async fn list(&self, path: &[&str], filters: Filters, table: Table) -> Result<()> {
        let page = self.get(path, &filters.filters).await?;
        self.print(&page, &[(table, &page["items"])])?;
        match page["next"].as_str() {
            Some(next) if !self.json => eprintln!("For more, add cursor={next}"),
            None if !self.json && page["items"] == json!([]) => eprintln!("None."),
            _ => {}
        }
        Ok(())
    }

    fn print(&self, reply: &Value, tables: &[(Table, &Value)]) -> Result<()> {
        if self.json { table::print_json(reply) } else { table::print(tables) }
    }

    async fn get(&self, path: &[&str], query: &[(String, String)]) -> Result<Value> {
        self.send(self.connection.request(Method::GET, path, query)?).await
    }

    async fn post(&self, path: &[&str], body: Value) -> Result<Value> {
        self.send(self.connection.post(path, &body)?).await
    }

    async fn send(&self, request: RequestBuilder) -> Result<Value> {
        let request = self.idempotency_key.iter().fold(request, |request, key| request.header("Idempotency-Key", key));
        self.connection.send(request).await?.or_else(|problem| {
            let text = |own: &str, camundas: &str| table::text(problem.get(camundas).unwrap_or(&problem[own]));
            bail!("{}: {}", text("code", "parafCode"), text("detail", "message"))
        })
    }
}
