//! Runs the load driver in `bench/` and sums up what it reports.

use std::fmt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use paraf_testkit::{Server, workspace_root};
use serde::Deserialize;

use super::Options;

pub const CLIENTS: u32 = 16;
/// One client's median is steady much sooner than a rate is.
const LONE_SECONDS: u32 = 2;

/// The load driver, aimed at one server.
pub struct Load<'a> {
    pub driver: &'a Path,
    pub server: &'a Server,
    /// What to call the server in progress lines.
    pub name: &'a str,
    /// The base64 of `user:password`.
    pub credentials: Option<&'a str>,
}

impl Load<'_> {
    pub fn runs(&self, options: &Options, workload: Workload, clients: u32) -> Result<Figures> {
        Figures::of_runs(options, || self.run(workload, options.seconds, clients))
    }

    pub fn alone(&self, workload: Workload) -> Result<Figures> {
        self.run(workload, LONE_SECONDS, 1)
    }

    pub fn run(&self, workload: Workload, seconds: u32, clients: u32) -> Result<Figures> {
        let mut command = Command::new(self.driver);
        command
            .arg(self.server.address().to_string())
            .arg(workspace_root().join(format!("bench/{workload}.bpmn")))
            .args([seconds.to_string(), clients.to_string()])
            .env_remove("AUTH")
            .envs(self.credentials.map(|credentials| ("AUTH", credentials)));
        let output = command.output().context("cannot run the load driver")?;
        ensure!(
            output.status.success(),
            "{workload} failed on {}: {}\nThe server's stderr:\n{}",
            self.name,
            String::from_utf8_lossy(&output.stderr),
            self.server.stderr()
        );
        let report = String::from_utf8_lossy(&output.stdout);
        eprint!("{}, {workload}, {clients} clients, {seconds} s: {report}", self.name);
        serde_json::from_str(&report).context("cannot read the load driver's report")
    }
}

/// A model in `bench/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Workload {
    Straight,
    Approval,
    Workers,
    Message,
    Jobs,
}

impl fmt::Display for Workload {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
pub struct Figures {
    pub instances: u64,
    pub instances_per_s: f64,
    pub p50_ms: f64,
    pub p99_ms: f64,
    pub failed_fetches: u64,
}

impl Figures {
    pub fn of_runs(options: &Options, mut run: impl FnMut() -> Result<Self>) -> Result<Self> {
        Ok(Self::summary(&(0..options.runs).map(|_| run()).collect::<Result<Vec<_>>>()?))
    }

    /// The medians of rate and latencies, and the totals of the counts, over one run or more.
    fn summary(runs: &[Self]) -> Self {
        let middle = |figure: fn(&Self) -> f64| median(runs.iter().map(figure).collect());
        Self {
            instances: runs.iter().map(|run| run.instances).sum(),
            instances_per_s: middle(|run| run.instances_per_s),
            p50_ms: middle(|run| run.p50_ms),
            p99_ms: middle(|run| run.p99_ms),
            failed_fetches: runs.iter().map(|run| run.failed_fetches).sum(),
        }
    }
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

#[cfg(test)]
mod tests {
    use super::Figures;

    #[test]
    fn a_summary_has_medians_and_total_counts() {
        let run = |instances, instances_per_s, p99_ms: f64, failed_fetches| Figures {
            instances,
            instances_per_s,
            p50_ms: p99_ms / 2.0,
            p99_ms,
            failed_fetches,
        };
        let runs = [run(9, 90.0, 2.0, 1), run(1, 10.0, 3.0, 0), run(2, 20.0, 9.0, 4)];
        assert_eq!(Figures::summary(&runs), run(12, 20.0, 3.0, 5));
        assert_eq!(Figures::summary(&runs[..2]), run(10, 50.0, 2.5, 1));
    }
}
