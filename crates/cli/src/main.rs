//! The `paraf` command.

mod serve;
mod settings;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A workflow engine for work that people must sign off
#[derive(Parser)]
#[command(name = "paraf", version)]
enum Cli {
    /// Run the server
    #[command(after_help = serve::PASSWORD_HELP)]
    Serve(settings::Options),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    tracing_subscriber::fmt().with_writer(io::stderr).with_ansi(io::stderr().is_terminal()).with_target(false).init();
    run(cli).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(cli: Cli) -> Result<ExitCode> {
    let runtime = tokio::runtime::Runtime::new()?;
    let status = runtime.block_on(async {
        match cli {
            Cli::Serve(options) => serve::run(options.resolve()?).await,
        }
    });
    // Dropping the runtime would wait for a database call that hangs.
    runtime.shutdown_background();
    status
}
