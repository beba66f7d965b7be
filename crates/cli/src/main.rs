//! The `paraf` command.

mod approvals;
mod audit;
mod check;
mod connection;
mod db;
mod demo;
mod directory;
#[cfg(unix)]
mod exec;
mod files;
mod intake;
mod preview;
mod process;
mod scenario;
mod serve;
mod settings;
mod telemetry;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use paraf_engine::model::approval::FORMAT_SCHEMA;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A workflow engine for work that people must sign off
#[derive(Parser)]
#[command(name = "paraf", version)]
enum Cli {
    /// Run the server
    #[command(after_help = serve::PASSWORD_HELP)]
    Serve(Box<settings::Options>),
    /// Run the server on throwaway data, with a sample organisation and requests
    Demo {
        /// The loopback address and port to listen on
        #[arg(long, value_name = "ADDRESS", default_value = settings::DEFAULT_LISTEN)]
        listen: String,
    },
    /// Validate BPMN models and approval definitions
    Check {
        /// Files, or folders to search for them. A folder gets a report on migrating from Camunda 7
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Print the findings and the migration report as JSON
        #[arg(long)]
        json: bool,
    },
    /// Explain the route that a sample document takes: its steps, who may decide them, and why others may not
    Preview(preview::Options),
    /// Print the JSON Schema of approval definitions, for editors
    Schema,
    /// Run scenario files under virtual time
    Test {
        /// Files, or folders to search for *.test.yaml
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Use throwaway schemas at this postgres:// URL, and not throwaway SQLite files
        #[arg(long, value_name = "URL")]
        database: Option<String>,
    },
    /// Deploy, start, inspect, retry and migrate processes on a running server
    #[command(after_help = connection::SIGN_IN_HELP)]
    Process(process::Options),
    /// Pause and resume the jobs of running servers
    #[command(after_help = connection::SIGN_IN_HELP)]
    Executor(approvals::Remote<approvals::Executor>),
    /// Submit, read, execute and correct requests on a running server
    #[command(after_help = connection::SIGN_IN_HELP)]
    Request(approvals::Remote<approvals::Request>),
    /// List and decide tasks on a running server
    #[command(after_help = connection::SIGN_IN_HELP)]
    Task(approvals::Remote<approvals::Task>),
    /// Send messages, and handle dead letters, on a running server
    #[command(after_help = connection::SIGN_IN_HELP)]
    Inbox(approvals::Remote<approvals::Inbox>),
    /// Open and work on cases on a running server
    #[command(after_help = connection::SIGN_IN_HELP)]
    Case(approvals::Remote<approvals::Case>),

    /// Propose a command, wait for its approval, and run it once
    #[cfg(unix)]
    #[command(after_help = exec::HELP)]
    Exec(exec::Options),

    /// Give and revoke delegations on a running server
    #[command(after_help = connection::SIGN_IN_HELP)]
    Delegation(approvals::Remote<approvals::Delegation>),
    /// Read events, and look after their receivers, on a running server
    #[command(after_help = connection::SIGN_IN_HELP)]
    Events(approvals::Remote<approvals::Events>),
    /// Deploy, publish, hold and erase on a running server
    #[command(after_help = connection::SIGN_IN_HELP)]
    Admin(approvals::Remote<approvals::Admin>),
    /// Issue, list and revoke API tokens on a running server
    #[command(after_help = connection::SIGN_IN_HELP)]
    Token(approvals::Remote<approvals::Token>),
    /// Change the directory of a running server
    #[command(subcommand)]
    Directory(Directory),
    /// Back up and restore the database, or move it to PostgreSQL
    #[command(subcommand)]
    Db(db::Db),
    /// Verify and export the audit record
    #[command(subcommand)]
    Audit(audit::Audit),
}

#[derive(Subcommand)]
enum Directory {
    /// Import users, units, rates and holidays
    #[command(after_help = connection::SIGN_IN_HELP)]
    Import(directory::Options),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    if !matches!(cli, Cli::Serve(_)) {
        telemetry::start_plain_log();
    }
    run(cli).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

/// Leaves a core to the database and to lengthy work. Threads that share a core spend their time waking each other.
fn runtime() -> io::Result<tokio::runtime::Runtime> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    if std::env::var_os("TOKIO_WORKER_THREADS").is_none() {
        builder.worker_threads(std::thread::available_parallelism().map_or(1, |cores| cores.get().max(2) - 1));
    }
    builder.enable_all().build()
}

fn run(cli: Cli) -> Result<ExitCode> {
    let runtime = runtime()?;
    let status = runtime.block_on(async {
        match cli {
            Cli::Serve(options) => {
                let settings = options.resolve()?;
                telemetry::around(&settings.telemetry.clone(), serve::run(settings)).await
            }
            Cli::Demo { listen } => demo::run(&listen).await,
            Cli::Check { paths, json } => check::run(&paths, json),
            Cli::Preview(options) => preview::run(options).await,
            Cli::Schema => Ok(io::stdout().write_all(FORMAT_SCHEMA.as_bytes()).map(|()| ExitCode::SUCCESS)?),
            Cli::Test { paths, database } => scenario::run(&paths, database.as_deref()).await,
            Cli::Directory(Directory::Import(options)) => directory::import(options).await,
            Cli::Process(options) => process::run(options).await,
            Cli::Executor(remote) => remote.run().await,
            Cli::Request(remote) => remote.run().await,
            Cli::Task(remote) => remote.run().await,
            Cli::Inbox(remote) => remote.run().await,
            Cli::Case(remote) => remote.run().await,
            #[cfg(unix)]
            Cli::Exec(options) => exec::run(options).await,
            Cli::Token(remote) => remote.run().await,
            Cli::Delegation(remote) => remote.run().await,
            Cli::Events(remote) => remote.run().await,
            Cli::Admin(remote) => remote.run().await,
            Cli::Db(command) => command.run().await,
            Cli::Audit(command) => command.run().await,
        }
    });
    // Dropping the runtime would wait for a database call that hangs.
    runtime.shutdown_background();
    status
}

fn exit_status(success: bool) -> ExitCode {
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
