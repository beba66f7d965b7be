//! Development tasks, run as `cargo xtask TASK`.

mod bench;
mod features;
mod loops;
mod peer;
mod programs;

use clap::Parser;

/// Development tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure Camunda 7 and Paraf, one at a time, and print Markdown tables
    Bench(bench::Options),
    /// Time each feature at two sizes, on both databases, and print a Markdown table
    Features(features::Options),
    /// Compare the cost of a step in small and large loops
    Loops,
    /// Start Camunda 7 on a throwaway PostgreSQL, print its address and wait
    Peer,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(options) => bench::run(&options),
        Task::Features(options) => features::run(&options),
        Task::Loops => loops::run(),
        Task::Peer => peer::serve(),
    }
}
