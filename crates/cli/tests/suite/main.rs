//! Tests of the `paraf` binary, run as a user would run it.

mod audit;
mod check;
mod demo;
mod program;
mod scenarios;
mod serve;
