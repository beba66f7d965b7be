//! Tests of the `paraf` binary, run as a user would run it.

mod approvals;
mod audit;
mod check;
mod clients;
mod connector;
mod demo;
mod directory;
mod exec;
mod executors;
mod links;
mod migration;
mod office;
mod once;
mod preview;
mod process;
mod process_scenarios;
mod program;
mod readme;
mod replicas;
mod scenarios;
mod serve;
